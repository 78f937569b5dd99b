"""NVIDIA's driver, once started: its errors, its stream and its memory.

Work goes to the default stream of the GPU's primary context. PyTorch and CuPy use the same one
unless they are told otherwise, so their work and ours stay in order.
"""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cuda.bindings import driver

from gpucourse.devices import nvidia
from gpucourse.language.source import CourseError

_POOL_BYTES = 1 << 28  # Freed memory that is kept for the next buffer.
_Attribute = driver.CUdevice_attribute


class Context:
    def __init__(self) -> None:
        status, self._handle = driver.cuDevicePrimaryCtxRetain(0)
        if status:
            raise RuntimeError(status.name)
        self.default_stream = self.stream = driver.CUstream(0)
        self._pool = None
        if self.call(
            driver.cuDeviceGetAttribute, _Attribute.CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0
        ):
            properties = driver.CUmemPoolProps()
            properties.allocType = driver.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
            properties.location.type = driver.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
            self._pool = self.call(driver.cuMemPoolCreate, properties)
            threshold = driver.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
            kept = driver.cuuint64_t(_POOL_BYTES)
            self.call(driver.cuMemPoolSetAttribute, self._pool, threshold, kept)
            weakref.finalize(self, driver.cuMemPoolDestroy, self._pool).atexit = False

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Gives the function's result, if it has one. Any thread may call."""
        driver.cuCtxSetCurrent(self._handle)
        status, *results = function(*arguments)
        nvidia.require_success(status)
        return results[0] if results else None

    def when_dropped(self, owner: object, function: Callable[..., Any], *arguments: object) -> None:
        def free() -> None:
            with contextlib.suppress(CourseError):  # The driver has given up, and frees nothing.
                self.call(function, *arguments)

        weakref.finalize(owner, free).atexit = False

    def allocate(self, nbytes: int) -> Memory:
        stream = self.default_stream
        if self._pool is None:
            memory = Memory(int(self.call(driver.cuMemAlloc, nbytes)))
            self.when_dropped(memory, driver.cuMemFree, memory.address)
        else:  # A pool gives and takes memory in the stream's order, so nothing waits.
            address = self.call(driver.cuMemAllocFromPoolAsync, nbytes, self._pool, stream)
            memory = Memory(int(address))
            self.when_dropped(memory, driver.cuMemFreeAsync, address, stream)
        return memory

    def wait(self) -> None:
        self.call(driver.cuStreamSynchronize, self.default_stream)


@dataclass(frozen=True, eq=False)
class Memory:
    """Bytes on the GPU, which are freed with the last reference to this."""

    address: int
    lender: object = None  # What keeps them, if they are another library's.
