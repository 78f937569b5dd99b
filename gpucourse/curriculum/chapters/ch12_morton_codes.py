"""Chapter 12: Morton codes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

import gpucourse as gpu
from gpucourse.curriculum.hard_cases import (
    FITS_16_BITS,
    NEVER_NEGATIVE,
    edge_integers,
    largest,
    next_floats,
)
from gpucourse.curriculum.inputs import Array, Rng, Values, digits
from gpucourse.grading import (
    Budget,
    Exercise,
    Expected,
    HardCase,
    Host,
    HostBuffer,
    Largest,
    Signature,
    Tolerance,
    awkward_sizes,
)
from gpucourse.language.stand_in import ti

_U32S, _VEC2S = gpu.Buffer[ti.u32], gpu.Buffer[ti.math.vec2]


def interleaved(cells: Array, bits: int = 10) -> Array:
    """The code of each row, one bit at a time. The first column is the most significant."""
    codes = np.zeros(len(cells), np.uint32)
    for bit in reversed(range(bits)):
        for column in cells.astype(np.uint32).T:
            codes = codes << 1 | column >> bit & 1
    return codes


def _cells(codes: Array) -> Array:
    bits = codes[:, None].astype(np.int64) >> np.arange(29, -1, -1) & 1
    return np.asarray(2 ** np.arange(9, -1, -1) @ bits.reshape(-1, 10, 3))


def _explained(right: Array, origin: Callable[[int], str], spell: Callable[[int], str]) -> Expected:
    """Exact codes. A wrong one is spelt out, since its decimal digits say nothing of its bits."""

    def objection(codes: Array) -> str | None:
        wrong = np.flatnonzero(codes != right)
        if len(wrong) == 0:
            return None
        i = int(wrong[0])
        return f"element {i}, for {origin(i)}, is {spell(codes[i])} but should be {spell(right[i])}"

    return Expected(right, objection=objection)


def _as_cell(code: int) -> str:
    x, y, z = _cells(np.array([code]))[0]
    return f"{code:#012o} (cell {x}, {y}, {z})"


def _coded_pixels(x: Array, y: Array, n: int) -> Values:
    codes = interleaved(np.c_[x, y], 16)
    return {"codes": _explained(codes, lambda i: f"x = {x[i]:#_b} and y = {y[i]:#_b}", _in_binary)}


def _in_binary(code: int) -> str:
    return f"{code:#_b}"


def _any_pixels(rng: Rng, n: int) -> Values:
    x, y = rng.integers(0, 2**16, (2, n), np.uint32)
    return {"x": x, "y": y, "n": n}


def _edge_pixels(rng: Rng, n: int) -> Values:
    x, y = np.meshgrid(*[np.unique(edge_integers(np.uint32) & 0xFFFF)] * 2)
    return {"x": np.resize(x, n), "y": np.resize(y, n), "n": n}


morton_2d = Exercise(
    name="morton_2d",
    title="A code for a pixel",
    task="""
        With two axes, a u32 has room for 16 bits of each. Interleave the bits of `x[i]` and `y[i]`,
        which are below 65,536, so that each bit of `x` stands just above the same bit of `y`. For
        `x = 0b11` and `y = 0b01` the code is `0b1011`. The first step of spreading is given.
    """,
    kernels=[Signature("morton_2d", 64, x=_U32S, y=_U32S, codes=_U32S, n=ti.i32)],
    sizes=awkward_sizes(64),
    inputs=[
        lambda rng, n: {"x": digits(rng, np.uint32, n), "y": digits(rng, np.uint32, n), "n": n},
        _any_pixels,
        HardCase("powers of two and their neighbours", 90**2, _edge_pixels),
        largest(_any_pixels),
    ],
    in_hex=["x", "y", "codes"],
    reference=_coded_pixels,
    padded=["x", "y", "codes"],
    budgets=[Budget("work", 64 * 48, "Move half of the bits in each step, not one bit.")],
    hints=[
        "The first step left two groups of 8 bits. Make groups of 4, then of 2, then of 1.",
        "The next mask keeps four bits in every eight: `0x0F0F0F0F`. Write the others in binary.",
        "`0b0011` is `0x3` and `0b0101` is `0x5`. The code is twice x's spread bits plus y's.",
    ],
    timing_size=1 << 22,
)


def _coded_points(points: Array, n: int) -> Values:
    def origin(i: int) -> str:
        return "the point ({:.7g}, {:.7g}, {:.7g})".format(*points[i])

    codes = interleaved(np.clip(np.floor(points.astype(np.float64) * 1024), 0, 1023))
    return {"codes": _explained(codes, origin, _as_cell)}


def _points_among(levels: Array, rng: Rng, n: int) -> Values:
    axes = [rng.permutation(np.resize(levels, n)) for _ in range(3)]
    return {"points": np.stack(axes, axis=1).astype(np.float32), "n": n}


def _any_points(rng: Rng, n: int) -> Values:
    return {"points": rng.uniform(-0.5, 1.5, (n, 3)).astype(np.float32), "n": n}


_WALLS = np.arange(1, 1025) / 1024
_FAR_AND_NEAR = np.outer([1, -1], [0, 1e-30, 1e-4, 2, 64, 2**21, 2**22, 1e10, 1e30]).ravel()

morton_encode = Exercise(
    name="morton_encode",
    title="Find and fix: three bugs in an encoder",
    task="""
        This kernel should give exactly the codes of this chapter, for points inside the unit cube,
        on its faces and outside it. It has three bugs. Try to find them without scrolling up.
        Once it passes, chapter 14 can use it to encode 100,000 moving bodies.
    """,
    kernels=[
        Signature("morton_encode", 64, points=gpu.Buffer[ti.math.vec3], codes=_U32S, n=ti.i32)
    ],
    sizes=awkward_sizes(64),
    inputs=[
        lambda rng, n: {"points": rng.integers(0, 5, (n, 3)).astype(np.float32) / 4, "n": n},
        _any_points,
        HardCase("on the walls between cells", 1024, partial(_points_among, _WALLS)),
        HardCase("just short of the walls", 1024, partial(_points_among, next_floats(_WALLS, -1))),
        HardCase("far outside, and close to 0", 225, partial(_points_among, _FAR_AND_NEAR)),
        largest(_any_points, 100_000),
    ],
    in_hex=["codes"],
    reference=_coded_points,
    padded=["points", "codes"],
    budgets=[Budget("max_global_writes", 1, "Build the code in a variable, and write it once.")],
    hints=[
        "Work out by hand the code of (0.5, 0, 0). Only its highest bit, bit 29, should be set.",
        "Which cell does this kernel give to 0.5? And to 1.5?",
        "Follow `v = 1` through `two_gaps`. It should come out as 1.",
    ],
    timing_size=1 << 22,
)


def _codes_at_all_distances(rng: Rng, n: int) -> Values:
    changes = rng.integers(0, 2**30, n + 1) >> rng.integers(0, 31, n + 1)
    changes[5::7] = 0
    return {"codes": np.bitwise_xor.accumulate(changes).astype(np.uint32), "n": n}


def _codes_at_edge_distances(start: int, rng: Rng, n: int) -> Values:
    codes = np.full(n + 1, start)
    codes[1::2] = start ^ np.resize(edge_integers(np.uint32) & 2**30 - 1, len(codes[1::2]))
    return {"codes": codes.astype(np.uint32), "n": n}


def _levels_shared(codes: Array, n: int) -> Values:
    prefixes = codes[:, None] >> np.arange(0, 30, 3, dtype=np.uint32)
    return {"levels": (prefixes[:-1] == prefixes[1:]).sum(axis=1)}


shared_levels = Exercise(
    name="shared_levels",
    title="How long do two points stay together?",
    task="""
        `codes` holds `n + 1` codes of 30 bits, in any order. For each `i` below `n`, write to
        `levels[i]` how many leading octal digits, of the ten, `codes[i]` shares with
        `codes[i + 1]`. That is how many halvings of the cube leave the two points together: 0 if
        the first parts them, and 10 for equal codes. `ti.math.clz(v)` counts the zeros above the
        highest 1 of `v`, and is 32 for 0. The count has the type of `v`.
    """,
    kernels=[Signature("shared_levels", 64, codes=_U32S, levels=gpu.Buffer[ti.i32], n=ti.i32)],
    sizes=awkward_sizes(64),
    inputs=[
        _codes_at_all_distances,
        *(
            HardCase(
                "differences of a power of two, or nearly",
                400,
                partial(_codes_at_edge_distances, start),
            )
            for start in (0, 2**29, 2**30 - 1)
        ),
        largest(_codes_at_all_distances),
    ],
    in_hex=["codes"],
    reference=_levels_shared,
    padded=["codes", "levels"],
    budgets=[Budget("max_global_reads", 2, "Read each of your two codes once.")],
    hints=[
        "`a ^ b` has a 1 wherever `a` and `b` differ.",
        "A code has 30 bits, so the top two zeros of a u32 do not count. A level takes three bits.",
        "`levels` holds i32, so convert with `ti.i32(...)`.",
    ],
    timing_size=1 << 22,
    equivalent={
        "unsigned in: levels[i] = (zeros - 2) // 3": NEVER_NEGATIVE,
        "16 bits in: levels[i] = (zeros - 2) // 3": FITS_16_BITS,
    },
)


def _any_step(rng: Rng, n: int) -> Values:
    return {"codes": rng.integers(0, 2**30, n, np.uint32), "step": int(rng.integers(2**30)), "n": n}


def _from_the_corners(offset: tuple[int, int, int], rng: Rng, n: int) -> Values:
    """Cells from which a carry travels furthest, or not at all."""
    cells = np.array(list(product([0, 1, 255, 511, 512, 1022, 1023], repeat=3)))
    return {
        "codes": interleaved(cells)[:n],
        "step": int(interleaved(np.array([offset]))[0]),
        "n": n,
    }


_HARD_OFFSETS = [(0, 0, 0), (1, 1, 1), (0, 1, 0), (0, 0, 1023), (512, 512, 512), (1023, 1, 0)]


def _moved(codes: Array, step: int, n: int) -> Values:
    def origin(i: int) -> str:
        return f"{_as_cell(codes[i])} moved by {_as_cell(step)}"

    moved = interleaved((_cells(codes) + _cells(np.array([step]))) % 1024)
    return {"moved": _explained(moved, origin, _as_cell)}


morton_add = Exercise(
    name="morton_add",
    title="Find a neighbour without decoding",
    task="""
        `step` is the code of an offset `(dx, dy, dz)`. Write to `moved[i]` the code of the cell
        that lies that far from `codes[i]`, where each axis wraps round at 1024. For example, the
        code of (1, 0, 0) is 4, and that cell moved by itself is (2, 0, 0), whose code is 32.

        To decode, add and encode is over the budget. Add the bits where they are.
    """,
    kernels=[Signature("morton_add", 64, codes=_U32S, step=ti.u32, moved=_U32S, n=ti.i32)],
    sizes=awkward_sizes(64),
    inputs=[
        lambda rng, n: {"codes": digits(rng, np.uint32, n), "step": 4, "n": n},
        lambda rng, n: {**_any_step(rng, n), "step": 2**30 - 1},
        _any_step,
        *(
            HardCase("long carries", 7**3, partial(_from_the_corners, offset))
            for offset in _HARD_OFFSETS
        ),
        largest(_any_step, 20_000),
    ],
    in_hex=["codes", "moved"],
    reference=_moved,
    padded=["codes", "moved"],
    budgets=[Budget("work", 64 * 24, "One addition for each axis is enough.")],
    hints=[
        "Take one axis: `code & mask` and `step & mask`. What goes wrong if you add them?",
        "A carry lands in a gap and stays there. What would the gap have to hold to pass it on?",
        "Fill the gaps of one operand with ones, by `code | ~mask`. Mask the sum again.",
    ],
    timing_size=1 << 22,
)


def _noise(rng: Rng, n: int, scale: float = 1) -> Values:
    return {"samples": rng.integers(-9, 10, (n, 2)) * scale}


def _tone(rng: Rng, n: int, turns: int) -> Values:
    angles = 2 * np.pi * turns * np.arange(n) / n
    return {"samples": np.c_[np.cos(angles), np.sin(angles)].astype(np.float32)}


def _bits_of(samples: Array) -> int:
    return len(samples).bit_length() - 1


def _all_stages(host: Host, samples: Array) -> dict[str, HostBuffer]:
    n, bits, vec2 = len(samples), _bits_of(samples), ti.math.vec2
    source = host.input("samples", samples, vec2)
    shuffled, spectrum = host.output("shuffled", vec2, n), host.output("spectrum", vec2, n)
    for target in (shuffled, spectrum):  # One is kept as it is, for the sake of the feedback.
        host.dispatch("reverse_order", gpu.groups_for(n, 64), source, target, bits)
    for stage in range(bits):
        host.dispatch("butterflies", gpu.groups_for(n // 2, 64), spectrum, 1 << stage)
    return {"shuffled": shuffled, "spectrum": spectrum}


def _spectrum(samples: Array) -> Values:
    order = [int(f"{i:0{_bits_of(samples)}b}"[::-1], 2) for i in range(len(samples))]
    spectrum = np.fft.fft(samples.astype(np.float64) @ [1, 1j])
    size = np.full(len(samples), abs(spectrum).max())
    return {
        "shuffled": samples[order],
        "spectrum": Expected(np.c_[spectrum.real, spectrum.imag], magnitude=size),
    }


fft_stage = Exercise(
    name="fft_stage",
    title="Optional: a Fourier transform, by the bits of an index",
    task="""
        The fast Fourier transform is all a matter of an index's bits. It takes `2**bits` complex
        numbers, at least two, each a `vec2` with the real part in `x`. Write its two kernels, and
        the result will be that of `np.fft.fft`.

        1. `reverse_order` copies `samples[i]` to `shuffled[j]`, where `j` is the `bits` bits of
           `i` in reverse. With 3 bits, 1 goes to 4, and 6 to 3.
        2. `butterflies` is one stage, in place. The host dispatches it with `half` at 1, 2, 4 and
           so on, and an invocation for each *pair*. A pair is a slot whose index has the bit `half`
           clear, holding `a`, and the slot `half` further on, holding `b`. They become `a + w * b`
           and `a - w * b`. Here `w` is `cos(angle) + i sin(angle)`, and `angle` is
           `-π * (slot % half) / half`.

        The spectrum's tolerance is relative to its largest element.
    """,
    kernels=[
        Signature("reverse_order", 64, samples=_VEC2S, shuffled=_VEC2S, bits=ti.i32),
        Signature("butterflies", 64, spectrum=_VEC2S, half=ti.i32),
    ],
    sizes=[2, 4, 8, 64, 256],
    inputs=[
        _noise,
        HardCase("one pure tone", 128, partial(_tone, turns=37)),
        HardCase("tiny samples", 16, partial(_noise, scale=2.0**-60)),
        Largest("`bits` up to 12", 4096, _noise),
    ],
    reference=_spectrum,
    host=_all_stages,
    tolerance=Tolerance(1e-4),
    budgets=[Budget("max_global_reads", 12, "A butterfly needs only its own two numbers.")],
    hints=[
        "To reverse, take the lowest bit off `i` and push it onto `j`, `bits` times.",
        "Spread the pair's number as this chapter spreads a coordinate, but make just one gap: "
        "keep the bits below `half`, and move the others up by one.",
        "`vec2 * vec2` is not a complex product. That is `(w.x * b.x - w.y * b.y, "
        "w.x * b.y + w.y * b.x)`.",
    ],
    equivalent={"16 turns in: for bit in range(bits):": "The task stops at 12 bits."},
    timing_size=1 << 16,
)
