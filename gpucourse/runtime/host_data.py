"""Turns what a learner has on the host into values of the kernel language, losing nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucourse.language import layout
from gpucourse.language.host_values import HostStruct
from gpucourse.language.inspection import mistake
from gpucourse.language.storage import Storage, leaf_arrays, numpy_dtype
from gpucourse.language.taichi_types import taichi_class
from gpucourse.language.types import (
    F16,
    F32,
    I32,
    U32,
    Matrix,
    Scalar,
    Struct,
    Type,
    Vector,
    element_of,
)
from gpucourse.runtime import dlpack
from gpucourse.runtime.room import MOST_WORDS, require_within_limit, room_for
from gpucourse.taichi_import import taichi_or_stand_in


def inferred_type(dtype: np.dtype[Any]) -> Type:
    """The 32-bit type that a GPU would use for NumPy's. Half precision stays as it is."""
    if dtype.names:
        return Struct(tuple((name, inferred_type(dtype[name])) for name in dtype.names))
    if dtype.kind == "O":  # Huge integers, or not numbers at all. Converting them tells which.
        return I32
    scalars = {"b": U32, "u": U32, "i": I32, "f": F16 if dtype.base.itemsize == 2 else F32}
    if dtype.base.kind not in scalars or len(dtype.shape) > 2:
        raise mistake(f"A buffer holds integers or floats, and this array holds {dtype}.")
    scalar = scalars[dtype.base.kind]
    if not dtype.shape:
        return scalar
    return Vector(scalar, *dtype.shape) if len(dtype.shape) == 1 else Matrix(scalar, *dtype.shape)


def as_array(data: Any, what: str) -> NDArray[Any]:
    if not hasattr(data, "to_numpy") and dlpack.is_on_cuda(data):
        raise mistake("That array is on the GPU already. Share it with gpu.from_dlpack(array).")
    try:
        return np.asarray(_from_taichi(data))
    except ValueError:
        raise mistake(f"The rows of {what} differ in length.") from None


def converted(data: Any, element: Type, what: str) -> NDArray[Any]:
    """An array of `numpy_dtype(element)`. A struct's fields are found by name."""
    if isinstance(element, Struct):
        return _structs(data, element, what)
    array, wanted = as_array(data, what), numpy_dtype(element)
    if wanted.shape and array.shape == (0,):
        array = array.reshape(0, *wanted.shape)
    if array.shape[array.ndim - len(wanted.shape) :] != wanted.shape:
        raise mistake(
            f"To hold a {element}, the shape of {what} must end in {wanted.shape}, and it is "
            f"{array.shape}."
        )
    return _narrowed(array, element if isinstance(element, Scalar) else element.element, what)


def uniform_leaves(value: Any, kind: Type, what: str) -> list[int | float]:
    """The scalars of an argument that is not a buffer."""
    if isinstance(kind, Scalar):  # The common cases, without NumPy's overhead.
        if type(value) is int and kind.is_integer and kind.lowest <= value <= kind.highest:
            return [value]
        if type(value) is float and kind == F32 and abs(value) < 1e38:
            return [value]
        if kind.is_integer and isinstance(value, float | np.floating):
            raise mistake(
                f"{what} is a {kind}, and is given the float {value}. Use int(…) or `//`."
            )
    leaves = leaf_arrays(converted(value, kind, what), kind)
    if leaves[0].ndim:
        raise mistake(f"{what} is one {kind}, and is given an array of shape {np.shape(value)}.")
    return [leaf.item() for leaf in leaves]


def checked_shape(shape: Any) -> tuple[int, ...]:
    extents = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if not 1 <= len(extents) <= 3 or not all(
        isinstance(n, Integral) and int(n) >= 0 for n in extents
    ):
        raise mistake(
            f"A buffer has one to three dimensions, each a whole number from 0, not {shape!r}."
        )
    return tuple(map(int, extents))


def as_taichi(array: NDArray[Any], element: Type, shape: tuple[int, ...]) -> Any:
    """A Taichi ndarray with a copy of an array of `numpy_dtype(element)`."""
    ti = taichi_or_stand_in()
    make = ti.ndarray  # The stand-in says here why it cannot.
    if isinstance(element, Struct) or 0 in shape:
        raise mistake("Taichi has no ndarray of structs or of length 0. Pass `buffer.to_numpy()`.")
    kind = getattr(ti, str(element_of(element)))
    if isinstance(element, Vector):
        kind = ti.types.vector(element.length, kind)
    elif isinstance(element, Matrix):
        kind = ti.types.matrix(element.rows, element.columns, kind)
    result = make(kind, shape)
    result.from_numpy(array)
    return result


def _from_taichi(data: Any) -> Any:
    """The contents of one of Taichi's vectors, structs, ndarrays or fields."""
    if taichi_class(data) and hasattr(data, "to_numpy"):
        return data.to_numpy()
    return data.to_dict() if taichi_class(data) and hasattr(data, "to_dict") else data


def _structs(data: Any, struct: Struct, what: str) -> NDArray[Any]:
    data = data.to_dict() if isinstance(data, HostStruct) else _from_taichi(data)
    given = (
        data.keys() if isinstance(data, Mapping) else getattr(data, "dtype", np.dtype(int)).names
    )
    names = [name for name, _ in struct.fields]
    if set(given or ()) != set(names):
        raise mistake(
            f"{what} needs the fields {', '.join(names)}, as a dictionary or a structured array, "
            f"and has {', '.join(map(str, given or ['none']))}."
        )
    fields = {
        name: converted(data[name], kind, f"the field `{name}`") for name, kind in struct.fields
    }
    shapes = [leaf_arrays(fields[name], kind)[0].shape for name, kind in struct.fields]
    try:
        array = np.empty(np.broadcast_shapes(*shapes), numpy_dtype(struct))
    except ValueError:
        raise mistake(f"The fields of {what} differ in length: {shapes}.") from None
    for name, field in fields.items():
        array[name] = field
    return array


def _narrowed(array: NDArray[Any], scalar: Scalar, what: str) -> NDArray[Any]:
    if array.dtype == scalar.dtype:
        return array
    is_huge_integers = array.dtype == object and all(isinstance(n, int) for n in array.flat)
    if array.dtype.kind not in "buif" and not is_huge_integers:
        raise mistake(f"{what} must hold numbers ({scalar}), not {_first(array, ...)!r}.")
    with np.errstate(over="ignore", invalid="ignore"):
        if scalar.is_float:
            result = array.astype(scalar.dtype)
            lost = np.isinf(result) & (abs(array) != np.inf)
        elif array.dtype.kind == "f":
            result = array.astype(scalar.dtype)
            lost = result != array
        else:
            fits = (
                not array.size
                or scalar.lowest <= int(array.min()) <= int(array.max()) <= scalar.highest
            )
            lost = np.False_ if fits else (array < scalar.lowest) | (array > scalar.highest)
            result = array.astype(scalar.dtype) if fits else array
    if np.any(lost):
        position = f" at {np.argwhere(lost)[0].tolist()}" if array.ndim else ""
        raise mistake(
            f"The value {_first(array, lost)!r}{position} in {what} does not fit in {scalar}. Name "
            "a type that holds it (ti.u32, ti.i64, ti.f32, ti.f64), or convert the data first."
        )
    return result


def _first(array: NDArray[Any], where: Any) -> object:
    return next(iter(array[where].reshape(-1)[:1].tolist()), array.dtype)


def as_storage(data: Any, element: Type, row: tuple[int, ...] = ()) -> Storage:
    """`row` is the shape after the first axis, which bytes cannot tell."""
    if isinstance(data, bytes):
        stride = layout.stride(element)
        rows, rest = divmod(len(data), stride * math.prod(row) or 1)
        if rest:
            unit = f"row of {math.prod(row)} " if row else ""
            raise mistake(
                f"Each {unit}{element} takes {stride * math.prod(row)} bytes, padding included, "
                f"and {len(data):,} bytes are not a whole number of them."
            )
        return Storage(
            element, (rows, *row), np.frombuffer(data, np.uint8).reshape(-1, stride).copy()
        )
    if isinstance(data, np.ndarray) and data.size > MOST_WORDS:  # Before any pass over it.
        raise mistake(f"An array of {data.size:,} numbers is too large for a buffer.")
    with room_for(getattr(data, "nbytes", 0), "this computer"):
        array = converted(data, element, "the array")
        shape = leaf_arrays(array, element)[0].shape
        if not 1 <= len(shape) <= 3:
            raise mistake(f"A buffer has one to three dimensions, and this data has {len(shape)}.")
        require_within_limit(element, shape)  # Before it is copied.
        return Storage.from_numpy(array, element)
