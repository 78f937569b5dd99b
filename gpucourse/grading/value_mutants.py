"""Makes the slips that only hard inputs expose, one line at a time, in a right answer's tree.

They need the types, which the text does not show. Each stands for a family: an input that catches
a counter of 16 bits also catches one of 8.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from gpucourse.language.source import Location
from gpucourse.language.types import BOOL, F16, F32, I32, U32, Scalar
from gpucourse.lowering import scalar_tree

Kernels = Mapping[str, scalar_tree.Kernel]
_Change = tuple[str, object, object]  # What the slip is called, a node, and what replaces it.

_ORDERINGS = ("<", "<=", ">", ">=")
_TURNS = 16
_QUOTED = 50  # Characters of the line in a mutant's name.
_EPSILON = scalar_tree.Constant(1e-6, F32)


def value_mutants_of(kernels: Kernels) -> dict[str, Kernels]:
    """By a name such as "16 bits in: doubled[i] = 2 * values[i]". A repeat ends in " #2"."""
    # A line is changed wherever it was inlined or unrolled.
    changes: dict[tuple[Location, str], dict[object, object]] = defaultdict(dict)
    for kernel in kernels.values():
        uniforms = (
            p.variables for p in kernel.parameters if isinstance(p, scalar_tree.UniformParameter)
        )
        data = _dependents(kernel, set(), scalar_tree.Load)
        given = _dependents(kernel, set().union(*uniforms), scalar_tree.Load | scalar_tree.Extent)
        for statement in scalar_tree.statements(kernel.body):
            for slip, old, new in _changes(statement, data, given):
                changes[statement.location, slip][old] = new
    mutants: dict[str, Kernels] = {}
    seen: Counter[str] = Counter()
    for (location, slip), replacements in changes.items():
        name = f"{slip} in: {location.code[:_QUOTED].rstrip()}"
        seen[name] += 1
        name += f" #{seen[name]}" if seen[name] > 1 else ""
        mutants[name] = {key: _rewritten(each, replacements) for key, each in kernels.items()}
    return mutants


def _changes(
    statement: scalar_tree.Statement,
    data: set[scalar_tree.Variable],
    given: set[scalar_tree.Variable],
) -> Iterator[_Change]:
    for expression in scalar_tree.expressions(*scalar_tree.operands(statement)):
        if isinstance(expression, scalar_tree.Operation) and _depends(
            expression, data, scalar_tree.Load
        ):
            yield from _other_sign(expression)
            yield from _with_tolerance(expression)
    match statement:
        case scalar_tree.Store(place=place, value=value) if place.memory.space == "buffer":
            if not isinstance(value, scalar_tree.Constant):
                yield "16 bits", statement, replace(statement, value=_narrowed(value))
        case scalar_tree.Atomic(at, "add", result=scalar_tree.Variable() as old, place=place):
            if place.memory.space == "buffer":
                narrow = scalar_tree.Assign(at, old, _narrowed(scalar_tree.Read(old)))
                yield "16 bits", statement, _sequence(statement, narrow)
        case scalar_tree.While(condition=condition):
            if _depends(condition, given, scalar_tree.Load | scalar_tree.Extent):
                yield f"{_TURNS} turns", statement, _cut_short(statement)
        case scalar_tree.If(
            then=[scalar_tree.Assign() | scalar_tree.Store() as real], otherwise=[spare]
        ):
            if isinstance(spare, scalar_tree.Assign | scalar_tree.Store):
                yield from _other_padding(real.value, spare)


def _other_sign(operation: scalar_tree.Operation) -> Iterator[_Change]:
    kind = operation.operands[0].type
    if kind in (I32, U32) and operation.operator in (*_ORDERINGS, "min", "max", ">>", "//", "%"):
        other = I32 if kind == U32 else U32
        operands = tuple(_cast(each, other) for each in operation.operands)
        if operation.operator in _ORDERINGS:
            new = scalar_tree.Operation(operation.operator, operands, BOOL)
        else:
            new = _cast(scalar_tree.Operation(operation.operator, operands, other), kind)
        yield "signed" if other == I32 else "unsigned", operation, new


def _with_tolerance(operation: scalar_tree.Operation) -> Iterator[_Change]:
    if operation.operator in (*_ORDERINGS, "==") and operation.operands[0].type == F32:
        gap = scalar_tree.Operation(
            "abs", (scalar_tree.Operation("-", operation.operands, F32),), F32
        )
        is_close = scalar_tree.Operation("<", (gap, _EPSILON), BOOL)
        if_equal = scalar_tree.Constant("=" in operation.operator, BOOL)
        yield (
            "a tolerance",
            operation,
            scalar_tree.Operation("select", (is_close, if_equal, operation), BOOL),
        )


def _other_padding(
    real: scalar_tree.Expression, spare: scalar_tree.Assign | scalar_tree.Store
) -> Iterator[_Change]:
    """What a spare invocation takes in place of a load."""
    if isinstance(real, scalar_tree.Load) and isinstance(
        identity := spare.value, scalar_tree.Constant
    ):
        start = replace(
            real.place, indices=(scalar_tree.Constant(0, I32),) * len(real.place.indices)
        )
        yield "element 0 as padding", spare, replace(spare, value=scalar_tree.Load(start))
        nearly = identity.value - 1 if identity.value > 0 else identity.value + 1
        for value in {0, nearly} - {identity.value}:
            wrong = replace(identity, value=value)
            yield f"{value} as padding", spare, replace(spare, value=wrong)


def _narrowed(value: scalar_tree.Expression) -> scalar_tree.Expression:
    if value.type.is_float:
        return _cast(_cast(value, F16), value.type)
    return scalar_tree.Operation("&", (value, scalar_tree.Constant(0xFFFF, value.type)), value.type)


def _cut_short(loop: scalar_tree.While) -> scalar_tree.Statement:
    at, turns = loop.location, scalar_tree.Variable("turns", I32, temporary=True)
    has_more = scalar_tree.Operation(
        "<", (scalar_tree.Read(turns), scalar_tree.Constant(_TURNS, I32)), BOOL
    )
    one_more = scalar_tree.Operation(
        "+", (scalar_tree.Read(turns), scalar_tree.Constant(1, I32)), I32
    )
    condition = scalar_tree.Operation("and", (loop.condition, has_more), BOOL)
    body = (scalar_tree.Assign(at, turns, one_more), *loop.body)
    start = scalar_tree.Assign(at, turns, scalar_tree.Constant(0, I32))
    return _sequence(start, replace(loop, condition=condition, body=body))


def _sequence(*statements: scalar_tree.Statement) -> scalar_tree.Statement:
    return scalar_tree.If(statements[0].location, scalar_tree.Constant(True, BOOL), statements)


def _cast(value: scalar_tree.Expression, kind: Scalar) -> scalar_tree.Operation:
    return scalar_tree.Operation("cast", (value,), kind)


def _dependents(
    kernel: scalar_tree.Kernel, found: set[scalar_tree.Variable], roots: Any
) -> set[scalar_tree.Variable]:
    """These variables, and all that take a value from them, from an atomic or from a root."""
    before = -1
    while len(found) > before:
        before = len(found)
        for statement in scalar_tree.statements(kernel.body):
            variable = scalar_tree.assigned(statement)
            if variable and (
                not isinstance(statement, scalar_tree.Assign)
                or _depends(statement.value, found, roots)
            ):
                found.add(variable)
    return found


def _depends(
    expression: scalar_tree.Expression, variables: set[scalar_tree.Variable], roots: Any
) -> bool:
    return any(
        isinstance(each, roots)
        or (isinstance(each, scalar_tree.Read) and each.variable in variables)
        for each in scalar_tree.expressions(expression)
    )


def _rewritten(node: Any, replacements: Mapping[object, object]) -> Any:
    """A copy with the replacements made. It shares every node that holds none."""
    if isinstance(node, tuple):
        items = tuple(_rewritten(item, replacements) for item in node)
        return node if items == node else items
    if not isinstance(
        node,
        scalar_tree.Kernel | scalar_tree.Statement | scalar_tree.Expression | scalar_tree.Place,
    ):
        return node
    if node in replacements:
        others = {old: new for old, new in replacements.items() if old is not node}
        return _rewritten(replacements[node], others)
    old = {field.name: getattr(node, field.name) for field in fields(node)}
    new = {name: _rewritten(value, replacements) for name, value in old.items()}
    return node if new == old else replace(node, **new)
