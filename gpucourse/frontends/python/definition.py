"""A function as the reader takes it: its syntax, its source, and the names it can see."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gpucourse.language.source import CourseError, Location, Source


def first_line(node: ast.FunctionDef) -> int:
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


def names_in(node: ast.AST) -> set[str]:
    """Those in quoted annotations too."""
    names = {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}
    for child in ast.walk(node):
        if isinstance(child, ast.arg) and isinstance(child.annotation, ast.Constant):
            names.update(re.findall(r"\w+", str(child.annotation.value)))
    return names


@dataclass(frozen=True, eq=False)
class Definition:
    node: ast.FunctionDef = field(repr=False)
    source: Source
    scope: Mapping[str, object] = field(repr=False)

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def location(self) -> Location:
        return Location(self.source, self.node.lineno)

    @property
    def text(self) -> str:
        """The source of the function, from its first decorator."""
        return "\n".join(self.source.lines[first_line(self.node) - 1 : self.node.end_lineno])

    @cached_property
    def assignments(self) -> Counter[str]:
        """How many places in the function assign to each name. A comprehension has its own."""
        stored = {
            node: None
            for node in self._nodes
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
        }
        for node in self._nodes:
            if isinstance(node, ast.comprehension):
                for part in ast.walk(node.target):
                    stored.pop(part, None)  # type: ignore[call-overload]
        return Counter(node.id for node in stored)

    @cached_property
    def partly_assigned(self) -> set[str]:
        """The names that have an item or a field assigned to, as in `v[0] = 1` or `p.x = 1`."""
        parts = (node for node in self._nodes if isinstance(node, ast.Subscript | ast.Attribute))
        return {root_name(node) for node in parts if isinstance(node.ctx, ast.Store)}

    @cached_property
    def method_owners(self) -> set[str]:
        """The names that have a method called on them or on a part, which may change them."""
        called = (node.func for node in self._nodes if isinstance(node, ast.Call))
        return {root_name(node) for node in called if isinstance(node, ast.Attribute)}

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))


def root_name(node: ast.AST | None) -> str:
    """`a`, in `a[i].b`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


@dataclass(frozen=True, eq=False)
class Helper:
    """A function marked with `@gpu.func`. Only a kernel can call it."""

    definition: Definition

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise CourseError(
            f"`{self.definition.name}` is a @gpu.func, so only a kernel can call it. To try it "
            "out, write a small kernel that stores its result in a buffer."
        )

    def __repr__(self) -> str:
        return f"<gpu.func {self.definition.name}>"


@dataclass(frozen=True)
class Unreadable:
    """Stands in a scope for a value that is not known. Using it is an error with this reason."""

    reason: str
