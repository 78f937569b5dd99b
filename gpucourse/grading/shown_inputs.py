"""A failing case's input values as text, so that a learner can work the answer out by hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucourse.grading.cases import SHOWN_IN_FULL
from gpucourse.grading.picture import hexadecimal, window

_MOST_ARRAYS = 4
_MOST_NUMBERS = 128  # Shared out among the lists.
_SIDE = 8  # Of the window on a table.
_LINE = 88

_Spell = Callable[[np.generic], str]


def shown_inputs(
    inputs: Mapping[str, Any], near: Sequence[float] = (), in_hex: Sequence[str] = ()
) -> str:
    """Of a long array, it shows the part at `near`: how far along each axis the output is wrong."""
    arrays = list(_arrays(inputs))
    most = _MOST_NUMBERS // max(1, len(arrays[:_MOST_ARRAYS]))
    down, across = [*near, 0, 0][:2]
    lines: list[str] = []
    for name, array in arrays[:_MOST_ARRAYS]:
        spell = hexadecimal if name in in_hex and array.dtype.kind == "u" else _decimal
        if array.ndim == 1:
            lines += _list(name, array, down, most, spell)
        else:
            lines += _table(name, array.reshape(len(array), -1), down, across, spell)
    if left_out := [name for name, _ in arrays[_MOST_ARRAYS:]]:
        lines.append(f"Not shown: {', '.join(left_out)}")
    return "\n".join(lines)


def _arrays(inputs: Mapping[str, Any], owner: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """Each field of a struct is one. Those that the case's heading spells out are left out."""
    for name, value in inputs.items():
        if isinstance(value, Mapping):
            yield from _arrays(value, f"{owner}{name}.")
        elif fields := (array := np.asarray(value)).dtype.names:
            yield from _arrays({field: array[field] for field in fields}, f"{owner}{name}.")
        elif array.dtype.kind in "biuf" and array.ndim and array.size:
            if owner or array.ndim > 1 or array.size > SHOWN_IN_FULL:
                yield owner + name, array


def _list(name: str, array: NDArray[Any], near: float, most: int, spell: _Spell) -> list[str]:
    shown = window(int(near * len(array)), len(array), most)
    words = _aligned(map(spell, array[shown.start : shown.stop]))
    count = next((n for n in (16, 8) if n * (len(words[0]) + 1) <= _LINE), 4)
    rows = {shown[at]: words[at : at + count] for at in range(0, len(words), count)}
    part = "" if len(shown) == len(array) else f", from [{shown[0]}] to [{shown[-1]}]"
    return [name + part, *_numbered(rows)]


def _table(name: str, array: NDArray[Any], down: float, across: float, spell: _Spell) -> list[str]:
    height, width = array.shape
    rows = window(int(down * height), height, _SIDE)
    columns = window(int(across * width), width, _SIDE)
    words = _aligned(map(spell, array[np.ix_(rows, columns)].ravel()))
    lines = {row: words[k * len(columns) : (k + 1) * len(columns)] for k, row in enumerate(rows)}
    parts = [
        f", {what} {shown[0]} to {shown[-1]}"
        for what, shown, whole in (("rows", rows, height), ("columns", columns, width))
        if len(shown) < whole
    ]
    return [name + "".join(parts), *_numbered(lines)]


def _decimal(number: np.generic) -> str:
    """With every digit that tells two floats apart, so that what looks like a tie is one."""
    return str(number).removesuffix(".0")


def _aligned(numbers: Iterable[str]) -> list[str]:
    words = list(numbers)
    width = max(map(len, words))
    return [word.rjust(width) for word in words]


def _numbered(rows: Mapping[int, list[str]]) -> list[str]:
    margin = len(f"[{max(rows)}]") + 2
    return [f"{f'[{index}]':>{margin}}  {' '.join(words)}" for index, words in rows.items()]
