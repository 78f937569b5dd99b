"""Values that depend on the path taken: `a if c else b`, `and`, `or`, and a helper's returns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from gpucourse.frontends.python.builder import Builder
from gpucourse.frontends.python.constants import TurnsDiffer
from gpucourse.frontends.python.conversion import (
    common_type,
    convert,
    natural_type,
    same_in_every_turn,
    truth,
)
from gpucourse.frontends.python.values import Value, expressions_in, mapped
from gpucourse.language import tree
from gpucourse.language.types import BOOL, Struct

Reader = Callable[[], Value]


def conditional(
    builder: Builder, test: tree.Expression, if_true: Reader, if_false: Reader
) -> Value:
    numbers = builder.constants.possible(test)
    if len(numbers) == 1:
        builder.settled(test)
        return if_true() if numbers[0] else if_false()
    with builder.into([]) as then:
        first = if_true()
    with builder.into([]) as otherwise:
        second = if_false()
    if numbers:
        if not (isinstance(first, tree.Expression) and isinstance(second, tree.Expression)):
            raise TurnsDiffer
        if same_in_every_turn([first, second]) == BOOL:
            first, second = truth(builder, first), truth(builder, second)
    else:
        first, second = unified(builder, [first, second])
    options = packed(builder, first), packed(builder, second)
    if options[0] is None or options[1] is None:
        builder.emit(tree.If(builder.location, test, tuple(then), tuple(otherwise)))
        return first
    branches = tree.after(then, options[0]), tree.after(otherwise, options[1])
    return unpacked(
        builder, first, tree.Conditional(builder.location, options[0].type, test, *branches)
    )


def short_circuit(builder: Builder, is_and: bool, operands: Sequence[Reader]) -> Value:
    """As in Python, gives the operand that decided, and evaluates no later one."""
    result = operands[0]()
    for operand in operands[1:]:
        if natural_type(builder, result) == BOOL:
            decided = builder.literal(not is_and)
        else:
            decided = result = builder.reusable(result)
        branches: list[Reader] = [operand, _giving(decided)]
        result = conditional(builder, truth(builder, result), *branches[:: 1 if is_and else -1])
    return result


def unified(builder: Builder, values: Sequence[Value]) -> list[Value]:
    """Converts the values of several paths to one type, or to tuples of the same types."""
    if all(value is None for value in values):
        return list(values)
    if all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values):
        columns = [unified(builder, column) for column in zip(*values, strict=True)]
        return [tuple(column[path] for column in columns) for path in range(len(values))]
    if not all(isinstance(value, tree.Expression) for value in values):
        options = " or ".join(dict.fromkeys(map(builder.describe, values)))
        raise builder.error(
            f"Depending on the path taken, this gives {options}. Only numbers, vectors and "
            "structs can be chosen at run time, and every path must give one."
        )
    kind = common_type(builder, values)
    return [convert(builder, value, kind) for value in values]


def packed(builder: Builder, value: Value) -> tree.Expression | None:
    """One expression for all that the value holds: the tree has structs, but no tuples."""
    parts = expressions_in(value)
    if len(parts) <= 1:
        return parts[0] if parts else None
    kind = Struct(tuple((f"item{k}", part.type) for k, part in enumerate(parts)))
    return tree.Construct(builder.location, kind, tuple(parts))


def unpacked(builder: Builder, pattern: Value, whole: tree.Expression) -> Value:
    """Undoes `packed`: a value in the form of `pattern`, with its parts taken from `whole`."""
    if isinstance(pattern, tree.Expression):
        return whole
    result = builder.reusable(whole, "result")
    parts: Iterator[tree.Expression] = iter([result])
    if len(expressions_in(pattern)) > 1:
        fields = result.type.fields
        parts = (tree.Field(builder.location, kind, result, name) for name, kind in fields)
    return mapped(pattern, lambda _: next(parts))


def _giving(value: Value) -> Reader:
    return lambda: value
