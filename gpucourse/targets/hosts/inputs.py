"""Inputs for a kernel of which only the parameters are known."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gpucourse.analyses import accesses
from gpucourse.language import layout
from gpucourse.language.storage import Storage
from gpucourse.language.types import Scalar, Type
from gpucourse.lowering import scalar_tree

_LONGEST_SIDE = {2: 256, 3: 32}  # By a buffer's rank.
_COUNTS = re.compile(r"(.*_)?(n|count|size|len|length|total)|(n|num)_.*", re.IGNORECASE)
_AXES = {"width": 0, "columns": 0, "cols": 0, "height": 1, "rows": 1, "depth": 2, "layers": 2}


@dataclass(frozen=True)
class MadeUpBuffer:
    parameter: scalar_tree.BufferParameter
    shape: tuple[int, ...]
    is_filled: bool  # Otherwise it starts as zeros.
    is_result: bool

    @property
    def element(self) -> Type:
        return self.parameter.type.element

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def stride(self) -> int:
        return layout.stride(self.element)


@dataclass(frozen=True)
class MadeUpUniform:
    parameter: scalar_tree.UniformParameter
    values: tuple[int | float, ...]  # One for each leaf.


@dataclass(frozen=True)
class MadeUpInputs:
    """Leaf k of element i of a filled buffer is (i * step + k) % modulus. A float is a quarter of
    that, which every type holds exactly."""

    workgroups: tuple[int, int, int]
    arguments: tuple[MadeUpBuffer | MadeUpUniform, ...]
    step: int
    modulus: int

    @property
    def buffers(self) -> list[MadeUpBuffer]:
        return [each for each in self.arguments if isinstance(each, MadeUpBuffer)]

    def for_simulator(self) -> list[Storage | tuple[int | float, ...]]:
        return [
            self._storage(each) if isinstance(each, MadeUpBuffer) else each.values
            for each in self.arguments
        ]

    def _storage(self, buffer: MadeUpBuffer) -> Storage:
        storage = Storage.zeros(buffer.element, buffer.shape)
        for k, scalar in enumerate(layout.scalars(buffer.element) if buffer.is_filled else ()):
            whole = (np.arange(buffer.count) * self.step + k) % self.modulus
            storage.leaf(k)[:] = whole / 4 if scalar.is_float else whole
        return storage


def candidates(kernel: scalar_tree.Kernel) -> Iterator[MadeUpInputs]:
    """The most telling inputs first, and then ones that are ever harder to go wrong on."""
    x, y, z = kernel.workgroup_size
    # Results and counters start as zeros.
    filled, written = accesses.read(kernel) - accesses.atomic(kernel), accesses.written(kernel)
    # Some kernels are meant for one workgroup only.
    launches = ((2, 2 if y > 1 else 1, 2 if z > 1 else 1), (1, 1, 1))
    # Small numbers, then each index once in a jumble, then in order, then zeros.
    fillings = ((7, 10), (7, 2**30), (1, 2**30), (0, 1))
    for (step, most), workgroups, room in itertools.product(fillings, launches, (1, 4, 32)):
        grid = (x * workgroups[0], y * workgroups[1], z * workgroups[2])
        modulus = min(most, math.prod(grid))
        arguments = (
            MadeUpBuffer(
                each,
                _shape(each.type.rank, grid, room),
                each.memory in filled and step > 0,
                each.memory in written,
            )
            if isinstance(each, scalar_tree.BufferParameter)
            else MadeUpUniform(each, _values(each, grid))
            for each in kernel.parameters
        )
        yield MadeUpInputs(workgroups, tuple(arguments), step, modulus)


def _shape(rank: int, grid: tuple[int, int, int], room: int) -> tuple[int, ...]:
    """An element for each invocation, or with more `room` for several."""
    if rank == 1:
        return (math.prod(grid) * room,)
    if room == 1:
        return tuple(reversed(grid[:rank]))
    return (min(max(grid) * room // 4, _LONGEST_SIDE[rank]),) * rank


def _values(
    uniform: scalar_tree.UniformParameter, grid: tuple[int, int, int]
) -> tuple[int | float, ...]:
    """Only its name says whether an integer counts the items."""
    kind, name = uniform.type, uniform.name.lower()
    if isinstance(kind, Scalar) and kind.is_integer:
        if name in _AXES:
            return (grid[_AXES[name]],)
        if _COUNTS.fullmatch(name):
            return (math.prod(grid),)
    scalars = enumerate(layout.scalars(kind))
    return tuple((k + 2) / 4 if scalar.is_float else k + 2 for k, scalar in scalars)
