"""The invocations of a dispatch, and the IDs that each one sees."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpucourse.language.axes import three_axes
from gpucourse.language.limits import WORKGROUP_INVOCATIONS
from gpucourse.language.source import CourseError
from gpucourse.views import colors
from gpucourse.views.cells import GAP, DrawnCell, draw_cell, width_for
from gpucourse.views.content import Content
from gpucourse.views.controls import Interactive
from gpucourse.views.markup import (
    PAGE_WIDTH,
    Item,
    counted,
    heading,
    label,
    left_out,
    run,
    svg,
    tag,
)
from gpucourse.views.view import View

Triple = tuple[int, ...]

MOST_DRAWN = 1024
_EXCERPT_HEIGHT = 360
_VECTORS = ("workgroup_id", "local_invocation_id", "global_invocation_id")
BUILT_INS = (
    "workgroup_index",
    "local_invocation_index",
    "global_invocation_index",
    *(name + axis for name in _VECTORS for axis in ("", ".x", ".y", ".z")),
    "num_workgroups",
    "workgroup_size",
    "subgroup_id",
    "subgroup_invocation_id",
    "subgroup_size",
)


def grid(
    groups: int | Sequence[int] = 2,
    workgroup_size: int | Sequence[int] = (4, 2),
    size: int | Sequence[int] | None = None,
    color_by: str = "workgroup_index",
    subgroup_size: int = 32,
    controls: bool = True,
) -> View:
    """Every invocation of a dispatch, showing the built-in `color_by`. Hover for its formulas.

    `size` is the extent of the data along x, y and z. Invocations beyond it are spare.
    """
    if color_by not in BUILT_INS:
        raise CourseError(f"color_by={color_by!r} is not one of: {', '.join(BUILT_INS)}.")
    if subgroup_size < 1:
        raise CourseError(f"subgroup_size must be 1 or more, not {subgroup_size}.")
    given = {"workgroup_size": workgroup_size, "groups": groups, "size": size}
    start = {name: _triple(name, value) for name, value in given.items() if value is not None}

    def draw(show: str, **sliders: int) -> View:
        now = {name: tuple(sliders[f"{name}.{axis}"] for axis in "xyz") for name in start}
        dispatch = _Dispatch(now["groups"], now["workgroup_size"], now.get("size"), subgroup_size)
        return _picture(dispatch, show)

    values = {f"{name}.{'xyz'[k]}": start[name][k] for name in start for k in range(3)}
    if not controls:
        return draw(color_by, **values)
    return Interactive(draw, _controls(values, color_by))


def _controls(values: dict[str, int], color_by: str) -> dict[str, Any]:
    import ipywidgets

    wide = {"description_width": "135px"}
    made: dict[str, Any] = {}
    for name, value in values.items():
        usual = (4 if name.endswith("z") else 8) * (4 if name.startswith("size") else 1)
        made[name] = slider = ipywidgets.IntSlider(value, 1, max(usual, 2 * value))
        slider.description, slider.layout.width = name[-1], "26%"
        if name.endswith("x"):  # It begins a row of three, and names it.
            slider.description = name.replace("_", " ").replace(".", " ")
            slider.layout.width, slider.style = "40%", wide
    made["show"] = ipywidgets.Dropdown(options=BUILT_INS, value=color_by, style=wide)
    made["show"].layout.width = "360px"
    return made


def _triple(name: str, value: Any) -> Triple:
    parts = list(value) if isinstance(value, Sequence | np.ndarray) else [value]
    if not 1 <= len(parts) <= 3 or not all(
        isinstance(n, int | np.integer) and n > 0 for n in parts
    ):
        raise CourseError(f"{name} must be one to three whole numbers from 1 up, not {value!r}.")
    return three_axes(parts)


def _flat(position: Triple, extent: Triple) -> int:
    return position[0] + extent[0] * (position[1] + extent[1] * position[2])


@dataclass(frozen=True)
class _Dispatch:
    groups: Triple
    workgroup_size: Triple
    size: Triple | None
    subgroup_size: int

    @property
    def extent(self) -> Triple:
        return tuple(n * width for n, width in zip(self.groups, self.workgroup_size, strict=True))

    @property
    def rank(self) -> int:
        return max((axis + 1 for axis in range(3) if self.extent[axis] > 1), default=1)

    def spell(self, value: Triple | int, between: str = ", ") -> str:
        """A vector without the axes that this dispatch does not use."""
        return (
            between.join(map(str, value[: self.rank])) if isinstance(value, tuple) else f"{value}"
        )

    def built_ins(self, group: Triple, local: Triple) -> dict[str, Any]:
        place = tuple(group[k] * self.workgroup_size[k] + local[k] for k in range(3))
        index = _flat(local, self.workgroup_size)
        vectors = dict(zip(_VECTORS, (group, local, place), strict=True))
        return {
            **vectors,
            **{f"{name}.{'xyz'[k]}": vectors[name][k] for name in vectors for k in range(3)},
            "workgroup_index": _flat(group, self.groups),
            "local_invocation_index": index,
            "global_invocation_index": _flat(place, self.extent),
            "num_workgroups": self.groups,
            "workgroup_size": self.workgroup_size,
            "subgroup_id": index // self.subgroup_size,
            "subgroup_invocation_id": index % self.subgroup_size,
            "subgroup_size": self.subgroup_size,
        }

    def is_spare(self, place: Triple) -> bool:
        return self.size is not None and any(place[k] >= self.size[k] for k in range(3))

    def formulas(self, ids: dict[str, Any]) -> str:
        group, local, place = (ids[name] for name in _VECTORS)

        def flattened(name: str, at: Triple, extent: Triple) -> str:
            terms = [f"{at[0]}", f"{at[1]} × {extent[0]}", f"{at[2]} × {extent[0]} × {extent[1]}"]
            working = " + ".join(terms[: self.rank]) + " = " if self.rank > 1 else ""
            return f"{name:<23} = {working}{ids[name]}"

        lines = [
            f"{'workgroup_id':<23} = {group}",
            f"{'local_invocation_id':<23} = {local}",
            f"{'global_invocation_id':<23} = workgroup_id × workgroup_size + local_invocation_id",
            f"{'':<23} = {group} × {self.workgroup_size} + {local} = {place}",
            flattened("workgroup_index", group, self.groups),
            flattened("local_invocation_index", local, self.workgroup_size),
            flattened("global_invocation_index", place, self.extent),
            f"{'subgroup_invocation_id':<23} = {ids['local_invocation_index']} % "
            f"{self.subgroup_size} = {ids['subgroup_invocation_id']}",
        ]
        if self.is_spare(place):
            lines.append(f"Spare: {place} is outside the data, {self.size}. It must do nothing.")
        return "\n".join(lines)

    def summary(self) -> str:
        total = math.prod(self.extent)
        groups = "×".join(f"{count:,}" for count in self.groups[: self.rank])
        words = (
            f"{groups} workgroup{'s' * (math.prod(self.groups) > 1)} of "
            f"{self.spell(self.workgroup_size, '×')}: {counted(total, 'invocation')}"
        )
        if self.rank > 1:
            words += f", {self.spell(self.extent, '×')}"
        if self.size is not None:
            covered = math.prod(map(min, self.size, self.extent))
            words += f". {total - covered:,} spare"
            if missed := math.prod(self.size) - covered:
                words += f". Not reached: {counted(missed, 'element')}"
        return words


def _drawn_groups(dispatch: _Dispatch) -> list[list[int]]:
    """Along each axis: the first workgroups and the last, which has the spare invocations."""
    kept = [min(count, 32) for count in dispatch.groups]
    widest = MOST_DRAWN if dispatch.rank == 1 else 32
    while kept[0] > 2 and kept[0] * dispatch.workgroup_size[0] > widest:
        kept[0] -= 1
    while max(kept) > 2 and math.prod(kept) * math.prod(dispatch.workgroup_size) > MOST_DRAWN / 2:
        kept[kept.index(max(kept))] -= 1
    while math.prod(kept) * math.prod(dispatch.workgroup_size) > MOST_DRAWN:
        kept[max(axis for axis in range(3) if kept[axis] > 1)] -= 1
    return [[*range(n - 1), count - 1] for n, count in zip(kept, dispatch.groups, strict=True)]


def _cell(dispatch: _Dispatch, ids: dict[str, Any], show: str, last: dict[str, Any]) -> DrawnCell:
    value, highest = ids[show], last[show]
    level = _flat(value, tuple(n + 1 for n in highest)) if isinstance(value, tuple) else value
    top = math.prod(n + 1 for n in highest) - 1 if isinstance(highest, tuple) else highest
    if show == "subgroup_invocation_id":
        top = min(dispatch.subgroup_size, math.prod(dispatch.workgroup_size)) - 1
    if show.startswith("workgroup_i") or show == "subgroup_id":
        color, tint = colors.category(level), 0.26
    else:
        color, tint = _SCALE[63 * level // (top or 1)], 0.2 + 0.3 * level / (top or 1)
    place = ids["global_invocation_id"]
    item = Item(dispatch.formulas(ids), f"invocation {place}")
    style = "dimmed" if dispatch.is_spare(place) else ""
    return DrawnCell((dispatch.spell(value, ","),), item, color, round(tint, 2), style)


_SCALE = colors.heat(np.arange(64))


def _picture(dispatch: _Dispatch, show: str) -> View:
    size, count = dispatch.workgroup_size, math.prod(dispatch.workgroup_size)
    if count > WORKGROUP_INVOCATIONS:
        raise CourseError(
            f"A workgroup holds at most {WORKGROUP_INVOCATIONS:,} invocations, and {size} is "
            f"{count:,}."
        )
    sheet = _Sheet(dispatch, show)
    entries = [tag("span", f"Each cell is an invocation, and shows its {show}.")]
    if dispatch.size is not None:
        entries.append(colors.swatch("spare", colors.PALETTE["grey"], dashed=True))
    total, kept = math.prod(dispatch.groups), math.prod(map(len, sheet.drawn))
    rest = left_out(f"Left out: {total - kept:,} of the {total:,} workgroups." * (kept < total))
    return View(
        Content.still(heading(dispatch.summary()), sheet.draw(), colors.legend(*entries), rest)
    )


class _Sheet:
    """Draws workgroups as blocks of cells, from the top down."""

    def __init__(self, dispatch: _Dispatch, show: str) -> None:
        self.dispatch, self.show = dispatch, show
        size, count = dispatch.workgroup_size, math.prod(dispatch.workgroup_size)
        self.last = dispatch.built_ins(
            tuple(n - 1 for n in dispatch.groups), tuple(n - 1 for n in size)
        )
        along_x, along_y, along_z = _drawn_groups(dispatch)
        self.flowing = dispatch.rank == 1  # One long line of workgroups is wrapped, as text is.
        self.across = min(size[0], 16 if self.flowing and count <= 64 else 32)
        few = count <= 32 and count * math.prod(dispatch.groups) <= 96
        roomy = few and self.across * (1 if self.flowing else len(along_x)) <= 16
        self.cell_width = max(40 * roomy, width_for(len(dispatch.spell(self.last[show], ","))))
        self.cell_height = 34 if roomy else 24
        self.rows_per_y = -(-size[0] // self.across)
        self.width = self.across * (self.cell_width + GAP) + 10
        self.height = self.rows_per_y * size[1] * (self.cell_height + GAP) + 27
        beside = max(1, PAGE_WIDTH // (self.width + 8))
        self.per_line = beside if self.flowing else len(along_x)
        if len(along_x) * len(along_y) * len(along_z) < math.prod(dispatch.groups):
            # It is an excerpt anyway, so let it fit the pane.
            lines = _EXCERPT_HEIGHT // (self.height + 8)
            along_x = _first_and_last(along_x, beside * (lines if self.flowing else 1))
            along_y = _first_and_last(along_y, lines)
            along_z = _first_and_last(along_z, lines // (len(along_y) * size[2]))
        self.drawn = along_x, along_y, along_z
        self.shapes: list[str] = []
        self.y, self.right = 1, 0

    def draw(self) -> str:
        depth = self.dispatch.workgroup_size[2]
        for group_z in _with_gap(self.drawn[2]):
            if group_z is None:
                self._remark(f"⋮ {self._more(2)} along z", "words start")
                continue
            for local_z in range(depth):
                if self.dispatch.rank == 3:
                    self._remark(f"z = {group_z * depth + local_z}", "start")
                for group_y in _with_gap(self.drawn[1]):
                    if group_y is None:
                        self._remark(f"⋮ {self._more(1)} along y", "words start")
                    else:
                        self._line(group_y, group_z, local_z)
        wrap = json.dumps([1, self.height + 8]) if self.flowing else None
        return svg(self.right + 1, self.y - 6, self.shapes, self.dispatch.summary(), data_wrap=wrap)

    def _more(self, axis: int) -> str:
        return f"{self.dispatch.groups[axis] - len(self.drawn[axis]):,} more"

    def _remark(self, words: str, style: str) -> None:
        self.shapes.append(label(1, self.y + 7, words, style))
        self.y += 20

    def _line(self, group_y: int, group_z: int, local_z: int) -> None:
        x, placed = 1, 0
        for group_x in _with_gap(self.drawn[0]):
            if group_x is None:
                advance = 7 * len(self._more(0)) + 8
                u, v = x + advance / 2 - 4, self.y + self.height / 2
                shapes = [label(u, v - 7, "⋯"), label(u, v + 7, self._more(0), "words")]
            else:
                if placed == self.per_line:
                    x, self.y, placed = 1, self.y + self.height + 8, 0
                advance, placed = self.width + 8, placed + 1
                shapes = self._block((group_x, group_y, group_z), local_z, x)
            self.shapes.append(run(x, self.y - 1, advance, shapes))
            x += advance
            self.right = max(self.right, x - 8)
        self.y += self.height + 8

    def _block(self, group: Triple, local_z: int, left: int) -> list[str]:
        dispatch, size = self.dispatch, self.dispatch.workgroup_size
        name = dispatch.spell(group) if self.flowing else f"({dispatch.spell(group)})"
        if self.width > 6 * len(name) + 72:
            name = f"workgroup {name}"
        outline = {"width": self.width, "height": self.height, "rx": 7}
        shapes = [tag("rect", class_="ground", x=left, y=self.y, **outline)]
        shapes.append(label(left + 7, self.y + 12, name, "words start"))
        for local_y, local_x in itertools.product(range(size[1]), range(size[0])):
            cell = _cell(
                dispatch,
                dispatch.built_ins(group, (local_x, local_y, local_z)),
                self.show,
                self.last,
            )
            row, column = divmod(local_x, self.across)
            x = left + 6 + column * (self.cell_width + GAP)
            y = self.y + 23 + (local_y * self.rows_per_y + row) * (self.cell_height + GAP)
            shapes.append(draw_cell(cell, x, y, self.cell_width, self.cell_height))
        return shapes


def _first_and_last(drawn: list[int], most: int) -> list[int]:
    return [*drawn[:-1][: max(1, most - 1)], drawn[-1]]


def _with_gap(drawn: list[int]) -> list[int | None]:
    """With None where workgroups are left out."""
    return [*drawn[:-1], None, drawn[-1]] if drawn[-1] >= len(drawn) else [*drawn]
