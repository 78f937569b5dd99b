"""Stable radix sort, least significant digit first: four passes of `radix_pass`.

Where waiting is safe this is Onesweep (Adinets and Merrill, 2022): one read counts the digits of
all four passes, and each pass then reads and writes every key once. Elsewhere each pass first
counts its digits tile by tile and scans those counts.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import gpucourse as gpu
from gpucourse.algorithms.copying import gather, number
from gpucourse.algorithms.digit_look_back import digit_states
from gpucourse.algorithms.histogram import count_into
from gpucourse.algorithms.items import each_item, striped
from gpucourse.algorithms.operands import NUMBERS, Scratch, as_buffer, output, require_same_length
from gpucourse.algorithms.radix_pass import PASSES, ordered_bits, pass_kernel
from gpucourse.algorithms.ranking import DIGIT_BITS, DIGITS
from gpucourse.algorithms.scan import scan_into
from gpucourse.algorithms.tuning import Tile, tile_for
from gpucourse.language.inspection import mistake
from gpucourse.language.stand_in import ti
from gpucourse.language.types import I32, U32
from gpucourse.runtime.replay import recorded_whole

Buffers = tuple[Any, ...]  # (keys,) or (keys, values)


@cache
def _tally_all_digits(key: Any) -> Any:
    is_signed, is_float = key.kind == "i", key.is_float

    @gpu.func
    def tally(bins: Any, value: Any, bin_count: Any) -> None:
        bits = ordered_bits(ti.bit_cast(value, ti.u32), is_signed, is_float)
        for p in ti.static(range(PASSES)):
            gpu.atomic_add(bins[p * DIGITS + (bits >> (p * DIGIT_BITS)) % DIGITS], 1)

    return tally


@cache
def _count_kernel(key: Any, tiling: Tile) -> gpu.Kernel:
    size, items, tile_size, unrolled = (
        tiling.workgroup_size,
        tiling.items,
        tiling.size,
        tiling.unrolled,
    )
    is_signed, is_float = key.kind == "i", key.is_float

    @gpu.kernel(workgroup_size=size, checked=False)
    def count_digits(
        t: gpu.Thread, keys: gpu.ReadOnly[key], counts: gpu.Buffer[ti.u32], n: ti.i32, shift: ti.i32
    ) -> None:
        bins = gpu.shared(ti.u32, DIGITS)
        own_digits = range(t.local_invocation_index, DIGITS, size)
        for digit in own_digits:
            bins[digit] = 0
        start, held = t.workgroup_index * tile_size, gpu.local(key, items)
        for k in each_item(items, unrolled):
            held[k] = keys[min(start + striped(t, k, 1), n - 1)]
        gpu.barrier()
        for k in each_item(items, unrolled):
            if start + striped(t, k, 1) < n:
                bits = ordered_bits(ti.bit_cast(held[k], ti.u32), is_signed, is_float)
                gpu.atomic_add(bins[(bits >> shift) % DIGITS], 1)
        gpu.barrier()
        for digit in own_digits:  # Digit by digit, so that one scan gives every output place.
            counts[digit * t.num_workgroups.x + t.workgroup_index] = bins[digit]

    return count_digits


@recorded_whole
def sort_into(source: Buffers, result: Buffers, n: int, bits: int, scratch: Scratch) -> None:
    """Sorts the first n keys, and the 32-bit values if there are any."""
    if n == 0:
        return
    key, value = source[0].element, source[1].element if len(source) > 1 else None
    # Float keys make the kernel longer, as values do, so they share that tuning.
    tiling = tile_for("sort_pairs" if value or key.is_float else "sort", n)
    tiles, passes = tiling.count(n), -(-bits // DIGIT_BITS)
    if tiling.single_pass:
        starts, state = (
            scratch.get("digit starts", U32, PASSES * DIGITS),
            digit_states(scratch, tiles),
        )
        count_into(
            source[0], n, starts, PASSES * DIGITS, scratch, _tally_all_digits(key), scans=True
        )
    else:  # The pass has no use for a state then, and is given the counts in its place.
        starts, state = (scratch.get(name, U32, DIGITS * tiles) for name in ("starts", "counts"))
    spare = result
    if passes > 1:
        names = ("spare keys", "spare values")
        spare = tuple(
            scratch.get(name, b.element, n) for name, b in zip(names, source, strict=False)
        )
    kernel = pass_kernel(key, value, tiling)
    for pass_number in range(passes):
        # Back and forth, starting so that the last pass lands in the result.
        target = result if (passes - pass_number) % 2 else spare
        if not tiling.single_pass:
            shift = pass_number * DIGIT_BITS
            _count_kernel(key, tiling).dispatch(tiles, source[0], state, n, shift)
            scan_into(state, starts, DIGITS * tiles, scratch, inclusive=False)
        operands = source[0], source[-1], target[0], target[-1]
        kernel.dispatch(tiles, *operands, starts, state, n, pass_number)
        source = target


def _checked_bits(keys: gpu.Buffer[Any], bits: int) -> int:
    if bits not in range(1, 33) or (bits != 32 and keys.element != U32):
        raise mistake(f"`bits` is from 1 to 32, and below 32 only for u32 keys. It is {bits!r}.")
    return int(bits)


def sort(
    keys: Any, *, bits: int = 32, out: gpu.Buffer[Any] | None = None, scratch: Scratch | None = None
) -> gpu.Buffer[Any]:
    """u32, i32 or f32 keys in ascending order. As in NumPy, -0.0 equals 0.0 and NaN goes last.

    `bits` promises that every key is below 2**bits, which saves a pass for each 8 bits.
    """
    keys = as_buffer(keys, "keys", NUMBERS)
    result = output(out, keys.element, len(keys), "sorted keys", keys)
    (scratch or Scratch()).planned(
        sort_into, (keys,), (result,), len(keys), _checked_bits(keys, bits)
    )
    return result


def sort_pairs(
    keys: Any,
    values: Any,
    *,
    bits: int = 32,
    out: tuple[gpu.Buffer[Any], gpu.Buffer[Any]] | None = None,
    scratch: Scratch | None = None,
) -> tuple[gpu.Buffer[Any], gpu.Buffer[Any]]:
    """As `sort`, and each value moves with its key. Equal keys keep their order."""
    keys, values = as_buffer(keys, "keys", NUMBERS), as_buffer(values, "values")
    require_same_length("values", values, keys)
    if not (out is None or isinstance(out, tuple | list) and len(out) == 2):
        raise mistake("`out` of sort_pairs is a pair of buffers: (keys, values).")
    n, bits, scratch = len(keys), _checked_bits(keys, bits), scratch or Scratch()
    out_keys, out_values = out or (None, None)
    sorted_keys = output(out_keys, keys.element, n, "sorted keys", keys, values)
    sorted_values = output(
        out_values, values.element, n, "sorted values", keys, values, sorted_keys
    )
    if values.element in NUMBERS:
        scratch.planned(sort_into, (keys, values), (sorted_keys, sorted_values), n, bits)
    else:  # Larger values move once, at the end, and their indices make the journey.
        indices, order = number(scratch.get("indices", I32, n), n), scratch.get("order", I32, n)
        sort_into((keys, indices), (sorted_keys, order), n, bits, scratch)
        gather(values, order, sorted_values)
    return sorted_keys, sorted_values
