"""The expected output beside the actual one, around the first wrong element."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpucourse.grading.expected import Mismatch
from gpucourse.language import layout

UNWRITTEN = "?"
_COLUMNS, _ROWS = 6, 4


@dataclass(frozen=True)
class Picture:
    """A window on one leaf of a buffer. That on a 1-D buffer has one row, with no label."""

    name: str
    columns: tuple[str, ...]
    rows: tuple[str, ...]
    expected: tuple[tuple[str, ...], ...]
    actual: tuple[tuple[str, ...], ...]
    wrong: tuple[tuple[bool, ...], ...]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Picture:
        grids = (tuple(map(tuple, stored[name])) for name in ("expected", "actual", "wrong"))
        expected, actual, wrong = grids
        columns, rows = tuple(stored["columns"]), tuple(stored["rows"])
        return cls(stored["name"], columns, rows, expected, actual, wrong)


def first_wrong(mismatch: Mismatch) -> tuple[int, int]:
    """The flat element and the leaf."""
    return divmod(int(mismatch.wrong.argmax()), len(mismatch.actual))


def show(mismatch: Mismatch, element: int, leaf: int) -> tuple[str, str]:
    """One scalar in words, as expected and as found."""
    want, got = mismatch.expected[leaf][element], mismatch.actual[leaf][element]
    is_unwritten = mismatch.unwritten[element, leaf]
    if mismatch.in_hex and want.dtype.kind == "u":
        return hexadecimal(want), UNWRITTEN if is_unwritten else hexadecimal(got)
    digits = 6
    if mismatch.wrong[element, leaf] and _number(want, digits) == _number(got, digits):
        digits = 9
    return _number(want, digits), UNWRITTEN if is_unwritten else _number(got, digits)


def picture_of(name: str, mismatch: Mismatch) -> Picture:
    element, leaf = first_wrong(mismatch)
    shape, width = mismatch.shape, mismatch.shape[-1]
    columns = window(element % width, width, _COLUMNS)
    rows = window(element // width, len(mismatch.wrong) // width, _ROWS)
    cells = [[row * width + column for column in columns] for row in rows]
    words = [[show(mismatch, cell, leaf) for cell in row] for row in cells]
    labels = [np.unravel_index(row * width, shape)[:-1] for row in rows]
    path = layout.leaves(mismatch.element)[leaf].path
    return Picture(
        name=f"{name}{f'[…]{path}' if path else ''}{', sorted' if mismatch.is_sorted else ''}",
        columns=tuple(map(str, columns)),
        rows=tuple(", ".join(map(str, label)) for label in labels),
        expected=tuple(tuple(want for want, _ in row) for row in words),
        actual=tuple(tuple(got for _, got in row) for row in words),
        wrong=tuple(tuple(bool(mismatch.wrong[cell, leaf]) for cell in row) for row in cells),
    )


def window(centre: int, extent: int, size: int) -> range:
    start = max(0, min(centre - (size - 1) // 2, extent - size))
    return range(start, min(extent, start + size))


def hexadecimal(value: np.generic) -> str:
    return f"0x{value.item():08X}"


def _number(value: np.generic, digits: int) -> str:
    return f"{value.item():.{digits}g}" if value.dtype.kind == "f" else str(value)
