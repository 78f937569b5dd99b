"""`gpu.from_dlpack`. The way back is `Buffer.__dlpack__`, and the format is in `dlpack`."""

from __future__ import annotations

from typing import Any

from gpucourse.language.inspection import caller_location
from gpucourse.language.taichi_types import to_stored_type
from gpucourse.runtime import dlpack, host_data
from gpucourse.runtime.buffers import Buffer, borrowed, zeros


def from_dlpack(array: Any, element: Any = None, name: str = "") -> Buffer[Any]:
    """On `nvrtc`: a buffer in the same memory as an array of PyTorch, CuPy or their like."""
    device = dlpack.sharing_device()
    kind = None if element is None else to_stored_type(element, caller_location())
    address, kind, shape, lender = dlpack.unpack(array, kind)
    if 0 in host_data.checked_shape(shape):
        return zeros(kind, shape, name)
    return borrowed(address, kind, shape, lender, name, device)
