"""All overlapping pairs of boxes: the broad phase of collision detection.

Each leaf of the BVH walks the part of the tree to its right, so each pair is found once. It steps
down into a node that its box overlaps, and otherwise follows the node's escape link, which needs no
stack. Neighbouring invocations hold neighbouring boxes, so they mostly walk the same way.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import gpucourse as gpu
from gpucourse.algorithms.bvh import END, NODE, Node, as_boxes, build_into, refuse_bad_box
from gpucourse.algorithms.copying import clear
from gpucourse.algorithms.operands import Scratch, output
from gpucourse.language.inspection import mistake
from gpucourse.language.stand_in import ti
from gpucourse.language.types import I32, U32

MOST_PAIRS = 2**28
_WORKGROUP_SIZE = 128
_GUESSED_PAIRS_PER_BOX = 4
# An atomic stalls the whole subgroup, so each invocation saves up its first pairs.
_HELD_PAIRS = 12


@gpu.func
def write_pair(pairs: Any, slot: Any, i: Any, j: Any) -> None:
    if slot < ti.u32(pairs.shape[0]):
        pairs[slot, 0], pairs[slot, 1] = min(i, j), max(i, j)


@cache
def _pairs_kernel(asserts: bool) -> gpu.Kernel:
    """It counts pairs in the last word of `outcome`, up to the limit, and writes those that there
    is room for. If it `asserts` that all fit, the count never stays above the limit."""

    @gpu.func
    def take_slots(outcome: Any, wanted: Any, limit: Any) -> Any:
        last = outcome.shape[0] - 1
        first = gpu.atomic_add(outcome[last], wanted)
        if ti.static(asserts):
            if first + wanted > limit:
                gpu.atomic_min(outcome[last], limit)
            assert first + wanted <= limit, "there are more pairs than the output has room for"
        return first

    @gpu.kernel(workgroup_size=_WORKGROUP_SIZE, checked=False)
    def find_pairs(
        t: gpu.Thread,
        nodes: gpu.ReadOnly[Node],
        n: ti.i32,
        pairs: gpu.Buffer[ti.i32, 2],
        outcome: gpu.Buffer[ti.u32],
        limit: ti.u32,
    ) -> None:
        mine = nodes[n - 1 + min(t.global_invocation_index, n - 1)]  # The last has nothing to do.
        held, count = gpu.local(ti.i32, _HELD_PAIRS), 0
        current = mine.escape
        while current != END:
            # The walk has a loop of its own, which the compiler keeps tight as it holds no atomic.
            overflow = END
            while current != END and overflow == END:
                node = nodes[current]
                current = node.escape
                if ((node.lower <= mine.upper) & (mine.lower <= node.upper)).all():
                    if node.left >= 0:
                        current = node.left
                    elif count < _HELD_PAIRS:
                        held[count] = ~node.left
                        count += 1
                    else:
                        overflow = ~node.left
            if overflow != END:
                slot = take_slots(outcome, 1, limit)
                write_pair(pairs, slot, ~mine.left, overflow)
                if slot >= limit:
                    break

        # One atomic finds room for all that the subgroup holds.
        total, first = gpu.subgroup_sum(count), ti.u32(0)
        if t.subgroup_invocation_id == 0 and total > 0:
            first = take_slots(outcome, total, limit)
        first = gpu.subgroup_broadcast(first, 0) + gpu.subgroup_exclusive_sum(count)
        for k in range(count):
            write_pair(pairs, first + k, ~mine.left, held[k])

    return find_pairs


@gpu.kernel(workgroup_size=_WORKGROUP_SIZE, checked=False)
def copy_pairs(t: gpu.Thread, roomy: gpu.ReadOnly[ti.i32, 2], pairs: gpu.Buffer[ti.i32, 2]) -> None:
    i = t.global_invocation_index
    if i < pairs.shape[0]:
        pairs[i, 0], pairs[i, 1] = roomy[i, 0], roomy[i, 1]


def _queue(
    boxes: tuple[gpu.Buffer[Any], gpu.Buffer[Any]],
    pairs: gpu.Buffer[Any],
    outcome: gpu.Buffer[Any],
    asserts: bool,
    limit: int,
    scratch: Scratch,
) -> None:
    n = len(boxes[0])
    if n == 0:
        clear(outcome, len(outcome))
        return
    nodes = scratch.get("nodes", NODE, 2 * n)
    build_into(*boxes, nodes, outcome, asserts, scratch)
    groups = gpu.groups_for(n, _WORKGROUP_SIZE)
    _pairs_kernel(asserts).dispatch(groups, nodes, n, pairs, outcome, limit)


def _search(
    lower: gpu.Buffer[Any], upper: gpu.Buffer[Any], pairs: gpu.Buffer[Any], scratch: Scratch
) -> int:
    outcome = scratch.get("fault and count", U32, 2)
    scratch.planned(_queue, (lower, upper), pairs, outcome, False, MOST_PAIRS)
    fault, count = outcome.to_numpy().tolist()
    refuse_bad_box(fault, len(lower))
    if count > MOST_PAIRS:
        raise mistake(f"These boxes overlap in more pairs than the limit of {MOST_PAIRS:,}.")
    return int(count)


def _require_rows(out: Any) -> None:
    if not isinstance(out, gpu.Buffer) or out.element != I32 or out.shape[1:] != (2,):
        raise mistake(f"The output must be an (m, 2) buffer of i32, and is {out!r:.80}.")


def queue_overlapping_pairs(
    lower: Any,
    upper: Any,
    out: gpu.Buffer[Any],
    count: gpu.Buffer[Any],
    *,
    scratch: Scratch | None = None,
) -> None:
    """As `overlapping_pairs_into`, with no readback, so that it can be recorded. Their number
    goes to `count`, a buffer of one u32. Pairs that do not fit are a fault at the next readback."""
    _require_rows(out)
    output(count, U32, 1, "count")
    (scratch or Scratch()).planned(_queue, as_boxes(lower, upper), out, count, True, len(out))


def overlapping_pairs_into(
    lower: Any, upper: Any, out: gpu.Buffer[Any], *, scratch: Scratch | None = None
) -> int:
    """As `overlapping_pairs`, into the first rows of an (m, 2) buffer of i32. Gives their number.

    If they do not all fit, that is an error which says how many there are.
    """
    _require_rows(out)
    count = _search(*as_boxes(lower, upper), out, scratch or Scratch())
    if count > len(out):
        raise mistake(f"There are {count:,} pairs, and the output has room for {len(out):,}.")
    return count


def overlapping_pairs(lower: Any, upper: Any, *, scratch: Scratch | None = None) -> gpu.Buffer[Any]:
    """An (m, 2) buffer of every (i, j) with i < j whose boxes overlap or touch, in any order."""
    lower, upper = as_boxes(lower, upper)
    scratch = scratch or Scratch()
    roomy = gpu.empty(I32, (_GUESSED_PAIRS_PER_BOX * len(lower), 2), "found pairs")
    count = _search(lower, upper, roomy, scratch)
    pairs = gpu.empty(I32, (count, 2), "pairs")
    if count > len(roomy):
        _search(lower, upper, pairs, scratch)
    else:
        copy_pairs.dispatch(gpu.groups_for(count, _WORKGROUP_SIZE), roomy, pairs)
    return pairs
