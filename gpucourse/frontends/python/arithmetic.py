"""The operators' typing rules."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from gpucourse.frontends.python.builder import Builder, abstract_type
from gpucourse.frontends.python.conversion import (
    cast,
    common_scalar,
    component_type,
    convert_components,
    natural_type,
    typed,
)
from gpucourse.frontends.python.values import Value, is_literal
from gpucourse.language import tree
from gpucourse.language.operators import COMPARISONS, DIVISIONS, LONGEST_POWER, SHIFTS, Operator
from gpucourse.language.types import (
    ABSTRACT_INT,
    BOOL,
    F32,
    I32,
    Matrix,
    Scalar,
    Type,
    Vector,
    element_of,
    with_element,
)

# With what each means for two bools.
_BITWISE = {
    Operator.BIT_AND: Operator.AND,
    Operator.BIT_OR: Operator.OR,
    Operator.BIT_XOR: Operator.NOT_EQUAL,
}


def operation(
    builder: Builder, operator: Operator, element: Scalar, *operands: tree.Expression
) -> tree.Expression:
    """An operation on converted operands, whose result has their shape and this element type."""
    shaped = [operand for operand in operands if not isinstance(operand.type, Scalar)]
    if len({with_element(operand.type, BOOL) for operand in shaped}) > 1:
        raise builder.error(f"These do not match: {' and '.join(map(builder.describe, shaped))}.")
    kind = with_element(shaped[0].type, element) if shaped else element
    return tree.Operation(builder.location, kind, operator, operands)


def unary(builder: Builder, operator: Operator, value: Value) -> tree.Expression:
    if is_literal(value):
        return _of_literals(builder, operator, value)
    kind = component_type(builder, value)
    if operator is Operator.NOT:
        return operation(builder, operator, BOOL, cast(builder, value, BOOL))
    if operator is Operator.INVERT and not kind.is_integer:
        given = builder.describe(value)
        raise builder.error(f"`~` flips the bits of an integer. For {given}, use `not`.")
    operand = as_number(builder, value)
    if operator is Operator.ABS and kind.kind == "u":
        return operand
    return operation(builder, operator, element_of(operand.type), operand)


def as_number(builder: Builder, value: Value) -> tree.Expression:
    """Python's unary plus: a bool becomes 0 or 1."""
    if is_literal(value) and value.type.kind == "b":
        return _of_literals(builder, Operator.ADD, value, builder.literal(0))
    if is_literal(value):
        literal: tree.Expression = value
        return literal
    kind = component_type(builder, value)
    return cast(builder, value, I32 if kind == BOOL else kind)


def binary(builder: Builder, operator: Operator, left: Value, right: Value) -> tree.Expression:
    if operator is Operator.MATRIX_PRODUCT:
        return _matrix_product(builder, left, right)
    if is_literal(left) and is_literal(right):
        return _of_literals(builder, operator, left, right)
    if operator in SHIFTS:
        return _shift(builder, operator, left, right)
    if operator is Operator.DIVIDE:
        return float_function(builder, operator, left, right)
    kind = common_scalar(builder, [left, right])
    if kind == BOOL and operator in _BITWISE:
        operator = _BITWISE[operator]
        if operator is not Operator.NOT_EQUAL:
            return operation(
                builder, operator, BOOL, *(cast(builder, x, BOOL) for x in (left, right))
            )
    if kind.is_float and operator in _BITWISE:
        raise builder.error(
            f"`{operator.value}` works on integers, not floats. To join conditions, use `and` or "
            "`or`."
        )
    kind = I32 if kind == BOOL else kind
    if operator is Operator.POWER:
        return _power(builder, kind, left, right)
    if kind.is_integer and operator in (*COMPARISONS, Operator.MIN, Operator.MAX, *DIVISIONS):
        _require_agreeing_signs(builder, operator, kind, left, right)
    operands = (convert_components(builder, value, kind) for value in (left, right))
    return operation(builder, operator, BOOL if operator in COMPARISONS else kind, *operands)


def float_function(builder: Builder, operator: Operator, *values: Value) -> tree.Expression:
    """A function such as sqrt, which turns integers into floats first."""
    kind = common_scalar(builder, values)
    kind = kind if kind.is_float else F32
    return operation(builder, operator, kind, *(cast(builder, value, kind) for value in values))


def bit_function(builder: Builder, operator: Operator, value: Value) -> tree.Expression:
    kind = component_type(builder, value)
    if not kind.is_integer:
        given = builder.describe(value)
        raise builder.error(f"{operator.value} takes an integer, and is given {given}.")
    return operation(builder, operator, kind, cast(builder, value, kind))


def select(builder: Builder, cond: Value, x1: Value, x2: Value) -> tree.Expression:
    """Picks between two values, both of which are evaluated. The names are Taichi's."""
    kind = common_scalar(builder, [x1, x2])
    options = [convert_components(builder, value, kind) for value in (x1, x2)]
    return operation(builder, Operator.SELECT, kind, cast(builder, cond, BOOL), *options)


def combine(builder: Builder, operator: Operator, values: Sequence[Value]) -> Value:
    """Joins values with one operator, as a tree so that a long list does not nest deeply."""
    if len(values) <= 4:
        return reduce(lambda left, right: binary(builder, operator, left, right), values)
    halves = values[: len(values) // 2], values[len(values) // 2 :]
    return binary(builder, operator, *(combine(builder, operator, half) for half in halves))


def reduced(builder: Builder, operator: Operator, value: Value) -> tree.Expression:
    """Joins the components of a vector or matrix with one operator."""
    is_logical = operator in (Operator.AND, Operator.OR)
    whole = cast(builder, value, BOOL) if is_logical else typed(builder, as_number(builder, value))
    if isinstance(whole.type, Scalar):
        return whole
    return tree.Reduce(builder.location, element_of(whole.type), operator, whole)


def transposed(builder: Builder, value: Value) -> tree.Expression:
    kind = natural_type(builder, value)
    if not isinstance(kind, Matrix):
        raise builder.error("Only a matrix can be transposed.")
    turned = Matrix(kind.element, kind.columns, kind.rows)
    return tree.Operation(builder.location, turned, Operator.TRANSPOSE, (value,))


def _of_literals(builder: Builder, operator: Operator, *operands: Value) -> tree.Expression:
    """Python's own arithmetic, whose result is a literal again."""
    trial = tree.Operation(builder.location, ABSTRACT_INT, operator, operands)
    kind = builder.constants.decide(trial, abstract_type)
    assert kind is not None
    result = tree.Operation(builder.location, kind, operator, operands)
    builder.constants.remember(result, builder.constants.of_leaves(trial))
    return result


def _require_agreeing_signs(
    builder: Builder, operator: Operator, kind: Scalar, *values: Value
) -> None:
    """Refuses where the result would depend on reading the same bits as signed or unsigned."""
    for value in values:
        if is_literal(value):
            numbers = builder.constants.possible(value)
            clash = not all(kind.lowest <= number <= kind.highest for number in numbers)
        else:
            is_signed = element_of(value.type).kind == "i"
            clash = kind.kind == "u" and is_signed and operator not in DIVISIONS
        if clash:
            raise builder.error(
                f"`{operator.value}` is given {' and '.join(map(builder.describe, values))}, and "
                "signed and unsigned values do not compare: -1 would be the largest. Cast one of "
                f"them, with ti.cast(…, ti.u{kind.bits}) or ti.cast(…, ti.i{kind.bits})."
            )


def _shift(builder: Builder, operator: Operator, value: Value, count: Value) -> tree.Expression:
    kind, count_kind = component_type(builder, value), component_type(builder, count)
    if kind.is_float or count_kind.is_float:
        raise builder.error(f"`{operator.value}` works on integers, not floats.")
    if is_literal(value):
        if builder.constants.decide(value, lambda n: count_kind.lowest <= n <= count_kind.highest):
            kind = count_kind
    kind = I32 if kind == BOOL else kind
    return operation(
        builder, operator, kind, cast(builder, value, kind), cast(builder, count, kind)
    )


def _power(builder: Builder, kind: Scalar, base: Value, exponent: Value) -> tree.Expression:
    constants = builder.constants
    if not (
        kind.is_float
        or constants.decide(exponent, lambda times: times in range(LONGEST_POWER + 1))
        or constants.decide(base, lambda number: number == 2)
    ):
        raise builder.error(
            f"An integer power needs the base 2, or a constant exponent from 0 to {LONGEST_POWER}. "
            "Otherwise use floats, or a loop."
        )
    operands = cast(builder, base, kind), cast(builder, exponent, kind)
    return operation(builder, Operator.POWER, kind, *operands)


def _matrix_product(builder: Builder, left: Value, right: Value) -> tree.Expression:
    kind: Type
    match getattr(left, "type", None), getattr(right, "type", None):
        case Matrix(_, rows, inner), Matrix(_, other, columns) if inner == other:
            kind = Matrix(F32, rows, columns)
        case Matrix(_, rows, inner), Vector(_, other) if inner == other:
            kind = Vector(F32, rows)
        case Vector(_, inner), Matrix(_, other, columns) if inner == other:
            kind = Vector(F32, columns)
        case _:
            described = map(builder.describe, (left, right))
            raise builder.error("`@` cannot multiply {} by {}.".format(*described))
    element = common_scalar(builder, [left, right])
    element = I32 if element == BOOL else element
    operands = tuple(convert_components(builder, value, element) for value in (left, right))
    return tree.Operation(
        builder.location, with_element(kind, element), Operator.MATRIX_PRODUCT, operands
    )
