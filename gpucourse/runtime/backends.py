"""Chooses the back end, starts it, and switches to another."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Protocol

from gpucourse import devices, taichi_import
from gpucourse.devices import NAMES, changes, probe
from gpucourse.devices.faults import KernelFault, warn
from gpucourse.devices.protocol import Allocation, Backend, Device
from gpucourse.devices.simulator import active_trace
from gpucourse.language.inspection import caller_location, mistake
from gpucourse.runtime import self_test


class Resident(Protocol):
    def leave(self, device: Device) -> None: ...


class _State:
    chosen: Backend | None = None
    # The device that is not the simulator. It stays while that is chosen, for a quick return.
    hardware: Device | None = None
    hardware_name = ""
    residents: weakref.WeakSet[Resident] = weakref.WeakSet()  # The buffers on it.
    reports: dict[str, self_test.Report] = {}
    earlier_fault: KernelFault | None = None  # Left by a device that is gone.


def init(backend: str | None = None) -> Backend:
    """Switches to a back end: "cuda", "vulkan", "metal", "webgpu", "nvrtc", "cpu" or "simulator".

    With no name it takes GPUCOURSE_BACKEND, or else the best one here. One that fails its
    self-test is passed over, with a warning. Buffers keep their contents.
    """
    asked = backend if backend is not None else os.environ.get("GPUCOURSE_BACKEND", "")
    name = asked.strip().lower() if isinstance(asked, str) else None
    if name not in ("", "auto", *NAMES):
        origin = "gpu.init was given" if backend is not None else "GPUCOURSE_BACKEND is"
        raise mistake(f"{origin} {asked!r}. The back ends are {', '.join(map(repr, NAMES))}.")
    if name in NAMES and not (found := probe(name)).available:
        raise mistake(f"The {name} back end is not available: {found.detail}. {found.fix}".strip())
    for candidate in _candidates(name if name in NAMES else None):
        is_news = candidate not in _State.reports or candidate == name
        report = tested(candidate)
        on = f"{candidate} on {probe(candidate).detail}"
        if report.failure and is_news:
            warn(f"The back end {on} is passed over: {report.failure}.", caller_location())
        elif report.caution and is_news:
            warn(f"The back end {on} is used, but {report.caution}.", caller_location())
        if not report.failure:
            _choose(_started(candidate).backend)
            break
    assert _State.chosen
    start_plain_taichi()
    return _State.chosen


def backend() -> Backend:
    """The back end in use. The first call chooses one."""
    return _State.chosen or init()


def chosen() -> Backend | None:
    """The back end in use, if one has been chosen yet."""
    return _State.chosen


@contextmanager
def using(name: str) -> Iterator[Backend]:
    """Switches to a back end for the length of a `with` block."""
    before = _State.chosen
    try:
        yield init(name)
    finally:
        _choose(None)
        if before:
            init(before.name)


def sync() -> None:
    """Waits until every dispatch has finished. A fault still waits for the next readback, so that
    timing a kernel does not time the check."""
    if _State.hardware and _State.hardware.is_alive:
        _State.hardware.wait()


def tested(name: str) -> self_test.Report:
    """How an available back end did in its self-test, which runs once."""
    if name not in _State.reports:
        report = self_test.rehearse(name) if probe(name).may_crash else self_test.Report()
        if name != "simulator" and not report.failure:
            try:
                report = self_test.test(_started(name))
            except RuntimeError as error:
                report = self_test.Report(f"it does not start ({error})")
        _State.reports[name] = report
    return _State.reports[name]


@cache
def simulator() -> Device:
    return devices.start("simulator")


def current_device() -> Device:
    """Where the next dispatch goes, if that device can run it."""
    if active_trace():
        return simulator()
    hardware = _State.hardware
    if hardware and _State.chosen is hardware.backend and hardware.is_alive:
        return hardware  # Every dispatch asks, so the usual case is kept short.
    return _started((_State.chosen or init()).name)


def chosen_device() -> Device:
    """The back end's, even inside `gpu.simulate()`."""
    return _started(backend().name)


def start_plain_taichi() -> None:
    """Where Taichi is imported and no back end has started it, its own kernels get the CPU."""
    if _State.chosen and taichi_import.is_idle():
        if _State.hardware:
            devices.start("cpu")
        else:
            _started("cpu")


def add_resident(resident: Resident) -> None:
    _State.residents.add(resident)


def raise_faults(before: Allocation | None = None) -> None:
    """Raises the earliest fault since the last call, and forgets the ones that followed it."""
    if fault := _take_fault(before):
        raise fault.with_traceback(None)


def _choose(backend: Backend | None) -> None:
    _State.chosen = backend
    changes.note()


def _take_fault(before: Allocation | None = None) -> KernelFault | None:
    faults = [_State.earlier_fault, simulator().take_fault()]
    if _State.hardware and _State.hardware.is_alive:
        faults.append(_State.hardware.take_fault(before))
    _State.earlier_fault = None
    return next(filter(None, faults), None)


def _candidates(asked: str | None) -> Iterator[str]:
    if asked:
        yield asked
    for name in NAMES:
        found = probe(name)
        # A GPU's driver that runs on the CPU is slower than the last two.
        if name != asked and found.available and (found.is_gpu or name in ("cpu", "simulator")):
            yield name


def _started(name: str) -> Device:
    if name == "simulator":
        return simulator()
    old = _State.hardware
    if old and old.is_alive and _State.hardware_name == name:
        return old
    if old:
        if not old.is_alive:
            warn(old.loss[1], caller_location())
        _State.earlier_fault = _take_fault()
        for resident in list(_State.residents):
            resident.leave(old)
        _State.residents.clear()
    _State.hardware = old = None  # Its memory goes before the next device asks for any.
    _State.hardware, _State.hardware_name = devices.start(name), name
    return _State.hardware
