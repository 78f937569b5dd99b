"""Each statement exactly as it was written, with only its names, comments and layout taken away.

Renaming keeps every free choice, such as the order of operands, a temporary or a cast. Honest
students who meet in their method seldom meet in all of these.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

_BLOCKS = ("body", "orelse")
_UNSPELLED = (*_BLOCKS, "ctx", "kind", "type_comment", "type_params")


def spellings_in(statements: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, int, str]]:
    """Of each statement, and each two in a row. With the top-level statement, and the line."""
    outer = {}
    for each in statements:
        if isinstance(each, ast.FunctionDef | ast.ClassDef):
            outer[each.name] = "f"
        else:
            outer |= dict.fromkeys(_stored(each), "c")
    for each in statements:
        labels = dict(outer)
        if isinstance(each, ast.FunctionDef):
            is_kernel = any("kernel" in ast.unparse(x) for x in each.decorator_list)
            labels |= dict.fromkeys(_stored(each), "v")
            # The exercise fixes the order of a kernel's parameters, but not of a helper's.
            labels |= {a.arg: f"p{n}" if is_kernel else "v" for n, a in enumerate(each.args.args)}
        before, last_depth = "", 0
        for depth, statement in _in_order([each], 0):
            text = _spelled(statement, labels)
            yield each, statement.lineno, text
            if before:
                yield each, statement.lineno, f"{before} {depth - last_depth} {text}"
            before, last_depth = text, depth


def _stored(statement: ast.stmt) -> list[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [each.id for each in names if isinstance(each.ctx, ast.Store)]


def _in_order(block: Sequence[ast.stmt], depth: int) -> Iterator[tuple[int, ast.stmt]]:
    for statement in block:
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            yield depth, statement
            for name in _BLOCKS:
                yield from _in_order(getattr(statement, name, []), depth + 1)


def _spelled(node: object, labels: dict[str, str]) -> str:
    match node:
        case ast.Name(name):
            return labels.get(name, name)
        case ast.arg(name, annotation):
            return f"{labels.get(name, 'v')}:{_spelled(annotation, labels)}"
        case ast.FunctionDef():
            return f"def {_spelled([node.decorator_list, node.args.args, node.returns], labels)}"
        case ast.ClassDef():
            return "class"
        case ast.IfExp(test, body, otherwise):
            return f"if {_spelled([test, body, otherwise], labels)}"
        case ast.AST():
            fields = [value for name, value in ast.iter_fields(node) if name not in _UNSPELLED]
            return f"{type(node).__name__}{_spelled(fields, labels)}"
        case list():
            return f"({','.join(_spelled(each, labels) for each in node)})"
        case int():
            return str(node % 2**64)  # Python refuses to write out a huge number.
    return repr(node)
