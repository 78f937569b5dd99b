"""Finds the source of a live Python function, and the values of the names that it uses."""

from __future__ import annotations

import ast
import copy
import linecache
import warnings
from collections import ChainMap
from collections.abc import Mapping
from functools import lru_cache
from types import FunctionType

import numpy as np

from gpucourse.frontends.python.definition import Definition, first_line, names_in
from gpucourse.language import limits
from gpucourse.language.inspection import caller_location, source_of, texts_of
from gpucourse.language.source import KernelError, Source


def definition_of(function: object, enclosing: Mapping[str, object]) -> Definition:
    """Takes the function as it is now: a constant that changes later does not change it.

    `enclosing` holds the local variables around the `def`, which its annotations may name.
    """
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise KernelError(
            "@gpu.kernel and @gpu.func go directly above a plain `def`.", caller_location()
        )
    source, node = _find(function)
    closure = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            closure[name] = cell.cell_contents
        except ValueError:
            continue  # Not assigned yet; the reader will say so.
    visible = ChainMap(closure, dict(enclosing), function.__globals__)
    frozen = {name: _frozen(visible[name]) for name in names_in(node) if name in visible}
    # The globals stay behind the frozen values for helpers that are defined further down.
    return Definition(node, source, ChainMap(frozen, function.__globals__))


def _frozen(value: object) -> object:
    if isinstance(value, np.ndarray) and value.size <= limits.TABLE_ITEMS:
        return value.copy()
    if isinstance(value, list) and len(value) <= limits.TABLE_ITEMS:
        return [copy.copy(item) if isinstance(item, list) else item for item in value]
    return value


def _find(function: FunctionType) -> tuple[Source, ast.FunctionDef]:
    code = function.__code__
    linecache.checkcache(code.co_filename)
    for text in texts_of(code.co_filename, function.__globals__):
        if node := _functions(text).get((code.co_name, code.co_firstlineno)):
            return source_of(code.co_filename, text), node
    raise KernelError(
        f"The source of `{function.__name__}` cannot be found. Define it with a plain `def` in a "
        "file or a notebook cell, not through exec() or standard input."
    )


@lru_cache(maxsize=32)
def _functions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """The functions of a text, by name and by the line of their first decorator."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python gave them when it compiled the text.
            module = ast.parse(text)
    except SyntaxError:
        return {}
    return {
        (node.name, first_line(node)): node
        for node in ast.walk(module)
        if isinstance(node, ast.FunctionDef)
    }
