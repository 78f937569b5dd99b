"""Chapter 04: a picture to work on, and views of pixels, samples and what a workgroup reads."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gpucourse as gpu
from gpucourse import views
from gpucourse.curriculum.demos.image_files import Pixels
from gpucourse.curriculum.demos.remarks import missing_steps
from gpucourse.language.stand_in import ti
from gpucourse.views import colors, raster
from gpucourse.views.replay import recorded

_LENS = 24  # Pixels across the magnified part.
_SMALL_ROWS, _SMALL_COLUMNS = 22, 30  # Not multiples of 8, so some invocations are spare.
_HEAD_START = 200  # Accesses to memory: more than an invocation of a small stencil makes.


def sunset(side: int = 512) -> Pixels:
    """A boat at sunset, with soft gradients, hard edges, and details of a single pixel."""
    rng = np.random.default_rng(4)
    stops = np.array([(24, 26, 84), (150, 62, 128), (252, 160, 80), (34, 84, 134), (8, 28, 66)])
    shades = [np.interp(range(512), (0, 190, 329, 330, 511), channel) for channel in stops.T]
    picture = colors.to_rgba(np.tile(np.transpose(shades)[:, None], (1, 512, 1)).astype(np.uint8))

    def paint(color: str, shape: Callable[..., raster.Canvas], *corners: Any, **how: int) -> None:
        covered = shape(raster.Canvas(512, 512), np.add(corners, 0.5), **how).top >= 0
        picture[covered] = colors.colors_of(color, 1).rgba

    oval, polygon, line = raster.Canvas.ovals, raster.Canvas.polygons, raster.Canvas.paths
    paint("#ffffff", line, *((star, star) for star in rng.integers(0, (512, 170), (150, 2))))
    paint("#ffe9a8", oval, [(90, 215), (190, 315)])
    paint("#3a2450", polygon, [(0, 330), (0, 270), (50, 250), (120, 305), (170, 292), (260, 330)])
    waves = [(rng.normal(140, 14), y, rng.uniform(6, (y - 290) / 3)) for y in range(334, 512, 4)]
    paint("#ffc878", line, *([(x - half, y), (x + half, y)] for x, y, half in waves))
    paint("#fff8ec", polygon, [(350, 140), (350, 380), (455, 380)])
    stripes = [[(350, y), (350 + (y - 140) * 105 / 240, y)] for y in range(176, 380, 16)]
    paint("#e5484d", line, *stripes, thickness=4)
    paint("#ffd9a0", polygon, [(340, 175), (340, 380), (262, 380)])
    paint("#14101e", line, [(245, 394), (345, 125), (345, 394)])
    paint("#a82832", polygon, [(240, 392), (470, 392), (440, 428), (275, 428)])
    step = -(-512 // side)  # Each pixel of the result is the mean of so many squared.
    nearest = np.arange(side * step) * 512 // (side * step)
    resized = raster.shrunk(picture[np.ix_(nearest, nearest)], step)
    return np.ascontiguousarray(resized, np.float32) / np.float32(255)


def on_checks(image: Any) -> NDArray[Any]:
    """Lays pixels that are multiplied by their alpha over a chequerboard, to show what is clear."""
    pixels = np.asarray(image)
    rows, columns = np.indices(pixels.shape[:2]) // 8
    checks = np.where((rows + columns) % 2, 0.6, 0.8)[..., None]
    return np.asarray(pixels[..., :3] + checks * (1 - pixels[..., 3:]))


def show_image(image: Any, title: str = "", width: int = 340) -> views.Scene:
    return views.image(on_checks(image), title, width)


def before_and_after(before: Any, after: Any, lens: tuple[float, float]) -> views.View:
    """Both images, and under each the pixels around `lens`, a handle that runs from 0 to 1."""
    wholes, close_ups = [], []
    for title, image in (("Before", before), ("After", after)):
        pixels = on_checks(image)
        size = np.array(pixels.shape[1::-1])
        extent = np.minimum(_LENS, size)
        corner = (np.multiply(lens, size) - extent / 2).clip(0, size - extent).astype(int)
        (left, top), (right, bottom) = corner, corner + extent
        width, height = (max(8, round(300 * side / size.max())) for side in size)
        whole = views.Scene(f"{title}, {size[0]} × {size[1]}", (0, 1), (1, 0), width, height)
        whole.image(pixels).boxes(corner / size, (corner + extent) / size, color="green", fill=0)
        if title == "Before":
            whole.handle("lens", lens, "")
        wholes.append(whole)
        close_ups.append(views.image(pixels[top:bottom, left:right], f"{title}, in the lens", 156))
    return views.column(views.row(*wholes), views.row(*close_ups))


def count_reads(kernel: gpu.Kernel, workgroup: int) -> tuple[NDArray[np.int64], gpu.Trace]:
    """Simulates a kernel on a small image: how often one workgroup read each [row, column]."""
    shape = (_SMALL_ROWS, _SMALL_COLUMNS)
    trace = _simulated(kernel, workgroup)
    _, detail = recorded(trace, 0)
    source = next(iter(kernel.bindings))
    reads = np.zeros(shape[0] * shape[1], np.int64)
    for access in (access for step in detail.steps for access in step.accesses):
        if (access.memory.name, access.kind, access.leaf) == (source, "read", 0):
            np.add.at(reads, access.elements, 1)
    return reads.reshape(shape), trace


def _small_picture() -> Pixels:
    return sunset(_SMALL_COLUMNS)[-_SMALL_ROWS - 2 : -2]


def _simulated(kernel: gpu.Kernel, workgroup: int, **options: Any) -> gpu.Trace:
    source = gpu.buffer(_small_picture(), ti.math.vec4)
    groups = gpu.groups_for(source.shape[::-1], kernel.workgroup_size)
    with gpu.simulate(detail_workgroups=[workgroup], **options) as trace:
        kernel.dispatch(groups, source, gpu.empty(ti.math.vec4, source.shape))
    return trace


def _at_its_finding(kernel: gpu.Kernel, trace: gpu.Trace) -> views.View:
    """The workgroup that the first finding names. In a race, the reader runs ahead of the rest."""
    finding = trace.findings[0]
    if not finding.invocations:
        return views.step_through(trace)
    suspect = finding.invocations[-1]
    ahead = {"schedule": "by-hand", "turns": [suspect] * _HEAD_START}
    workgroup = suspect // math.prod(kernel.workgroup_size)
    return views.step_through(
        _simulated(kernel, workgroup, **(ahead if finding.kind == "race" else {}))
    )


def show_reads(*kernels: gpu.Kernel) -> views.View:
    """For each kernel, the pixels that a chosen workgroup reads. A click chooses another."""
    corners = _workgroup_corners(kernels[0])
    picture = _small_picture()

    def draw(workgroup: int) -> views.View:
        panels = [_draw_workgroups(picture, corners, kernels[0].workgroup_size[:2], workgroup)]
        for kernel in kernels:
            # Where the kernels' workgroups differ, each shows the one that has the same corner.
            own, size = _workgroup_corners(kernel), kernel.workgroup_size[:2]
            chosen = int(np.flatnonzero((own <= corners[workgroup]).all(axis=1))[-1])
            reads, trace = count_reads(kernel, chosen)
            if trace.findings:
                return _at_its_finding(kernel, trace)
            panels.append(_draw_reads(kernel.name, reads, own[chosen], own[chosen] + size))
            panels += map(views.text, missing_steps(trace))
        return views.row(*panels)

    inner = np.flatnonzero((corners <= (8, 8)).all(axis=1))[-1]
    return views.interact(draw, workgroup=views.Pick(int(inner)))


def _workgroup_corners(kernel: gpu.Kernel) -> NDArray[np.int64]:
    """The (x, y) at which each workgroup starts in the small image, by `workgroup_index`."""
    across, down, _ = kernel.workgroup_size
    rows, columns = range(0, _SMALL_ROWS, down), range(0, _SMALL_COLUMNS, across)
    return np.array([(x, y) for y in rows for x in columns])


def _draw_workgroups(
    picture: Pixels, corners: NDArray[np.int64], size: tuple[int, ...], chosen: int
) -> views.View:
    right, bottom = corners[-1] + size
    scene = views.Scene("The workgroups: click one", (0, right), (bottom, 0), 256)
    scene.image(picture, (0, _SMALL_COLUMNS), (0, _SMALL_ROWS))
    tips = [f"workgroup ({x}, {y})" for x, y in corners // size]
    scene.boxes(corners, corners + size, color="grey", fill=0.01, pick="workgroup", hover=tips)
    return scene.boxes(corners[chosen], corners[chosen] + size, color="green", fill=0, stroke=4)


def _draw_reads(
    name: str, reads: NDArray[np.int64], lower: NDArray[np.int64], upper: NDArray[np.int64]
) -> views.View:
    """A close-up of the workgroup from `lower` to `upper`, and of all that it reads."""
    places, counts = np.argwhere(reads)[:, ::-1], reads[reads > 0]
    extent = np.vstack([places, lower - 1, upper])
    (left, top), (right, bottom) = extent.min(axis=0), extent.max(axis=0) + 1
    title = f"{name}: {reads.sum():,} reads of {len(places)} pixels"
    width = min(880, max(280, 18 * (right - left)))
    scene = views.Scene(title, (left, right), (bottom, top), width)
    is_own = ((lower <= places) & (places < upper)).all(axis=1)
    for which, color, legend in ((is_own, "blue", "its own pixels"), (~is_own, "orange", "halo")):
        for count in np.unique(counts[which]):
            xy = places[which & (counts == count)]
            fill = 0.2 + 0.5 * (count - 1) / max(1, counts.max() - 1)
            named = legend if count == counts[which].max() else ""
            scene.boxes(xy + 0.05, xy + 0.95, color=color, fill=fill, stroke=0, legend=named)
    scene.boxes(lower, upper, color="green", fill=0, stroke=2)
    return scene.labels(places + 0.5, counts)


def show_sample(
    sample: Callable[[NDArray[Any], tuple[float, float]], NDArray[Any]],
    texels: NDArray[Any],
    uv: tuple[float, float],
) -> views.View:
    """What `sample(texels, uv)` gives, and each texel's weight in it."""
    rows, columns = texels.shape[:2]
    # A texel's weight is the sample of an image in which only that texel is lit.
    lit = np.eye(rows * columns).reshape(-1, rows, columns, 1).repeat(4, axis=3)
    weights = np.array([sample(image, uv)[0] for image in lit])
    centres = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) / (columns, rows)
    used = weights > 0.005
    scene = views.Scene(f"uv = ({uv[0]:.3f}, {uv[1]:.3f})", (-0.15, 1.15), (1.15, -0.15), 440, 330)
    scene.image(texels, (0, 1), (0, 1)).points(centres, size=2.5, color="#14101e")
    scene.lines(uv, centres[used], color="#14101e", stroke=1)
    scene.labels(centres[used], [f"{weight:.0%}" for weight in weights[used]], offset=(0, -16))
    scene.labels(
        [(0, -0.06), (1, -0.06), (0, 1.06), (1, 1.06)], ["(0, 0)", "(1, 0)", "(0, 1)", "(1, 1)"]
    )
    color = np.asarray(sample(texels, uv)).reshape(1, 1, 4)
    return views.row(scene.handle("uv", uv, ""), views.image(color, "The sample", 120))


def swatches() -> Pixels:
    """An image of 4 × 3 texels, each of its own colour."""
    colors = bytes.fromhex(
        "e5484dff f08c1aff f5d90aff fff8ecff e866b3ff 3b82f6ff 8fe388ff 14b0bdff "
        "9b6cf0ff fff8ecff f08c1aff 2fa866ff"
    )
    return (np.frombuffer(colors, np.uint8).reshape(3, 4, 4) / 255).astype(np.float32)


def unchecked(kernel: gpu.Kernel) -> gpu.Kernel:
    """The same kernel without the course's check of every index, for timing."""
    return kernel.unchecked()
