"""What decides when a loop ends.

If a turn changes none of that, the next turn will be the same, so the loop is waiting for another
invocation or is endless. Knowing this, the simulator need not guess from how long a loop has run.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from gpucourse.language.source import Location
from gpucourse.language.types import I64
from gpucourse.lowering import scalar_tree

_JUMPS = (scalar_tree.Break, scalar_tree.Continue, scalar_tree.Leave, scalar_tree.Return)
_WAITS = (scalar_tree.Barrier, scalar_tree.SubgroupOperation)
_Guarded = tuple[scalar_tree.Statement, tuple[scalar_tree.Expression, ...]]


@dataclass(frozen=True, eq=False)
class Loop:
    statement: scalar_tree.While
    variables: frozenset[scalar_tree.Variable]  # Those that steer it and that it assigns.
    memories: frozenset[scalar_tree.Memory]  # Those that steer it.
    polled: frozenset[scalar_tree.Memory]  # Those that the atomics which steer it look at.
    keeps_expecting: bool  # One is a compare-exchange whose `expected` no turn changes.
    counted: bool  # A counter moves towards a fixed bound in every turn.
    may_stall: bool  # False if a turn is sure to change the counter.
    turn: scalar_tree.Variable | None  # Counts turns, if invocations must meet inside the loop.

    @property
    def location(self) -> Location:
        return self.statement.location

    @property
    def polls(self) -> bool:
        """An atomic steers it, so it may be waiting for another invocation."""
        return bool(self.polled)


def analyse(loop: scalar_tree.While) -> Loop:
    body = list(_guarded(loop.body, ()))
    assignments: dict[scalar_tree.Variable, list[_Guarded]] = defaultdict(list)
    for statement, guards in body:
        if variable := scalar_tree.assigned(statement):
            assignments[variable].append((statement, guards))

    variables: set[scalar_tree.Variable] = set()
    memories: set[scalar_tree.Memory] = set()
    atomics: list[scalar_tree.Atomic] = []

    def follow(pending: list[scalar_tree.Expression]) -> None:
        while pending:
            for part in scalar_tree.expressions(pending.pop()):
                if isinstance(part, scalar_tree.Load):
                    memories.add(part.place.memory)
                elif isinstance(part, scalar_tree.Read) and part.variable not in variables:
                    variables.add(part.variable)
                    for statement, guards in assignments.get(part.variable, ()):
                        pending += scalar_tree.operands(statement) + guards
                        if isinstance(statement, scalar_tree.Atomic):
                            atomics.append(statement)
                            memories.add(statement.place.memory)

    follow([loop.condition])
    for statement, guards in body:
        if isinstance(statement, _JUMPS + _WAITS):
            follow(list(guards))
    polling = list(atomics)
    if memories:
        # What the loop writes may come back to steer it, perhaps through another invocation.
        for statement, guards in body:
            if isinstance(statement, scalar_tree.Store | scalar_tree.Atomic | scalar_tree.Clear):
                follow([*scalar_tree.operands(statement), *guards])

    steps = (_counter_step(each, loop.body, assignments) for each in _conjuncts(loop.condition))
    step = next(filter(None, steps), None)
    meets = any(isinstance(statement, _WAITS) for statement, _ in body)
    return Loop(
        loop,
        frozenset(variables & assignments.keys()),
        frozenset(memories),
        polled=frozenset(each.place.memory for each in polling),
        keeps_expecting=any(
            each.operator == "compare_exchange" and _is_left_behind(each.operands[0], assignments)
            for each in polling
        ),
        counted=loop.trips is not None or step is not None,
        may_stall=loop.trips is None and not isinstance(step, scalar_tree.Constant),
        turn=scalar_tree.Variable("turn", I64, temporary=True) if meets else None,
    )


def _is_left_behind(
    expected: scalar_tree.Expression, assignments: dict[scalar_tree.Variable, list[_Guarded]]
) -> bool:
    """Whether it comes from before the loop alone. A constant does not, as in a lock."""
    pending, seen = [expected], set()
    while pending:
        for part in scalar_tree.expressions(pending.pop()):
            if isinstance(part, scalar_tree.Load):
                return False
            if isinstance(part, scalar_tree.Read) and part.variable not in seen:
                seen.add(part.variable)
                for statement, _ in assignments.get(part.variable, ()):
                    if not isinstance(statement, scalar_tree.Assign):
                        return False
                    pending.append(statement.value)
    return bool(seen - assignments.keys())


def _guarded(
    body: scalar_tree.Body, guards: tuple[scalar_tree.Expression, ...]
) -> Iterator[_Guarded]:
    """Every statement, with the conditions that it is nested under."""
    for statement in body:
        yield statement, guards
        match statement:
            case scalar_tree.If():
                inner = statement.then + statement.otherwise
                yield from _guarded(inner, (*guards, statement.condition))
            case scalar_tree.While():
                yield from _guarded(statement.body, (*guards, statement.condition))
            case scalar_tree.Block():
                yield from _guarded(statement.body, guards)


def _counter_step(
    condition: scalar_tree.Expression,
    body: scalar_tree.Body,
    assignments: dict[scalar_tree.Variable, list[_Guarded]],
) -> scalar_tree.Expression | None:
    """The step of a loop like `while k < bound: ...; k += step`, which is what a `for` becomes."""

    def fixed(expression: scalar_tree.Expression) -> bool:
        return not any(
            isinstance(part, scalar_tree.Load)
            or (isinstance(part, scalar_tree.Read) and part.variable in assignments)
            for part in scalar_tree.expressions(expression)
        )

    match _usual(condition):
        case scalar_tree.Operation(
            "<" | "<=" | ">" | ">=" as comparison, (scalar_tree.Read(counter), bound)
        ):
            # An unsigned `k >= 0` is always true.
            if not fixed(bound) or counter.type.kind not in ("i" if comparison == ">=" else "iu"):
                return None
        case _:
            return None
    if len(assignments.get(counter, ())) != 1:
        return None
    for statement in body:
        if isinstance(statement, scalar_tree.Assign) and statement.variable is counter:
            match _usual(statement.value):
                case scalar_tree.Operation("+" | "-" as sign, (scalar_tree.Read(old), step)):
                    size = step.value if isinstance(step, scalar_tree.Constant) else 1
                    rise = size if sign == "+" else -size
                    towards = rise > 0 if "<" in comparison else rise < 0
                    return step if towards and old is counter and fixed(step) else None
        if any(
            isinstance(inner, scalar_tree.Continue)
            for inner in scalar_tree.statements((statement,))
        ):
            return None
    return None


def _conjuncts(condition: scalar_tree.Expression) -> list[scalar_tree.Expression]:
    if isinstance(condition, scalar_tree.Operation) and condition.operator == "and":
        return [part for operand in condition.operands for part in _conjuncts(operand)]
    return [condition]


def _usual(expression: scalar_tree.Expression) -> scalar_tree.Expression:
    """Looks past the choices that a `for` makes for a negative step and for overflow."""
    match expression:
        case scalar_tree.Operation("select", (_, usual, _)):
            return usual
    return expression
