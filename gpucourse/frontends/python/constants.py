"""Tells what is known about an expression before the kernel runs.

The tree keeps `TILE // 2` as it was written, but an array's size or a static branch needs its
value. Inside a static loop a constant has one value for each turn, so values come as sets.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from gpucourse.language import layout, limits, tree
from gpucourse.language.folding import Number, cast_number, fold, fold_typed
from gpucourse.language.operators import SHIFTS, Id, Operator
from gpucourse.language.types import I32, Matrix, Scalar, Struct, element_of

# The values that one scalar can have, without repeats. Empty if it is not a constant.
Possible = tuple[Number, ...]
Answer = TypeVar("Answer")

# These give the same low 32 bits whether or not their operands were cut to 32 bits.
_WRAPPING = frozenset(map(Operator, ("+", "-", "*", "&", "|", "^", "~", "neg", "<<")))


class TurnsDiffer(Exception):
    """The turns of a static loop cannot share one body, so the loop must be written out."""


def distinct(numbers: Sequence[Number]) -> Possible:
    """To Python 0, 0.0 and -0.0 are equal. To a kernel they are not."""
    return tuple({repr(number): number for number in numbers}.values())


class Constants:
    def __init__(self, workgroup_size: tuple[int, int, int]) -> None:
        self._workgroup_size = workgroup_size
        self._leaves: dict[tree.Expression, tuple[Possible, ...]] = {}

    def remember(self, expression: tree.Expression, leaves: tuple[Possible, ...]) -> None:
        """For a read or a call, whose values only the reader can tell."""
        self._leaves[expression] = leaves

    def of_leaves(self, expression: tree.Expression) -> tuple[Possible, ...]:
        """For each scalar of the expression's type. Empty if none of them is a constant."""
        if isinstance(expression, tree.Literal):
            return ((expression.value,),)
        if expression not in self._leaves:
            leaves = self._evaluate(expression)
            self._leaves[expression] = leaves if any(leaves) else ()
        return self._leaves[expression]

    def possible(self, value: object) -> Possible:
        if not isinstance(value, tree.Expression) or not isinstance(value.type, Scalar):
            return ()
        leaves = self.of_leaves(value)
        return leaves[0] if leaves else ()

    def number(self, value: object) -> Number | None:
        """The value, if it is a constant."""
        numbers = self.possible(value)
        if len(numbers) > 1:
            raise TurnsDiffer
        return numbers[0] if numbers else None

    def decide(self, value: object, question: Callable[[Number], Answer]) -> Answer | None:
        """Asks about a constant. Every turn of a static loop must give the same answer."""
        answers = set(map(question, self.possible(value)))
        if len(answers) > 1:
            raise TurnsDiffer
        return answers.pop() if answers else None

    def require_i32(self, *values: tree.Expression) -> None:
        """Another language keeps a static loop as a loop, and computes its constants as i32."""
        for numbers in map(self.possible, values):
            if len(numbers) > 1 and not all(I32.lowest <= n <= I32.highest for n in numbers):
                raise TurnsDiffer

    def _evaluate(self, expression: tree.Expression) -> tuple[Possible, ...]:
        match expression:
            case tree.Named() | tree.Sequence():
                return self.of_leaves(expression.value)
            case tree.ThreadId(id=Id.WORKGROUP_SIZE):
                return tuple((extent,) for extent in self._workgroup_size)
            case tree.Extent(memory=memory, axis=axis) if memory.shape:
                return ((memory.shape[axis],),)
            case tree.Convert(value=value) if leaves := self.of_leaves(value):
                kinds = layout.scalars(expression.type)
                return tuple(
                    distinct([cast_number(number, kind) for number in numbers])
                    for numbers, kind in zip(leaves, kinds, strict=True)
                )
            case tree.Construct(parts=parts):
                count = len(layout.scalars(expression.type))
                if not parts:
                    return tuple((cast_number(0, k),) for k in layout.scalars(expression.type))
                leaves = tuple(leaf for part in parts for leaf in self._padded(part))
                return leaves * (count // len(leaves))
            case tree.Swizzle(owner=owner) if leaves := self.of_leaves(owner):
                return tuple(leaves[position] for position in expression.positions)
            case tree.Field(owner=owner) if leaves := self.of_leaves(owner):
                assert isinstance(owner.type, Struct)
                return tuple(leaves[k] for k in layout.field_leaves(owner.type, expression.name))
            case tree.Component(owner=owner) if leaves := self.of_leaves(owner):
                columns = owner.type.columns if isinstance(owner.type, Matrix) else 0
                chosen = itertools.product(*map(self.possible, expression.indices))
                flat = [int(at[0] * columns + at[-1]) for at in chosen]
                return (_union([leaves[position] for position in flat]),)
            case tree.Choose(index=index, options=options):
                return self._either([options[int(k)] for k in self.possible(index)])
            case tree.Conditional(condition=condition):
                branches = expression.if_false, expression.if_true
                return self._either([branches[bool(k)] for k in self.possible(condition)])
            case tree.Operation():
                return self._operation(expression)
            case tree.Reduce(operator=operator, value=value) if leaves := self.of_leaves(value):
                assert isinstance(expression.type, Scalar)
                total = leaves[0]
                for leaf in leaves[1:]:
                    total = _folded(operator, (total, leaf), expression.type, expression)
                return (total,)
        return ()

    def _padded(self, expression: tree.Expression) -> tuple[Possible, ...]:
        return self.of_leaves(expression) or ((),) * len(layout.scalars(expression.type))

    def _either(self, options: list[tree.Expression]) -> tuple[Possible, ...]:
        return tuple(map(_union, zip(*map(self._padded, options), strict=True)))

    def _operation(self, operation: tree.Operation) -> tuple[Possible, ...]:
        operands = [self.of_leaves(operand) for operand in operation.operands]
        kind = operation.operands[0].type
        if not all(operands) or operation.operator in (Operator.MATRIX_PRODUCT, Operator.TRANSPOSE):
            return ()
        element = element_of(kind)
        if element.is_abstract and operation.operator not in _WRAPPING:
            self.require_i32(*operation.operands)
        if element.is_abstract and operation.operator in SHIFTS:
            if max(len(leaves[0]) for leaves in operands) > 1 and max(operands[1][0]) > 31:
                raise TurnsDiffer  # A shift of an i32 would mask this count.
        count = max(map(len, operands))
        columns = (leaves * (count // len(leaves)) for leaves in operands)
        rows = zip(*columns, strict=True)
        return tuple(_folded(operation.operator, row, element, operation) for row in rows)


def _union(sets: Sequence[Possible]) -> Possible:
    return distinct([number for numbers in sets for number in numbers]) if all(sets) else ()


def _folded(
    operator: Operator, operands: tuple[Possible, ...], kind: Scalar, at: tree.Expression
) -> Possible:
    if math.prod(map(len, operands)) > limits.UNROLLED_TURNS:
        raise TurnsDiffer
    results = [
        fold(operator.value, numbers, at.location)
        if kind.is_abstract
        else fold_typed(operator.value, numbers, kind)
        for numbers in itertools.product(*operands)
    ]
    numbers = [result for result in results if result is not None]
    return distinct(numbers) if len(numbers) == len(results) else ()
