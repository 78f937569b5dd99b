"""Each statement exactly as it was written, with only its names, comments and layout taken away.

Renaming keeps every free choice, such as the order of operands, a temporary or a cast. Honest
students who meet in their method seldom meet in all of these.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from gpucourse.classroom.copies.shapes import labels_in, stored_names

_BLOCKS = ("body", "orelse")
_UNSPELLED = (*_BLOCKS, "ctx", "kind", "type_comment", "type_params")


def spellings_in(statements: Sequence[ast.stmt]) -> Iterator[tuple[ast.stmt, int, str]]:
    """Of each statement, and each two in a row. With the top-level statement, and the line."""
    outer = {}
    for each in statements:
        if isinstance(each, ast.FunctionDef | ast.ClassDef):
            outer[each.name] = "f"
        else:
            outer |= dict.fromkeys(stored_names(each), "c")
    for each in statements:
        labels = outer | labels_in(each) if isinstance(each, ast.FunctionDef) else outer
        before, last_depth = "", 0
        for depth, statement in _in_order([each], 0):
            text = _spelled(statement, labels)
            yield each, statement.lineno, text
            if before:
                yield each, statement.lineno, f"{before} {depth - last_depth} {text}"
            before, last_depth = text, depth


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
