"""What the devices that run a printed kernel have in common: its guards, and its variants."""

from __future__ import annotations

from collections.abc import Sequence

from gpucourse.analyses import uniformity
from gpucourse.devices.faults import KernelFault
from gpucourse.devices.protocol import Argument, Backend
from gpucourse.language import tree
from gpucourse.language.source import Unsupported
from gpucourse.lowering import scalar_tree
from gpucourse.lowering.jumps import without_jumps
from gpucourse.targets.c_like.printer import Printed
from gpucourse.targets.guards import Guard

PACKING_CODES = {"i32": "i", "u32": "I", "f32": "f", "i64": "q", "u64": "Q", "f64": "d", "f16": "e"}

Aliases = tuple[tuple[int, int], ...]  # Each argument that repeats a buffer, and the first with it.


class FaultSites:
    """The guards of all kernels on a device. A fault is reported as a guard's number."""

    def __init__(self) -> None:
        self._sites: list[tuple[Guard, str, tree.Guards]] = []

    def __len__(self) -> int:
        return len(self._sites)

    def register(self, kernel: scalar_tree.Kernel, guard: Guard) -> int:
        self._sites.append((guard, kernel.name, kernel.guards))
        return len(self._sites) - 1

    def fault(self, site: int, index: int, extent: int) -> KernelFault:
        guard, name, guards = self._sites[site]
        return KernelFault(guard.reason(name, guards, index, extent), guard.location)


def buffer_positions(kernel: scalar_tree.Kernel) -> list[int]:
    return [k for k, x in enumerate(kernel.parameters) if isinstance(x, tree.BufferParameter)]


def aliases(arguments: Sequence[Argument], positions: Sequence[int]) -> Aliases:
    """WebGPU refuses one buffer in two bindings, and CUDA's `__restrict__` makes it undefined."""
    buffers = [id(arguments[k]) for k in positions]
    if len(set(buffers)) == len(buffers):
        return ()
    firsts = ((k, positions[buffers.index(id(arguments[k]))]) for k in positions)
    return tuple((k, first) for k, first in firsts if k != first)


def require_within_limits(
    kernel: scalar_tree.Kernel, backend: Backend, *more: tuple[int, int, str]
) -> None:
    """Raises `Unsupported` for what can be told before printing. `more` are further limits, each
    as what the kernel needs, what the device has, and of what."""
    if kernel.guards is not tree.Guards.NONE:
        body = without_jumps(kernel.body, kernel.location)
        uniformity.require_uniform(kernel, body, backend.subgroup_size, has_active_lanes=True)
    for statement in scalar_tree.statements(kernel.body):
        if isinstance(statement, scalar_tree.Print):
            raise Unsupported("print works in the simulator only", statement.location)
    invocations = kernel.invocations_per_workgroup
    for needed, available, what in (
        (kernel.workgroup_bytes(), backend.workgroup_memory_bytes, "bytes of workgroup memory"),
        (invocations, backend.workgroup_invocations, "invocations a workgroup"),
        *more,
    ):
        if needed > available:
            raise Unsupported(
                f"it needs {needed:,} {what}, and there are {available:,}", kernel.location
            )


def require_valid(printed: Printed) -> None:
    for objection in printed.objections:
        if objection.severity == "blocks":
            raise Unsupported(objection.reason.partition(". ")[0].rstrip("."), objection.location)
