"""What an output should hold, and where it differs from that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpucourse.language import layout
from gpucourse.language.source import CourseError
from gpucourse.language.storage import Storage, leaf_arrays, numpy_dtype
from gpucourse.language.types import Struct, Type


@dataclass(frozen=True)
class Tolerance:
    """A float passes within `absolute + relative * magnitude` of its expected value."""

    relative: float = 1e-5
    absolute: float = 0.0


@dataclass(frozen=True)
class Expected:
    """A reference's answer for one output, when a plain array does not say enough."""

    values: Any  # An array. For structs, a structured array or a dict with an array a field.
    any_order: bool = False  # Along the first axis.
    where: ArrayLike | None = None  # The elements that matter. The rest may hold anything.
    # What the tolerance is relative to, for each element; by default the value itself. The error of
    # a sum grows with its terms, however much they cancel. One shaped like `values` is for each
    # field and component.
    magnitude: Any = None
    # Where many outputs are right, `values` is one example and this judges the actual output,
    # giving None or what is wrong with it.
    objection: Callable[[NDArray[Any]], str | None] | None = None


@dataclass(frozen=True)
class Mismatch:
    """A flat array for each leaf of the elements, both as expected and as found."""

    element: Type
    shape: tuple[int, ...]
    expected: list[NDArray[Any]]
    actual: list[NDArray[Any]]
    wrong: NDArray[np.bool_]  # (elements, leaves), like the next.
    unwritten: NDArray[np.bool_]
    origin: NDArray[np.intp]  # Where each actual element lies in its buffer, since some are sorted.
    is_sorted: bool = False
    in_hex: bool = False


def compare(expected: Expected, output: Storage, tolerance: Tolerance) -> Mismatch | str | None:
    """None if the output is right, or else where or why it is not."""
    leaves = layout.leaves(output.element)
    wanted = leaves_of(expected.values, output.element)
    shape = wanted[0].shape
    if expected.objection is None and shape != output.shape:
        return f"it has the shape {output.shape}, but should have {shape}"
    count = len(output.raw)
    matters = None if expected.where is None else np.broadcast_to(expected.where, output.shape)
    unwritten = (
        np.zeros((count, len(leaves)), np.bool_) if output.written is None else ~output.written
    )
    if matters is not None:
        unwritten &= matters.reshape(-1, 1)
    if expected.objection is not None:
        if unwritten.any():
            return f"element {unwritten.any(axis=1).argmax()} was never written"
        return expected.objection(output.to_numpy())

    wanted = [
        part.astype(np.float64 if leaf.scalar.is_float else leaf.scalar.dtype, copy=False).ravel()
        for part, leaf in zip(wanted, leaves, strict=True)
    ]
    actual = [output.leaf(number) for number in range(len(leaves))]
    origin = np.arange(count)
    is_sorted = expected.any_order and count > 0 and not unwritten.any()
    if is_sorted:
        origin, order = _order(actual, shape), _order(wanted, shape)
        actual, wanted = [part[origin] for part in actual], [part[order] for part in wanted]
    magnitudes = _magnitudes(expected, output.element, shape)
    wrong = unwritten.copy()
    if is_sorted or not expected.any_order:
        for number, (want, got, scale) in enumerate(zip(wanted, actual, magnitudes, strict=True)):
            differs = _differs(want, got, tolerance, scale)
            wrong[:, number] |= differs if matters is None else differs & matters.ravel()
    if not wrong.any():
        return None
    return Mismatch(output.element, shape, wanted, actual, wrong, unwritten, origin, is_sorted)


def leaves_of(values: Any, element: Type) -> list[NDArray[Any]]:
    """An array for each leaf of the elements, in the precision that the values came in."""
    try:
        if isinstance(element, Struct):
            return [part for name, kind in element.fields for part in leaves_of(values[name], kind)]
        array, inner = np.asarray(values), numpy_dtype(element).shape
        if array.shape[array.ndim - len(inner) :] != inner:
            raise ValueError
        return leaf_arrays(array, element)
    except (IndexError, KeyError, TypeError, ValueError):
        raise CourseError(f"The exercise gives values that are not of type {element}.") from None


def _magnitudes(expected: Expected, element: Type, shape: tuple[int, ...]) -> list[Any]:
    """A flat array for each leaf, or None where the tolerance is relative to the value."""
    given, count = expected.magnitude, len(layout.leaves(element))
    if given is None:
        return [None] * count
    is_by_leaf = isinstance(given, dict) or np.ndim(given) > len(shape)
    parts = leaves_of(given, element) if is_by_leaf else [given] * count
    return [np.broadcast_to(part, shape).ravel() for part in parts]


def _order(parts: list[NDArray[Any]], shape: tuple[int, ...]) -> NDArray[np.intp]:
    """The flat indices that sort the rows of a buffer."""
    columns = [column for part in parts for column in part.reshape(shape[0], -1).T]
    rows = np.lexsort(columns[::-1])
    return np.arange(len(parts[0])).reshape(shape[0], -1)[rows].ravel()


def _differs(
    want: NDArray[Any], got: NDArray[Any], tolerance: Tolerance, magnitude: ArrayLike | None
) -> NDArray[np.bool_]:
    if want.dtype.kind != "f":
        return np.asarray(want != got)
    with np.errstate(all="ignore"):
        scale = np.abs(want if magnitude is None else magnitude)
        close = np.abs(want - got) <= tolerance.absolute + tolerance.relative * scale
        close &= np.isfinite(want)
        if close.all():
            return np.zeros(len(want), np.bool_)
        same = (want == got) | (np.isnan(want) & np.isnan(got))
    return np.asarray(~(same | close))
