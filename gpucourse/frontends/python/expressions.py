"""Reads Python expressions into values."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain, repeat
from types import FunctionType

from gpucourse.frontends.python import (
    access,
    arithmetic,
    calls,
    constructors,
    gpu_calls,
    outside,
    printing,
    refusals,
)
from gpucourse.frontends.python.branching import conditional, short_circuit
from gpucourse.frontends.python.conversion import truth
from gpucourse.frontends.python.definition import Helper
from gpucourse.frontends.python.scope import Scope
from gpucourse.frontends.python.values import Method, Range, Value
from gpucourse.language import intrinsics, limits, traversal, tree
from gpucourse.language.built_ins import BY_SPELLING, BuiltInFunction
from gpucourse.language.folding import SYMBOLS, Number
from gpucourse.language.operators import Operator
from gpucourse.language.stand_in import KernelFunction
from gpucourse.language.taichi_types import BufferAnnotation, buffer_type, is_type
from gpucourse.language.types import Struct


@dataclass(frozen=True)
class Neighbour:
    """A plain function of one of the package's own libraries, which another there calls."""

    function: FunctionType


Callee = Helper | Method | BuiltInFunction | Neighbour
# Reads a call of a helper, a struct's method or a function of the library, and gives its result.
# The last argument tells whether the result is used.
CallReader = Callable[[Scope, Callee, Sequence[Value], dict[str, Value], bool], Value]

_RULES = calls.RULES | gpu_calls.RULES
_BUILT_INS: dict[object, BuiltInFunction] = {
    **{
        function: BY_SPELLING[function.__name__] for function in (abs, min, max, pow, divmod, round)
    },
    intrinsics.sample: BY_SPELLING["gpu.sample"],
}
_rule_for = cache(calls.rule_for)
_signature = lru_cache(maxsize=256)(inspect.signature)


def operator_of(node: ast.AST) -> Operator:
    return Operator(SYMBOLS[type(node)])


class ExpressionReader:
    def __init__(self, scope: Scope, read_call: CallReader) -> None:
        self.scope = scope
        self.builder = scope.builder
        self._read_call = read_call
        self.discarded: ast.expr | None = None  # The expression that is a whole statement.

    def value(self, node: ast.expr, target: ast.expr | None = None) -> Value:
        """`target` is what it will be assigned to, which names an array that it declares."""
        return self._whole(node, lambda: access.resolve(self.builder, self._read(node, target)))

    def values(self, nodes: Sequence[ast.expr]) -> list[Value]:
        return self.builder.in_order(partial(self.value, node) for node in nodes)

    def condition(self, node: ast.expr) -> tree.Expression:
        builder = self.builder
        if isinstance(node, ast.BoolOp):
            tests = [partial(self.condition, operand) for operand in node.values]
            is_and = isinstance(node.op, ast.And)
            return truth(builder, self._whole(node, lambda: short_circuit(builder, is_and, tests)))
        return truth(builder, self.value(node))

    def _whole(self, node: ast.expr, read: Callable[[], Value]) -> Value:
        """Reads a piece of syntax. An expression keeps the statements that it needs inside it."""
        builder = self.builder
        with builder.at(self.scope.location(node.lineno)), builder.into([]) as statements:
            value = read()
        if isinstance(value, tree.Expression):
            return tree.after(statements, value)
        builder.block += statements
        return value

    def _owner(self, node: ast.expr) -> Value:
        """As `value`, but a run-time choice among tuples or arrays is left to be indexed."""
        return self._whole(node, lambda: self._read(node))

    def _read(self, node: ast.expr, target: ast.expr | None = None) -> Value:
        builder = self.builder
        match node:
            case ast.Constant(value) if isinstance(value, Number):
                if isinstance(value, int) and value.bit_length() > limits.CONSTANT_BITS:
                    raise builder.limit(f"This number has more than {limits.CONSTANT_BITS} bits.")
                return builder.literal(value)
            case ast.Constant(value) if value is None or isinstance(value, str):
                return value
            case ast.Constant(value) if value is ...:
                raise builder.error("Replace the `...` with your code.")
            case ast.Name():
                return self.scope.look_up(node.id)
            case ast.Tuple() | ast.List():
                targets = target.elts if isinstance(target, ast.Tuple) else []
                items = zip(node.elts, chain(targets, repeat(None)), strict=False)
                return tuple(builder.in_order(partial(self.value, *item) for item in items))
            case ast.Attribute():
                owner = self._owner(node.value)
                if outside.is_namespace(owner):
                    return outside.member(builder, owner, node.attr, _spelling(node))
                return access.attribute(builder, owner, node.attr)
            case ast.Subscript():
                return self._subscript(node)
            case ast.UnaryOp(ast.Not(), ast.BoolOp() as operand):
                return arithmetic.unary(builder, Operator.NOT, self.condition(operand))
            case ast.UnaryOp(ast.UAdd()):
                return arithmetic.as_number(builder, self.value(node.operand))
            case ast.UnaryOp():
                return arithmetic.unary(builder, operator_of(node.op), self.value(node.operand))
            case ast.BinOp():
                return self._binary(operator_of(node.op), *self.values([node.left, node.right]))
            case ast.Compare():
                return self._compare(partial(self.value, node.left), node.ops, node.comparators)
            case ast.BoolOp():
                operands = [partial(self.value, operand) for operand in node.values]
                return short_circuit(builder, isinstance(node.op, ast.And), operands)
            case ast.IfExp():
                branches = partial(self.value, node.body), partial(self.value, node.orelse)
                return conditional(builder, self.condition(node.test), *branches)
            case ast.Call():
                return self._call(node, target)
        raise builder.error(refusals.syntax(node))

    def _subscript(self, node: ast.Subscript) -> Value:
        builder = self.builder
        readers = partial(self._owner, node.value), partial(self.value, node.slice)
        owner, index = builder.in_order(readers)
        if not (isinstance(owner, type) and issubclass(owner, BufferAnnotation)):
            return access.subscript(builder, owner, index, _spelling(node.value))
        element, rank = index if isinstance(index, tuple) and len(index) == 2 else (index, None)
        kind = constructors.as_type(builder, element, stored=True)
        item = kind if rank is None else (kind, builder.constants.number(rank))
        return buffer_type(item, owner.read_only, builder.location)

    def _binary(self, operator: Operator, left: Value, right: Value) -> Value:
        builder = self.builder
        if operator is Operator.MULTIPLY and isinstance(left, tuple):
            if isinstance(times := builder.constants.number(right), int):
                if len(left) * abs(times) > limits.LOCAL_ARRAY_SCALARS or not left:
                    raise builder.limit(f"A list holds 1 to {limits.LOCAL_ARRAY_SCALARS} items.")
                return builder.reusable((left, right))[0] * times
        return arithmetic.binary(builder, operator, left, right)

    def _compare(
        self, read_left: Callable[[], Value], operators: list[ast.cmpop], others: list[ast.expr]
    ) -> Value:
        """`a < b < c` is `a < b and b < c`, with `b` evaluated once."""
        builder = self.builder
        left, right = builder.in_order([read_left, partial(self.value, others[0])])
        if isinstance(operators[0], ast.Is | ast.IsNot) and right is None and len(operators) == 1:
            builder.settled(left)
            return builder.literal((left is None) == isinstance(operators[0], ast.Is))
        if type(operators[0]) not in SYMBOLS:
            raise builder.error(refusals.syntax(operators[0]))
        operator = operator_of(operators[0])
        if len(operators) == 1:
            return arithmetic.binary(builder, operator, left, right)
        if traversal.has_effects(left, right):
            left = builder.snapshot(left)
        right = builder.reusable(right)
        first = partial(arithmetic.binary, builder, operator, left, right)
        rest = partial(self._compare, lambda: right, operators[1:], others[1:])
        with builder.at(builder.location):
            return short_circuit(builder, True, [first, rest])

    def _call(self, node: ast.Call, target: ast.expr | None) -> Value:
        builder = self.builder
        if isinstance(node.func, ast.Name):
            function = self.scope.look_up(node.func.id, called=True)
        else:
            function = self.value(node.func)
        if function is print:
            return printing.read_print(builder, node, self.value)
        name = _spelling(node.func)
        if is_type(function):
            arguments, keywords = self._arguments(node, function)
            kind = constructors.as_type(builder, function, name)
            return constructors.construct(builder, kind, *arguments, **keywords)
        callee = self._callee(function, name, _spelling(target) if target else "array")
        arguments, keywords = self._arguments(node, function)
        if isinstance(callee, Callee):
            return self._read_call(
                self.scope, callee, arguments, keywords, node is not self.discarded
            )
        try:
            _signature(callee).bind(builder, *arguments, **keywords)
        except TypeError as error:
            raise builder.error(f"`{name}` is called wrongly: {error}.") from None
        return callee(builder, *arguments, **keywords)

    def _callee(self, function: Value, name: str, array_name: str) -> Callee | calls.Rule:
        built_in = None
        if isinstance(function, Helper):
            return function
        if isinstance(function, Method):
            if isinstance(function.owner.type, Struct):
                return function
            if function.name in calls.METHOD_RULES:
                return calls.METHOD_RULES[function.name]
            if (built_in := BY_SPELLING.get(f".{function.name}")) is None:
                owner = self.builder.describe(function.owner)
                raise self.builder.error(f"There is no `.{function.name}()` on {owner}.")
        elif callable(function) and isinstance(function, Hashable):
            if function is intrinsics.shared:
                return partial(gpu_calls.declare_array, "shared", array_name)
            if function is intrinsics.local:
                return partial(gpu_calls.declare_array, "local", array_name)
            if function in _RULES:
                return _RULES[function]
            built_in = _BUILT_INS.get(function)
            if isinstance(function, KernelFunction):
                built_in = function.built_in
        module = self.scope.definition.scope.get("__name__") if self.scope.called_at else None
        if (
            built_in is None
            and isinstance(function, FunctionType)
            and function.__module__ == module
        ):
            return Neighbour(function)
        if built_in is None:
            raise self.builder.error(refusals.call(name, function))
        return _rule_for(built_in.operator) if built_in.operator else built_in

    def _arguments(self, node: ast.Call, function: Value) -> tuple[list[Value], dict[str, Value]]:
        names = [keyword.arg for keyword in node.keywords if keyword.arg]
        if len(names) < len(node.keywords):
            raise self.builder.error("The kernel language does not have `**`. Name each argument.")
        nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
        readers: list[Callable[[], Value]] = [partial(self.value, item) for item in nodes]
        if nodes and isinstance(nodes[0], ast.GeneratorExp | ast.ListComp):
            if is_type(function) or any(function is f for f in calls.TAKING_COMPREHENSIONS):
                readers[0] = partial(self._comprehension, nodes[0].elt, nodes[0].generators)
        if isinstance(function, Method):
            readers.insert(0, lambda: function.owner)
        values = self.builder.in_order(readers)
        positional = len(values) - len(names)
        return values[:positional], dict(zip(names, values[positional:], strict=True))

    def _comprehension(self, item: ast.expr, loops: list[ast.comprehension]) -> tuple[Value, ...]:
        """The items of a comprehension over constants, written out."""
        builder, scope, loop = self.builder, self.scope, loops[0]
        turns = self.value(loop.iter)
        turns = calls.static(builder, turns) if isinstance(turns, Range) else turns
        if not isinstance(turns, tuple):
            raise builder.error("A comprehension runs over a constant range or a tuple.")

        def items(turn: Value) -> tuple[Value, ...]:
            inner = ExpressionReader(scope.copy(), self._read_call)
            inner.bind_turn(loop.target, turn)
            for test in map(inner.condition, loop.ifs):
                if not constructors.whole_numbers(builder, test, "A comprehension's `if`")[0]:
                    return ()
            return inner._comprehension(item, loops[1:]) if loops[1:] else (inner.value(item),)

        groups = builder.in_order(partial(items, turn) for turn in builder.reusable(turns))
        return tuple(chain.from_iterable(groups))

    def bind_turn(self, target: ast.expr, item: Value) -> None:
        """Gives the names of a static loop their values for one turn."""
        if isinstance(target, ast.Name):
            self.scope.variables.pop(target.id, None)
            self.scope.fixed[target.id] = item
        elif (
            isinstance(target, ast.Tuple)
            and isinstance(item, tuple)
            and len(item) == len(target.elts)
        ):
            for element, part in zip(target.elts, item, strict=True):
                self.bind_turn(element, part)
        else:
            given = self.builder.describe(item)
            raise self.builder.error(f"The names of this loop do not match {given}.")


def _spelling(node: ast.expr) -> str:
    """As `ast.unparse`, which is slow for the plain names that most of these are."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ast.unparse(node)
