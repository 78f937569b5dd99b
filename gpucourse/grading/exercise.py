"""What an exercise is: its task, its kernels, its inputs, its reference and its budgets."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np

from gpucourse.grading.budget import Budget
from gpucourse.grading.expected import Tolerance
from gpucourse.grading.signature import BARRABLE, Signature
from gpucourse.grading.stubs import Solution
from gpucourse.language.source import CourseError
from gpucourse.language.types import BufferType

# A count, or one for each of x, y and z. A range stands for a count drawn afresh in each check.
Size = int | range | tuple[int | range, ...]
Values = Mapping[str, Any]
Inputs = Callable[[np.random.Generator, Any], Values]


def awkward_sizes(width: int) -> list[Size]:
    """Counts around the edges of a workgroup of this width, and up to a dozen workgroups."""
    fixed = sorted({1, 2, max(1, width - 1), width, width + 1, 2 * width})
    return [*fixed, range(2 * width + 1, 4 * width), range(9 * width + 1, 12 * width)]


@dataclass(frozen=True)
class HardCase:
    """An input at an end of what the task allows. It is tried once, and is the same at any seed."""

    about: str  # For feedback, as in "all negative".
    size: int | tuple[int, ...]
    inputs: Inputs


class Largest(HardCase):
    """A hard case that sets a bound. The task says "It must work for" `about`.

    It is spared the budgets, which are made for small inputs, and any answer that has failed.
    """


@dataclass(frozen=True, kw_only=True, eq=False)
class Exercise:
    """The manual, docs/exercises.md, explains each field with an example."""

    name: str
    title: str
    task: str  # Markdown.
    kernels: Sequence[Signature]
    sizes: Sequence[Size]
    # (rng, size) -> named values. Each function is tried at each size.
    inputs: Inputs | Sequence[Inputs | HardCase]
    reference: Callable[..., Values]  # (**inputs) -> named arrays, or `Expected`s.
    hints: Sequence[str]
    budgets: Sequence[Budget] = ()
    # (host, **inputs) -> named buffers. Without one, the only kernel is dispatched over the size.
    host: Callable[..., Values] | None = None
    padded: Sequence[str] = ()  # Without a host: the buffers that may be longer than their data.
    tolerance: Tolerance | None = None  # Without one, floats must be exact.
    barred: Sequence[str] = ()  # Built-ins of `gpu.Thread`, "atomics" or "subgroup operations".
    subgroup_sizes: Sequence[int] = (8, 16, 32, 64)
    timing_size: int | tuple[int, ...] | None = None  # On a GPU. By default the largest size.
    equivalent: Mapping[str, str] = field(default_factory=dict)  # Mutants that are right, and why.
    points: float = 10
    shares: tuple[float, float, float] = (0.4, 0.3, 0.3)  # For right, safe and efficient.
    by_cases: bool = False  # Whether a wrong answer earns for the cases that it gets right.
    stub: str | None = None  # Where the solution is withheld: tells an untouched stub from a try.
    wgsl_stub: str | None = None  # Where the export of the stub would lose its bug.
    # (old, new) for each bug of `wgsl_stub`. With these, the exercise is posed in WGSL.
    wgsl_fixes: Sequence[tuple[str, str]] = ()
    not_in_wgsl: str = ""  # Why it makes no sense in WGSL, if it does not.
    in_hex: Sequence[str] = ()  # The inputs and outputs whose integers are patterns of bits.

    # Filled in by `load_exercises`.
    chapter: int | None = None
    folder: Path | None = None  # The one that holds exercises/ and solutions/.

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", self.name):
            raise CourseError(f"{self.name!r} cannot name an exercise: use a-z, 0-9 and _.")
        for what in ("kernels", "sizes", "hints", "budgets", "padded", "barred", "in_hex"):
            if not isinstance(getattr(self, what), list | tuple):
                raise CourseError(f"Exercise {self.name}: {what} must be a list.")
        names = [kernel.name for kernel in self.kernels]
        strangers = [b.kernel for b in self.budgets if b.kernel and b.kernel not in names]
        unknown = [name for name in self.barred if name not in BARRABLE]
        parameters = (each for kernel in self.kernels for each in kernel.parameters.items())
        buffers = [name for name, kind in parameters if isinstance(kind, BufferType)]
        unpadded = [name for name in self.padded if name not in buffers]
        has_inputs = self.sizes and any(map(callable, self.generators))
        is_whole = len(self.shares) == 3 and min(self.shares) >= 0 and isclose(sum(self.shares), 1)
        unplaced = [old for old, _ in self.wgsl_fixes if (self.wgsl_stub or "").count(old) != 1]
        for is_broken, reason in (
            (not self.kernels, "it needs a kernel"),
            (not has_inputs, "it needs a size and an input generator"),
            (len(names) > 1 and not self.host, "with several kernels it needs a host function"),
            (self.host and self.padded, "with a host function, pass padded=True to its buffers"),
            (unpadded, f"padded names {unpadded}, but the buffers are {buffers}"),
            (strangers, f"a budget is for {strangers}, but the kernels are {names}"),
            (unknown, f"{unknown} cannot be barred; choose from {', '.join(BARRABLE)}"),
            (unplaced, f"wgsl_fixes replace {unplaced}, which must each be in wgsl_stub once"),
            (not self.subgroup_sizes, "it needs a subgroup size"),
            (not self.points > 0, "its points must be more than 0"),
            (not is_whole, "its shares must be three fractions that add up to 1"),
        ):
            if is_broken:
                raise CourseError(f"Exercise {self.name}: {reason}.")

    @property
    def language(self) -> str:
        """That of the code which a learner is handed."""
        return "wgsl" if self.wgsl_fixes else "python"

    @property
    def generators(self) -> Sequence[Inputs | HardCase]:
        return [self.inputs] if callable(self.inputs) else self.inputs

    @property
    def hard_cases(self) -> list[HardCase]:
        return [each for each in self.generators if isinstance(each, HardCase)]

    @property
    def stub_path(self) -> Path | None:
        return self.folder and self.folder / "exercises" / f"{self.name}.py"

    @property
    def solution_path(self) -> Path | None:
        """None where the solution was withheld."""
        path = self.folder and self.folder / "solutions" / f"{self.name}.py"
        return path if path and path.is_file() else None

    def solution(self) -> Solution:
        if self.solution_path is None:
            raise CourseError(f"{self.name} has no solution: solutions/{self.name}.py is missing.")
        return Solution.read(self.solution_path)

    @property
    def statement(self) -> str:
        """The task, and every rule that the checker holds an answer to, in Markdown."""
        bounds = {case.about: None for case in self.hard_cases if isinstance(case, Largest)}
        rules = [f"It must work for {', and for '.join(bounds)}."] if bounds else []
        rules += [f"At most {budget}." for budget in self.budgets]
        if self.barred:
            names = [
                name if " " in name or name == "atomics" else f"`t.{name}`" for name in self.barred
            ]
            rules.append(f"Do without {' and '.join(names)}.")
        if self.tolerance:
            relative, absolute = self.tolerance.relative, self.tolerance.absolute
            parts = [f"{relative:g} relative"] if relative else []
            parts += [f"{absolute:g} absolute"] if absolute else []
            rules.append(f"Floats may be off by {' plus '.join(parts) or 'nothing'}.")
        rules += [
            f"You may change the workgroup size of `{kernel.name}`."
            for kernel in self.kernels
            if kernel.any_size
        ]
        listed = "\n".join(f"- {rule}" for rule in rules)
        return f"{inspect.cleandoc(self.task)}\n\n{listed}".rstrip()
