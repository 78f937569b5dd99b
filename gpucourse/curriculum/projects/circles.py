"""The first project: translucent circles, blended in order."""

from __future__ import annotations

from functools import partial

import numpy as np

import gpucourse as gpu
from gpucourse.curriculum.hard_cases import MANY, NEVER_NEGATIVE
from gpucourse.curriculum.inputs import Array, Rng, Values, offsets_of
from gpucourse.curriculum.projects.project import Project
from gpucourse.grading import (
    Budget,
    Exercise,
    HardCase,
    Host,
    HostBuffer,
    Largest,
    Signature,
    Tolerance,
)
from gpucourse.language.stand_in import ti

TILE = 32
ivec3, vec3, vec4 = ti.math.ivec3, ti.math.vec3, ti.math.vec4
_CIRCLES, _I32S, _MARKS = gpu.Buffer[ivec3], gpu.Buffer[ti.i32], gpu.Buffer[ti.u32, 2]
_ONE_SHADE = Tolerance(0, 0.004)  # Of the 256 that a screen has.


def _scattered(rng: Rng, n: int, width: int, height: int, radius: int = 20) -> Array:
    lowest, highest = [-radius, -radius, 0], [width + radius, height + radius, radius + 1]
    return rng.integers(lowest, highest, (n, 3)).astype(np.int32)


def _touching(circles: Array, across: int, down: int) -> Array:
    """For each tile and each circle, whether the circle covers a pixel of the tile."""

    def gaps(centres: Array, tiles: int) -> Array:
        first = TILE * np.arange(tiles)[:, None]
        return np.asarray(np.maximum(0, np.maximum(first - centres, centres - (first + TILE - 1))))

    x, y, radius = circles.T.astype(np.int64)
    squares = gaps(x, across)[None] ** 2 + gaps(y, down)[:, None] ** 2
    return np.asarray(squares <= radius**2).reshape(across * down, -1)


def _packed(ticks: Array) -> Array:
    whole_words = np.pad(ticks, ((0, 0), (0, -ticks.shape[1] % 32)))
    return np.packbits(whole_words, axis=1, bitorder="little").view("<u4")


def _to_mark(across: int, down: int, radius: int, rng: Rng, n: int) -> Values:
    circles = _scattered(rng, n, across * TILE, down * TILE, radius)
    return {"circles": circles, "across": across, "down": down, "n": n}


def _only(circles: list[tuple[int, int, int]], rng: Rng, n: int) -> Values:
    return {"circles": np.array(circles, np.int32), "across": 3, "down": 2, "n": len(circles)}


# Each pair just reaches a side or a corner of tile (1, 0), and just fails to.
_GRAZING = [
    (x, y, radius)
    for x, y in ((27, 9), (68, 9), (40, -5), (40, 36), (29, 35), (66, 35), (29, -4), (67, -3))
    for radius in (5, 4)
]
_HUGE = [(-9000, 9, 9031), (9, 9000, 8969), (10_000, -10_000, 10_000), (0, 0, 10_000)]


def _on_many_tiles(rng: Rng, n: int) -> Values:
    scene = _to_mark(9, 11, 12, rng, n)
    scene["circles"][:4, :2] = [(-99, -99), (-99, 999), (999, -99), (999, 999)]
    return scene


def _in_one_tile(rng: Rng, n: int) -> Values:
    circles = rng.integers([8, 8, 0], [24, 24, 8], (n, 3)).astype(np.int32)
    return {"circles": circles, "across": 1, "down": 1, "n": n}


def _marks_and_counts(circles: Array, across: int, down: int, n: int) -> Values:
    ticks = _touching(circles, across, down)
    return {"marks": _packed(ticks), "counts": ticks.sum(axis=1)}


def _mark(host: Host, circles: Array, across: int, down: int, n: int) -> dict[str, HostBuffer]:
    marks = host.in_place("marks", np.zeros((across * down, -(-n // 32)), np.uint32))
    counts = host.in_place("counts", np.zeros(across * down, np.int32))
    given = host.input("circles", circles, ivec3, padded=True)
    groups = host.groups("mark_circles", n)
    host.dispatch("mark_circles", groups, given, marks, counts, across, down, n)
    return {"marks": marks, "counts": counts}


def _effort_to_mark(circles: Array, across: int, down: int, n: int) -> int:
    side = 2 * int(circles[:, 2].max()) // TILE + 2
    return 200 + 60 * min(side, across) * min(side, down)


mark_circles = Exercise(
    name="mark_circles",
    title="Circles, stage 1: mark the tiles",
    task="""
        A circle is `(x, y, radius)`, in whole pixels. It covers the pixels whose distance from
        `(x, y)` is at most the radius, which may be 0. All three are within ±10,000, so it may lie
        partly or wholly outside the image. The image has `across` × `down` tiles of 32 × 32
        pixels, and the tile in column `u` and row `v` has the number `v * across + u`.

        There is an invocation for each of the `n` circles. For each tile of which circle `i`
        covers a pixel, set bit `i % 32` of `marks[tile, i // 32]`, and add 1 to `counts[tile]`.
        Both start as zeros. The start tries every tile. Try only those that stand a chance.
    """,
    kernels=[
        Signature(
            "mark_circles",
            64,
            circles=_CIRCLES,
            marks=_MARKS,
            counts=_I32S,
            across=ti.i32,
            down=ti.i32,
            n=ti.i32,
        )
    ],
    sizes=[1, 33, range(65, 128)],
    inputs=[
        partial(_to_mark, 3, 2, 20),
        HardCase("circles that just reach a tile, or just miss it", 16, partial(_only, _GRAZING)),
        HardCase("huge circles", 4, partial(_only, _HUGE)),
        HardCase("small circles on many tiles", 70, _on_many_tiles),
        Largest(f"`n` up to {MANY:,}", MANY, _in_one_tile),
        *(
            Largest("up to 20 tiles along a side", 40, partial(_to_mark, *tiles, 900))
            for tiles in ((20, 1), (1, 20))
        ),
    ],
    in_hex=["marks"],
    reference=_marks_and_counts,
    host=_mark,
    budgets=[
        Budget(
            "depth",
            _effort_to_mark,
            "Visit only the tiles under the square around your circle.",
            stated="200 + 60 × (the most tiles that a square around a circle can lie on)",
        )
    ],
    hints=[
        "Which tiles hold the pixels `(x - radius, y - radius)` and `(x + radius, y + radius)`?",
        "Loop from the one to the other, both included, but never past an edge of the image.",
        "Keep the call of `touches`. A circle can miss the tile under a corner of its square.",
    ],
    timing_size=1 << 16,
    equivalent={"unsigned in: if touches(circle, corner, corner + TILE - 1):": NEVER_NEGATIVE},
)


def _marked(tiles: int, share: float, rng: Rng, words: int) -> Values:
    return {"marks": _packed(rng.random((tiles, 32 * words)) < share)}


def _some_tiles_empty(rng: Rng, words: int) -> Values:
    marks = _marked(4, 0.1, rng, words)["marks"]
    marks[::3], marks[1, -1] = 0, 1 << 31
    return {"marks": marks}


def _ticks_in(marks: Array) -> Array:
    return np.unpackbits(marks.astype("<u4").view(np.uint8), axis=1, bitorder="little")


def _list(host: Host, marks: HostBuffer, counts: Array) -> tuple[HostBuffer, HostBuffer]:
    offsets = host.input("offsets", offsets_of(counts))
    lists = host.output("lists", ti.i32, int(counts.sum()), padded=True)
    host.dispatch("list_circles", len(counts), marks, offsets, lists)
    return offsets, lists


def _list_alone(host: Host, marks: Array) -> dict[str, HostBuffer]:
    return {"lists": _list(host, host.input("marks", marks), _ticks_in(marks).sum(axis=1))[1]}


list_circles = Exercise(
    name="list_circles",
    title="Circles, stage 2: from marks to lists",
    task="""
        Bit `i % 32` of `marks[tile, i // 32]` is set if circle `i` touches that tile. A row of
        `marks` has `marks.shape[1]` words. There is one **workgroup** for each tile. Write the
        tile's circles, in ascending order, to `lists`, from `offsets[tile]` up to
        `offsets[tile + 1]`. That is exactly enough room, and may be none.

        In the start, one invocation does it all. Share the row among the 64.
        `ti.math.popcnt(word)` counts a word's set bits, and `ti.math.ctz(word)` finds its lowest.
        Both give a u32 for a u32.
    """,
    kernels=[Signature("list_circles", 64, marks=_MARKS, offsets=_I32S, lists=_I32S)],
    sizes=[1, 64, range(65, 128)],
    inputs=[
        partial(_marked, 2, 0.05),
        HardCase("every bit set", 2, partial(_marked, 2, 1)),
        HardCase("tiles with no circle", 130, _some_tiles_empty),
        Largest(f"up to {MANY:,} circles", MANY // 32, partial(_marked, 1, 0.003)),
    ],
    in_hex=["marks"],
    reference=lambda marks: {"lists": np.nonzero(_ticks_in(marks))[1]},
    host=_list_alone,
    budgets=[
        Budget(
            "max_global_reads",
            lambda marks: 12 + marks.shape[1] / 8,
            "Give each invocation its share of the words, and keep a word in a variable.",
            stated="12 + (the words in a row) / 8",
        )
    ],
    hints=[
        "It is count, scan, write within one workgroup. Give each invocation a run of words.",
        "Each counts the bits of its run. A scan of the 64 counts, as in chapter 08, tells it "
        "where to start writing.",
        "To visit a word's bits from the lowest: while it is not 0, take `ctz`, and then clear "
        "that bit with `word &= word - 1`.",
    ],
    timing_size=1 << 12,
)


def _to_blend(rng: Rng, size: tuple[int, int], n: int = 12, radius: int = 20) -> Values:
    colors = rng.random((n, 4), np.float32)
    return {"circles": _scattered(rng, n, *size, radius), "colors": colors, "size": size}


def _heaped(n: int, alpha: tuple[float, ...], rng: Rng, size: tuple[int, int]) -> Values:
    """All on the first tile. Red at the bottom fades to blue on top, so each layer tells."""
    height = np.linspace(0, 1, n)
    colors = np.c_[1 - height, rng.integers(0, 2, n), height, rng.choice(alpha, n)]
    circles = rng.integers([0, 0, 3], [*size, 12], (n, 3)).astype(np.int32)
    return {"circles": circles, "colors": colors.astype(np.float32), "size": size}


def _black_under_white(rng: Rng, size: tuple[int, int]) -> Values:
    """Through up to seven veils, the black below still shows by more than the tolerance."""
    circles = [(0, 0, 99), *((-k, 0, 2 * k + 1) for k in range(7))]
    colors = np.array([(0, 0, 0, 1), *[(1, 1, 1, 0.5)] * 7], np.float32)
    return {"circles": np.array(circles, np.int32), "colors": colors, "size": size}


def _with_circles(circles: list[tuple[int, int, int]], rng: Rng, size: tuple[int, int]) -> Values:
    colors = rng.uniform(0.2, 0.6, (len(circles), 4)).astype(np.float32)
    return {"circles": np.array(circles, np.int32), "colors": colors, "size": size}


def _mostly_outside(rng: Rng, size: tuple[int, int]) -> Values:
    scene = _to_blend(rng, size, 150)
    scene["circles"][np.arange(150) % 30 != 29, 0] -= 500
    return scene


def _tiles(size: tuple[int, int]) -> tuple[int, int]:
    return -(-size[0] // TILE), -(-size[1] // TILE)


def _painted(circles: Array, colors: Array, size: tuple[int, int]) -> Values:
    image = np.ones((size[1], size[0], 3))
    for (x, y, radius), color in zip(circles.tolist(), colors.astype(float), strict=True):
        top, left = max(y - radius, 0), max(x - radius, 0)
        under = image[top : max(y + radius + 1, 0), left : max(x + radius + 1, 0)]
        rows, columns = np.indices(under.shape[:2], sparse=True)
        covered = (columns + left - x) ** 2 + (rows + top - y) ** 2 <= radius**2
        under[covered] += color[3] * (color[:3] - under[covered])
    return {"image": image}


def _blend(
    host: Host, circles: Array, colors: Array, size: tuple[int, int], *lists: HostBuffer
) -> dict[str, HostBuffer]:
    given = host.input("circles", circles, ivec3), host.input("colors", colors, vec4)
    image = host.output("image", vec3, size[::-1])
    host.dispatch("blend_circles", host.groups("blend_circles", size), *given, *lists, image)
    return {"image": image}


def _blend_alone(
    host: Host, circles: Array, colors: Array, size: tuple[int, int]
) -> dict[str, HostBuffer]:
    ticks = _touching(circles, *_tiles(size))
    offsets = host.input("offsets", offsets_of(ticks.sum(axis=1)))
    lists = host.input("lists", np.nonzero(ticks)[1].astype(np.int32), padded=True)
    return _blend(host, circles, colors, size, offsets, lists)


def _reads_to_blend(circles: Array, colors: Array, size: tuple[int, int]) -> int:
    return 32 + 8 * int(_touching(circles, *_tiles(size)).sum(axis=1).max())


blend_circles = Exercise(
    name="blend_circles",
    title="Circles, stage 3: blend",
    task="""
        There is an invocation for each pixel of `image`, whose sides may be any length. A pixel
        starts white. Each circle that covers it, in ascending order, moves it towards
        `colors[i].rgb` by the share `colors[i].a`. All four numbers are from 0 to 1.

        The start asks every circle. But those that touch a tile are listed in ascending order, in
        `lists` from `offsets[tile]` up to `offsets[tile + 1]`. Tiles of 32 × 32 pixels are
        numbered row by row, and the last of a row or column may stick out of the image.
    """,
    kernels=[
        Signature(
            "blend_circles",
            (8, 8),
            any_size=True,
            circles=_CIRCLES,
            colors=gpu.Buffer[vec4],
            offsets=_I32S,
            lists=_I32S,
            image=gpu.Buffer[vec3, 2],
        )
    ],
    sizes=[(3, 2), (range(33, 40), range(33, 40))],
    inputs=[
        _to_blend,
        HardCase("circles that graze a tile", (64, 37), partial(_with_circles, _GRAZING)),
        HardCase("huge circles", (34, 33), partial(_with_circles, _HUGE)),
        HardCase("a dark circle under pale ones", (9, 2), _black_under_white),
        HardCase("opaque and clear circles", (16, 9), partial(_heaped, 12, (0, 0.5, 1))),
        HardCase(
            "more faint circles than a subgroup has lanes", (8, 8), partial(_heaped, 70, (0.03,))
        ),
        HardCase("most circles outside the image", (65, 9), _mostly_outside),
        Largest("up to 520 circles on a tile", (8, 8), partial(_heaped, 520, (0.005,))),
    ],
    reference=_painted,
    host=_blend_alone,
    tolerance=_ONE_SHADE,
    budgets=[
        Budget(
            "max_global_reads",
            _reads_to_blend,
            "Go through the list of your own tile.",
            stated="32 + 8 × (the longest list)",
        )
    ],
    hints=[
        "A row has `(image.shape[1] + 31) // 32` tiles. Loop over the slots of your tile's list.",
        "For silver: go through the list backwards, and keep how much of what lies below still "
        "shows through, as chapter 11's splats did. When may you stop?",
        "For gold: most of a tile's circles miss your workgroup's few pixels. Let each invocation "
        "test a different circle against the whole block, and set a bit in workgroup memory. After "
        "a barrier, each pixel visits only the set bits.",
    ],
    equivalent={
        "unsigned in: for slot in range(offsets[tile], offsets[tile + 1]": NEVER_NEGATIVE,
        "unsigned in: if covers(circles[i], pixel):": NEVER_NEGATIVE,
        "16 bits in: image[pixel.y, pixel.x] = color": "An f16 is within the tolerance.",
    },
)


def _sunset(rng: Rng, scale: int) -> Values:
    """Dabs of paint, each roughly the colour of a sunset over the sea at its place."""
    n, size = 1536 * scale**2, (96 * scale, 64 * scale)
    circles = rng.integers([-4, -4, 3], [size[0] + 4, size[1] + 4, 11], (n, 3)).astype(np.int32)
    x, y = (circles[:, :2] / size[1] - [0.9, 0.6]).T[..., None]
    sky = [1.0, 0.62, 0.3] + y * [1.1, 0.7, -0.5]
    sea = [0.1, 0.3, 0.5] + np.exp(-((x / (0.1 + 0.3 * abs(y))) ** 2)) * [0.9, 0.45, -0.1]
    rgb = np.where(y > 0, sea, np.where(np.hypot(x, y + 0.12) < 0.2, [1.0, 0.93, 0.55], sky))
    colors = np.c_[(rgb + rng.normal(0, 0.08, (n, 3))).clip(0, 1), rng.uniform(0.5, 0.85, n)]
    return {"circles": circles, "colors": colors.astype(np.float32), "size": size}


def _paint(
    host: Host, circles: Array, colors: Array, size: tuple[int, int]
) -> dict[str, HostBuffer]:
    marked = _mark(host, circles, *_tiles(size), len(circles))
    lists = _list(host, marked["marks"], host.read(marked["counts"]))
    return _blend(host, circles, colors, size, *lists)


CIRCLES = Project(
    name="circles",
    title="Translucent circles",
    story="""
        Paint a heap of translucent circles, each over those before it. Red over green is not green
        over red, so every pixel must meet its circles **in order**.

        Chapter 11 left you a poor choice for that. Gathering keeps the order, but tests every
        circle against every tile. Scattering is thrifty, but its tickets come in any order. This
        project takes a way between them. Each circle sets *its own bit* in a row of bits that
        belongs to the tile. Bits can be set in any order, and still be read from left to right.

        | Stage | One for each | Reads | Writes |
        |---|---|---|---|
        | 1. `mark_circles` | Circle | `circles` | `marks`, `counts` |
        | The host | | `counts` | Their scan, `offsets` |
        | 2. `list_circles` | Tile, a whole workgroup | `marks`, `offsets` | `lists` |
        | 3. `blend_circles` | Pixel | `circles`, `colors`, `offsets`, `lists` | `image` |

        Steps are counted on 1,536 circles with radii from 3 to 10 and an alpha from 0.5 to 0.85,
        spread evenly over an image of 96 × 64 pixels. That is only six tiles, so passing stage 1
        may even add a few steps: it pays on the larger images that its check tries. The project
        draws on chapters 05, 06, 08 and 11.
    """,
    ideas="""
        Nearly all the steps are in the blend, where a pixel asks about some 370 circles. Count how
        many of those make a difference to it, given that a colour may be off by 0.004. There are
        two quite different reasons why most do not. One is worth silver, and gold takes both.
    """,
    stages=(mark_circles, list_circles, blend_circles),
    scene=_sunset,
    host=_paint,
    reference=_painted,
    tolerance=_ONE_SHADE,
    limits=(1_500_000, 600_000, 190_000),
)
