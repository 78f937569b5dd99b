"""Operators, component by component. Integer constants are computed here and now."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from gpucourse.language import tree
from gpucourse.language.folding import Number, cast_number, fold, fold_typed
from gpucourse.language.operators import COMPARISONS, LONGEST_POWER, SHIFTS, Operator
from gpucourse.language.types import BOOL, Matrix, Scalar, Vector, element_of
from gpucourse.lowering import scalar_tree
from gpucourse.lowering.scalarize.emitter import Emitter, Leaves

Leaf = scalar_tree.Expression


def constant(value: Number, kind: Scalar) -> scalar_tree.Constant:
    return scalar_tree.Constant(cast_number(value, kind), kind)


def known(value: Leaf) -> Number | None:
    return value.value if isinstance(value, scalar_tree.Constant) else None


def cast(value: Leaf, kind: Scalar) -> Leaf:
    if value.type == kind:
        return value
    if isinstance(value, scalar_tree.Constant):
        return constant(value.value, kind)
    if kind == BOOL:
        return scalar_tree.Operation("!=", (value, constant(0, value.type)), BOOL)
    return scalar_tree.Operation("cast", (value,), kind)


def apply(operator: Operator, *operands: Leaf) -> Leaf:
    """For an operator whose result has its last operand's type, or is a comparison's bool."""
    kind = operands[-1].type
    result = BOOL if operator in COMPARISONS else kind
    numbers = tuple(each.value for each in operands if isinstance(each, scalar_tree.Constant))
    if len(numbers) == len(operands):
        if (number := fold_typed(operator.value, numbers, kind)) is not None:
            return scalar_tree.Constant(number, result)
    if operator in SHIFTS:
        if isinstance(count := known(operands[1]), int):
            operands = operands[0], constant(count & kind.bits - 1, kind)
    return scalar_tree.Operation(operator.value, operands, result)


def combine(operator: Operator, values: Sequence[Leaf]) -> Leaf:
    """Joins values with one operator, as a tree so that a long list does not nest deeply."""
    if len(values) <= 4:
        return reduce(lambda left, right: apply(operator, left, right), values)
    halves = values[: len(values) // 2], values[len(values) // 2 :]
    return apply(operator, *(combine(operator, half) for half in halves))


def evaluate(emitter: Emitter, operation: tree.Operation, values: list[Leaves]) -> Leaves:
    """`values` may still lack the conversions to the operands' types. They come last, so that a
    scalar which is used for several components needs no variable for its converted form."""
    operator, result = operation.operator, element_of(operation.type)
    kinds = [element_of(operand.type) for operand in operation.operands]
    if result.is_abstract:
        numbers = tuple(each.value for (each,) in values if isinstance(each, scalar_tree.Constant))
        return (scalar_tree.Constant(fold(operator.value, numbers, emitter.location), result),)
    if operator is Operator.MATRIX_PRODUCT:
        return _matrix_product(emitter, operation, values)
    if operator is Operator.TRANSPOSE:
        assert isinstance(operation.type, Matrix)
        rows = operation.type.rows
        return tuple(leaf for row in range(rows) for leaf in values[0][row::rows])
    if not isinstance(operation.type, Scalar):
        count = max(map(len, values))
        emitter.count(count)
        is_single = [isinstance(operand.type, Scalar) for operand in operation.operands]
        values = [
            emitter.reusable(value) * count if single else value
            for value, single in zip(values, is_single, strict=True)
        ]
    converted = ([*map(cast, row, kinds)] for row in zip(*values, strict=True))
    return tuple(_component(emitter, operator, row, result) for row in converted)


def _component(emitter: Emitter, operator: Operator, row: list[Leaf], result: Scalar) -> Leaf:
    if operator is Operator.POWER:
        return _power(emitter, *row)
    if operator is Operator.BIT_CAST:
        return scalar_tree.Operation(operator.value, tuple(row), result)
    return apply(operator, *row)


def _power(emitter: Emitter, base: Leaf, exponent: Leaf) -> Leaf:
    kind, times = base.type, known(exponent)
    if times is not None and times in range(LONGEST_POWER + 1):
        factors = emitter.reusable((base,)) * int(times)
        return combine(Operator.MULTIPLY, factors) if times else constant(1, kind)
    if kind.is_float or times is not None:
        return apply(Operator.POWER, base, exponent)
    # 2 ** n. A shift alone would mask its count, and give 1 for 2 ** 32.
    (exponent,) = emitter.reusable((exponent,), "exponent")
    unsigned = Scalar("u", kind.bits)
    fits = apply(Operator.LESS, cast(exponent, unsigned), constant(kind.bits, unsigned))
    return apply(Operator.SHIFT_LEFT, cast(fits, kind), exponent)


def _matrix_product(emitter: Emitter, operation: tree.Operation, values: list[Leaves]) -> Leaves:
    left, kind = operation.operands[0].type, element_of(operation.type)
    assert isinstance(left, Matrix | Vector)
    inner = left.columns if isinstance(left, Matrix) else left.length
    a, b = ([cast(leaf, kind) for leaf in emitter.reusable(value)] for value in values)
    columns = len(b) // inner
    entries: Leaves = ()
    for first in range(0, len(a), inner):
        for column in range(columns):
            emitter.count(inner)
            pairs = zip(a[first : first + inner], b[column::columns], strict=True)
            products = [apply(Operator.MULTIPLY, x, y) for x, y in pairs]
            entries += emitter.reusable((combine(Operator.ADD, products),), "product")
    return entries
