"""The gaps between a kernel's statements: where each is in the source, and who passes through it.

Advice needs both. A helper that is called twice, or the body of an unrolled loop, is in the tree
several times, and a line that a learner adds there lands in every one of those gaps.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal
from weakref import WeakKeyDictionary

from gpucourse.analyses import uniformity
from gpucourse.language.source import Location
from gpucourse.lowering import scalar_tree
from gpucourse.lowering.jumps import without_jumps

_JUMP_WORDS = ("return", "break", "continue")


@dataclass(frozen=True)
class Spot:
    """A place in the source where a line can be added."""

    side: Literal["after", "before"]
    statement: Location  # Its first line.


@dataclass(eq=False)
class Suite:
    """The body of the kernel, of a branch, of a loop or of a block."""

    owner: scalar_tree.Statement | None
    parent: Suite | None
    start: int = 0  # The numbers of its first gap and its last.
    end: int = 0

    def holds(self, number: int) -> bool:
        return self.start <= number <= self.end

    @property
    def lineage(self) -> list[Suite]:
        """From the kernel's body down to this one."""
        return [*(self.parent.lineage if self.parent else []), self]

    @property
    def loops(self) -> list[Suite]:
        return [each for each in self.lineage if isinstance(each.owner, scalar_tree.While)]


@dataclass(eq=False)
class Gap:
    number: int
    suite: Suite
    spots: dict[Spot, int] = field(default_factory=dict)  # With how deeply each is nested.
    uniform: bool = True  # Whether a whole workgroup is sure to pass it together.


class Outline:
    """Statements and gaps are numbered together, in source order."""

    def __init__(self, kernel: scalar_tree.Kernel) -> None:
        self.number: dict[scalar_tree.Statement, int] = {}
        self.gaps: dict[int, Gap] = {}
        self.gaps_at: dict[Spot, list[Gap]] = defaultdict(list)
        self._numbers = count()
        self._probes: dict[scalar_tree.Statement, Gap] = {}
        # To learn where a barrier may stand, put one in every gap, and see which would diverge.
        probed = without_jumps(self._walk(kernel.body, None, None), kernel.location)
        for meeting in uniformity.divergent(kernel, probed, subgroup_size=1):
            if meeting in self._probes:
                self._probes[meeting].uniform = False
        self._jumps = {
            each: self._target(each) for each in self.number if isinstance(each, scalar_tree.Jump)
        }

    def gap_before(self, statement: scalar_tree.Statement) -> Gap:
        return self.gaps[self.number[statement] - 1]

    def passed(self, start: int, end: int, *towards: int) -> list[Gap]:
        """The gaps that lie on every path from `start` to `end`, in a suite that holds one of
        `towards`. Any other suite might not be entered."""
        skips = [(self.number[jump], to) for jump, to in self._jumps.items() if to <= end]
        skips = [(origin, to) for origin, to in skips if start < origin]
        return [
            gap
            for number in range(start + 1, end)
            if (gap := self.gaps.get(number))
            and any(map(gap.suite.holds, towards))
            and not any(origin < number < to for origin, to in skips)
        ]

    def suite_of(self, loop: scalar_tree.While) -> Suite:
        return self.gaps[self.number[loop] + 1].suite

    def obstacle(self, gap: Gap) -> scalar_tree.Statement | None:
        """The outermost `If`, `While` or jump that keeps part of a workgroup from a gap."""
        if gap.uniform:
            return None
        for jump, target in self._jumps.items():
            skips = self.number[jump] < gap.number < target and not self.gap_before(jump).uniform
            if skips and not isinstance(jump, scalar_tree.Break):
                return jump
        return next((s.owner for s in gap.suite.lineage if not self.gaps[s.start].uniform), None)

    def _walk(
        self, body: scalar_tree.Body, owner: scalar_tree.Statement | None, parent: Suite | None
    ) -> scalar_tree.Body:
        """Numbers a body, and gives it back with a barrier in each gap."""
        suite = Suite(owner, parent)
        gaps = [self._gap(suite)]
        probed: list[scalar_tree.Statement] = []
        for statement in body:
            probed.append(self._probe(gaps[-1], statement.location))
            self.number[statement] = next(self._numbers)
            probed.append(self._enter(statement, suite))
            gaps.append(self._gap(suite))
        suite.start, suite.end = gaps[0].number, gaps[-1].number
        if body and not isinstance(body[-1], scalar_tree.Jump):
            probed.append(self._probe(gaps[-1], body[-1].location))
        self._find_spots(body, gaps, owner)
        return tuple(probed)

    def _enter(self, statement: scalar_tree.Statement, suite: Suite) -> scalar_tree.Statement:
        match statement:
            case scalar_tree.If():
                then = self._walk(statement.then, statement, suite)
                otherwise = self._walk(statement.otherwise, statement, suite)
                return replace(statement, then=then, otherwise=otherwise)
            case scalar_tree.While() | scalar_tree.Block():
                return replace(statement, body=self._walk(statement.body, statement, suite))
        return statement

    def _gap(self, suite: Suite) -> Gap:
        gap = Gap(next(self._numbers), suite)
        self.gaps[gap.number] = gap
        return gap

    def _probe(self, gap: Gap, location: Location) -> scalar_tree.Barrier:
        probe = scalar_tree.Barrier(location, "workgroup")
        self._probes[probe] = gap
        return probe

    def _find_spots(
        self, body: scalar_tree.Body, gaps: list[Gap], owner: scalar_tree.Statement | None
    ) -> None:
        """A statement of the source becomes a run of the tree's, with a spot at either end."""
        outer = {id(each) for each in owner.location.within} if owner else set()
        runs: dict[int, tuple[Location, int, int, int]] = {}
        for position, statement in enumerate(body):
            for depth, written in enumerate(statement.location.within):
                if id(written) not in outer:
                    first = runs[id(written)][2] if id(written) in runs else position
                    runs[id(written)] = (written, depth, first, position)
        for written, depth, first, last in runs.values():
            word = first_word(written)
            if word not in ("elif", "else"):
                self._add_spot(Spot("before", written), gaps[first], depth)
                if word not in _JUMP_WORDS and not isinstance(body[last], scalar_tree.Jump):
                    self._add_spot(Spot("after", written), gaps[last + 1], depth)

    def _add_spot(self, spot: Spot, gap: Gap, depth: int) -> None:
        gap.spots[spot] = depth
        self.gaps_at[spot].append(gap)

    def _target(self, jump: scalar_tree.Jump) -> float:
        """The number of the gap where a jump lands."""
        for suite in reversed(self.gap_before(jump).suite.lineage):
            match jump, suite.owner:
                case scalar_tree.Continue(), scalar_tree.While():
                    return suite.end + 0.5
                case scalar_tree.Break(), scalar_tree.While():
                    return suite.end + 1
                case scalar_tree.Leave(_, label), scalar_tree.Block(_, own) if label is own:
                    return suite.end + 1
        return math.inf


def first_word(location: Location) -> str:
    return re.split(r"\W", location.code.lstrip("} "), maxsplit=1)[0]


def last_line(statement: Location) -> Location:
    """Where a statement of the source ends, going by indentation."""
    if statement.source.language == "wgsl":
        return _last_line_by_brackets(statement)
    lines, last = statement.source.lines, statement.line

    def indent(text: str) -> int:
        return len(text) - len(text.lstrip())

    own = indent(lines[last - 1])
    for number, text in enumerate(lines[last:], last + 1):
        if text.strip() and not text.lstrip().startswith("#"):
            goes_on = re.match(r"\s*([)\]}]|(else|elif)\b)", text) and indent(text) == own
            if indent(text) <= own and not goes_on:
                break
            last = number
    return Location(statement.source, last)


def _last_line_by_brackets(statement: Location) -> Location:
    lines = statement.source.lines[statement.line - 1 :]
    code = [(k, text) for k, line in enumerate(lines) if (text := line.split("//")[0].strip())]
    depth = 0
    for (offset, text), (_, following) in zip(code, [*code[1:], (0, "")], strict=True):
        depth += sum(map(text.count, "({")) - sum(map(text.count, ")}"))
        if depth <= 0 and text[-1] in ";}" and not re.match(r"else\b", following):
            return Location(statement.source, statement.line + offset)
    return statement


_outlines: WeakKeyDictionary[scalar_tree.Kernel, Outline] = WeakKeyDictionary()


def outline_of(kernel: scalar_tree.Kernel) -> Outline:
    if kernel not in _outlines:
        _outlines[kernel] = Outline(kernel)
    return _outlines[kernel]
