"""Takes out of a function's body what nobody wrote and the target does not need.

The front end saves both values of `a, b = b, a + b` before it assigns either. Mostly no value
depends on an earlier target, and then plain assignments say the same.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gpucourse.language import traversal, tree
from gpucourse.language.parts import root, root_variable
from gpucourse.language.types import BOOL, Scalar
from gpucourse.targets.c_like import scopes
from gpucourse.targets.c_like.constants import is_constant
from gpucourse.targets.c_like.module import Module
from gpucourse.targets.c_like.nodes import is_cheap, literal, read, substituted

_FLAGS: dict[object, str] = {tree.Break: "breaks", tree.Continue: "continues"}
SAVED = (tree.Role.SNAPSHOT, tree.Role.ALIAS)


def tidied(module: Module, body: tree.Body) -> tree.Body:
    left = {node.label for node in traversal.nodes(body) if isinstance(node, tree.Leave)}
    reads = Counter(node.variable for node in traversal.nodes(body) if isinstance(node, tree.Read))

    def tidy(statements: tree.Body) -> tree.Body:
        result: list[tree.Statement] = []  # From the end, so that a `Let` sees what follows it.
        for statement in reversed(statements):
            statement = scopes.with_blocks(_without_needless_continuing(statement), tidy)
            if isinstance(statement, tree.Block) and statement.label not in left:
                result[:0] = statement.body
            elif isinstance(statement, tree.Block):
                result[:0] = _left_by_flags(statement)
            elif isinstance(statement, tree.Let):
                result = _forwarded(module, statement, result, reads)
            else:
                result.insert(0, statement)
        return tuple(result)

    body = tidy(body)
    is_idle = body and isinstance(body[-1], tree.Return) and body[-1].value is None
    return body[:-1] if is_idle else body


def _jumps(body: tree.Body, is_in_loop: bool = False) -> Iterator[tree.Statement]:
    """Those that leave the body, or a block in it, other than by `return`."""
    for statement in body:
        is_own = isinstance(statement, tree.Break | tree.Continue) and not is_in_loop
        yield from [statement] * (is_own or isinstance(statement, tree.Leave))
        is_loop = not isinstance(statement, tree.If | tree.Block)
        for block in scopes.blocks(statement):
            yield from _jumps(block, is_in_loop or is_loop)


def _without_needless_continuing(statement: tree.Statement) -> tree.Statement:
    """It can end the body, unless a `continue` would skip it or it can be a `for`'s update."""
    if not isinstance(statement, tree.While) or not statement.continuing:
        return statement
    is_update = [type(x) in (tree.Assign, tree.Update) for x in statement.continuing] == [True]
    is_counted = is_update and not isinstance(statement.condition, tree.Literal)
    if is_counted or any(isinstance(x, tree.Continue) for x in _jumps(statement.body)):
        return statement
    return replace(statement, body=statement.body + statement.continuing, continuing=())


def _left_by_flags(block: tree.Block) -> tree.Body:
    """A block is written as a loop, so a jump beyond it sets a flag and is made again after it."""
    at, inner = (
        block.location,
        {x.label for x in traversal.nodes(block) if isinstance(x, tree.Block)},
    )
    beyond = [x for x in _jumps(block.body) if getattr(x, "label", None) not in inner]
    ways = {getattr(jump, "label", type(jump)): jump for jump in beyond}
    flags = {
        way: read(at, tree.Variable(_FLAGS.get(way, "is_done"), BOOL, tree.Role.TEMPORARY))
        for way in ways
    }

    def changed(body: tree.Body) -> tree.Body:
        result: list[tree.Statement] = []
        for statement in body:
            if statement in beyond:
                flag = flags[getattr(statement, "label", type(statement))]
                here = statement.location
                result += (
                    tree.Assign(here, flag, literal(at, 1, BOOL)),
                    tree.Leave(here, block.label),
                )
            else:
                result.append(scopes.with_blocks(statement, changed))
        return tuple(result)

    return (
        *(tree.Assign(at, flag, literal(at, 0, BOOL)) for flag in flags.values()),
        replace(block, body=changed(block.body)),
        *(tree.If(at, flags[way], (jump,)) for way, jump in ways.items()),
    )


def without_cheap_aliases(module: Module, sequence: tree.Sequence) -> tree.Sequence:
    """`a < v.y < b` needs no name for `v.y`."""
    match sequence.body:
        case (tree.Let(variables=(variable,), values=(value,)),):
            is_plain = isinstance(value.type, Scalar) and is_cheap(value) and not is_constant(value)
            if variable.role in SAVED and is_plain and not module.has_effects(sequence):
                return replace(
                    sequence, body=(), value=_with_value(sequence.value, variable, value)
                )
    return sequence


def _forwarded(
    module: Module, let: tree.Let, rest: list[tree.Statement], reads: Counter[tree.Variable]
) -> list[tree.Statement]:
    """The `Let` and what follows, with each value moved to its one assignment where it may be."""
    if rest and isinstance(rest[0], tree.Declare):  # As in `i, tile = …, gpu.shared(…)`.
        return [rest[0], *_forwarded(module, let, rest[1:], reads)]
    run: list[tree.Assign] = []
    saved = dict(zip(let.variables, let.values, strict=True))
    users: dict[tree.Variable, int] = {}
    for statement in rest:
        if len(users) == len(saved) or not isinstance(statement, tree.Assign):
            break
        value = statement.value
        value = value.value if isinstance(value, tree.Convert) else value
        if isinstance(value, tree.Read) and value.variable in saved:
            if value.variable.role in SAVED and reads[value.variable] == 1:
                users[value.variable] = len(run)
        run.append(statement)

    moved = {x for x, at in users.items() if not _is_changed_by(saved[x], run[:at])}
    if module.has_effects(let.values, tuple(x.value for x in run), *(x.target for x in run[:-1])):
        is_in_order = list(users) == list(saved) and len(moved) == len(saved)
        if not is_in_order or module.has_effects(tuple(run[:-1])):
            moved = set()
    elif run and module.has_effects(run[-1].target):
        moved = {x for x in moved if users[x] < len(run) - 1 or len(saved) == 1}

    kept = {x: value for x, value in saved.items() if x not in moved}
    for variable, at in users.items():
        value = saved[variable]
        if variable not in moved:
            renamed = replace(variable, name=f"new_{_name_of(run[at].target)}")
            kept = {renamed if x is variable else x: each for x, each in kept.items()}
            value = read(let.location, renamed)
        run[at] = _with_value(run[at], variable, value)
    first = [tree.Let(let.location, tuple(kept), tuple(kept.values()))] if kept else []
    return [*first, *run, *rest[len(run) :]]


def _with_value(node: traversal.Part, old: tree.Variable, new: tree.Expression) -> traversal.Part:
    return substituted(
        node, lambda part: new if isinstance(part, tree.Read) and part.variable is old else None
    )


def _name_of(target: tree.Expression) -> str:
    names = (getattr(x, "variable", getattr(x, "memory", None)) for x in traversal.nodes(target))
    return next((each.name for each in names if each), "value")


def _is_changed_by(value: tree.Expression, assignments: Sequence[tree.Assign]) -> bool:
    if not assignments:
        return False
    nodes = list(traversal.nodes(*traversal.bodies((tree.Evaluate(value.location, value),))))
    sources: set[object] = {x.variable for x in nodes if isinstance(x, tree.Read)}
    sources |= {x.memory for x in nodes if isinstance(x, tree.Element)}
    for assignment in assignments:
        place = root(assignment.target)
        changed = place.memory if isinstance(place, tree.Element) else root_variable(place)
        if changed is None or changed in sources:
            return True
    return False
