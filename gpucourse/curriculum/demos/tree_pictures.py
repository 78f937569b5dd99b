"""Chapter 14: pictures of a tree's ranges, its boxes and a query, from the buffers that hold them.

Of n leaves, leaf k is node n - 1 + k. It shows the number k, unless `names` gives it another.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpucourse import views
from gpucourse.curriculum.inputs import Array
from gpucourse.language import CourseError


def depths_of(children: Array) -> Array:
    """How far each node lies below the root."""
    nodes = 2 * len(children) + 1
    if len(orphans := np.setdiff1d(np.arange(1, nodes), children)):
        raise CourseError(f"`children` is no tree: node {orphans[0]} is nobody's child.")
    depth, level = np.zeros(nodes, int), np.array([0])
    while len(inner := level[level < len(children)]):
        level = children[inner].ravel()
        depth[level] = depth[inner[0]] + 1
    return depth


def node_names(leaves: int, names: Array | None = None) -> list[str]:
    own = range(leaves) if names is None else names
    return [*(f"N{i}" for i in range(leaves - 1)), *map(str, own)]


def show_cuts(children: ArrayLike, codes: ArrayLike, texts: Sequence[str]) -> views.Scene:
    """Each inner node as a bar over its leaves. `texts` spells the codes."""
    children, n = np.asarray(children), len(texts)
    depth = depths_of(children)[: n - 1]
    first, last = np.r_[[0] * (n - 1), :n], np.r_[[0] * (n - 1), :n]
    for node in np.argsort(-depth):
        first[node], last[node] = first[children[node, 0]], last[children[node, 1]]
    first, last, foot = first[: n - 1], last[: n - 1], depth.max() + 1.4
    width, height = min(780, 54 * (n + 2)), int(foot * 28) + 76
    scene = views.Scene(x=(-2, n + 0.1), y=(foot + 2.6, -0.2), width=width, height=height)
    own = np.arange(n - 1) + 0.5
    scene.lines(
        np.c_[own, depth + 0.8], np.c_[own, [foot - 0.3] * (n - 1)], color="grey", stroke=0.7
    )
    scene.boxes(
        np.c_[first + 0.06, depth + 0.08],
        np.c_[last + 0.94, depth + 0.82],
        name="node",
        hover=lambda i: f"leaves {first[i]} to {last[i]}",
    )
    scene.labels(np.c_[own, depth + 0.45], node_names(n)[: n - 1])
    numbers = np.asarray(codes).tolist()
    shared = [
        32 - (a ^ b).bit_length() if a != b else 64 - (k ^ (k + 1)).bit_length()
        for k, (a, b) in enumerate(zip(numbers, numbers[1:], strict=False))
    ]
    rows: dict[str, tuple[float, Sequence[Any]]] = {
        "leaf": (0.5, range(n)),
        "code": (0.5, texts),
        "shared bits": (1, shared),
    }
    for k, (title, (start, row)) in enumerate(rows.items()):
        scene.labels([-1.9, foot + k], [title], anchor="start", color="grey")
        scene.labels(np.c_[np.arange(len(row)) + start, [foot + k] * len(row)], row)
    return scene


def show_boxes(
    children: ArrayLike, lower: ArrayLike, upper: ArrayLike, names: Array | None = None
) -> views.View:
    """The boxes of each level, beside the tree."""
    children, lower, upper = np.asarray(children), _flat(lower), _flat(upper)
    depth, labels = depths_of(children), node_names(len(children) + 1, names)
    inner = np.arange(len(lower)) < len(children)
    frames = []
    for level in range(depth.max() + 1):
        scene = _leaves(lower, upper, labels)
        above, here = inner & (depth == level - 1), inner & (depth == level)
        scene.boxes(
            lower[above], upper[above], color="grey", fill=0, stroke=1, legend="the level above"
        )
        scene.boxes(lower[here], upper[here], fill=0.1, legend="an inner node")
        corners = np.c_[lower[here, 0], upper[here, 1]]
        scene.labels(corners, np.array(labels)[here], offset=(3, -8), anchor="start", color="blue")
        tree = views.tree(children, labels, mark=depth == level, dim=depth > level)
        frames.append(views.row(scene, tree))
    captions = [f"Level {k}" for k in range(len(frames))]
    return views.frames(frames, captions, fps=1, start=1)


def show_tests(
    children: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    query: ArrayLike,
    log: Array,
    names: Array | None = None,
) -> views.View:
    """A query between two corners. `log` has a row for each test: (node, whether it overlapped)."""
    children, lower, upper = np.asarray(children), _flat(lower), _flat(upper)
    nodes, labels = np.arange(len(lower)), node_names(len(children) + 1, names)
    if not len(log) or log[:, 0].max() >= len(nodes):
        raise CourseError("The log must list the nodes that the query tested, and it does not.")
    leaves, (low, high) = nodes >= len(children), _flat(query)
    frames, captions = [], []
    for step, (node, hit) in enumerate(log, 1):
        tested = np.isin(nodes, log[:step, 0])
        hits = np.isin(nodes, log[:step, 0][log[:step, 1] == 1])
        missed, shown = tested & ~hits, hits & (leaves | (nodes == node))
        scene = _leaves(lower, upper, labels)
        scene.boxes(lower[missed], upper[missed], fill=0.1, stroke=1, legend="missed")
        scene.boxes(lower[shown], upper[shown], color="orange", stroke=2.5, legend="overlaps")
        scene.boxes(low, high, color="purple", fill=0.2, legend="the query")
        color = np.where(hits, "orange", np.where(tested, "blue", "grey")).tolist()
        tree = views.tree(children, labels, color=color, mark=hits, dim=~tested)
        frames.append(views.row(scene.handle("query", (low + high) / 2, ""), tree))
        name = f"Box {labels[node]}" if leaves[node] else labels[node]
        outcome = (
            "misses" if not hit else "is a hit" if leaves[node] else "overlaps: push its children"
        )
        captions.append(f"Test {step} of {len(log)}. {name} {outcome}.")
    return views.frames(frames, captions, fps=1, start=-1)


def _leaves(lower: Array, upper: Array, labels: Sequence[str]) -> views.Scene:
    """The leaves' boxes. Any other shows while its node is pointed at."""
    leaves = slice(len(lower) // 2, None)
    least, most = lower[leaves].min(), upper[leaves].max()
    extent = (least - 0.07 * (most - least), most + 0.07 * (most - least))
    scene = views.Scene(x=extent, y=extent, width=280)
    scene.boxes(lower[leaves], upper[leaves], color="green", stroke=1)
    scene.labels((lower[leaves] + upper[leaves]) / 2, labels[leaves])
    return scene.boxes(lower, upper, name="node", hidden=True)


def _flat(corners: ArrayLike) -> Array:
    return np.asarray(corners).astype(float)[:, :2]
