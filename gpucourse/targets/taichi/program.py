"""What the code generator is asked for, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gpucourse.language import layout, limits
from gpucourse.language.types import U32, Scalar, Type
from gpucourse.targets.guards import Guard as Guard


@dataclass(frozen=True)
class Target:
    name: str  # cuda, vulkan, metal or cpu.
    subgroup_size: int
    workgroup_memory_bytes: int = limits.WORKGROUP_MEMORY_BYTES
    workgroup_invocations: int = limits.WORKGROUP_INVOCATIONS
    first_site: int = 0  # The guards of a device's earlier kernels have the numbers below it.

    @property
    def is_spirv(self) -> bool:
        """Taichi writes SPIR-V for Vulkan, and translates that for Metal."""
        return self.name in ("vulkan", "metal")


@dataclass(frozen=True)
class Parameter:
    """A parameter of the generated kernel, and where its value comes from."""

    name: str
    role: Literal[
        "buffer",  # The learner's argument number `parameter`.
        "quads",  # The same, as vectors of four words.
        "uniform",  # Its leaf number `part`.
        "extent",  # Its size along the axis `part`.
        "groups",  # The number of workgroups along the axis `part`.
        "workgroups",
        "invocations",
        "workers",  # CPU threads.
        "scratch",  # An array of `part` scalars for each worker.
        "faults",
        "turn_limit",
        "fence",  # A word to do an atomic on.
        "zero",
    ]
    type: Scalar
    parameter: int = 0
    part: int = 0

    @property
    def is_array(self) -> bool:
        return self.role in ("buffer", "quads", "scratch", "faults", "fence")


@dataclass(frozen=True)
class TaichiKernel:
    name: str  # Of the kernel in `source`.
    source: str
    arguments: tuple[Parameter, ...]
    guards: tuple[Guard, ...]


def word_type(element: Type) -> Scalar:
    """Taichi has no arrays of structs and pads no vec3, so a buffer is a flat array of these."""
    scalars = {leaf.scalar for leaf in layout.leaves(element)}
    return scalars.pop() if len(scalars) == 1 else U32
