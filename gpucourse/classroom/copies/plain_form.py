"""Rewrites a kernel so that different spellings of one computation become the same.

The result is only compared, never run, so it may drop what a program would need, such as casts.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

_CASTS = {"int", "float", "cast", "i32", "u32", "f32", "i64", "u64", "f64"}
_INDICES = {
    "global_invocation_index": "global_invocation_id",
    "local_invocation_index": "local_invocation_id",
    "workgroup_index": "workgroup_id",
}
_LONGEST_CHAIN = 30  # Of assignments that lead to a store. Each takes a pass over the function.
_MOST_INLINED = 150  # Nodes, since helpers that call helpers can grow without bound.


def plain_form(statements: Sequence[ast.stmt]) -> list[ast.stmt]:
    """Changes them in place. Gives those that are left, once the shortest helpers are inlined."""
    functions = [each for each in statements if isinstance(each, ast.FunctionDef)]
    for each in statements:
        _Respelling().visit(each)
    inlining = _Inlining(functions)
    for function in functions:
        function.body = _without_idle(function.body)
        inlining.visit(function)
    return [each for each in statements if each not in inlining.used]


class _Respelling(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(value, "cast"), [_]):
                return value
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), [value, *_]) if name in _CASTS:
                return value
            case ast.Attribute(thread, name) if name in _INDICES:
                return ast.Attribute(ast.Attribute(thread, _INDICES[name]), "x")
            case ast.BinOp(_, symbol, ast.Constant(int(number))):
                node.op, node.right = _arithmetic(symbol, number)
            case ast.AugAssign(_, symbol, ast.Constant(int(number))):
                node.op, node.value = _arithmetic(symbol, number)
            case ast.BinOp(
                ast.BinOp(ast.Attribute(ast.Attribute(thread, "workgroup_id"), axis), ast.Mult()),
                ast.Add(),
                ast.Attribute(ast.Attribute(_, "local_invocation_id")),
            ):
                return ast.Attribute(ast.Attribute(thread, "global_invocation_id"), axis)
            case ast.Compare(left, [ast.LtE()], [ast.BinOp(bound, ast.Sub(), ast.Constant(1))]):
                return ast.Compare(left, [ast.Lt()], [bound])
            case ast.If(first, [ast.If(second, body, [])], []):
                return ast.copy_location(
                    ast.If(ast.BoolOp(ast.And(), [first, second]), body, []), node
                )
            case ast.If(test, [ast.Assign([one], yes)], [ast.Assign([other], no)]):
                if ast.dump(one) == ast.dump(other):
                    choice = ast.IfExp(test, yes, no)
                    return ast.copy_location(ast.Assign([one], choice), node)
            case ast.While(
                ast.Compare(ast.Name(name), [ast.Lt()], [stop]),
                [*body, ast.AugAssign(ast.Name() as counter, ast.Add(), ast.Constant(1))],
            ) if counter.id == name:
                turns = ast.Call(ast.Name("range", ast.Load()), [stop], [])
                return ast.copy_location(ast.For(counter, turns, body, []), node)
        return node


def _arithmetic(symbol: ast.operator, number: int) -> tuple[ast.operator, ast.expr]:
    """Shifts and masks as the products, quotients and remainders that they stand for."""
    if isinstance(symbol, ast.LShift | ast.RShift) and 0 <= number < 64:
        symbol, number = ast.Mult() if isinstance(symbol, ast.LShift) else ast.FloorDiv(), 2**number
    elif isinstance(symbol, ast.BitAnd) and (number + 1).bit_count() == 1:
        symbol, number = ast.Mod(), number + 1
    return symbol, ast.Constant(number)


def _without_idle(body: list[ast.stmt]) -> list[ast.stmt]:
    """Drops what feeds no store and no call, a counter's start, and a guard's jump."""
    nodes = [node for statement in body for node in ast.walk(statement)]
    counters = {ast.dump(node.target) for node in nodes if isinstance(node, ast.For)}
    needed: set[str] = set()

    def kept(statements: list[ast.stmt]) -> list[ast.stmt]:
        found = []
        for statement, following in zip_longest(statements, statements[1:]):
            match statement:
                case ast.Pass() | ast.Expr(ast.Constant()):
                    continue
                case ast.Assign([target], ast.Constant(0)) if ast.dump(target) in counters:
                    continue
                case ast.Assign([ast.Name(name)], ast.Constant()) if _overwrites(following, name):
                    continue
                case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
                    if name not in needed and not _calls(statement):
                        continue
                case ast.If(_, [ast.Return(None) | ast.Continue()], []):
                    statement = ast.copy_location(ast.If(statement.test, [], []), statement)
                case ast.If() | ast.For() | ast.While():
                    statement = copy.copy(statement)
                    statement.body, statement.orelse = kept(statement.body), kept(statement.orelse)
                    if not (statement.body or statement.orelse):
                        continue
            found.append(statement)
        return found

    for _ in range(_LONGEST_CHAIN):
        left = kept(body)
        names = {n.id for each in left for n in ast.walk(each) if isinstance(n, ast.Name)}
        if names <= needed:
            break
        needed |= names
    return left


def _overwrites(statement: ast.stmt | None, name: str) -> bool:
    match statement:
        case ast.Assign([ast.Name(target)], value) if target == name:
            return all(getattr(node, "id", "") != name for node in ast.walk(value))
    return False


def _calls(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Call) for node in ast.walk(statement))


class _Inlining(ast.NodeTransformer):
    """Of the helpers that are a single expression."""

    def __init__(self, functions: Sequence[ast.FunctionDef]) -> None:
        self._functions = {each.name: each for each in functions}
        self.used: set[ast.stmt] = set()

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        match helper := self._functions.get(getattr(node.func, "id", "")):
            case ast.FunctionDef(body=[ast.Return(ast.expr() as value)]):
                if max(len(list(ast.walk(each))) for each in (node, value)) <= _MOST_INLINED:
                    self.used.add(helper)
                    names = (each.arg for each in helper.args.args)
                    given = _Substitution(dict(zip(names, node.args, strict=False)))
                    return given.visit(copy.deepcopy(value))
        return node


class _Substitution(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return copy.deepcopy(self._values.get(node.id, node))
