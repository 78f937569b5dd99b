"""One run of a dispatch: starts batches, gives each a fair turn, and knows when to give up."""

from __future__ import annotations

import math
from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np

from gpucourse.language import layout
from gpucourse.language.storage import Storage
from gpucourse.lowering import scalar_tree
from gpucourse.simulator.execute import schedules
from gpucourse.simulator.execute.actions import Action, Translator
from gpucourse.simulator.execute.batch import Batch
from gpucourse.simulator.execute.effort import Effort, GaveUp
from gpucourse.simulator.execute.memory import MemorySystem, Region, fresh_cells
from gpucourse.simulator.execute.nans import NanFinder
from gpucourse.simulator.execute.state import BatchState
from gpucourse.simulator.lanes import Values, grid_of
from gpucourse.simulator.observe.accesses import ArrayMonitor
from gpucourse.simulator.observe.monitor import BatchMonitor, Monitor
from gpucourse.simulator.options import Options
from gpucourse.simulator.prepare.program import FlatProgram
from gpucourse.simulator.report.cost import Counts

_ROUNDS_BETWEEN_STARTS = 16  # Busy batches may still be waiting for one that has not started.

_translated: WeakKeyDictionary[FlatProgram, dict[bool, list[list[Action]]]] = WeakKeyDictionary()


def _actions(program: FlatProgram, nan: bool) -> list[list[Action]]:
    known = _translated.setdefault(program, {})
    if nan not in known:
        known[nan] = (NanFinder if nan else Translator)(program).blocks()
    return known[nan]


class Execution:
    def __init__(
        self,
        kernel: scalar_tree.Kernel,
        program: FlatProgram,
        groups: tuple[int, int, int],
        storages: Mapping[Storage, list[scalar_tree.Memory]],
        uniforms: dict[scalar_tree.Variable, Values],
        options: Options,
        counts: Counts = (),
        only_first: int | None = None,  # Workgroups. The others never start.
    ) -> None:
        self.kernel, self.program, self.groups, self.options = kernel, program, groups, options
        self.storages, self.uniforms, self.only_first = storages, uniforms, only_first
        self._actions = _actions(program, options.nan)
        self._buffers = [
            (memories, each.shape, [*map(each.leaf, range(len(layout.leaves(each.element))))])
            for each, memories in storages.items()
        ]
        workgroups, size = only_first or math.prod(groups), kernel.invocations_per_workgroup
        self.schedule = schedules.BY_NAME[options.schedule](options, program, workgroups, size)
        self._unstarted = self.schedule.batches()
        self._resident: list[Batch] = []

        self.memory = MemorySystem(self.schedule.order, self.schedule.late_writes())
        self.monitor = Monitor(kernel, program, storages, self._unstarted, options, counts)
        self.effort = Effort(options, self.monitor)
        self.finished = False

    def run(self) -> None:
        try:
            with np.errstate(all="ignore"):  # Integers wrap and floats overflow, as on a GPU.
                self._run_rounds()
            self.finished = True
        except GaveUp:
            for batch in self._resident:
                batch.monitor.meter.close()
        finally:
            self._resident.clear()

    def _run_rounds(self) -> None:
        rounds, changes = 0, self.memory.changes
        while self._unstarted or self._resident:
            rounds += 1
            if self.schedule.resident:
                while len(self._resident) < self.schedule.resident and self._start_batch():
                    pass
            elif (
                not self._resident
                or changes == self.memory.changes
                or rounds % _ROUNDS_BETWEEN_STARTS == 0
            ):
                self._start_batch()
            changes, moved = self.memory.changes, False
            for batch in list(self._resident):
                moved |= batch.run(self.schedule.quantum())
                if not batch.running:
                    batch.monitor.meter.close()
                    self._resident.remove(batch)
                elif batch.beyond_help:
                    self._give_up(batch, unstarted=0)
            if not moved and (self.schedule.resident or not self._start_batch()):
                self._give_up(self._resident[-1], sum(map(len, self._unstarted)))

    def _start_batch(self) -> bool:
        if not self._unstarted:
            return False
        workgroups = self._resident_workgroups() + len(self._unstarted[0])
        if self._resident and workgroups * self.program.workgroup_bytes > self.options.memory_limit:
            return False
        self._resident.append(self._batch(self._unstarted.popleft()))
        return True

    def _batch(self, workgroups: range) -> Batch:
        kernel, program = self.kernel, self.program
        grid = grid_of(workgroups, self.groups, kernel.workgroup_size, self.options.subgroup_size)
        monitor = BatchMonitor(self.monitor, grid)
        arrays = self._buffers + [
            ([memory], memory.shape, fresh_cells(memory, grid)) for memory in kernel.arrays
        ]
        regions: dict[scalar_tree.Memory, Region] = {}
        for memories, shape, cells in arrays:
            steers, changes = not program.steering.isdisjoint(memories), program.writes(memories)
            observer = ArrayMonitor(monitor, memories, shape)
            region = Region(memories[0].space, shape, cells, steers, changes, self.memory, observer)
            regions |= dict.fromkeys(memories, region)
        variables = program.zeros | self.uniforms
        state = BatchState(variables, regions, self.memory, monitor)
        return Batch(program, self._actions, state, self.schedule, self.effort)

    def _resident_workgroups(self) -> int:
        return sum(len(batch.grid.workgroups) for batch in self._resident)

    def _give_up(self, batch: Batch, unstarted: int) -> None:
        sleeper = batch.sleepers.asleep[0]
        awaited = sorted(
            {
                memory.name
                for memory in sleeper.loop.memories
                if memory.space != "local"
                and (memory in sleeper.loop.polled or batch.state.regions[memory].changes)
            }
        )
        self.monitor.reporter.stalled(
            sleeper.loop, sleeper.lanes, awaited, self._resident_workgroups(), unstarted
        )
        raise GaveUp
