"""Places in a learner's source, and the errors that point at them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal


@dataclass(frozen=True)
class Source:
    """The whole text of one file or notebook cell."""

    name: str  # As a message shows it: "sum_block.py", "cell 4".
    text: str = field(repr=False)
    is_cell: bool = field(default=False, compare=False)  # Of a running notebook.
    language: Literal["python", "wgsl"] = "python"

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(): Python does not end a line at a form feed or U+2028.
        return self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


@dataclass(frozen=True)
class Location:
    source: Source
    line: int  # From 1, in the file or cell.
    # In the scalar tree: the statements around this place, outermost first and through calls. Each
    # unrolled turn and each inlined call has entries of its own, told apart by their identity.
    within: tuple[Location, ...] = field(default=(), compare=False, repr=False)
    column: int = field(default=0, compare=False)  # From 1. 0 where the front end keeps none.

    def __str__(self) -> str:
        return f"{self.source.name}, line {self.line}"

    @property
    def whole_line(self) -> Location:
        """Without the column, and without the statements around it."""
        return Location(self.source, self.line)

    @property
    def code(self) -> str:
        """The text of the line, without its indentation."""
        lines = self.source.lines
        return lines[self.line - 1].strip() if 0 < self.line <= len(lines) else ""


class CourseError(Exception):
    """A mistake in the use of the course, with its cause and, where known, its line."""

    def __init__(self, reason: str, location: Location | None = None) -> None:
        super().__init__(reason, location)
        self.reason = reason
        self.location = location

    @property
    def line(self) -> int | None:
        return self.location.line if self.location else None

    def __str__(self) -> str:
        if self.location is None:
            return self.reason
        # A finding's message quotes its line already, after the line's number.
        is_quoted = f"line {self.line}   {self.location.code}" in self.reason
        code = f"\n    {self.location.code[:200]}" if self.location.code and not is_quoted else ""
        return f"{self.reason}\n  {self.location}{code}"

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback through code that the learner did not write."""
        return [f"\x1b[1;31m{type(self).__name__}\x1b[0m: {self}"]


class KernelError(CourseError):
    """The source of a kernel breaks a rule of the kernel language."""


class LimitError(KernelError):
    """The source of a kernel goes past one of the stated limits."""


class Unsupported(CourseError):
    """The kernel is valid, but a target or a device cannot be trusted with it."""
