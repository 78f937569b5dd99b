"""Taichi itself, once started: its settings, its arrays and its queue. There is one at a time."""

from __future__ import annotations

import contextlib
import hashlib
import io
import itertools
import linecache
import os
from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from gpucourse.devices import nvidia
from gpucourse.devices.faults import KernelFault
from gpucourse.devices.guarded import FaultSites
from gpucourse.devices.taichi.graphs import Node, graph_of
from gpucourse.language.types import I32, U32, Scalar
from gpucourse.taichi_import import taichi_or_stand_in
from gpucourse.targets.guards import FAULT_WORDS

ti = taichi_or_stand_in()
Array = Any  # A Taichi ndarray. Taichi has no type annotations.

_MOST_ARRAYS_IN_FLIGHT = 256

_SETTINGS = {
    # These two carry a stored value past barriers, and past stores through another parameter.
    "cfg_optimization": False,
    "cache_loop_invariant_global_vars": False,
    # This one holds back an atomic on a fixed element until the end of the dispatch.
    "make_thread_local": False,
    # This one drops a rounding to f16. LLVM and the drivers optimize well enough without it.
    "advanced_optimization": False,
    "fast_math": False,  # Keeps infinities and NaN.
    "offline_cache": False,
    "enable_fallback": False,
    "log_level": "error",
}


def load(source: str, name: str) -> Any:
    """Runs generated source. Taichi reads it again later, so it is put where `inspect` looks."""
    filename = f"<gpucourse {name} {hashlib.sha256(source.encode()).hexdigest()[:12]}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace: dict[str, Any] = {"__name__": "gpucourse_generated"}
    exec(compile(source, filename, "exec", dont_inherit=True), namespace)
    return namespace[name]


@cache
def _keep_old_arrays_from_freeing_new_ones() -> None:
    """Taichi frees a dropped array by its address, even if `ti.init` has freed it since and a newer
    array lies there now. The old one may be a learner's own, so the class itself is mended."""
    kind, running = ti.ScalarNdarray, ti.lang.impl.get_runtime
    make, free = kind.__init__, kind.__del__

    def make_and_mark(array: Array, *arguments: Any, **named: Any) -> None:
        make(array, *arguments, **named)
        array.made_in = running()

    def free_if_current(array: Array) -> None:
        if getattr(array, "made_in", None) is running():
            free(array)

    kind.__init__, kind.__del__ = make_and_mark, free_if_current


class Runtime:
    def __init__(self, name: str) -> None:
        _keep_old_arrays_from_freeing_new_ones()
        self.leaks_in_flight = name in ("vulkan", "metal")
        self.is_cuda = name == "cuda"
        overriding = os.environ.pop("TI_ARCH", None)
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                ti.init(arch=getattr(ti, name), **_SETTINGS)
        finally:
            if overriding is not None:
                os.environ["TI_ARCH"] = overriding
        # Not the program itself: holding on to that would keep its memory after a `ti.init`.
        self._runtime = ti.lang.impl.get_runtime()
        self.sites = FaultSites()
        self.may_have_fault = False  # Whether a guarded kernel ran since the last readback.
        self._in_flight: set[Array] = set()
        self.batch: list[Node | Callable[[], None]] | None = None  # While one is gathered.
        # By compiled kernel. Taichi compiles equal kernels once, as when a cell is run again.
        self.saved_ptx: dict[object, str | None] = {}

    @property
    def is_alive(self) -> bool:
        """False once anyone has called `ti.init` or `ti.reset` again."""
        return ti.lang.impl.get_runtime() is self._runtime

    def allocate(self, word: Scalar, count: int) -> Array:
        """An array of zeros."""
        return ti.ndarray(getattr(ti, str(word)), count)

    @cached_property
    def faults(self) -> Array:
        """Where all kernels report. One for each would be many reads, and a read is slow."""
        return self.allocate(I32, FAULT_WORDS)

    def take_fault(self) -> KernelFault | None:
        if not self.may_have_fault:
            return None
        self.may_have_fault = False
        happened, site, index, extent, _ = self.read(self.faults).tolist()
        if not happened:
            return None
        self.faults.fill(0)
        return self.sites.fault(site, index, extent)

    def launch(self, compiled: Any, context: Any) -> None:
        self._runtime.prog.launch_kernel(compiled, context)

    def queue(self, work: Callable[..., None], *arguments: Any) -> None:
        if self.batch is None:
            work(*arguments)
        else:
            self.batch.append(partial(work, *arguments))

    def batched(self, queue_work: Callable[[], None]) -> Callable[[], None]:
        """Works out once all that comes before Taichi's own calls. On CUDA, the kernels between
        two writes become a graph."""
        batch = self.batch = []
        try:
            queue_work()
        finally:
            self.batch = None
        parts: list[Any] = []
        for are_nodes, run in itertools.groupby(batch, lambda step: isinstance(step, Node)):
            steps: list[Any] = list(run)
            parts += [self._graph(steps)] if are_nodes else steps

        def run_parts() -> None:
            for work in parts:
                work()

        return run_parts

    def _graph(self, nodes: list[Node]) -> Callable[[], None]:
        graph = graph_of(nodes, self._room)
        if not any(node.can_fault for node in nodes):
            return graph.launch

        def launch() -> None:
            graph.launch()
            self.may_have_fault = True

        return launch

    def _room(self, nbytes: int) -> tuple[Array, int]:
        array = self.allocate(U32, nbytes // 4)
        return array, self.address(array.arr)

    def address(self, native_array: Any) -> int:
        return int(self._runtime.prog.get_ndarray_data_ptr_as_int(native_array))

    def read(self, array: Array) -> Any:
        """Waits. Taichi's own way takes a kernel and a staging buffer, and CUDA needs neither."""
        if self.is_cuda:
            words = np.empty(array.shape, ti.lang.util.to_numpy_type(array.dtype))
            nvidia.copy(words.ctypes.data, self.address(array.arr), words.nbytes)
            return words
        words = array.to_numpy()
        self.wait()
        return words

    def hold(self, arrays: list[Array]) -> None:
        """Keeps arrays until the queue is empty: on Vulkan, Taichi leaks one dropped sooner."""
        self._in_flight.update(arrays)
        if len(self._in_flight) > _MOST_ARRAYS_IN_FLIGHT:
            self.wait()

    def wait(self) -> None:
        ti.sync()
        self._in_flight.clear()
