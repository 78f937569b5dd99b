"""One reason why an answer did not pass."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gpucourse.grading.picture import Picture

Aspect = Literal["right", "safe", "efficient"]
ASPECTS: tuple[Aspect, ...] = ("right", "safe", "efficient")


@dataclass(frozen=True)
class Problem:
    aspect: Aspect
    # A finding's kind, or wrong-output, changed-input, not-portable, over-budget, barred or source.
    kind: str
    message: str
    line: int | None = None
    source: str = ""  # The file or cell that the line is in.
    case: str = ""  # The first case that showed it.
    picture: Picture | None = None
    inputs: str = ""  # For a wrong output, the values that the case began with.
