"""Histogram: how often each value occurs.

Each workgroup counts many tiles into bins of its own in workgroup memory, where atomics are cheap,
and adds those to the result once. Bins too many for workgroup memory are counted in the buffer.

The result must start as zeros, which takes a dispatch. Where there are fences, the workgroups add
to totals in the scratch instead, and the last to finish moves those out and leaves zeros behind.
"""

from __future__ import annotations

from functools import cache, lru_cache
from numbers import Integral
from typing import Any

import gpucourse as gpu
from gpucourse.algorithms.copying import clear
from gpucourse.algorithms.items import each_item, striped
from gpucourse.algorithms.operands import INTEGERS, MOST_ELEMENTS, Scratch, as_buffer, output
from gpucourse.algorithms.tuning import Tile, tile_for
from gpucourse.algorithms.workgroup import scan_array, take_ticket
from gpucourse.language.inspection import mistake
from gpucourse.language.stand_in import ti
from gpucourse.language.types import U32
from gpucourse.runtime.backends import current_device
from gpucourse.runtime.replay import recorded_whole

_FEW_BINS, _MOST_PRIVATE_BINS = 256, 4096
_FIRST_TOTAL = 32  # The count of finished workgroups comes first, in a cache line of its own.
# For calls that bring no scratch. It stays at 17 KB, and dispatches run in order, so all share it.
_scratch_on: Any = lru_cache(maxsize=1)(lambda device: Scratch())


@gpu.func
def count_value(bins: Any, value: Any, bin_count: Any) -> None:
    if ti.u32(value) < ti.u32(bin_count):  # As a u32, a negative value is too large.
        gpu.atomic_add(bins[value], 1)


@cache
def histogram_kernel(
    element: Any, private_size: int, tiling: Tile, tally: Any = count_value, scans: bool = False
) -> gpu.Kernel:
    """Calls `tally(bins, value, bin_count)` for each value. A `private_size` of 0 means no bins in
    workgroup memory. In a single pass, it can give the counts' exclusive scan instead."""
    size, items, tile_size = tiling.workgroup_size, tiling.items, tiling.size
    subgroups, unrolled, vector = tiling.subgroups, tiling.unrolled, tiling.vector

    @gpu.func
    def tally_tiles(t: gpu.Thread, values: Any, n: Any, bins: Any, bin_count: Any) -> None:
        for tile in range(t.workgroup_index, (n + tile_size - 1) // tile_size, t.num_workgroups.x):
            start = tile * tile_size
            if start + tile_size <= n:
                # All loads come before the first atomic, so that they wait for memory together.
                held = gpu.local(element, items)
                for k in each_item(items, unrolled):
                    held[k] = values[start + striped(t, k, vector)]
                for k in each_item(items, unrolled):
                    tally(bins, held[k], bin_count)
            else:
                for i in range(start + t.local_invocation_index, n, size):
                    tally(bins, values[i], bin_count)

    @gpu.func
    def add_tiles(
        t: gpu.Thread, values: Any, n: Any, totals: Any, first: Any, bin_count: Any
    ) -> Any:
        """Counts in workgroup memory, and adds to the totals from `first` on. Gives that memory."""
        private = gpu.shared(ti.u32, private_size)
        own_bins = range(t.local_invocation_index, bin_count, size)
        for b in own_bins:
            private[b] = 0
        gpu.barrier()
        tally_tiles(t, values, n, private, bin_count)
        gpu.barrier()
        for b in own_bins:
            if private[b] != 0:
                gpu.atomic_add(totals[first + b], private[b])
        return private

    def count_tiles(
        t: gpu.Thread,
        values: gpu.ReadOnly[element],
        counts: gpu.Buffer[ti.u32],
        n: ti.i32,
        bin_count: ti.i32,
    ) -> None:
        if ti.static(private_size == 0):
            tally_tiles(t, values, n, counts, bin_count)
        else:
            add_tiles(t, values, n, counts, 0, bin_count)

    def count_and_hand_over(
        t: gpu.Thread,
        values: gpu.ReadOnly[element],
        counts: gpu.Buffer[ti.u32],
        state: gpu.Buffer[ti.u32],
        n: ti.i32,
        bin_count: ti.i32,
    ) -> None:
        private = add_tiles(t, values, n, state, _FIRST_TOTAL, bin_count)
        gpu.fence()
        gpu.storage_barrier()
        if take_ticket(t, state, t.num_workgroups.x) == t.num_workgroups.x - 1:
            gpu.storage_barrier()
            gpu.fence()
            for b in range(t.local_invocation_index, bin_count, size):
                (private if ti.static(scans) else counts)[b] = gpu.atomic_and(
                    state[_FIRST_TOTAL + b], 0
                )
            if ti.static(scans):
                gpu.barrier()
                scan_array(t, private, counts, bin_count, ti.u32, subgroups)

    chosen = count_and_hand_over if tiling.single_pass and private_size else count_tiles
    return gpu.kernel(workgroup_size=size, checked=False)(chosen)


@recorded_whole
def count_into(
    values: gpu.Buffer[Any],
    n: int,
    counts: gpu.Buffer[Any],
    bins: int,
    scratch: Scratch,
    tally: Any = count_value,
    scans: bool = False,
) -> None:
    """Counts the first n values, as `histogram_kernel` does."""
    tiling = tile_for("count_digits" if scans else "histogram", n)
    private_size = (
        _FEW_BINS if bins <= _FEW_BINS else _MOST_PRIVATE_BINS * (bins <= _MOST_PRIVATE_BINS)
    )
    kernel = histogram_kernel(values.element, private_size, tiling, tally, scans)
    workgroups = min(tiling.count(n), tiling.most_workgroups)
    if tiling.single_pass and private_size:
        state = scratch.state("bin totals", _FIRST_TOTAL + private_size)
        kernel.dispatch(workgroups or 1, values, counts, state, n, bins)
    else:
        clear(counts, bins)
        kernel.dispatch(workgroups, values, counts, n, bins)


def checked_bins(bins: Any) -> int:
    if not isinstance(bins, int | Integral) or not 0 <= int(bins) < MOST_ELEMENTS:
        raise mistake(f"`bins` is the number of bins, below {MOST_ELEMENTS:,}, not {bins!r:.60}.")
    return int(bins)


def histogram(
    x: Any, bins: int, *, out: gpu.Buffer[Any] | None = None, scratch: Scratch | None = None
) -> gpu.Buffer[Any]:
    """Element b is how many of the integers in x equal b, as a u32. Other values are ignored."""
    values, bins = as_buffer(x, "x", INTEGERS), checked_bins(bins)
    counts = output(out, U32, bins, "counts", values)
    if scratch is None:
        count_into(values, values.shape[0], counts, bins, _scratch_on(current_device()))
    else:
        scratch.planned(count_into, values, values.shape[0], counts, bins)
    return counts
