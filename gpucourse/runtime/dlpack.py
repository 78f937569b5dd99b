"""DLPack, the format in which PyTorch, CuPy and others hand each other arrays without a copy.

NumPy writes and reads it already, for arrays on the host. So an array on the GPU passes through
NumPy under a false label, and is never looked into on the way.
"""

from __future__ import annotations

import ctypes
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpucourse.devices.protocol import SharesMemory
from gpucourse.language import layout
from gpucourse.language.inspection import mistake
from gpucourse.language.storage import numpy_dtype
from gpucourse.language.types import F16, F32, F64, I32, I64, U32, U64, Matrix, Struct, Type
from gpucourse.runtime import backends

HOST, CUDA = 1, 2  # Of DLDeviceType.
_DEFAULT_STREAM = 1  # As `__dlpack__` numbers it.
_SCALARS = (I32, U32, F32, F16, F64, I64, U64)


class _Tensor(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (("data", ctypes.c_void_p), ("device_type", ctypes.c_int32))


@dataclass
class _Described:
    __array_interface__: dict[str, Any]
    owner: object


@dataclass
class _Packed:
    capsule: object

    def __dlpack__(self, **options: object) -> Any:
        return self.capsule


def sharing_device() -> Any:
    device = backends.chosen_device()
    if not isinstance(device, SharesMemory):
        raise mistake(
            f"Only the back end nvrtc shares memory, and this is {device.backend.name}. Call "
            'gpu.init("nvrtc"), or copy: gpu.buffer(array) and buffer.to_numpy().'
        )
    return device


def is_on_cuda(data: object) -> bool:
    ask = getattr(data, "__dlpack_device__", None)
    return ask is not None and ask()[0] == CUDA


def pack(address: int, element: Type, shape: tuple[int, ...], owner: object) -> object:
    """A capsule for a buffer on the GPU. Whoever takes it keeps `owner` alive."""
    interface = {**_array_layout(element, shape), "data": (address, False), "version": 3}
    return _labelled(np.asarray(_Described(interface, owner)).__dlpack__(), CUDA)


def unpack(array: Any, element: Type | None) -> tuple[int, Type, tuple[int, ...], object]:
    """The address, element and shape of another library's array, and what keeps it alive."""
    if not is_on_cuda(array) or array.__dlpack_device__()[1] != 0:
        raise mistake(
            "gpu.from_dlpack takes an array on the first CUDA device, such as PyTorch's or CuPy's. "
            "To copy one from the host, use gpu.buffer(…)."
        )
    try:
        held = np.from_dlpack(_Packed(_labelled(array.__dlpack__(stream=_DEFAULT_STREAM), HOST)))
    except (BufferError, RuntimeError) as error:
        raise mistake(f"This array cannot be shared: {error}") from None
    element = element or next((kind for kind in _SCALARS if kind.dtype == held.dtype), None)
    if element is None:
        names = ", ".join(map(str, _SCALARS))
        raise mistake(f"This array holds {held.dtype}, and a buffer's numbers are {names}.")
    shape = held.shape[: held.ndim - len(numpy_dtype(element).shape)]
    wanted = _array_layout(element, shape)
    if (held.dtype.str, held.shape) != (wanted["typestr"], wanted["shape"]):
        raise mistake(f"An array of {held.dtype} with the shape {held.shape} holds no {element}.")
    strides = zip(held.shape, held.strides, wanted["strides"], strict=True)
    if held.size and any(extent > 1 and has != needs for extent, has, needs in strides):
        raise mistake(
            f"This array has the strides {held.strides}, in bytes, and a buffer of {element} has "
            f"{wanted['strides']}. Make it contiguous first. A vec3 takes the room of a vec4, so "
            "pass `points[:, :3]` of an (n, 4) array."
        )
    if held.ctypes.data % layout.alignment(element):
        raise mistake(f"A {element} starts at a multiple of {layout.alignment(element)} bytes.")
    return held.ctypes.data, element, shape, held


def _array_layout(element: Type, shape: tuple[int, ...]) -> dict[str, Any]:
    if isinstance(element, Struct):
        raise mistake("DLPack has no structs. Share a buffer for each field.")
    dtype, stride = numpy_dtype(element), layout.stride(element)
    strides = [stride * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    strides += [dtype.base.itemsize] * bool(dtype.shape)
    strides += [stride // element.columns] if isinstance(element, Matrix) else []
    return {"typestr": dtype.base.str, "shape": shape + dtype.shape, "strides": tuple(strides)}


def _labelled(capsule: object, device_type: int) -> object:
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    pointer_in = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    _Tensor.from_address(pointer_in(capsule, b"dltensor")).device_type = device_type
    return capsule
