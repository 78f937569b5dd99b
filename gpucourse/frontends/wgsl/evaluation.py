"""Runs a piece of the tree on constants, so that each operator and built-in is defined only once.

Nothing here is refused: an abstract integer grows, and a float may become infinite or NaN.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from gpucourse.language import layout, tree
from gpucourse.language.folding import Number, cast_number, fold, fold_typed
from gpucourse.language.operators import COMPARISONS, DIVISIONS, Operator
from gpucourse.language.types import BOOL, Matrix, Scalar, Struct, Type, Vector, element_of

Leaves = tuple[Number, ...]

_NUMPY_NAMES = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power", "neg": "negative",
    "min": "fmin", "max": "fmax", "asin": "arcsin", "acos": "arccos", "atan2": "arctan2",
}  # fmt: skip
_ON_BITS: dict[Operator, Callable[[str], int]] = {
    Operator.COUNT_ONES: lambda bits: bits.count("1"),
    Operator.LEADING_ZEROS: lambda bits: len(bits) - len(bits.lstrip("0")),
    Operator.TRAILING_ZEROS: lambda bits: len(bits) - len(bits.rstrip("0")),
    Operator.REVERSE_BITS: lambda bits: int(bits[::-1], 2),
}


def evaluated(expression: tree.Expression, count: Callable[[int], None]) -> Leaves:
    """`count` hears of the numbers that each operation takes."""
    return _Frame({}, count).value(expression)


def converted(number: Number, kind: Scalar) -> Number:
    return float(number) if kind.is_float and kind.is_abstract else cast_number(number, kind)


class _Frame:
    def __init__(
        self, variables: dict[tree.Variable, Leaves], count: Callable[[int], None]
    ) -> None:
        self._variables, self._count = variables, count

    def value(self, node: tree.Expression) -> Leaves:
        match node:
            case tree.Literal():
                return (node.value,)
            case tree.Operation():
                values = [self.value(each) for each in node.operands]
                self._count(sum(map(len, values)))
                return _operation(node, values)
            case tree.Named():
                return self.value(node.value)
            case tree.Read():
                return self._variables[node.variable]
            case tree.Convert():
                return tuple(converted(x, element_of(node.type)) for x in self.value(node.value))
            case tree.Construct(parts=parts):
                leaves = tuple(leaf for part in parts for leaf in self.value(part))
                return leaves * _length(node.type) if len(leaves) == 1 else leaves
            case tree.Swizzle():
                owner = self.value(node.owner)
                return tuple(owner[position] for position in node.positions)
            case tree.Field(owner=tree.Expression(type=Struct() as kind)):
                owner = self.value(node.owner)
                return tuple(owner[k] for k in layout.field_leaves(kind, node.name))
            case tree.Component():
                indices = [int(self.value(index)[0]) for index in node.indices]
                columns = getattr(node.owner.type, "columns", 0)
                return (self.value(node.owner)[indices[0] * columns + indices[-1]],)
            case tree.Reduce():
                return (_joined(node.operator, self.value(node.value), element_of(node.type)),)
            case tree.Conditional():
                return self.value(node.if_true if self.value(node.condition)[0] else node.if_false)
            case tree.Sequence():
                self._run(node.body)
                return self.value(node.value)
            case tree.Call(function=function):
                given = zip(function.parameters, map(self.value, node.arguments), strict=True)
                return _Frame(dict(given), self._count)._run(function.body)
        raise AssertionError(node)

    def _run(self, body: tree.Body) -> Leaves:
        """The library's functions run straight through to their `return`."""
        for statement in body:
            match statement:
                case tree.Assign(target=tree.Read(variable=variable)):
                    self._variables[variable] = self.value(statement.value)
                case tree.Let():
                    values = [self.value(each) for each in statement.values]
                    self._variables.update(zip(statement.variables, values, strict=True))
                case tree.Return(value=tree.Expression() as result):
                    return self.value(result)
                case _:
                    assert isinstance(statement, tree.Comment), statement
        return ()


def _length(kind: Type) -> int:
    if isinstance(kind, Matrix):
        return kind.rows * kind.columns
    return kind.length if isinstance(kind, Vector) else 1


def _operation(node: tree.Operation, values: list[Leaves]) -> Leaves:
    operator, kind, left = node.operator, element_of(node.operands[-1].type), node.operands[0].type
    if operator is Operator.TRANSPOSE:
        assert isinstance(left, Matrix)
        return tuple(leaf for k in range(left.columns) for leaf in values[0][k :: left.columns])
    if operator is Operator.MATRIX_PRODUCT:
        (a, b), inner = values, left.columns if isinstance(left, Matrix) else _length(left)
        columns = len(b) // inner
        return tuple(
            _dot(a[first : first + inner], b[column::columns], kind)
            for first in range(0, len(a), inner)
            for column in range(columns)
        )
    count = max(map(len, values))
    rows = zip(*(value * (count // len(value)) for value in values), strict=True)
    return tuple(_applied(operator, row, kind, element_of(node.type)) for row in rows)


def _dot(left: Leaves, right: Leaves, kind: Scalar) -> Number:
    pairs = zip(left, right, strict=True)
    return _joined(Operator.ADD, [_applied(Operator.MULTIPLY, x, kind, kind) for x in pairs], kind)


def _joined(operator: Operator, numbers: Sequence[Number], kind: Scalar) -> Number:
    return reduce(lambda left, right: _applied(operator, (left, right), kind, kind), numbers)


def _applied(operator: Operator, numbers: Leaves, kind: Scalar, result: Scalar) -> Number:
    symbol = operator.value
    if operator is Operator.SELECT:
        return numbers[1] if numbers[0] else numbers[2]
    if operator in (Operator.AND, Operator.OR):
        return all(numbers) if operator is Operator.AND else any(numbers)
    if operator in COMPARISONS or result == BOOL:
        return bool(fold(symbol, numbers))
    if operator is Operator.BIT_CAST:
        bits: Number = struct.unpack(result.dtype.char, struct.pack(kind.dtype.char, numbers[0]))[0]
        return bits
    if result.is_float and symbol in ("+", "-", "*"):
        return converted(float(fold(symbol, numbers)), result)
    if result.is_float:
        with np.errstate(all="ignore"):
            exact = getattr(np, _NUMPY_NAMES.get(symbol, symbol))(*map(float, numbers))
        return converted(float(exact), result)
    if operator in _ON_BITS:
        return kind.wrap(_ON_BITS[operator](f"{int(numbers[0]) % 2**kind.bits:0{kind.bits}b}"))
    if operator in DIVISIONS and numbers[1] == 0:
        return 0
    return fold(symbol, numbers) if kind.is_abstract else fold_typed(symbol, numbers, kind) or 0
