"""What a statement that could not be followed may have done to the names of the top level."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence

from gpucourse.frontends.python.definition import root_name
from gpucourse.grading.reading import limits, modules
from gpucourse.grading.reading.functions import PlainFunction
from gpucourse.grading.reading.python_calls import CHANGING_METHODS


def outside_functions(root: ast.AST) -> Iterator[ast.AST]:
    """The nodes that act on the top level's names. Functions and comprehensions have their own."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif isinstance(node, ast.ImportFrom) and node.module in modules.importable():
            pass  # Importing from gpucourse or Taichi again, in whatever block, changes nothing.
        elif not isinstance(
            node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
        ):
            pending += ast.iter_child_nodes(node)


def bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()):
            return name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.MatchAs() | ast.MatchStar() | ast.ExceptHandler():
            return node.name
        case ast.alias(name, alias):
            return None if name in modules.importable() else alias or name.partition(".")[0]
    return None


class ChangeFinder:
    """Finds the tables that code changes in place, itself or through the functions it calls."""

    def __init__(self, values: Mapping[str, object]) -> None:
        self._values = values
        self._nodes_left = limits.SUBMISSION_STEPS

    def changed_by(self, nodes: Sequence[ast.AST]) -> set[str]:
        changed = _changed_roots(nodes)
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        changed_inside: dict[PlainFunction, set[str]] = {}
        for call in calls:  # The list grows, by the calls inside each function that is met.
            function = self._values.get(call.func.id) if isinstance(call.func, ast.Name) else None
            if not isinstance(function, PlainFunction) or self._nodes_left < 0:
                continue
            parameters = [each.arg for each in function.node.args.args]
            if function not in changed_inside:
                body = list(ast.walk(function.node))
                self._nodes_left -= len(body)
                calls += [node for node in body if isinstance(node, ast.Call)]
                changed_inside[function] = _changed_roots(body)
                changed |= changed_inside[function] - {*parameters, *map(bound_name, body)}
            passed = zip(parameters, call.args, strict=False)
            changed |= {
                root_name(given) for name, given in passed if name in changed_inside[function]
            }
        return changed


def _changed_roots(nodes: Sequence[ast.AST]) -> set[str]:
    return {root_name(_changed(node)) for node in nodes}


def _changed(node: ast.AST) -> ast.AST | None:
    """What `a[i] = …`, `a += …` or `a.append(…)` changes."""
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
            return node
        case ast.AugAssign(target) | ast.keyword("out", target):
            return target
        case ast.Call(ast.Attribute(attr="shuffle" | "copyto" | "fill_diagonal"), [table, *_]):
            return table
        case ast.Call(ast.Attribute(table, method)) if method in CHANGING_METHODS:
            return table
    return None
