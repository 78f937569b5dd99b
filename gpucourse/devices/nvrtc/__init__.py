"""The back end nvrtc: the exported CUDA C++, with guards, compiled by NVIDIA's NVRTC.

It needs NVIDIA's driver and the extra `[cuda]`, but no toolkit.
"""

from __future__ import annotations

from dataclasses import replace

from gpucourse.devices import nvidia
from gpucourse.devices.protocol import Device, Probe

_LEAST_DRIVER = 13_000  # CUDA 13.0, which came with the drivers numbered 580.
_LEAST_CAPABILITY = (7, 5)  # The oldest that NVRTC 13 compiles for.
_INSTALL = 'Install the extra [cuda]. In a clone of the course, run pip install -e ".[cuda]".'


def probe(name: str) -> Probe:
    found = replace(nvidia.probe(), name=name)
    if not found.available:
        return replace(found, fix=f"{found.fix} {_INSTALL}" if _lacks_packages() else found.fix)
    if nvidia.driver_version() < _LEAST_DRIVER:
        return Probe(name, False, "NVIDIA's driver is too old", "Install version 580 or later.")
    if nvidia.compute_capability() < _LEAST_CAPABILITY:
        return Probe(name, False, f"{found.detail} is too old for NVRTC 13", "Use cuda.")
    if _lacks_packages():
        return Probe(name, False, "NVIDIA's Python packages are not installed", _INSTALL)
    return found


def _lacks_packages() -> bool:
    try:
        from cuda.bindings import nvrtc

        return bool(nvrtc.nvrtcVersion()[1] < 13)
    except (ImportError, RuntimeError):  # The second if the bindings cannot find the library.
        return True


def start(found: Probe) -> Device:
    from gpucourse.devices.nvrtc.device import NvrtcDevice

    return NvrtcDevice(found)
