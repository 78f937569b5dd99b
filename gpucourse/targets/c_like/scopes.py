"""Where to declare each variable. Python's belong to the function, and C's to a block."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from gpucourse.analyses.ranges import references
from gpucourse.language import traversal, tree
from gpucourse.language.parts import Part, root_variable


class Scopes:
    """Each variable goes into the innermost block that no value of it ever leaves."""

    def __init__(self, body: tree.Body, given: set[tree.Variable]) -> None:
        self.by_assignment: set[tuple[tree.Statement, tree.Variable]] = set()  # Or by a loop.
        self.ahead_of: dict[tree.Statement, list[tree.Variable]] = {}  # These start as zero.
        self._mentions = lru_cache(maxsize=None)(_mentioned)
        for variable in self._mentions(body):
            if variable not in given:
                self._place(variable, body)

    def _place(self, variable: tree.Variable, body: tree.Body) -> None:
        users = [statement for statement in body if variable in self._mentions(statement)]
        if not users:
            return
        if all(self._keeps_to_itself(variable, statement) for statement in users):
            for statement in users:
                if isinstance(statement, tree.For) and statement.variable is variable:
                    self.by_assignment.add((statement, variable))
                else:
                    for block in blocks(statement):
                        self._place(variable, block)
        elif _assigns(users[0], variable) and variable not in self._mentions(_values(users[0])):
            self.by_assignment.add((users[0], variable))
        else:
            self.ahead_of.setdefault(users[0], []).append(variable)

    def _keeps_to_itself(self, variable: tree.Variable, statement: tree.Statement) -> bool:
        return bool(blocks(statement)) and not self._reads_first(variable, (statement,))[0]

    def _reads_first(self, variable: tree.Variable, body: tree.Body) -> tuple[bool, bool]:
        """Whether it may be read before the body assigns it, and whether the body surely does."""
        for statement in body:
            if variable not in self._mentions(statement):
                continue
            if variable in self._mentions(_values(statement)):
                return True, False
            if _assigns(statement, variable):
                return False, True
            if isinstance(statement, tree.For) and statement.variable is variable:
                continue
            inner = [self._reads_first(variable, block) for block in blocks(statement)]
            if not inner or any(reads for reads, _ in inner):
                return True, False
            if isinstance(statement, tree.If) and all(assigns for _, assigns in inner):
                return False, True
        return False, False


def blocks(statement: tree.Statement) -> tuple[tree.Body, ...]:
    if isinstance(statement, tree.If):
        return statement.then, statement.otherwise
    is_nesting = isinstance(statement, tree.While | tree.For | tree.StaticFor | tree.Block)
    return (vars(statement)["body"],) if is_nesting else ()


def with_blocks(
    statement: tree.Statement, change: Callable[[tree.Body], tree.Body]
) -> tree.Statement:
    if isinstance(statement, tree.If):
        return replace(
            statement, then=change(statement.then), otherwise=change(statement.otherwise)
        )
    if isinstance(statement, tree.While):
        return replace(
            statement, body=change(statement.body), continuing=change(statement.continuing)
        )
    if isinstance(statement, tree.For | tree.StaticFor | tree.Block):
        return replace(statement, body=change(statement.body))
    return statement


def assignments(body: tree.Body) -> Counter[tree.Variable | None]:
    """How many places may change each variable, or a part of it."""
    found: Counter[tree.Variable | None] = Counter()
    for node in traversal.nodes(body):
        if isinstance(node, tree.Assign | tree.Update):
            targets = (
                traversal.nodes(node.target)
                if root_variable(node.target) is None
                else [node.target]
            )
            if _is_variable(node.target):
                found.update(root_variable(x) for x in targets if isinstance(x, tree.Expression))
        elif isinstance(node, tree.Let | tree.For):
            found.update(node.variables if isinstance(node, tree.Let) else [node.variable])
        elif isinstance(node, tree.Call):
            found.update(map(root_variable, references(node)))
    return found


def _is_variable(target: tree.Expression) -> bool:
    while isinstance(target, Part | tree.Sequence):
        target = target.value if isinstance(target, tree.Sequence) else target.owner
    return not isinstance(target, tree.Element)


def _assigns(statement: tree.Statement, variable: tree.Variable) -> bool:
    if isinstance(statement, tree.Assign):
        return isinstance(statement.target, tree.Read) and statement.target.variable is variable
    return isinstance(statement, tree.Let) and variable in statement.variables


def _values(statement: tree.Statement) -> tuple[object, ...]:
    """What a statement evaluates before it assigns or enters a block."""
    match statement:
        case tree.Assign(target=tree.Read(), value=value):
            return (value,)
        case tree.Let():
            return statement.values
        case tree.If():
            return (statement.condition,)
        case tree.While():
            return statement.condition, statement.continuing
        case tree.For():
            return statement.start, statement.stop, statement.step
        case tree.StaticFor():
            return statement.turns
    return () if isinstance(statement, tree.Block) else (statement,)


def _mentioned(root: object) -> dict[tree.Variable, None]:
    """In order. A variable of a `Let` inside an expression, or of a static loop, is declared
    there."""
    found: dict[tree.Variable, None] = {}
    own: set[tree.Variable] = set()
    for node in traversal.nodes(root):
        if isinstance(node, tree.Read | tree.For):
            found[node.variable] = None
        elif isinstance(node, tree.Let):
            found |= dict.fromkeys(node.variables)
        elif isinstance(node, tree.StaticFor):
            own.update(node.variables)
        elif isinstance(node, tree.Sequence):
            own.update(
                x for each in node.body if isinstance(each, tree.Let) for x in each.variables
            )
    return {variable: None for variable in found if variable not in own}
