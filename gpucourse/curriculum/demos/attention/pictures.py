"""A patch of a product, and the online softmax, drawn from what the kernels did."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

import gpucourse as gpu
from gpucourse import views
from gpucourse.curriculum.demos.attention.problems import Array
from gpucourse.simulator.report.detail import Access
from gpucourse.views.replay import recorded

_CELL = 5  # Pixels.
_GAP = 3  # Cells between the matrices.


def show_patch(trace: gpu.Trace, invocation: int) -> views.View:
    """What the first workgroup touches in a, b and c, and one invocation's share of one `k`."""
    if trace.findings:
        return views.step_through(trace, by="barrier")
    _, detail = recorded(trace, 0)
    accesses = [access for step in detail.steps for access in step.accesses]
    a, b, c = (array for array in detail.arrays if array.memories[0].space == "buffer")
    (_, rows, depth), columns = a.shape, b.shape[2]

    def touched(name: str, who: int | None = None) -> Array:
        elements = [
            x.elements if who is None else x.elements[x.invocations == who]
            for x in accesses
            if x.memory.name == name
        ]
        return np.unique(np.concatenate([np.zeros(0, int), *elements]))

    own_rows, own_columns = map(np.unique, np.divmod(touched(c.name, invocation), columns))
    k, edge = depth // 3, depth + _GAP
    own = {
        a.name: own_rows * depth + k,
        b.name: k * columns + own_columns,
        c.name: touched(c.name, invocation),
    }
    reads = _shared_reads(accesses, invocation) // depth
    area = len(own[c.name])
    title = f"Each k: {reads} reads of the tiles, for {area} multiplication{'s' * (area != 1)}"
    across, down = edge + columns + 2 * _GAP, edge + rows + 2
    scene = views.Scene(title, (-1, across - 1), (down - 1, -1), _CELL * across, _CELL * down)
    for array, corner in ((a, (0, edge)), (b, (edge, 0)), (c, (edge, edge))):
        _, height, width = array.shape
        is_first = array is a
        scene.boxes(corner, np.add(corner, (width, height)), color="grey", fill=0)
        if len(block := _places(touched(array.name), width) + corner):
            legend = "what its workgroup touches" if is_first else ""
            scene.boxes(block.min(0), block.max(0) + 1, color="blue", fill=0.18, legend=legend)
        cells = _places(own[array.name], width)
        scene.boxes(
            cells + corner,
            cells + corner + 1,
            color="orange",
            fill=1,
            hover=[f"{array.name}[{row}, {column}]" for column, row in cells],
            legend=f"invocation {invocation}, at k = {k}" if is_first else "",
        )
    scene.labels([depth / 2, edge], [a.name], (0, 8))
    beside = [[edge + columns, depth / 2], [edge + columns, edge + rows / 2]]
    scene.labels(beside, [b.name, c.name], (10, 0))
    cost, products = trace.cost, rows * depth * columns
    table = views.table(
        [
            ["from the buffers", f"{cost.global_reads:,}", f"{products / cost.global_reads:g}"],
            ["from the tiles", f"{cost.shared_reads:,}", f"{products / cost.shared_reads:g}"],
        ],
        ["", "reads", "multiplications ÷ reads"],
        f"The whole product: {products:,} multiplications",
    )
    return views.row(scene, table)


def _places(elements: Array, width: int) -> Array:
    return np.column_stack([elements % width, elements // width])


def _shared_reads(accesses: list[Access], invocation: int) -> int:
    return sum(
        int((access.invocations == invocation).sum())
        for access in accesses
        if access.memory.space == "shared" and access.kind == "read"
    )


def show_online(scores: ArrayLike, history: ArrayLike) -> views.View:
    """A frame for each score, from the (peak, total) that a kernel had reached after it."""
    values, pairs = np.asarray(scores, float), np.asarray(history, float)
    places = np.arange(len(values))
    frames, captions = [], []
    for j, (peak, total) in enumerate(pairs):
        seen = places[: j + 1]
        with np.errstate(all="ignore"):
            terms = np.nan_to_num(np.exp(values[seen] - peak))
            before = np.nan_to_num(np.exp(values[:j] - pairs[j - 1, 0]))
            fade = np.exp(pairs[j - 1, 0] - peak) if j else 1
        scene = views.Scene(
            "The terms of the total: exp(score − peak)",
            (-1.2, len(values) + 0.2),
            (-0.22, 1.2),
            620,
            190,
        )
        scene.boxes(np.c_[seen + 0.15, 0 * seen], np.c_[seen + 0.85, terms.clip(0, 1.05)], fill=0.6)
        if fade < 1:
            corners = np.c_[seen[:j] + 0.15, terms[:j]], np.c_[seen[:j] + 0.85, before.clip(0, 1)]
            scene.boxes(*corners, color="orange", fill=0, dashed=True)
        scene.labels(np.c_[seen + 0.5, terms.clip(0, 1.05)], [f"{x:.2f}" for x in terms], (0, 8))
        shades = ["ink" if place <= j else "grey" for place in places]
        below = np.c_[places + 0.5, 0 * places - 0.12]
        scene.labels(below, [f"{x:g}" for x in values], color=shades)
        scene.labels([-0.1, -0.12], ["score"], anchor="end", color="grey")
        change = f"A new peak: the old total fades by {fade:.2f}. " if fade < 1 else ""
        words = f"{change}Peak {peak:g}, total {total:.2f}. The bars add up to {terms.sum():.2f}."
        frames.append(views.column(scene, views.text(words)))
        captions.append(f"A score of {values[j]:g} arrives")
    return views.frames(frames, captions, fps=1)
