"""The device protocol on NVIDIA's driver."""

from __future__ import annotations

import ctypes
import gc
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from cuda.bindings import driver

from gpucourse.devices import nvidia
from gpucourse.devices.faults import KernelFault
from gpucourse.devices.nvrtc.context import Context, Memory
from gpucourse.devices.nvrtc.launcher import Array, Faults, Launcher
from gpucourse.devices.protocol import Backend, Probe
from gpucourse.language import layout
from gpucourse.language.storage import Storage
from gpucourse.language.types import I32, Type
from gpucourse.lowering import scalar_tree
from gpucourse.targets.guards import FAULT_WORDS

_WARP = 32


class NvrtcDevice:
    is_alive = True
    loss = ("", "")

    def __init__(self, found: Probe) -> None:
        self.backend = Backend.of(found, _WARP)
        self._context = Context()
        self._fault_words = self.allocate(I32, (FAULT_WORDS,), zeroed=True)
        self._faults = Faults(self._fault_words.memory)
        # While a graph is captured: what its copies from the host read again at each launch.
        self._sources: list[object] | None = None

    def allocate(self, element: Type, shape: tuple[int, ...], zeroed: bool) -> Array:
        stride = layout.stride(element)
        nbytes = math.prod(shape) * stride
        array = Array(self._context.allocate(nbytes + stride), element, shape, nbytes)
        if zeroed:
            self._queue(driver.cuMemsetD8Async, array.memory.address, 0, nbytes + stride)
        return array

    def upload(self, contents: Storage) -> Array:
        array = self.allocate(contents.element, contents.shape, zeroed=False)
        self.write(array, 0, len(contents.raw), contents)
        return array

    def write(self, allocation: Array, first: int, count: int, contents: Storage) -> None:
        stride = layout.stride(allocation.element)
        start, size = allocation.memory.address + first * stride, count * stride
        data = np.ascontiguousarray(contents.raw).reshape(-1)
        if not size:
            return
        if len(data) < size and stride % 4 == 0 and np.ptp(data.view(np.uint32)) == 0:
            self._queue(driver.cuMemsetD32Async, start, int(data.view(np.uint32)[0]), size // 4)
            return
        if self._sources is not None:
            self._sources.append(data)
        self._queue(driver.cuMemcpyHtoDAsync, start, data.ctypes.data, done := len(data))
        while done < size:  # Each copy doubles what is filled.
            self._queue(driver.cuMemcpyDtoDAsync, start + done, start, min(done, size - done))
            done *= 2

    def copy(self, allocation: Array) -> Array:
        copy = replace(allocation, memory=self._context.allocate(allocation.nbytes + 1))
        self._queue(
            driver.cuMemcpyDtoDAsync, copy.memory.address, allocation.memory.address, copy.nbytes
        )
        return copy

    def read(self, allocation: Array) -> Storage:
        raw = np.empty((math.prod(allocation.shape), layout.stride(allocation.element)), np.uint8)
        if raw.size:
            address = allocation.memory.address
            self._context.call(driver.cuMemcpyDtoH, raw.ctypes.data, address, raw.size)
        return Storage(allocation.element, allocation.shape, raw)

    def compile(self, kernel: scalar_tree.Kernel) -> Launcher:
        return Launcher(kernel, self.backend, self._context, self._faults)

    def wait(self) -> None:
        self._context.wait()

    def take_fault(self, before: object = None) -> KernelFault | None:
        if not self._faults.are_possible:
            return None
        happened, site, index, extent, _ = self.read(self._fault_words).leaf(0).tolist()
        if not happened:
            return None
        self._queue(driver.cuMemsetD32Async, self._faults.words.address, 0, FAULT_WORDS)
        return self._faults.sites.fault(site, index, extent)

    def batched(self, queue_work: Callable[[], None]) -> Callable[[], None]:
        """Captures the work as a CUDA graph, which one call of the driver then launches."""
        context = self._context
        stream = context.call(driver.cuStreamCreate, driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
        # Relaxed, so that a kernel can be compiled and loaded meanwhile.
        mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        context.call(driver.cuStreamBeginCapture, stream, mode)
        sources = self._sources = []
        context.stream, collects = stream, gc.isenabled()
        gc.disable()  # Freeing shared memory waits for the GPU, which would spoil the capture.
        try:
            queue_work()
        finally:
            if collects:
                gc.enable()
            context.stream, self._sources = context.default_stream, None
            captured = context.call(driver.cuStreamEndCapture, stream)
            graph = nvidia.Graph(ctypes.c_void_p(int(captured)), sources)  # Which will free it.
            context.call(driver.cuStreamDestroy, stream)
        graph.finish()
        return graph.launch

    def lend(self, allocation: Array, stream: int | None) -> tuple[int, object]:
        context = self._context
        if stream is not None:
            event = context.call(driver.cuEventCreate, driver.CUevent_flags.CU_EVENT_DISABLE_TIMING)
            context.call(driver.cuEventRecord, event, context.default_stream)
            context.call(driver.cuStreamWaitEvent, stream, event, 0)
            context.call(driver.cuEventDestroy, event)
        return allocation.memory.address, self._shared(allocation.memory.address, allocation.memory)

    def borrow(self, address: int, element: Type, shape: tuple[int, ...], lender: object) -> Array:
        nbytes = math.prod(shape) * layout.stride(element)
        return Array(self._shared(address, lender), element, shape, nbytes)

    def _shared(self, address: int, owner: object) -> Memory:
        """Another library may use it on a stream of its own. So the owner, who may hand the bytes
        out again, gets them back only when all streams have finished."""
        memory = Memory(address, owner)
        self._context.when_dropped(memory, lambda held: driver.cuCtxSynchronize(), owner)
        return memory

    def _queue(self, function: Callable[..., Any], *arguments: object) -> None:
        self._context.call(function, *arguments, self._context.stream)
