"""Turns shapes into pixels, and pixels into a file, with nothing but NumPy.

A browser has to download Pillow before it can use it, and may be unable to.
"""

from __future__ import annotations

import io
import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Indices = NDArray[np.intp]
Pixels = NDArray[np.uint8]

_BATCH = 1 << 16  # Pixels worked on at once, which bounds the memory.
_LARGEST_EXACT = 160 * 160
_INDEXED, _RGBA = 3, 6  # PNG's numbers for two kinds of colour,
_AS_IT_IS, _MINUS_THE_ROW_ABOVE = 0, 2  # and for two ways to store a row.


class Canvas:
    """`top` is the index of the last shape that covers each pixel, or -1.

    Shapes are arrays of (shapes, corners, 2), in pixels. The first pixel's centre is (0.5, 0.5).
    """

    def __init__(self, width: int, height: int) -> None:
        self.top = np.full((height, width), -1, np.intp)

    def paths(self, corners: Points, thickness: int = 1, closed: bool = False) -> Canvas:
        starts, ends, shapes = _edges(corners, closed)
        across, down = np.abs(ends - starts).T
        # A steep line is a short run in each row, and any other a short run in each column.
        for which, upright in ((down >= across, True), (down < across, False)):
            (x0, y0), (x1, y1) = (p[which].T[:: 1 if upright else -1] for p in (starts, ends))
            top, owners = self.top if upright else self.top.T, shapes[which]
            slope = np.divide(x1 - x0, y1 - y0, out=np.zeros_like(x0), where=y0 != y1)
            first, last = np.floor(np.minimum(y0, y1)), np.floor(np.maximum(y0, y1))
            half = thickness * np.hypot(1, slope) / 2 if thickness > 1 else np.full_like(x0, 0.5)
            for edge, row in _ranges(first, last + 1, len(top)):
                x = x0[edge] + slope[edge] * (row + 0.5 - y0[edge])
                _fill(top, owners[edge], row, x - half[edge], x + half[edge])
        return self

    def polygons(self, corners: Points) -> Canvas:
        """Filled, and outlined too, so that one smaller than a pixel still shows."""
        height = len(self.top)
        rows = np.ptp(corners[..., 1].clip(0, height), axis=1) + 1
        for some in _batches(rows * corners.shape[1]):
            starts, ends, shapes = _edges(corners[some], closed=True)
            (x0, y0), (x1, y1) = starts.T, ends.T
            first, stop = (np.ceil(y - 0.5) for y in np.sort([y0, y1], axis=0))
            edge, row = np.hstack([np.stack(found) for found in _ranges(first, stop, height)])
            x = x0[edge] + (x1 - x0)[edge] * (row + 0.5 - y0[edge]) / (y1 - y0)[edge]
            # Along a row, the outline's crossings alternate between going in and going out.
            entering, leaving = np.lexsort((x, row, shapes[edge])).reshape(-1, 2).T
            owners = some.start + shapes[edge[entering]]
            _fill(self.top, owners, row[entering], x[entering], x[leaving])
        return self.paths(corners, closed=True)

    def ovals(self, boxes: Points, thickness: float = np.inf) -> Canvas:
        """The ellipse in the box of two corners: a ring, or by default all of it."""
        x, y = boxes.mean(axis=1).T
        across, down = np.maximum(np.ptp(boxes, axis=1).T / 2, 0.75)
        for oval, row in _ranges(np.ceil(y - down - 0.5), np.ceil(y + down - 0.5), len(self.top)):
            outer, inner = (
                _half_chord(across[oval] - inset, down[oval] - inset, row + 0.5 - y[oval])
                for inset in (0, min(thickness, 1e6))
            )
            _fill(self.top, oval, row, x[oval] - outer, x[oval] - inner)
            _fill(self.top, oval, row, x[oval] + inner, x[oval] + outer)
        return self

    def colored(self, rgba: Pixels) -> Pixels:
        """Given each shape's colour. Where there is no shape it is clear."""
        return np.take(np.vstack([rgba, np.zeros(4, np.uint8)]), self.top, axis=0)


def shrunk(pixels: Pixels, step: int) -> Pixels:
    """RGBA with one pixel for each square of `step` × `step`. A clear pixel lends no colour."""
    if step == 1:
        return pixels
    padded = np.pad(pixels, [(0, -side % step) for side in pixels.shape[:2]] + [(0, 0)], "edge")
    planes = np.ascontiguousarray(padded.transpose(2, 0, 1)).astype(np.uint16)
    planes[:3] *= planes[3]
    total = np.zeros(planes[:, ::step, ::step].shape, np.float32)
    for row, column in np.ndindex(step, step):
        total += planes[:, row::step, column::step]
    total[:3] /= np.maximum(total[3], 1)
    total[3] /= step * step
    return np.ascontiguousarray(total.round().astype(np.uint8).transpose(1, 2, 0))


def encoded(pixels: Pixels) -> tuple[str, bytes]:
    """The kind and the bytes of an image file of RGBA pixels. A small one is exact."""
    # WebP keeps a saved notebook smaller, but is not worth a download in a browser.
    if pixels[..., 0].size > _LARGEST_EXACT and sys.platform != "emscripten":
        with suppress(ImportError):
            from PIL import Image

            file = io.BytesIO()
            Image.fromarray(pixels).save(file, "webp", quality=88, method=0)
            return "webp", file.getvalue()
    return "png", _png(pixels)


def _png(pixels: Pixels) -> bytes:
    height, width = pixels.shape[:2]
    packed = np.ascontiguousarray(pixels).view(np.uint32)[..., 0]
    colors = np.unique(packed)
    if len(colors) <= 256:  # A byte a pixel, with a palette, takes less than half the room.
        rgba = colors.view(np.uint8).reshape(-1, 4)
        kind, palette = _INDEXED, [b"PLTE" + rgba[:, :3].tobytes(), b"tRNS" + rgba[:, 3].tobytes()]
        row_filter, rows = _AS_IT_IS, np.searchsorted(colors, packed).astype(np.uint8)
    else:
        kind, palette, row_filter = _RGBA, [], _MINUS_THE_ROW_ABOVE
        rows = np.diff(pixels.reshape(height, -1), axis=0, prepend=np.uint8(0))
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, kind, 0, 0, 0),
        *palette,
        b"IDAT" + zlib.compress(np.insert(rows, 0, row_filter, axis=1).tobytes(), 3),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _edges(corners: Points, closed: bool) -> tuple[Points, Points, Indices]:
    """The two ends of every edge, and the shape that it belongs to."""
    count = corners.shape[1] - (not closed)
    starts, ends = (each[:, :count].reshape(-1, 2) for each in (corners, np.roll(corners, -1, 1)))
    return starts, ends, np.arange(len(corners)).repeat(count)


def _half_chord(across: Points, down: Points, height: Points) -> Points:
    share = 1 - (height / np.maximum(down, 1e-9)) ** 2
    return np.asarray(np.where(down > 0, across.clip(0) * np.sqrt(share.clip(0)), 0))


def _fill(top: Indices, shapes: Indices, rows: Indices, left: Points, right: Points) -> None:
    """Covers, in each of `rows`, the pixels whose centres are between `left` and `right`."""
    down, across = np.floor_divide(top.strides, top.itemsize)  # Flat indices are much quicker.
    for run, column in _ranges(np.ceil(left - 0.5), np.ceil(right - 0.5), top.shape[1]):
        np.maximum.at(top.ravel("K"), rows[run] * down + column * across, shapes[run])


def _ranges(starts: Points, stops: Points, limit: int) -> Iterator[tuple[Indices, Indices]]:
    """In batches, every number below `limit` of each range, and which range it is from."""
    first, stop = (bound.clip(0, limit).astype(np.intp) for bound in (starts, stops))
    lengths = (stop - first).clip(0)
    for some in _batches(lengths):
        counts = lengths[some]
        shift = first[some] - (counts.cumsum() - counts)
        which = np.arange(some.start, some.stop).repeat(counts)
        yield which, np.arange(len(which)) + shift.repeat(counts)


def _batches(costs: NDArray[Any]) -> list[slice]:
    cuts = np.flatnonzero(np.diff(costs.cumsum(dtype=np.float64) // _BATCH)) + 1
    return [slice(*ends) for ends in zip([0, *cuts], [*cuts, len(costs)], strict=True)]
