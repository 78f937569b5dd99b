"""One pass of the radix sort: a stable split of the keys by an 8-bit digit.

A key's new place is the sum of three counts:

- all keys with a smaller digit,
- the keys with the same digit in earlier tiles,
- and those with the same digit earlier in its own tile.

A workgroup first sorts its tile in workgroup memory, which gives the third. The keys with one digit
then lie side by side, and move to the output together, by one offset that holds the other two.

It is stable because keys with one digit get their places in the order in which the input lies: by
tile (step 4), by subgroup (step 2), and then by row and by lane (step 3). Atomics never decide a
place, only counts and masks, which are the same in any order.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import gpucourse as gpu
from gpucourse.algorithms.digit_look_back import claim_tile, look_back, publish_total
from gpucourse.algorithms.items import each_item, own_run, striped
from gpucourse.algorithms.ranking import DIGIT_BITS, DIGITS, new_cursors, take_place
from gpucourse.algorithms.tuning import Tile
from gpucourse.algorithms.workgroup import scan_array
from gpucourse.language.stand_in import ti

PASSES = 32 // DIGIT_BITS


@gpu.func
def ordered_bits(bits: Any, is_signed: Any, is_float: Any) -> Any:
    """Turns a key's bits into a u32 that sorts as the key does."""
    if ti.static(is_float):
        magnitude = bits & 0x7FFFFFFF  # Zero goes to the middle of the range, and the rest around.
        if magnitude > 0x7F800000:  # More than infinity.
            return ti.u32(0xFFFFFFFF)  # Every NaN goes last, as in NumPy.
        return 0x80000000 - magnitude if (bits >> 31) != 0 else 0x80000000 + magnitude
    return bits ^ 0x80000000 if ti.static(is_signed) else bits


@cache
def pass_kernel(key: Any, value: Any, tiling: Tile) -> gpu.Kernel:
    """`key` and `value` are types, and `value` is None for keys alone. `tuning.py` explains the
    fields of `tiling`, and `radix_sort.py` prepares two of the buffers:

    - With a look-back, `starts` is the chapter's `firsts`, and `state` its tickets and `status`.
    - Without, `starts` has an entry for each digit and tile, and `state` is not used.
    """
    items, tile_size, unrolled = tiling.items, tiling.size, tiling.unrolled
    lanes, subgroups, mark_every = tiling.subgroup_size, tiling.subgroups, tiling.mark_every
    looks_back, window, early_values = tiling.single_pass, tiling.window, tiling.early_values
    is_signed, is_float = key.kind == "i", key.is_float
    has_values, value_type = value is not None, value or key  # Unused buffers need a type too.
    digits_each = -(-DIGITS // tiling.workgroup_size)  # For each invocation, rounded up.
    padding = 0x7FFFFFFF if is_signed else 0xFFFFFFFF  # Fills the last tile, and sorts to its end.

    @gpu.func
    def digit_of(bits: Any, pass_number: Any) -> Any:
        ordered = ordered_bits(bits, is_signed, is_float)
        return ti.i32((ordered >> (pass_number * DIGIT_BITS)) % DIGITS)

    @gpu.func
    def digit_again(bits: Any, pass_number: Any) -> Any:
        """The same digit by other steps. Otherwise the compiler keeps each digit in a register from
        its first use on, and fewer workgroups fit on the GPU at once."""
        later_bits = (PASSES - 1 - pass_number) * DIGIT_BITS
        return ti.i32((ordered_bits(bits, is_signed, is_float) << later_bits) >> (32 - DIGIT_BITS))

    @gpu.func
    def load_rows(t: gpu.Thread, source: Any, tile: Any, n: Any, held: Any) -> None:
        """A subgroup takes one consecutive part of the tile, in `items` rows. A row is one element
        for each lane: with 4 lanes, lane 1 holds elements 1, 5, 9, … of its subgroup's part."""
        first = tile * tile_size + t.subgroup_id * lanes * items + t.subgroup_invocation_id
        if (tile + 1) * tile_size <= n:
            for row in each_item(items, unrolled):
                held[row] = ti.bit_cast(source[first + row * lanes], ti.u32)
        else:
            for row in each_item(items, unrolled):
                i = first + row * lanes
                held[row] = ti.bit_cast(source[i], ti.u32) if i < n else padding

    @gpu.kernel(workgroup_size=tiling.workgroup_size, checked=False)
    def split_by_digit(
        t: gpu.Thread,
        keys: gpu.ReadOnly[key],
        values: gpu.ReadOnly[value_type],
        sorted_keys: gpu.Buffer[key],
        sorted_values: gpu.Buffer[value_type],
        starts: gpu.ReadOnly[ti.u32],
        state: gpu.Buffer[ti.u32],
        n: ti.i32,
        pass_number: ti.i32,
    ) -> None:
        staged = gpu.shared(ti.u32, tile_size)  # The tile, once it is in order.
        # For each digit: its count in this tile, then its first place there, then how far it moves.
        offsets = gpu.shared(ti.i32, DIGITS)
        cursors, marks = new_cursors(t, subgroups, mark_every > 0)
        # The digits that this invocation sees to in steps 2 and 4, and their counts in this tile.
        own_digits, own_counts = own_run(t, DIGITS), gpu.local(ti.i32, digits_each)
        # Nobody clears `state` between passes. Its flags count on from `origin` instead.
        tile, origin = t.workgroup_index, ti.u32(0)
        if ti.static(looks_back):
            tile, origin = claim_tile(t, state, (n + tile_size - 1) // tile_size)

        # 1. Each subgroup counts the digits of its keys.
        held = gpu.local(ti.u32, items)
        load_rows(t, keys, tile, n, held)
        for row in each_item(items, unrolled):
            gpu.atomic_add(cursors[t.subgroup_id, digit_of(held[row], pass_number)], 1)
        gpu.barrier()

        # 2. A scan over digits, then subgroups, turns each count into a first place in the tile.
        for digit in own_digits:
            count = 0
            for subgroup in range(subgroups):
                count += cursors[subgroup, digit]
            offsets[digit] = own_counts[digit % digits_each] = count
            if ti.static(looks_back):  # Early, so that later tiles need not wait for step 3.
                publish_total(state, tile, digit, origin, count)
        scan_array(t, offsets, offsets, DIGITS, ti.i32, subgroups)  # Exclusive, and in place.
        for digit in own_digits:  # Within a digit, each subgroup starts where the one before ends.
            place = offsets[digit]
            for subgroup in range(subgroups):
                cursors[subgroup, digit], place = place, place + cursors[subgroup, digit]
        gpu.barrier()

        # 3. Row by row, each key takes the next place for its digit, which keeps the sort stable.
        places = gpu.local(ti.i32, items)
        for row in each_item(items, unrolled):
            digit = digit_again(held[row], pass_number)
            by_marks = mark_every > 0 and row % mark_every == 0  # Only the speed differs.
            places[row] = take_place(t, cursors, marks, digit, by_marks, lanes)
            staged[places[row]] = held[row]
        if ti.static(has_values):
            if ti.static(early_values):  # Over the keys. They arrive while step 4 waits.
                load_rows(t, values, tile, n, held)

        # 4. Find how far each digit's keys move, from their place in the tile to the output.
        for digit in own_digits:
            if ti.static(looks_back):
                # `starts` counts on from one pass to the next, and each pass has n keys.
                smaller = ti.i32(starts[pass_number * DIGITS + digit]) - pass_number * n
                count = own_counts[digit % digits_each]
                start = smaller + look_back(state, tile, digit, origin, count, window)
            else:
                start = ti.i32(starts[digit * t.num_workgroups.x + tile])
            offsets[digit] = start - offsets[digit]
        gpu.barrier()

        # 5. Write the keys out, then send the values the same way.
        length = n - tile * tile_size  # Any place from here on holds padding.
        targets = gpu.local(ti.i32, items)
        for k in each_item(items, unrolled):
            place = striped(t, k, 1)  # Neighbouring invocations take neighbouring places.
            bits = staged[place]
            targets[k] = place + offsets[digit_of(bits, pass_number)]
            if place < length:
                sorted_keys[targets[k]] = ti.bit_cast(bits, key)
        if ti.static(has_values):
            if ti.static(not early_values):
                load_rows(t, values, tile, n, held)
            gpu.barrier()  # All keys have left `staged`, so the values can have it.
            for row in each_item(items, unrolled):
                staged[places[row]] = held[row]
            gpu.barrier()
            for k in each_item(items, unrolled):
                if striped(t, k, 1) < length:
                    sorted_values[targets[k]] = ti.bit_cast(staged[striped(t, k, 1)], value_type)

    return split_by_digit
