"""What every device's guards have in common: their limits, and what they report."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gpucourse.language.source import Location
from gpucourse.language.tree import Guards

FAULT_WORDS = 5  # Whether there was one, its site, the index, the extent, and "a loop ran away".
UNWATCHED_TURNS = 1024  # A nest of constant ranges that is this short needs no counter.
COSTLY_TURN = 64  # A turn that waits or uses atomics takes about this many times as long.
_ADVICE = "Run it under gpu.simulate() to see which invocation did it."


def turn_limit(guards: Guards, invocations: int, most: int = 2**26) -> int:
    """The turns that one invocation may take in all. A small dispatch can afford more."""
    return min(max(2**32 // invocations, 2**22), most) if guards is Guards.ALL else 2**30


@dataclass(frozen=True)
class Guard:
    """A check in a generated kernel. A fault is reported as its number, the `site`."""

    kind: Literal["index", "division", "loop", "assertion", "subgroup", "counts"]
    location: Location
    text: str = ""  # The array's name, or the assertion's message.
    axis: int | None = None  # Of an array with more than one.

    def reason(self, kernel: str, guards: Guards, found: int, expected: int) -> str:
        match self.kind:
            case "index":
                where = "" if self.axis is None else f" along axis {self.axis}"
                return (
                    f"Index {found} is out of bounds for `{self.text}`, which has {expected} "
                    f"elements{where}, in {kernel}. {_ADVICE}"
                )
            case "division":
                return f"Division by zero in {kernel}. {_ADVICE}"
            case "assertion":
                message = f": {self.text}" if self.text else ""
                return f"An assertion failed in {kernel}{message}. {_ADVICE}"
            case "counts":
                return (
                    f"The counts of an indirect dispatch of {kernel} were negative or too large, "
                    "so it did not run."
                )
            case "subgroup":
                how = (
                    "in another order" if found == expected else f"of {found} lanes, not {expected}"
                )
                return (
                    f"The driver ran {kernel} with subgroups {how}, so its results are wrong. "
                    'Use gpu.init("cpu").'
                )
        way_out = " If it is meant to take millions of turns, define the kernel with checked=False."
        return (
            f"A loop in {kernel} seems never to end, and was stopped."
            f"{way_out if guards is Guards.ALL else ''} {_ADVICE}"
        )
