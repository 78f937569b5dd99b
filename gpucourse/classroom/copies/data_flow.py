"""Follows a kernel's values to what it stores, as if it ran on unknown inputs.

Variables, helpers, the kind of a loop or a branch, the order of independent statements and code
that feeds no result leave no mark on those values.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from gpucourse.classroom.copies.plain_form import CASTS
from gpucourse.classroom.copies.values import (
    ONE,
    VARYING,
    ZERO,
    Value,
    chain,
    choice,
    number,
    operation,
)

# What a name holds, or an address in memory after so many barriers.
_State = dict[str | tuple[int, Value], Value]

_MODULES = ("ti", "gpu", "tm", "math")
_MOST_STEPS = 10_000  # Then helpers are no longer followed, since they may double each other.
_RESULT = "return"  # No variable can have this name.


def values_in(statements: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, int, str]]:
    """Those that reach a result, each with the top-level statement that it is in, and its line."""
    flow = _Flow(statements)
    nodes = (node for each in statements for node in ast.walk(each))
    called = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    for kernel in (each for name, each in flow.functions.items() if name not in called):
        pending, seen = [(each, (kernel, kernel.lineno)) for each in flow.results(kernel)], set()
        while pending:
            value, line = pending.pop()
            if id(value) not in seen:
                seen.add(id(value))
                line = flow.lines.get(value, line)
                pending += [(each, line) for each in (*value.parts, *value.leads_to)]
                if value.parts and value.label not in ("times", "either"):
                    yield *line, value.text


class _Flow:
    def __init__(self, statements: Sequence[ast.stmt]) -> None:
        self.functions = {s.name: s for s in statements if isinstance(s, ast.FunctionDef)}
        self.lines: dict[Value, tuple[ast.FunctionDef, int]] = {}
        self._state: _State = {s.name: Value("own") for s in statements if hasattr(s, "name")}
        self._calls: list[ast.FunctionDef] = []
        self._barriers = self._steps = self._line = 0
        self._block([each for each in statements if isinstance(each, ast.Assign | ast.AnnAssign)])
        self._constants = self._state

    def results(self, kernel: ast.FunctionDef) -> list[Value]:
        self._state, self._barriers = {}, 0
        # The exercise fixes the order of a kernel's parameters.
        found = [self._follow(kernel, [Value(f"p{n}") for n in range(len(kernel.args.args))], {})]
        for key, value in self._state.items():
            if isinstance(key, tuple):
                stores = Value("store", key[1], value), Value(f"after {key[0]}", key[1])
                self.lines |= dict.fromkeys(stores, self.lines.get(key[1], (kernel, kernel.lineno)))
                found += stores
        return found

    def _follow(
        self, function: ast.FunctionDef, given: Sequence[Value], named: Mapping[str, Value]
    ) -> Value:
        outer, line = self._state, self._line
        self._state = self._constants | _memory(outer)
        self._state.update(zip((each.arg for each in function.args.args), given, strict=False))
        self._state.update(named.items())
        self._calls.append(function)
        self._block(function.body)
        self._calls.pop()
        result = self._state.get(_RESULT, ZERO)
        self._state, self._line = outer | _memory(self._state), line
        return result

    def _block(self, body: Sequence[ast.stmt]) -> None:
        for place, statement in enumerate(body):
            self._line = statement.lineno
            match statement:
                case ast.If(test, yes, no) if _jumps(yes) or _jumps(no):
                    rest = body[place + 1 :]  # It belongs to the branch that does not jump.
                    return self._branch(test, *(x if _jumps(x) else [*x, *rest] for x in (yes, no)))
                case ast.If(test, yes, no):
                    self._branch(test, yes, no)
                case ast.For() | ast.While():
                    self._loop(statement)
                case ast.Assign(targets, value):
                    self._assign(targets, self._value(value))
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self._assign([target], self._value(value))
                case ast.AugAssign(target, symbol, value):
                    self._assign([target], self._value(ast.BinOp(target, symbol, value)))
                case ast.Return(ast.expr() as value):
                    self._state[_RESULT] = self._value(value)
                case ast.Expr(value):
                    self._value(value)

    def _assign(self, targets: Sequence[ast.expr], value: Value) -> None:
        for target in targets:
            match target:
                case ast.Name(name):
                    self._state[name] = value
                case ast.Tuple(inner):
                    for place, each in enumerate(inner):
                        self._assign([each], _element(value, number(place)))
                case _:
                    self._state[self._barriers, self._placed(self._expression(target))] = value

    def _branch(self, test: ast.expr, *branches: Sequence[ast.stmt]) -> None:
        condition, before, line, ends = self._value(test), self._state, self._line, []
        for branch in branches:
            self._state = dict(before)
            self._block(branch)
            ends.append(self._state)
        self._state, self._line = ends[0] | ends[1], line
        for key, value in self._state.items():
            # Memory that a branch leaves alone keeps what it had. A name is its branch's own.
            one, other = (e.get(key, key[1] if isinstance(key, tuple) else value) for e in ends)
            if one is not other:
                self._state[key] = self._placed(choice(condition, one, other))

    def _loop(self, loop: ast.For | ast.While) -> None:
        """One turn stands for all, and a `for` is taken as the `while` that it could be."""
        line, counters = self._line, []
        if isinstance(loop, ast.For):
            start, stop, step = _bounds(self._value(loop.iter))
            counters = _assigned(loop.target)
            self._state.update((name, start) for name in counters)
        before = dict(self._state)
        varying = {name: Value(VARYING) for name in _assigned(loop) if name in before}
        self._state.update(varying.items())
        if isinstance(loop, ast.For):
            test = operation("Gt" if (step.number or 0) < 0 else "Lt", Value(VARYING), stop)
            test.leads_to += [varying[name] for name in counters]
        else:
            test = self._value(loop.test)
        self._block(loop.body)
        self._line = line
        for name, value in varying.items():
            last = operation("Add", value, step) if name in counters else self._state[name]
            course = self._placed(Value("loop", before[name], last))
            value.leads_to += [course, test]
            self._state[name] = Value("looped")
            self._state[name].leads_to.append(course)
        for key, value in _memory(self._state).items():
            if before.get(key) is not value:
                self._state[key] = self._placed(Value("repeat", value))
                self._state[key].leads_to.append(test)

    def _placed(self, value: Value) -> Value:
        if self._calls and value.parts:
            self.lines.setdefault(value, (self._calls[-1], self._line))
        return value

    def _value(self, node: ast.expr) -> Value:
        self._steps += 1
        value = self._placed(self._expression(node))
        is_address = isinstance(node, ast.Subscript | ast.Attribute)
        return self._state.get((self._barriers, value), value) if is_address else value

    def _expression(self, node: ast.expr) -> Value:
        value = self._value
        match node:
            case ast.Name(name):
                return self._state.get(name) or Value("." + name)
            case ast.Constant(int(constant) | float(constant)):
                return number(constant)
            case ast.Attribute(owner, name):
                return _member(value(owner), name)
            case ast.Subscript(owner, index):
                return _element(value(owner), value(index))
            case ast.UnaryOp(ast.Not() | ast.USub() as symbol, operand):
                is_minus = isinstance(symbol, ast.USub)
                return operation("Sub", ZERO, value(operand)) if is_minus else value(operand)
            case ast.BinOp(left, symbol, right):
                return operation(type(symbol).__name__, value(left), value(right))
            case ast.Compare(left, symbols, others):
                names, sides = [type(x).__name__ for x in symbols], [*map(value, [left, *others])]
                return chain("both", *map(operation, names, sides, sides[1:]))
            case ast.BoolOp(_, operands):
                return chain("both", *map(value, operands))
            case ast.IfExp(test, yes, no):
                return choice(value(test), value(yes), value(no))
            case ast.Call():
                return self._call(node)
        inner = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        return Value(type(node).__name__.replace("List", "Tuple"), *map(value, inner))

    def _call(self, call: ast.Call) -> Value:
        given = [*map(self._value, call.args)]
        named = {each.arg or "": self._value(each.value) for each in call.keywords}
        helper = self.functions.get(getattr(call.func, "id", ""))
        if helper and helper not in self._calls and self._steps < _MOST_STEPS:
            return self._follow(helper, given, named)
        callee = self._value(call.func)
        name = callee.label.rpartition(".")[2]
        if isinstance(call.func, ast.Attribute) and not callee.label.startswith(_MODULES, 1):
            given.insert(0, self._value(call.func.value))  # A method's owner.
        given += [named[key] for key in sorted(named)]
        if given and (name in CASTS or name == "static"):
            return given[0]
        if name in ("min", "max", "clamp"):
            return chain("extreme", *given)
        if name == "select" and len(given) == 3:
            return choice(*given)
        result = self._placed(Value(f"{name}()", *given))
        self._barriers += (is_barrier := "barrier" in name.lower())
        if is_barrier or "atomic" in name:
            self._state[self._barriers, result] = Value("done")
        return result


def _memory(state: _State) -> _State:
    return {key: value for key, value in state.items() if isinstance(key, tuple)}


def _jumps(body: Sequence[ast.stmt]) -> bool:
    return bool(body) and isinstance(body[-1], ast.Return | ast.Continue | ast.Break)


def _assigned(node: ast.AST) -> list[str]:
    return [n.id for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]


def _bounds(turns: Value) -> Sequence[Value]:
    """A loop's start, stop and step."""
    if turns.label != "range()" or not turns.parts:
        return turns, Value("end"), ONE
    return (ZERO, *turns.parts, ONE) if len(turns.parts) == 1 else (*turns.parts, ONE)[:3]


def _member(owner: Value, name: str) -> Value:
    if name.endswith(("invocation_index", "workgroup_index")):
        name = name.removesuffix("index") + "id.x"
    return Value(f".{name}", owner) if owner.parts else Value(f"{owner.label}.{name}")


def _element(owner: Value, index: Value) -> Value:
    if owner.label == "Tuple" and index.number in range(len(owner.parts)):
        return owner.parts[int(index.number or 0)]
    return Value("at", owner, index)
