"""Back ends, buffers, dispatch and capture. Start at `kernel.Kernel.dispatch`."""

from gpucourse.devices import NAMES, probe, survey
from gpucourse.devices.faults import KernelFault, KernelWarning
from gpucourse.devices.protocol import Backend, Probe
from gpucourse.devices.simulator import active_trace, simulate
from gpucourse.runtime.backends import backend, init, sync, using
from gpucourse.runtime.buffers import Buffer, Readback, ReadOnly, buffer, empty, zeros
from gpucourse.runtime.capturing import Capture, CapturedDispatch, Snapshot, capture
from gpucourse.runtime.kernel import Kernel, func, groups_for, kernel, read_kernel
from gpucourse.runtime.replay import Recording, record
from gpucourse.runtime.sharing import from_dlpack

__all__ = [
    "NAMES",
    "Backend",
    "Buffer",
    "Capture",
    "CapturedDispatch",
    "Kernel",
    "KernelFault",
    "KernelWarning",
    "Probe",
    "ReadOnly",
    "Readback",
    "Recording",
    "Snapshot",
    "active_trace",
    "backend",
    "buffer",
    "capture",
    "empty",
    "from_dlpack",
    "func",
    "groups_for",
    "init",
    "kernel",
    "probe",
    "read_kernel",
    "record",
    "simulate",
    "survey",
    "sync",
    "using",
    "zeros",
]
