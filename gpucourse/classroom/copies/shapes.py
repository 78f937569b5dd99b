"""What is left of a function once its names, layout and temporaries are taken away."""

from __future__ import annotations

import ast
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

_MOST_NODES = 200  # Of an expression that is put in place of its name.
# A condition and its opposite are one shape, so that swapping two branches changes nothing.
_OPPOSITES: dict[type, type] = {
    ast.GtE: ast.Lt, ast.LtE: ast.Gt, ast.NotEq: ast.Eq, ast.Or: ast.And
}  # fmt: skip
_COMMUTING = (ast.Add, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor, ast.Eq, ast.And)
_FOLDED: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul
}  # fmt: skip


@dataclass(frozen=True)
class Shape:
    text: str
    size: int = 1
    number: float | None = None  # Of a constant.

    @classmethod
    def of(cls, label: str, parts: Sequence[Shape]) -> Shape:
        return cls(f"{label}({','.join(p.text for p in parts)})", 1 + sum(p.size for p in parts))

    @classmethod
    def of_number(cls, value: float) -> Shape:
        return cls(f"{value:.10g}", 1, float(value))


def shapes_in(statements: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, int, str]]:
    """Each with the top-level statement that it is in, and its line."""
    definitions = [s for s in statements if isinstance(s, ast.FunctionDef | ast.ClassDef)]
    constants = _single_values([each for each in statements if each not in definitions])
    for each in definitions:
        if isinstance(each, ast.FunctionDef):
            function = _Function(each, constants, {other.name for other in definitions})
            function.block(each.body, Shape("start"))
            yield from ((each, line, text) for line, text in function.found)


def stored_names(node: ast.AST) -> list[str]:
    return [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]


def labels_in(function: ast.FunctionDef) -> dict[str, str]:
    """What stands for each of its own names, so that renaming changes nothing."""
    is_kernel = any("kernel" in ast.unparse(each) for each in function.decorator_list)
    # The exercise fixes the order of a kernel's parameters, but not of a helper's.
    parameters = {a.arg: f"p{n}" if is_kernel else "v" for n, a in enumerate(function.args.args)}
    return dict.fromkeys(stored_names(function), "v") | parameters


def _assignments(node: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    match node:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            return list(zip(targets, values, strict=False))
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            return [(target, value)]
        case ast.AugAssign(target, symbol, value):
            return [(target, ast.copy_location(ast.BinOp(target, symbol, value), node))]
    return []


def _single_values(statements: Sequence[ast.stmt]) -> dict[str, ast.expr]:
    """What each name stands for that is given a value just once."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    stores = Counter(name for statement in statements for name in stored_names(statement))
    return {
        target.id: value
        for node in nodes
        for target, value in _assignments(node)
        if isinstance(target, ast.Name) and stores[target.id] == 1
    }


class _Function:
    """Finds the shape of each expression, of each statement, and of each two in a row."""

    def __init__(self, node: ast.FunctionDef, constants: dict[str, ast.expr], own: set[str]):
        self.found: list[tuple[int, str]] = []
        self._labels, names = labels_in(node), {each.arg for each in node.args.args}
        self._own, self._line = own, node.lineno
        self._values = {n: value for n, value in constants.items() if n not in self._labels}
        self._values |= {n: v for n, v in _single_values(node.body).items() if n not in names}
        self._written_out: dict[str, Shape] = {}

    def block(self, body: Sequence[ast.stmt], before: Shape) -> None:
        for statement in body:
            self._line = statement.lineno
            for shape in self._statement(statement):
                pair = f"{before.text};{shape.text}"
                self.found += [(statement.lineno, shape.text), (statement.lineno, pair)]
                before = shape
            for branch in ("body", "orelse"):
                self.block(getattr(statement, branch, []), before)

    def _statement(self, node: ast.stmt) -> Iterator[Shape]:
        """Of its first line. A temporary's has none, since it is written out where it is used."""
        for target, value in (assignments := _assignments(node)):
            if isinstance(target, ast.Name) and target.id in self._values:
                self._name(target.id)
            else:
                yield Shape.of("=", [self._shape(target), self._shape(value)])
        if not assignments:
            yield self._generic(node)

    def _shape(self, node: ast.AST) -> Shape:
        shape = self._expression(node)
        if shape.size > 1 and not isinstance(node, ast.Name):
            self.found.append((self._line, shape.text))
        return shape

    def _expression(self, node: ast.AST) -> Shape:
        match node:
            case ast.Name(name):
                return self._name(name)
            case ast.Constant(int(value) | float(value)) if abs(value) < 1e100:
                return Shape.of_number(value)
            case ast.Attribute(value, attribute):
                return Shape(f"{self._shape(value).text}.{attribute}")
            case ast.UnaryOp(ast.Not(), operand):
                return self._shape(operand)
            case ast.BinOp(left, symbol, right) | ast.Compare(left, [symbol], [right]):
                return self._operation(type(symbol), [left, right])
            case ast.BoolOp(connective, values):
                return self._operation(type(connective), values)
            case ast.IfExp(test, body, otherwise):
                return Shape.of("if", [self._shape(test), *self._unordered([body, otherwise])])
            case ast.Call(ast.Name("range"), [ast.Constant(0), stop]):
                return Shape.of("Call", [Shape("range"), self._shape(stop)])
            case ast.Call(ast.Name(name), arguments) if name in self._own or name in ("min", "max"):
                return Shape.of(self._name(name).text, self._unordered(arguments))
        return self._generic(node)

    def _operation(self, kind: type, operands: Sequence[ast.expr]) -> Shape:
        kind = _OPPOSITES.get(kind, kind)
        if kind is ast.Gt:
            kind, operands = ast.Lt, operands[::-1]
        parts = self._unordered(operands) if kind in _COMMUTING else [*map(self._shape, operands)]
        if kind in _FOLDED and parts[0].number is not None and parts[1].number is not None:
            return Shape.of_number(_FOLDED[kind](parts[0].number, parts[1].number))
        return Shape.of(kind.__name__, parts)

    def _unordered(self, nodes: Sequence[ast.expr]) -> list[Shape]:
        return sorted(map(self._shape, nodes), key=lambda shape: shape.text)

    def _generic(self, node: ast.AST) -> Shape:
        inner = (
            n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.stmt | ast.expr_context)
        )
        return Shape.of(type(node).__name__, [*map(self._shape, inner)])

    def _name(self, name: str) -> Shape:
        if name not in self._values:
            return Shape(self._labels.get(name, "v" if name in self._own else name))
        if name not in self._written_out:
            self._written_out[name] = Shape("v")  # In case it is defined by itself.
            if (shape := self._shape(self._values[name])).size <= _MOST_NODES:
                self._written_out[name] = shape
        return self._written_out[name]
