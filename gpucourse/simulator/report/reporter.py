"""Collects the faults of a dispatch, folds like ones together, and turns them into findings."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from gpucourse.language.source import Location
from gpucourse.lowering import scalar_tree
from gpucourse.simulator.lanes import Integers, Lanes, Mask
from gpucourse.simulator.prepare.flow import BasicBlock
from gpucourse.simulator.prepare.loops import Loop
from gpucourse.simulator.prepare.sites import AccessSite
from gpucourse.simulator.report import wording
from gpucourse.simulator.report.conflicts import Conflict, Touch
from gpucourse.simulator.report.divergence import divergence_advice
from gpucourse.simulator.report.finding import Finding, Kind
from gpucourse.simulator.report.race_advice import Adviser, Race
from gpucourse.simulator.report.wording import Row

MAX_FINDINGS_OF_A_KIND = 25
_MAX_CONFLICTS = 64  # Of one finding. Only an unrolled loop makes more than a few.

Key = tuple[Hashable, ...]  # Faults with one key are alike. It starts with their kind.


@dataclass
class _Fault:
    kind: Kind
    location: Location
    title: str
    rows: list[Row]
    advice: str
    array: str | None = None
    index: tuple[int, ...] | None = None
    other_location: Location | None = None
    step: int | None = None
    rank: float = math.inf  # Findings are listed by this: when each arose, so causes come first.


class Reporter:
    def __init__(
        self, kernel: scalar_tree.Kernel, workgroups: int, step_of: Callable[[int], int | None]
    ) -> None:
        self.kernel, self._step_of = kernel, step_of
        self.invocations = workgroups * kernel.invocations_per_workgroup
        self.reports = 0  # Not yet paid for in effort.
        self._faults: dict[Key, _Fault] = {}
        self._culprits: dict[Key, Mask] = {}
        self._kinds: Counter[Kind] = Counter()
        self._races: dict[Key, Race] = {}  # Their advice waits until all are known.
        self._explained: set[Key] = set()  # Faults that only follow from another.

    @property
    def faults_so_far(self) -> int:
        return len(self._faults)

    def _add(self, detail: Key, culprits: Integers, fault: _Fault, now: int | None = None) -> Key:
        key = (fault.kind, *detail)
        self.reports += 1
        if key not in self._faults and self._kinds[fault.kind] < MAX_FINDINGS_OF_A_KIND:
            self._kinds[fault.kind] += 1
            fault.step = self._step_of(fault.rows[0][0] if now is None else now)
            fault.rank = min(fault.rank, self.faults_so_far)
            self._faults[key] = fault
            self._culprits[key] = np.zeros(self.invocations, np.bool_)
        if key in self._faults:
            self._culprits[key][culprits] = True
        return key

    def _simple(
        self, kind: Kind, title: str, lanes: Lanes, verb: str, location: Location, advice: str,
        array: str | None = None, index: tuple[int, ...] | None = None,
    ) -> None:  # fmt: skip
        culprits = lanes.invocations
        rows: list[Row] = [(int(culprits[0]), verb, location)]
        fault = _Fault(kind, location, title, rows, advice, array, index)
        self._add((location, array), culprits, fault)

    def race(
        self,
        now: Touch,
        before: Touch,
        index: tuple[int, ...],
        since_block: int,
        conflicts: list[Conflict],
    ) -> None:
        # Which access is "later" must not depend on the schedule, so it is the one that comes
        # later in the program, counting from the last barrier and on round the loop.
        earlier, later = sorted(
            (before, now),
            key=lambda each: (each.site.position[0] < since_block, each.site.position),
        )
        if now.site.location == before.site.location and now.site.place.memory.space == "shared":
            earlier, later = before, now  # One line, perhaps in two turns of a loop.
        first, second = earlier.site, later.site
        name = second.place.memory.name
        title = f"Race on {wording.scalar(second, index)}"
        rows = [wording.row(earlier), wording.row(later)]
        fault = _Fault("race", second.location, title, rows, "", name, index, first.location)
        if later is before and second.use != "write":
            too_early = ("uninitialized", second.location, name)
            self._explained.add(too_early)
            if too_early in self._faults:  # What came of the missing value is the race's doing.
                fault.rank = self._faults[too_early].rank
        names = frozenset((first.place.memory.name, name))
        lines = frozenset((first.location, second.location))
        key = self._add((names, lines), later.invocations, fault, int(now.invocations[0]))
        self._add_conflicts(key, first, second, conflicts)

    def _add_conflicts(
        self, key: Key, earlier: AccessSite, later: AccessSite, conflicts: list[Conflict]
    ) -> None:
        if key in self._faults:
            if key not in self._races:
                size = self.kernel.invocations_per_workgroup
                workgroups = {row[0] // size for row in self._faults[key].rows}
                self._races[key] = Race(earlier, later, len(workgroups) > 1, {})
            known = self._races[key].conflicts
            if len(known) < _MAX_CONFLICTS:
                known.update(dict.fromkeys(conflicts))

    def out_of_bounds(
        self, location: Location, array: scalar_tree.Memory | str, verb: str, lanes: Lanes,
        index: tuple[int, ...], shape: tuple[int, ...],
    ) -> None:  # fmt: skip
        name = array if isinstance(array, str) else array.name
        element = f"{name}[{index[0]}]" if isinstance(array, str) else array.spelled(index)
        is_local = not isinstance(array, str) and array.space == "local"
        advice = wording.bounds_advice(name, index, shape, is_local)
        if wording.is_wgsl(self.kernel):
            if verb == wording.VERBS["read"] and "select(" in location.code:
                advice += "\nA select is no guard: it evaluates both of its values."
            advice += "\nA browser hides this: the access may go to another element, or to none."
        rows: list[Row] = [(int(lanes.invocations[0]), verb, location)]
        title = f"Out of bounds at {element}"
        fault = _Fault("out-of-bounds", location, title, rows, advice, name, index)
        # An index into `b.items` that is too large also takes its word out of `b`.
        self._add((location, re.split(r"[.\[]", name)[0]), lanes.invocations, fault)

    def uninitialized(
        self,
        site: AccessSite,
        lanes: Lanes,
        index: tuple[int, ...],
        conflict: Conflict | None = None,
    ) -> None:
        """With a conflict, it is an atomic update that may come before the first store."""
        memory = site.place.memory
        if memory.space == "shared":
            advice = (
                "Workgroup memory starts with no value, and nothing has written this yet.\n"
                "Write every element that will be read, and then call gpu.barrier()."
            )
        else:
            advice = (
                "This buffer started with no value, and nothing has written this yet.\n"
                "Write it before you read it, or make the buffer with gpu.zeros."
            )
        state = "Too early an update of" if memory.zeroed else "Uninitialized"
        title, verb = f"{state} {wording.scalar(site, index)}", wording.VERBS[site.use]
        self._simple("uninitialized", title, lanes, verb, site.location, advice, memory.name, index)
        if conflict:
            store = conflict.first if conflict.second is site else conflict.second
            key = ("uninitialized", site.location, memory.name)
            self._add_conflicts(key, store, site, [conflict])

    def unset_variable(
        self, location: Location, variable: scalar_tree.Variable, lanes: Lanes
    ) -> None:
        title = f"Uninitialized variable {variable.name}"
        advice = "No assignment on its path has set it. Give it a value before the if or the loop."
        self._simple("uninitialized", title, lanes, "reads it", location, advice)

    def division_by_zero(self, location: Location, lanes: Lanes) -> None:
        advice = "An integer // or % by zero has no defined result. Test the divisor first."
        self._simple("division-by-zero", "Division by zero", lanes, "divides", location, advice)

    def assertion(self, statement: scalar_tree.Assert, lanes: Lanes) -> None:
        advice = statement.text or "To see its values, print them on the line before."
        title, verb = "Failed assertion", "finds it false"
        self._simple("assertion", title, lanes, verb, statement.location, advice)

    def nan(self, location: Location, lanes: Lanes, operator: str, operands: list[str]) -> None:
        verb = f"computes {wording.computation(operator, operands)}"
        self._simple("nan", "NaN", lanes, verb, location, wording.nan_advice(operator, operands))

    def divergent(
        self, block: BasicBlock, lanes: Lanes,
        absent: int, share: tuple[int, int], elsewhere: BasicBlock, faults_before: int,
    ) -> None:  # fmt: skip
        (title, location), scope = _meeting(block), block.waits_for
        cause, (here, members) = location, share
        row: Row = (absent, "ends without reaching it", None)
        if elsewhere.wait:
            same_line = elsewhere.wait.location == location
            verb = "waits in another call of it" if same_line else "waits here instead"
            row = (absent, verb, elsewhere.wait.location)
            # Those that wait there will find these missing in turn, which is the same fault.
            other = ("divergent-barrier", elsewhere.wait.location)
            if other not in self._faults and not same_line:
                self._explained.add(other)
        elif elsewhere.returns:
            row, cause = (absent, "has returned", elsewhere.returns), elsewhere.returns
        advice = f"Only {here} of the {scope}'s {members} invocations get here, and all must.\n"
        if ("divergent-barrier", cause) not in self._faults:
            advice += divergence_advice(self.kernel, block.origins[0])
        rows = [(int(lanes.invocations[0]), "waits here", location), row]
        fault = _Fault("divergent-barrier", location, title, rows, advice, other_location=row[2])
        fault.rank = faults_before - 0.5
        self._add((cause,), lanes.invocations, fault)

    def different_turns(
        self,
        block: BasicBlock,
        loop: Loop,
        lanes: Lanes,
        differs: Mask,
        turns: Integers,
        faults_before: int,
    ) -> None:
        title, location = _meeting(block)
        advice = (
            f"They reach it in different turns of the loop on"
            f" {wording.line(self.kernel, loop.location)}, and all must reach it in the same one.\n"
            "Move it out of any branch, and before any continue, that only some of them take."
        )
        self._disagreement(
            title, location, lanes, differs, "is in turn", turns + 1, advice, faults_before - 0.5
        )

    def split_broadcast(
        self, location: Location, lanes: Lanes, differs: Mask, sources: Integers
    ) -> None:
        advice = "The whole subgroup must name the same lane. Otherwise use gpu.subgroup_shuffle."
        title = "Divergent broadcast"
        self._disagreement(title, location, lanes, differs, "names lane", sources, advice)

    def _disagreement(
        self, title: str, location: Location, lanes: Lanes, differs: Mask,
        verb: str, values: Integers, advice: str, rank: float = math.inf,
    ) -> None:  # fmt: skip
        """`differs` marks each lane whose value is not that of the lane before it."""
        second, invocations = int(differs.argmax()), lanes.invocations
        rows: list[Row] = [
            (int(invocations[k]), f"{verb} {values[k]}", location) for k in (second - 1, second)
        ]
        fault = _Fault("divergent-barrier", location, title, rows, advice, rank=rank)
        self._add((location,), invocations[differs], fault)

    def stalled(
        self, loop: Loop, lanes: Lanes, awaited: list[str], resident: int, unstarted: int
    ) -> None:
        waits = f"It waits for {' or '.join(awaited)} to change"
        if not awaited:
            verb = "never leaves this loop"
            advice = (
                "A whole turn changed nothing that decides when the loop ends.\n"
                "Make sure that every path through it moves towards the end."
            )
        elif unstarted:
            verb = "waits in this loop"
            blocked = f"the {resident:,} resident workgroups all wait"
            blocked = "its workgroup holds the only place" if resident == 1 else blocked
            advice = (
                f"{waits}, but {blocked},\n"
                f"which leaves no room for the other {unstarted:,} to start.\n"
                "Workgroups start in any order, so wait only for one that has started:\n"
                "take a ticket with gpu.atomic_add, and use that in place of workgroup_id."
            )
        elif loop.keeps_expecting:
            verb = "never leaves this loop"
            advice = (
                "Its compare-exchange expects the same value in every turn, and the word holds "
                "another.\nTo retry, start again from the value that it returned.\n"
                "If it is meant to wait, check that another invocation writes what it expects."
            )
        else:
            verb = "waits in this loop"
            advice = (
                f"{waits}, but every other invocation has ended or is waiting too.\n"
                "Check that one of them writes the value that ends the loop, and can get that far."
            )
        self._simple("no-progress", "No progress", lanes, verb, loop.location, advice)

    def over_limit(
        self, lanes: Lanes, busiest: tuple[int, Loop] | None, limit: str, value: int
    ) -> None:
        location, verb = self.kernel.location, "is still running"
        advice = "The dispatch takes more work than the simulator was allowed"
        if busiest:
            location, verb = busiest[1].location, f"is still looping after {busiest[0]:,} turns"
            advice = "Check that the loop can end. The simulator stopped at its limit"
        advice += f" ({limit}={value:_})."
        self._simple("no-progress", "No progress", lanes, verb, location, advice)

    def findings(self) -> dict[Key, Finding]:
        ranked = sorted(self._faults, key=lambda key: self._faults[key].rank)
        explained = self._explained | self._advise([k for k in ranked if k not in self._explained])
        return {key: self._finding(key) for key in ranked if key not in explained}

    def _advise(self, ranked: list[Key]) -> set[Key]:
        """Gives the races their advice. Returns those that another's, on the same array, mends."""
        races = {key: self._races[key] for key in ranked if key in self._races}
        if not races:
            return set()
        adviser, remedies = Adviser(self.kernel, races.values()), {}
        for key, race in races.items():
            advice = adviser.advise(race) if key[0] == "race" else adviser.first_store(race)
            self._faults[key].advice, remedies[key] = advice.text, advice.remedies
        kept: list[Key] = []
        for key in sorted(races, key=lambda key: (-len(remedies[key]), key[0] != "race")):
            alike = (k for k in kept if self._faults[k].array == self._faults[key].array)
            if not any(remedies[key] <= remedies[other] for other in alike):
                kept.append(key)
        return races.keys() - kept

    def _finding(self, key: Key) -> Finding:
        fault, count = self._faults[key], int(np.count_nonzero(self._culprits[key]))
        others = wording.more(count - 1, "does the same", "do the same")
        if fault.kind == "race":
            others = wording.more(count - 1, "races the same way", "race the same way")
        elif fault.kind == "divergent-barrier":
            others = ""
        return Finding(
            fault.kind,
            wording.message(self.kernel, fault.title, fault.rows, fault.advice, others),
            fault.location,
            tuple(row[0] for row in fault.rows),
            fault.other_location,
            fault.array,
            fault.index,
            count,
            step=fault.step,
        )


def _meeting(block: BasicBlock) -> tuple[str, Location]:
    assert block.wait is not None
    noun = "barrier" if isinstance(block.wait, scalar_tree.Barrier) else "subgroup operation"
    return f"Divergent {noun}", block.wait.location
