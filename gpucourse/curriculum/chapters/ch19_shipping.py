"""Chapter 19: shipping a kernel."""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

import gpucourse as gpu
from gpucourse.curriculum.chapters import faulty_shaders
from gpucourse.curriculum.hard_cases import FITS_16_BITS, NEVER_NEGATIVE, changed, edges, largest
from gpucourse.curriculum.inputs import Array, Rng, Values, digits, whole_range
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

_I32S, _U32S, _VEC2S = gpu.Buffer[ti.i32], gpu.Buffer[ti.u32], gpu.Buffer[ti.math.vec2]
_SIZES: list[int | range] = [1, 2, 63, 64, 65, range(129, 400)]
_LONGEST_ROW = 65_535
_UNTOUCHED = 7.0


def _sprites(rng: Rng, n: int, screen: tuple[int, int] = (20, 10), share: float = 0.7) -> Values:
    """Of `n` sprites this share is listed. The rest of the list is left from another scene."""
    count = int(np.ceil(share * n))
    shown = np.where(np.arange(n) < count, rng.permutation(n), np.resize([0, 9 * n], n))
    centres = rng.integers(-4, 2 * np.array(screen) + 5, (n, 2)) / 2
    sprites = np.c_[centres, digits(rng, np.int32, n) / 2]
    return {"sprites": sprites, "shown": shown, "count": count, "screen": np.array(screen)}


def _on_any_screen(rng: Rng, n: int) -> Values:
    scene = _sprites(rng, n, (int(rng.integers(1, 4000)), int(rng.integers(1, 4000))))
    return scene | {"sprites": (scene["sprites"] * rng.random((n, 3))).astype(np.float32)}


def _few_drawn_often(rng: Rng, n: int) -> Values:
    sprites = np.array([(2.3, 1.7, 0), (5.1, 9.9, 0.01), (-3, 40, 100.3)], np.float32)
    return _sprites(rng, n) | {"sprites": sprites, "shown": np.arange(n) % 3}


def _for_every_slot(
    host: Host, sprites: Array, shown: Array, count: int, screen: Array
) -> dict[str, HostBuffer]:
    vertices = 4 * len(shown)
    corners = host.in_place("corners", np.full((vertices, 2), _UNTOUCHED), ti.math.vec2)
    lists = host.input("sprites", sprites, ti.math.vec3), host.input("shown", shown, ti.i32)
    draw = host.input("draw", np.array([4, count, 0, 0], np.int32))
    host.dispatch("pull_corners", gpu.groups_for(vertices, 64), *lists, draw, corners, screen)
    return {"corners": corners}


def _corners(sprites: Array, shown: Array, count: int, screen: Array) -> Values:
    listed = sprites[shown[:count], None]
    pixels = listed[..., :2] + listed[..., 2:] * np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)])
    corners = np.full((4 * len(shown), 2), _UNTOUCHED)
    corners[: 4 * count] = ((2 * pixels / screen - 1) * (1, -1)).reshape(-1, 2)
    return {"corners": corners}


pull_corners = Exercise(
    name="pull_corners",
    title="Be the vertex shader",
    task="""
        A sprite is a square: `sprite.xy` is its centre and `sprite.z` half its side, in pixels,
        with (0, 0) at the top left corner of a screen of `screen.x` × `screen.y`. `shown` lists
        the sprites to draw, and `draw` holds the four numbers of an indirect draw. Only so much of
        `shown` is of this frame as `draw` has instances.

        Write the four vertices of instance `k` to `corners`, from `4 * k` on, in clip space: top
        left, top right, bottom left and bottom right. The dispatch has an invocation for each
        element of `corners`. Leave those that are not drawn as they are.
    """,
    kernels=[
        Signature(
            "pull_corners",
            64,
            sprites=gpu.Buffer[ti.math.vec3],
            shown=_I32S,
            draw=_I32S,
            corners=_VEC2S,
            screen=ti.math.ivec2,
        )
    ],
    sizes=[1, 4, 16, 23, range(40, 100)],
    inputs=[
        _sprites,
        _on_any_screen,
        HardCase("nothing to draw", 20, partial(_sprites, share=0)),
        HardCase("everything to draw", 33, partial(_sprites, screen=(41, 47), share=1)),
        HardCase("three sprites of odd sizes, each listed often", 30, _few_drawn_often),
        HardCase("a screen of one pixel", 9, partial(_sprites, screen=(1, 1))),
        Largest("up to 20,000 sprites", 20_000, partial(_sprites, screen=(3840, 2160), share=1)),
    ],
    reference=_corners,
    host=_for_every_slot,
    tolerance=Tolerance(1e-5, 1e-5),
    budgets=[Budget("max_global_writes", 3, "Let each invocation write one vertex.")],
    hints=[
        "Invocation `g` is vertex `g % 4` of instance `g // 4`, and there are `draw[1]` instances.",
        "Bit 0 of the vertex's number says whether it is on the right, and bit 1 at the bottom.",
        "Dividing by `screen` gives UV. Clip space runs from -1 to 1, and its y points up.",
    ],
    equivalent={"unsigned in: if instance < draw[1]:": NEVER_NEGATIVE},
    timing_size=1 << 20,
)


def _totals(values: ArrayLike) -> Values:
    totals = np.asarray(values).astype(np.uint32).ravel()
    return {"totals": totals, "n": len(totals)}


def _around_full_rows(rng: Rng, n: int) -> Values:
    rows = np.r_[1:12, 255:258, 1022:1025][:, None]
    return _totals(64 * _LONGEST_ROW * rows + [-64, -63, -1, 0, 1, 64, 65])


def _folded(totals: Array, n: int) -> Values:
    needed = -(-totals.astype(np.int64) // 64)
    rows = np.maximum(-(-needed // _LONGEST_ROW), 1)
    return {"counts": np.c_[-(-needed // rows), rows, np.ones(n, int)].ravel()}


fold_dispatch = Exercise(
    name="fold_dispatch",
    title="Fold a dispatch that is too long",
    task="""
        Each of the first `n` `totals` is the number of items that a later pass must cover, with
        workgroups of 64. It may be any u32. That pass is dispatched indirectly, and would silently
        do nothing if it had over 65,535 workgroups along an axis. So lay them out in rows.

        Write x, y and z for total `i` to `counts`, from `3 * i` on. y is the fewest rows that will
        do, and at least 1. x is the shortest row with which those cover all the items. z is 1.
    """,
    kernels=[Signature("fold_dispatch", 64, totals=_U32S, counts=_U32S, n=ti.i32)],
    sizes=_SIZES,
    inputs=[
        lambda rng, n: _totals(1_000_000 * digits(rng, np.int64, n)),
        lambda rng, n: _totals(whole_range(rng, np.uint32, n) >> rng.integers(0, 32, n)),
        HardCase("small totals, from 0 up", 131, lambda rng, n: _totals(np.arange(n))),
        HardCase("totals that just fill their rows, or just do not", 119, _around_full_rows),
        HardCase("the largest totals", 70, lambda rng, n: _totals(~np.arange(n, dtype=np.uint32))),
        largest(lambda rng, n: _totals(whole_range(rng, np.uint32, n))),
    ],
    reference=_folded,
    padded=["totals", "counts"],
    budgets=[Budget("max_global_writes", 3, "Let each invocation fold one total.")],
    hints=[
        "Divide and round up three times: items by 64, workgroups by 65,535, workgroups by rows.",
        "What is `total + 63` when the total is 2³² − 1? An f32 does not hold such numbers either.",
        "Round up as `a // b + (1 if a % b != 0 else 0)`, and mind that you never divide by 0.",
    ],
    equivalent={
        "signed in: rows = max(groups_of(needed, ti.u32(65535)), 1)": NEVER_NEGATIVE,
        "signed in: counts[3 * i] = groups_of(needed, rows)": NEVER_NEGATIVE,
        "16 bits in: counts[3 * i] = groups_of(needed, rows)": FITS_16_BITS,
        "16 bits in: counts[3 * i + 1] = rows": FITS_16_BITS,
    },
    timing_size=1 << 22,
)


def _floor(places: Array, width: int, period: int) -> Values:
    pattern = 10 * np.arange(1, period + 1)
    return {
        "places": places,
        "pattern": pattern,
        "n": len(places),
        "width": width,
        "period": period,
    }


def _any_floor(rng: Rng, n: int) -> Values:
    width, period = map(int, rng.integers(1, 1001, 2))
    floor = _floor(whole_range(rng, np.int32, n), width, period)
    return floor | {"pattern": whole_range(rng, np.int32, period)}


def _floor_of_edges(width: int, period: int) -> HardCase:
    about = f"the ends of an i32, with a width of {width} and a period of {period}"
    return HardCase(about, 200, lambda rng, n: _floor(edges(rng, np.int32, n), width, period))


floor_tiles = Exercise(
    name="floor_tiles",
    wgsl_stub=faulty_shaders.FLOOR_TILES,
    wgsl_fixes=faulty_shaders.FLOOR_TILES_FIXES,
    title="Find and fix three bugs west of zero",
    task="""
        An endless floor has tiles that are `width` long, and whose colours repeat after `period`
        tiles. Both are from 1 to 1,000. Give each of the first `n` `places`, which may be any i32,
        the colour that Python finds with `pattern[place // width % period]`. The buffers may go on
        past their data.

        The shader passed its author's test, whose places were all positive and filled the buffer.
    """,
    kernels=[
        Signature(
            "floor_tiles",
            64,
            places=_I32S,
            pattern=_I32S,
            colors=_I32S,
            n=ti.i32,
            width=ti.i32,
            period=ti.i32,
        )
    ],
    sizes=_SIZES,
    inputs=[
        lambda rng, n: _floor(rng.choice(np.arange(-40, 20), n), 10, 3),
        _any_floor,
        HardCase("every place near 0", 225, lambda rng, n: _floor(np.arange(n) - 150, 7, 5)),
        *(_floor_of_edges(*each) for each in ((1, 1000), (1, 7), (2, 3), (1000, 999), (3, 1))),
        largest(changed(_any_floor, width=41)),
    ],
    reference=lambda places, pattern, n, width, period: {
        "colors": pattern[places // width % period]
    },
    padded=["places", "pattern", "colors"],
    budgets=[Budget("max_global_reads", 4, "One place and one colour are all that it takes.")],
    hints=[
        "`arrayLength` is the room in a buffer, and not how much of it is in use.",
        "With a `width` of 10, which tile does place -1 lie on? What does WGSL make of `-1 / 10`?",
        "`u32(-1)` is 2³² − 1, which leaves the right remainder only if the period divides 2³².",
        "Divide first and correct afterwards, by the sign of the remainder. Moving the place "
        "before you divide would wrap round near the lowest i32.",
    ],
    timing_size=1 << 22,
)


def _seen(rng: Rng, n: int, camera: ArrayLike | None = None, scale: float = 1) -> Values:
    """Every product and sum is exact in an f32, so a `w` of 0 is 0 however it is worked out."""
    matrix = rng.integers(-8, 9, 16) / 4 if camera is None else np.ravel(camera)
    points = rng.integers(-9, 10, 3 * n) * scale
    return {"points": points, "camera": matrix, "n": n}


_LOOKING_ALONG_Z = [[1, 0, 0, 0], [0, 2, 0, 0], [0, 0, 1, -1], [0, 0, 1, 0]]


def _projected(points: Array, camera: Array, n: int) -> Values:
    x, y, _, w = camera.reshape(4, 4) @ np.c_[points.reshape(n, 3), np.ones(n)].T
    depth = np.where(w > 0, w, 1)
    return {"uvs": np.where(w > 0, [0.5 + 0.5 * x / depth, 0.5 - 0.5 * y / depth], -1).T}


project_points = Exercise(
    name="project_points",
    wgsl_stub=faulty_shaders.PROJECT_POINTS,
    wgsl_fixes=faulty_shaders.PROJECT_POINTS_FIXES,
    title="Find and fix four misunderstandings",
    task="""
        The host uploads two NumPy arrays of f32 just as they lie in memory: `points`, of shape
        `(n, 3)`, and `camera`, of shape `(4, 4)`. In NumPy, `camera @ [x, y, z, 1]` is a point's
        `clip`, and its first two numbers divided by its last, `w`, are its place in clip space.
        Write that place to `uvs` as a UV, with (0, 0) at the top left, even if it is off the
        screen. A point whose `w` is 0 or less is not in front of the camera, and gets (-1, -1).

        You cannot change the host. You may change how the shader declares its buffers.
    """,
    kernels=[
        Signature(
            "project_points",
            64,
            points=gpu.Buffer[ti.f32],
            camera=gpu.Buffer[ti.f32],
            uvs=_VEC2S,
            n=ti.i32,
        )
    ],
    sizes=[4, 63, 64, 65, range(129, 400)],
    inputs=[
        partial(_seen, camera=_LOOKING_ALONG_Z),
        _seen,
        HardCase("one point", 1, _seen),
        HardCase("a camera with no zeros", 225, partial(_seen, camera=np.r_[-8:0, 1:9] / 4)),
        HardCase("points beside the camera", 225, partial(_seen, camera=_LOOKING_ALONG_Z)),
        HardCase("tiny points", 225, partial(_seen, camera=_LOOKING_ALONG_Z, scale=2.0**-40)),
        largest(_seen),
    ],
    reference=_projected,
    padded=["points", "uvs"],
    tolerance=Tolerance(1e-5, 1e-5),
    budgets=[Budget("max_global_writes", 4, "Let each invocation project one point.")],
    hints=[
        "How many bytes apart are NumPy's points, and how many those of an `array<vec3f>`?",
        "NumPy stores a matrix row by row, and WGSL takes the bytes column by column. `v * m` "
        "multiplies by the transpose of `m`.",
        "The top of the screen is at y = 1 in clip space. Where is it in UV?",
        "`select(a, b, condition)` is `b if condition else a`.",
    ],
    timing_size=1 << 22,
)


def _lamps(rng: Rng, n: int, brightest: int = 6) -> Values:
    return {"levels": rng.integers(1, brightest + 1, n) * (rng.random(n) < 0.1)}


def _lamps_at(*lamps: tuple[int, int]) -> HardCase:
    """A corridor for each (cell, level)."""
    levels = np.zeros((len(lamps), 64), int)
    for corridor, (cell, level) in zip(levels, lamps, strict=True):
        corridor[cell] = level
    return HardCase("one lamp in each corridor", levels.size, lambda *_: {"levels": levels.ravel()})


def _settled(levels: Array) -> Values:
    now, rounds = levels.reshape(-1, 64), np.zeros(len(levels) // 64, int)
    while True:
        beside = np.pad(now, [(0, 0), (1, 1)])
        then, now = now, np.maximum(now, np.maximum(beside[:, :-2], beside[:, 2:]) - 1)
        if np.array_equal(now, then):
            return {"levels": now.ravel(), "rounds": rounds}
        rounds += (now != then).any(axis=1)


spread_light = Exercise(
    name="spread_light",
    wgsl_stub=faulty_shaders.SPREAD_LIGHT,
    wgsl_fixes=faulty_shaders.SPREAD_LIGHT_FIXES,
    title="Find and fix three bugs in a loop that stops itself",
    task="""
        Each workgroup lights a corridor of 64 cells, whose `levels` are from 0 to 1,000,000. In a
        round, every cell at once rises to the level of its brighter neighbour less 1, if that is
        more than it has. No light passes between corridors. Go on until a round changes nothing.
        Leave the result in `levels`, and write the number of rounds that did change something to
        the workgroup's element of `rounds`. The length is a multiple of 64.

        A browser refuses this shader, and that is only the first of its bugs.
    """,
    kernels=[Signature("spread_light", 64, levels=_I32S, rounds=_I32S)],
    sizes=[64, 192],
    inputs=[
        _lamps,
        HardCase("all dark", 128, lambda rng, n: {"levels": np.zeros(n, int)}),
        _lamps_at((0, 1_000_000), (63, 64), (31, 2), (32, 3), (5, 1), (63, 2), (0, 2)),
        HardCase("bright everywhere", 64, lambda rng, n: {"levels": 10**6 - digits(rng, int, n)}),
        Largest("up to 70 corridors", 70 * 64, _lamps),
    ],
    reference=_settled,
    budgets=[
        Budget(
            "max_barriers",
            lambda levels: 8 * (_settled(levels)["rounds"].max() + 2),
            "Stop as soon as a round has changed nothing.",
            stated="8 × (the most rounds + 2)",
        )
    ],
    hints=[
        "You know that everyone reads the same `changed`, but WGSL does not. Which function of "
        "the chapter's tells it so?",
        "Which memory does each of WGSL's two barriers order?",
        "Workgroup memory starts as zeros once, and not once a round. Clear the flag where "
        "everyone has read it, and nobody has set it yet.",
    ],
    equivalent={
        "unsigned in: reaching = max(corridor[max(i - 1, 0)], corridor[m": NEVER_NEGATIVE,
        "16 bits in: rounds[t.workgroup_id.x] = count": FITS_16_BITS,
    },
    timing_size=1 << 20,
)
