"""Chapter 16: pass graphs and platforms."""

from __future__ import annotations

from typing import Any

import numpy as np

import gpucourse as gpu
from gpucourse.curriculum.chapters import in_wgsl
from gpucourse.curriculum.hard_cases import (
    FITS_16_BITS,
    Draw,
    any_integers,
    counted,
    drawn,
    integer_cases,
    lone_values,
    long_sides,
)
from gpucourse.curriculum.inputs import Array, Rng, Values, blocks, digits, whole_range
from gpucourse.grading import (
    Budget,
    Exercise,
    HardCase,
    Host,
    HostBuffer,
    Largest,
    Signature,
    awkward_sizes,
)
from gpucourse.grading.exercise import Inputs
from gpucourse.language.stand_in import ti

_I32S, _U32S, _GRID = gpu.Buffer[ti.i32], gpu.Buffer[ti.u32], gpu.Buffer[ti.i32, 2]


def _heights(rng: Rng, size: tuple[int, int], draw: Draw) -> Values:
    return {"heights": draw(size[::-1])}


from_wgsl = Exercise(
    name="from_wgsl",
    not_in_wgsl="Its task is to port a shader from WGSL.",
    title="Port a WGSL shader",
    task="""
        Write this shader as a kernel of the course. Our buffers have two dimensions, indexed
        `[row, column]`, so their `shape` replaces `size`. Note that WGSL's `select` takes the value
        for *false* first.

        ```wgsl
        @group(0) @binding(0) var<storage, read> heights: array<i32>;
        @group(0) @binding(1) var<storage, read_write> slopes: array<i32>;
        @group(0) @binding(2) var<uniform> size: vec2<u32>;

        @compute @workgroup_size(8, 4)
        fn main(@builtin(global_invocation_id) id: vec3<u32>) {
          if any(id.xy >= size) { return; }
          let row = id.y * size.x;
          let other = select(id.x - 1u, 0u, id.x == 0u);
          slopes[row + id.x] = heights[row + id.x] - heights[row + other];
        }
        ```
    """,
    kernels=[Signature("from_wgsl", (8, 4), heights=_GRID, slopes=_GRID)],
    sizes=[(1, 1), (5, 3), (8, 4), (9, 5), (7, 18), (33, 6)],
    inputs=[
        drawn(_heights, digits, np.int32),
        *integer_cases(_heights, np.int32, (19, 11)),
        *long_sides(drawn(_heights, whole_range, np.int32), square=270),
    ],
    reference=lambda heights: {"slopes": np.diff(heights, axis=1, prepend=heights[:, :1])},
    budgets=[Budget("max_global_reads", 2, "The original reads two heights.")],
    hints=[
        "`id.x` is the column and `id.y` the row. `size.x` is `heights.shape[1]`.",
        "`other` is the column to the left, or column 0 itself at the edge.",
    ],
    timing_size=(2048, 2048),
)


def _rises(values: Array, n: int) -> Values:
    rising = np.append(values[1:] > values[:-1], False).astype(np.int32)
    return {"rises": blocks(rising, 64, 0).sum(axis=1)}


from_hlsl = Exercise(
    name="from_hlsl",
    wgsl_stub=in_wgsl.FROM_HLSL,
    title="Find and fix three bugs in a port",
    task="""
        This Unity shader is right. Somebody has ported it, and mistranslated three things.

        ```hlsl
        StructuredBuffer<uint> values;
        RWStructuredBuffer<int> rises;
        uint n;
        groupshared int total;

        [numthreads(64, 1, 1)]
        void CountRises(uint3 g : SV_DispatchThreadID, uint3 group : SV_GroupID,
                        uint i : SV_GroupIndex)
        {
          if (i == 0) total = 0;
          GroupMemoryBarrierWithGroupSync();
          if (g.x + 1 < n && values[g.x + 1] > values[g.x]) InterlockedAdd(total, 1);
          GroupMemoryBarrierWithGroupSync();
          if (i == 0) rises[group.x] = total;
        }
        ```
    """,
    kernels=[Signature("from_hlsl", 64, values=_U32S, rises=_I32S, n=ti.i32)],
    sizes=awkward_sizes(64),
    inputs=[
        *any_integers(counted("values"), np.uint32),
        lambda rng, n: {"values": np.arange(n, dtype=np.uint32), "n": n},
        lone_values(counted("values"), np.uint32),
    ],
    reference=_rises,
    padded=["values"],
    budgets=[Budget("max_global_reads", 2, "The original reads two values.")],
    hints=[
        "Chapter 01 has the table of HLSL's names for the IDs.",
        "What does `Interlocked` promise?",
        "In HLSL a *group* is a workgroup. A subgroup is a *wave*.",
    ],
    timing_size=1 << 22,
    equivalent={"16 bits in: rises[t.workgroup_id.x] = total[0]": FITS_16_BITS},
)


def _in_used_memory(host: Host, distances: Array, n: int) -> dict[str, HostBuffer]:
    groups = gpu.groups_for(n, 64)
    flags = host.output("flags", ti.i32, n, padded=True)
    counts = host.output("counts", ti.i32, groups)
    host.dispatch("flag_near", groups, host.input("distances", distances, padded=True), flags, n)
    host.dispatch("count_near", groups, flags, counts, n)
    return {"flags": flags, "counts": counts}


def _near(distances: Array, n: int) -> Values:
    flags = (distances < 5).astype(np.int32)
    return {"flags": flags, "counts": blocks(flags, 64, 0).sum(axis=1)}


stale_memory = Exercise(
    name="stale_memory",
    title="Make two passes safe for reused memory",
    task="""
        `flag_near` should give each of the first `n` distances a flag: 1 if it is below 5, or else
        0. `count_near` should write the number of flags that are set in each workgroup's share to
        `counts`. Both worked for years on large buffers of zeros. Now a pass graph hands them
        used memory, and they go wrong in three ways. Fix them, without another pass.
    """,
    kernels=[
        Signature("flag_near", 64, distances=_I32S, flags=_I32S, n=ti.i32),
        Signature("count_near", 64, flags=_I32S, counts=_I32S, n=ti.i32),
    ],
    sizes=awkward_sizes(64),
    inputs=[
        *any_integers(counted("distances"), np.int32),
        lone_values(lambda rng, n, draw: {"distances": 5 - draw(n), "n": n}, np.int32),
    ],
    reference=_near,
    host=_in_used_memory,
    budgets=[
        Budget("max_global_reads", 2, "Let each invocation read its own element."),
        Budget(
            "global_atomics",
            2,
            "`gpu.barrier()` does not order a buffer, so even an atomic clear may land after "
            "another invocation's add. Count in workgroup memory.",
        ),
    ],
    hints=[
        "What is in `flags[g]` when the body is far? And when `g` is past `n`?",
        "Nobody clears `counts`, and `gpu.barrier()` would not order a clearing store to it.",
        "Count in workgroup memory, and let one invocation store the result.",
    ],
    timing_size=1 << 22,
    equivalent={
        "16 bits in: flags[g] = 1 if distances[g] < 5 else 0": FITS_16_BITS,
        "16 bits in: counts[t.workgroup_id.x] = ours[0]": FITS_16_BITS,
    },
)


def _random_graphs(rng: Rng, n: int) -> Values:
    """Pass k writes buffer k + 1. The first graph is one chain, and the others have flaws."""
    writes = np.uint32(2) << (np.arange(n, dtype=np.uint32) % 16)
    reads = writes >> 1
    for k in range(16, n):
        highest = 19 if rng.random() < 0.15 else k % 16 + 1
        reads[k] = sum(1 << int(bit) for bit in set(rng.integers(0, highest, rng.integers(0, 4))))
    order = np.concatenate([first + rng.permutation(16) for first in range(0, n, 16)])
    return {"reads": reads[order], "writes": writes[order]}


def _graphs_of(reads: Any, writes: Any) -> Inputs:
    """One graph, with its passes in order, then in reverse, and then shuffled."""

    def inputs(rng: Rng, n: int) -> Values:
        order = np.r_[np.arange(16), np.arange(16)[::-1], rng.permutation(16)][:n]
        masks = np.array(np.broadcast_arrays(reads, writes, _PASSES)[:2], np.uint32)
        return {"reads": masks[0, order], "writes": masks[1, order]}

    return inputs


_PASSES = np.arange(16, dtype=np.int64)  # In a browser, NumPy's own choice has 32 bits.
_LOW, _HIGH = 2 << _PASSES, 1 << 16 + _PASSES  # A buffer for each pass: 1 to 16, or 16 to 31.
_HARD_GRAPHS = {
    "a chain up to buffer 31": _graphs_of(np.r_[1, _HIGH[:-1]], _HIGH),
    "a chain down from buffer 31": _graphs_of(np.r_[_HIGH[1:], 0], _HIGH),
    "passes that write two buffers": _graphs_of(4**_PASSES, 6 * 4**_PASSES % 2**32),
    "passes that read all earlier buffers": _graphs_of(_LOW - 1, _LOW),
    "passes that write nothing": _graphs_of(_PASSES % 4, 2 * (_PASSES == 1)),
    "passes that read nothing": _graphs_of(0, _LOW),
    "passes that read what they write": _graphs_of(_LOW * (_PASSES % 2) + 1, _LOW),
    "one long cycle": _graphs_of(np.roll(_LOW, 1), _LOW),
    "nobody writes buffer 31": _graphs_of(2**31 * (_PASSES % 2) + 1, _LOW),
}


def _waves(reads: Array, writes: Array) -> Values:
    needed, written = reads.reshape(-1, 16), writes.reshape(-1, 16)
    waves = np.full(needed.shape, -1)
    for number in range(16):
        ready = np.bitwise_or.reduce(written * (waves >= 0), axis=1, initial=1, keepdims=True)
        waves[(waves < 0) & (needed & ready == needed)] = number
    return {"waves": waves.ravel()}


plan_waves = Exercise(
    name="plan_waves",
    title="Schedule a graph on the GPU",
    task="""
        Each workgroup plans a graph of its own with 16 passes, one for each invocation. Bit `b` of
        `reads[g]` is set if pass `g` reads buffer `b`, and likewise for `writes[g]`. Buffer 0 is
        imported and has no writer, and no buffer has two. Write each pass's wave to `waves`: the
        first, counting from 0, before which all that it reads is ready. Write -1 for a pass that
        can never run, because of a cycle or a buffer that nobody writes.
    """,
    kernels=[Signature("plan_waves", 16, reads=_U32S, writes=_U32S, waves=_I32S)],
    sizes=[16, 32, 160],
    inputs=[
        _random_graphs,
        *(HardCase(about, 48, graphs) for about, graphs in _HARD_GRAPHS.items()),
        Largest("up to 70 graphs", 70 * 16, _random_graphs),
    ],
    in_hex=["reads", "writes"],
    reference=_waves,
    budgets=[Budget("max_global_reads", 4, "Read your own masks once, and share what is ready.")],
    hints=[
        "Keep the ready buffers as one mask in workgroup memory. It starts as 1.",
        "A pass can run if `needed & ready == needed`. It then adds its writes with `atomic_or`.",
        "Go round 16 times. Each time, everyone must have looked before anyone adds, and everyone "
        "must have added before anyone looks again.",
    ],
    equivalent={"plan_waves: range(16) -> range(16 + 1)": "Nobody joins a seventeenth wave."},
)
