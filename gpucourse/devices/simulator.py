"""The simulator as a device: inside `gpu.simulate()`, as a back end, or for what another lacks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from gpucourse import simulator
from gpucourse.devices import changes
from gpucourse.devices.faults import KernelFault, warn
from gpucourse.devices.host import host_memory
from gpucourse.devices.protocol import Argument, Backend, Groups, Probe
from gpucourse.language.inspection import mistake
from gpucourse.language.storage import Storage
from gpucourse.language.types import Type
from gpucourse.lowering import scalar_tree

_trace: ContextVar[simulator.Trace | None] = ContextVar("trace", default=None)

# A GPU lets these pass, so where the simulator only stands in for one they are warnings.
_TOLERATED = ("race", "uninitialized")


@contextmanager
def simulate(seed: int = 0, **options: Any) -> Iterator[simulator.Trace]:
    """Runs the dispatches of a `with` block in the simulator, and collects what it finds.

    The seed picks the interleaving. The options are those of `gpucourse.simulator.Options`.
    """
    known = simulator.Options.__dataclass_fields__
    for name in options.keys() - known.keys():
        raise mistake(f"gpu.simulate has no option `{name}`. It has {', '.join(known)}.")
    trace = simulator.Trace(simulator.Options(seed=seed, **options))
    with changes.diversion(_trace, trace):
        yield trace


active_trace: Callable[[], simulator.Trace | None] = _trace.get


def probe(name: str) -> Probe:
    return Probe(name, True, "NumPy, on the CPU", buffer_bytes=host_memory() // 2)


def start(found: Probe) -> SimulatorDevice:
    return SimulatorDevice(found)


class SimulatorDevice:
    """Its allocations are `Storage`s, so nothing is ever copied to it or from it."""

    is_alive = True
    loss = ("", "")

    def __init__(self, found: Probe) -> None:
        self.backend = Backend.of(found, simulator.Options().subgroup_size)
        self._fault: KernelFault | None = None

    def allocate(self, element: Type, shape: tuple[int, ...], zeroed: bool) -> Storage:
        return (Storage.zeros if zeroed else Storage.empty)(element, shape)

    def upload(self, contents: Storage) -> Storage:
        return contents

    def write(self, allocation: Storage, first: int, count: int, contents: Storage) -> None:
        if count:
            repeats = allocation.raw[first : first + count].reshape(-1, *contents.raw.shape)
            repeats[...] = contents.raw
        if allocation.written is not None:
            allocation.written[first : first + count] = True

    def copy(self, allocation: Storage) -> Storage:
        return allocation.copy()

    def read(self, allocation: Storage) -> Storage:
        return allocation

    def compile(self, kernel: scalar_tree.Kernel) -> _Simulation:
        return _Simulation(self, kernel)

    def wait(self) -> None:
        """A simulated dispatch has ended when `launch` returns."""

    def take_fault(self, before: object = None) -> KernelFault | None:
        fault, self._fault = self._fault, None
        return fault

    def run(
        self, kernel: scalar_tree.Kernel, groups: Groups, arguments: Sequence[Argument]
    ) -> None:
        if trace := active_trace():
            simulator.run(kernel, groups, arguments, trace)
            return
        trace = simulator.Trace(simulator.Options(detail=False))
        simulator.run(kernel, groups, arguments, trace)
        for finding in trace.findings:
            if finding.kind in _TOLERATED:
                warn(finding.message, finding.location)
            else:
                self._fault = self._fault or KernelFault(finding.message, finding.location)


@dataclass(frozen=True)
class _Simulation:
    device: SimulatorDevice
    kernel: scalar_tree.Kernel

    def launch(self, groups: Groups, arguments: Sequence[Argument]) -> None:
        self.device.run(self.kernel, groups, arguments)
