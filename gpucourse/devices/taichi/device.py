"""The device protocol on Taichi."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gpucourse import simulator
from gpucourse.devices.faults import KernelFault
from gpucourse.devices.protocol import Backend, Executable, Probe
from gpucourse.devices.taichi.launcher import Launcher
from gpucourse.devices.taichi.one_lane import TriedFirst
from gpucourse.devices.taichi.runtime import Array, Runtime, load
from gpucourse.language import layout
from gpucourse.language.storage import Storage
from gpucourse.language.types import Type
from gpucourse.lowering import scalar_tree
from gpucourse.targets.taichi import Target, generate, word_type

_KERNELS = """
import taichi as ti

@ti.kernel
def report_subgroup_size(size: ti.types.ndarray(ti.i32, ndim=1)):
    ti.loop_config(block_dim=128)
    for invocation in range(128):
        size[invocation] = ti.simt.subgroup.group_size()

@ti.kernel
def repeat(target: ti.types.ndarray(), first: ti.i32, count: ti.i32, words: ti.types.ndarray()):
    for k in range(count):
        target[first + k] = words[k % words.shape[0]]
"""


@dataclass(frozen=True, eq=False)
class Words:
    """A buffer as a flat Taichi array, with one spare element at the end.

    Taichi has no arrays of length 0, and a guard sends an access that is out of bounds there.
    """

    array: Array
    element: Type
    shape: tuple[int, ...]


class TaichiDevice:
    loss = (
        "a call of ti.init",
        "ti.init was called, which frees every buffer and changes settings that kernels need. The "
        "course starts Taichi again now, which frees Taichi's own fields in turn. Call gpu.init() "
        "instead of ti.init(): plain Taichi kernels work after it too.",
    )

    def __init__(self, found: Probe) -> None:
        self._found = found
        self._runtime = Runtime(found.name)

    @cached_property
    def backend(self) -> Backend:
        sizes = np.full(128, {"cpu": 1, "cuda": 32}.get(self._found.name, 0), np.int32)
        if not sizes[0]:
            load(_KERNELS, "report_subgroup_size")(sizes)
        return Backend.of(self._found, int(sizes[0]))

    @property
    def is_alive(self) -> bool:
        return self._runtime.is_alive

    def allocate(self, element: Type, shape: tuple[int, ...], zeroed: bool) -> Words:
        count = _words(element, math.prod(shape) + 1)
        try:
            return Words(self._runtime.allocate(word_type(element), count), element, shape)
        except RuntimeError as error:
            raise MemoryError(error) from None

    def upload(self, contents: Storage) -> Words:
        allocation = self.allocate(contents.element, contents.shape, zeroed=False)
        self.write(allocation, 0, len(contents.raw), contents)
        return allocation

    def write(self, allocation: Words, first: int, count: int, contents: Storage) -> None:
        element = allocation.element
        words = contents.raw.reshape(-1).view(word_type(element).dtype)
        if count == len(contents.raw) == math.prod(allocation.shape):
            spare = np.zeros(_words(element, 1), words.dtype)
            self._runtime.queue(allocation.array.from_numpy, np.concatenate([words, spare]))
        elif count:
            start, length = _words(element, first), _words(element, count)
            self._runtime.queue(self._repeat, allocation.array, start, length, words.copy())

    def copy(self, allocation: Words) -> Words:
        array = self.allocate(allocation.element, allocation.shape, zeroed=False).array
        array.copy_from(allocation.array)
        return replace(allocation, array=array)

    def read(self, allocation: Words) -> Storage:
        words = self._runtime.read(allocation.array)
        raw = words.view(np.uint8).reshape(-1, layout.stride(allocation.element))
        return Storage(allocation.element, allocation.shape, raw[:-1])

    def compile(self, kernel: scalar_tree.Kernel) -> Executable:
        found, size = self._found, self.backend.subgroup_size
        limits = found.workgroup_memory_bytes, found.workgroup_invocations
        target = Target(found.name, size, *limits, first_site=len(self._runtime.sites))
        launcher = Launcher(kernel, generate(kernel, target), self._runtime)
        if size == 1 and simulator.may_depend_on_subgroups(kernel):
            return TriedFirst(launcher, kernel, self._runtime, self.read)
        return launcher

    def wait(self) -> None:
        self._runtime.wait()

    def batched(self, queue_work: Callable[[], None]) -> Callable[[], None]:
        return self._runtime.batched(queue_work)

    def take_fault(self, before: object = None) -> KernelFault | None:
        return self._runtime.take_fault()

    @cached_property
    def _repeat(self) -> Any:
        return load(_KERNELS, "repeat")


def _words(element: Type, count: int) -> int:
    return count * layout.stride(element) // layout.size(word_type(element))
