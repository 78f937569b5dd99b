"""The few calls of NVIDIA's driver that must work with no package but ctypes."""

from __future__ import annotations

import ctypes
import os
import weakref
from functools import cache

from gpucourse.devices.protocol import Probe
from gpucourse.language.inspection import mistake

_FIX = "With an NVIDIA GPU, install its driver and check that `nvidia-smi` lists the card."
_MAJOR, _MINOR = 75, 76  # Of CUdevice_attribute.
_OUT_OF_MEMORY = 2  # Of CUresult.


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")


def probe() -> Probe:
    try:
        driver = _driver()
    except OSError:
        return Probe("cuda", False, "NVIDIA's driver is not installed", _FIX)
    device, memory, name = ctypes.c_int(), ctypes.c_size_t(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        return Probe("cuda", False, "NVIDIA's driver finds no GPU", _FIX)
    driver.cuDeviceGetName(name, len(name), device)
    driver.cuDeviceTotalMem_v2(ctypes.byref(memory), device)
    return Probe("cuda", True, name.value.decode(), is_gpu=True, buffer_bytes=memory.value)


def driver_version() -> int:
    """The newest CUDA that it runs: 13.0 is 13,000."""
    version = ctypes.c_int()
    _driver().cuDriverGetVersion(ctypes.byref(version))
    return version.value


def compute_capability() -> tuple[int, int]:
    return _attribute(_MAJOR), _attribute(_MINOR)


def call(function: str, *arguments: object) -> None:
    """In the first GPU's primary context, which Taichi and `nvrtc` use. Any thread may call."""
    _driver().cuCtxSetCurrent(_primary_context())
    require_success(getattr(_driver(), function)(*arguments))


def new_handle(function: str, *arguments: object) -> ctypes.c_void_p:
    """Calls a function whose first parameter receives what it makes."""
    handle = ctypes.c_void_p()
    call(function, ctypes.byref(handle), *arguments)
    return handle


def require_success(status: int) -> None:
    if status == _OUT_OF_MEMORY:
        raise MemoryError
    if status:
        name = ctypes.c_char_p()
        _driver().cuGetErrorName(int(status), ctypes.byref(name))
        raise mistake(
            f"NVIDIA's driver reports {name.value.decode() if name.value else status}. After a bad "
            "index in a kernel with checked=False, it refuses all work until Python is started "
            "again."
        )


class Graph:
    """Work that one call of the driver queues on the default stream."""

    def __init__(self, graph: ctypes.c_void_p, needs: object) -> None:
        """Takes over a CUgraph. `needs` is whatever must outlive its launches."""
        self.handle, self._needs = graph, needs
        self._executable = ctypes.c_void_p()
        self._launch = _driver().cuGraphLaunch
        weakref.finalize(self, _destroy, graph, self._executable).atexit = False

    def finish(self) -> None:
        """Makes it ready to launch, once it has all its nodes."""
        executable = ctypes.byref(self._executable)
        call("cuGraphInstantiateWithFlags", executable, self.handle, ctypes.c_uint64(0))

    def launch(self) -> None:
        if self._launch(self._executable, None):  # Perhaps only this thread has no context yet.
            call("cuGraphLaunch", self._executable, None)


def copy(target: int, source: int, nbytes: int) -> None:
    """Between the host and the GPU, either way, after the work that is queued."""
    call("cuMemcpy", ctypes.c_void_p(target), ctypes.c_void_p(source), ctypes.c_size_t(nbytes))


def bytes_in_use() -> int | None:
    """On the GPU, by all processes. None unless this thread has used it through CUDA."""
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    if not probe().available or _driver().cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)):
        return None
    return total.value - free.value


@cache
def _primary_context() -> ctypes.c_void_p:
    context = ctypes.c_void_p()
    require_success(_driver().cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
    return context


def _destroy(graph: ctypes.c_void_p, executable: ctypes.c_void_p) -> None:
    """The driver lets launches that are under way finish first."""
    if executable:
        _driver().cuGraphExecDestroy(executable)
    _driver().cuGraphDestroy(graph)


def _attribute(number: int) -> int:
    value = ctypes.c_int()
    _driver().cuDeviceGetAttribute(ctypes.byref(value), number, 0)
    return value.value
