"""What the options of `gpucourse simulate` ask for."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gpucourse.language.axes import three_axes
from gpucourse.language.source import CourseError

Groups = tuple[int, int, int]
_LONGEST_LITERAL = 20_000  # A longer one can overflow the stack of Python's parser.


@dataclass(frozen=True)
class PlannedDispatch:
    entry: str
    groups: Groups | None = None
    settings: Mapping[str, str] = field(default_factory=dict)  # For this dispatch alone.

    @classmethod
    def parse(cls, text: str) -> PlannedDispatch:
        """From `NAME[:GROUPS] [NAME=VALUE …]`."""
        head, *rest = re.split(r"\s+(?=[\w.]+=)", text.strip())
        entry, colon, groups = head.partition(":")
        return cls(
            entry.strip(), parse_groups(groups) if colon else None, settings(rest, "--entry")
        )


@dataclass(frozen=True)
class Request:
    dispatches: tuple[PlannedDispatch, ...] = ()  # Without any, each entry point once, in order.
    groups: Groups | None = None
    settings: Mapping[str, str] = field(default_factory=dict)  # Of buffers and uniforms.
    overrides: Mapping[str, str] = field(default_factory=dict)
    subgroup_size: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # The simulator's other ones.


def settings(items: Iterable[str], option: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in items:
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise CourseError(f"{option} takes NAME=VALUE, not {item[:60]!r}.")
        if found.setdefault(name, value) != value:
            raise CourseError(f"`{name}` is given twice, with different values.")
    return found


def extents(text: str, separators: str = "x×") -> tuple[int, ...] | None:
    """From `1000` or `48x64`."""
    parts = re.split(f"[{separators}]", text.lower().replace("_", ""))
    is_valid = all(re.fullmatch(r"\s*[0-9]{1,15}\s*", part) for part in parts)
    return tuple(map(int, parts)) if is_valid and not text.startswith("0x") else None


def parse_groups(text: str) -> Groups:
    counts = extents(text, "x×,")
    if counts is None or len(counts) > 3 or 0 in counts:
        raise CourseError(
            f"Workgroups are one to three counts from 1, as in 4 or 8,8. Not {text[:60]!r}."
        )
    return three_axes(counts)


def literal(text: str) -> Any:
    """JSON, Python's `1,2,3` and `0xFF`, WGSL's `4u` and `0.5f`, or else the text itself."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if len(text) < _LONGEST_LITERAL:
            return ast.literal_eval(re.sub(r"(?<![\w.])([\d.]+)[uifh]\b", r"\1", text))
    return text
