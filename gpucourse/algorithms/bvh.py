"""A bounding volume hierarchy, with every node built at once.

Over sorted Morton codes, each inner node covers a range of leaves that share a prefix, and splits
where the next bit changes. Node i finds its range and its split from the codes around i alone.
(Karras, "Maximizing Parallelism in the Construction of BVHs, Octrees, and k-d Trees", 2012.)

Karras then climbs from the leaves, and the second child to arrive at a node reads the first one's
box. That needs an atomic that orders other memory, which WGSL does not have. Here a node
takes its box from `box_pyramid` instead, and waits for nobody.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import gpucourse as gpu
from gpucourse.algorithms.box_order import sort_boxes
from gpucourse.algorithms.box_pyramid import (
    BOX,
    FAN_OUT,
    WORKGROUP_SIZE,
    Box,
    bounds_of,
    finish_pyramid,
    raise_levels,
)
from gpucourse.algorithms.morton import as_points
from gpucourse.algorithms.operands import Scratch, output, require_same_length
from gpucourse.language.inspection import mistake
from gpucourse.language.stand_in import ti
from gpucourse.language.taichi_types import to_type
from gpucourse.language.types import U32
from gpucourse.runtime.replay import active_recording

MOST_BOXES = 2**26
END = -1

vec3 = ti.math.vec3

# Each i32 fills the padding after a vec3, so a node takes 32 bytes.
# left: the first child. A leaf has ~i here instead, where i is the index of its box.
# escape: the next node after this one's subtree, or END. A left child's escape is its sibling.
Node = ti.types.struct(lower=vec3, left=ti.i32, upper=vec3, escape=ti.i32)
NODE = to_type(Node, name="Node")


class Bvh(NamedTuple):
    """Node 0 is the root. The n - 1 inner nodes come first, then the n leaves in Morton order."""

    nodes: gpu.Buffer[Any]


@gpu.func
def common_prefix(codes: Any, n: Any, i: Any, j: Any) -> Any:
    """The leading bits that two leaves share, or -1 past the ends. Equal codes go on to the bits of
    their positions, so no two leaves are alike."""
    if j < 0 or j >= n:
        return -1
    differing = codes[i] ^ codes[j]
    return ti.i32(ti.math.clz(differing)) if differing != 0 else 32 + ti.math.clz(i ^ j)


@gpu.func
def node_after(codes: Any, n: Any, last: Any) -> Any:
    """The largest subtree that starts at leaf last + 1."""
    following = last + 1
    if following == n:
        return END
    if common_prefix(codes, n, following, following + 1) > common_prefix(codes, n, following, last):
        return following
    return n - 1 + following


@gpu.func
def farthest_sharing(codes: Any, n: Any, i: Any, direction: Any, bits: Any) -> Any:
    """How far from i the leaves still share more than `bits` bits with it."""
    step = 1
    while common_prefix(codes, n, i, i + 2 * step * direction) > bits:
        step *= 2
    distance = 0
    while step > 0:
        if common_prefix(codes, n, i, i + (distance + step) * direction) > bits:
            distance += step
        step //= 2
    return distance


@gpu.kernel(workgroup_size=WORKGROUP_SIZE, checked=False)
def place_leaves(
    t: gpu.Thread,
    lower: gpu.ReadOnly[vec3],
    upper: gpu.ReadOnly[vec3],
    codes: gpu.ReadOnly[ti.u32],
    order: gpu.ReadOnly[ti.i32],
    nodes: gpu.Buffer[Node],
    pyramid: gpu.Buffer[Box],
) -> None:
    k, n = t.global_invocation_index, lower.shape[0]
    i = order[min(k, n - 1)]
    box = Box(lower[i], upper[i])
    if k < n:
        nodes[n - 1 + k] = Node(box.lower, ~i, box.upper, node_after(codes, n, k))
    raise_levels(t, box, pyramid, 0, n)


@gpu.kernel(workgroup_size=WORKGROUP_SIZE, checked=False)
def build_inner_nodes(
    t: gpu.Thread,
    codes: gpu.ReadOnly[ti.u32],
    pyramid: gpu.ReadOnly[Box],
    nodes: gpu.Buffer[Node],
    n: ti.i32,
) -> None:
    i = t.global_invocation_index
    if i >= n - 1:
        return
    # The range has leaf i at one end, and runs towards the neighbour that is more like it.
    direction = 1 if common_prefix(codes, n, i, i + 1) > common_prefix(codes, n, i, i - 1) else -1
    outside = common_prefix(codes, n, i, i - direction)
    j = i + direction * farthest_sharing(codes, n, i, direction, outside)
    first, last = min(i, j), max(i, j)
    split = first + farthest_sharing(codes, n, first, 1, common_prefix(codes, n, first, last))
    left = n - 1 + split if split == first else split
    box = bounds_of(nodes, pyramid, n, first, last + 1)
    nodes[i] = Node(box.lower, left, box.upper, node_after(codes, n, last))


def as_boxes(lower: Any, upper: Any) -> tuple[gpu.Buffer[Any], gpu.Buffer[Any]]:
    if hasattr(lower, "__len__") and len(lower) > MOST_BOXES:
        raise mistake(f"There are {len(lower):,} boxes, and the limit is {MOST_BOXES:,}.")
    corners = as_points(lower, "lower"), as_points(upper, "upper")
    require_same_length("upper", corners[1], corners[0])
    return corners


def build_into(
    lower: gpu.Buffer[Any],
    upper: gpu.Buffer[Any],
    nodes: gpu.Buffer[Any],
    outcome: gpu.Buffer[Any],
    asserts: bool,
    scratch: Scratch,
) -> None:
    """Queues the build over one box or more. See `sort_boxes` for `outcome` and `asserts`."""
    n = len(lower)
    codes, order = sort_boxes(lower, upper, outcome, scratch, asserts)
    pyramid = scratch.get("pyramid", BOX, n // (FAN_OUT - 1))
    groups = gpu.groups_for(n, WORKGROUP_SIZE)
    place_leaves.dispatch(groups, lower, upper, codes, order, nodes, pyramid)
    finish_pyramid(pyramid, n)
    build_inner_nodes.dispatch(groups, codes, pyramid, nodes, n)


def refuse_bad_box(fault: int, n: int) -> None:
    if fault:
        raise mistake(f"Box {n - fault} has a NaN, or a lower corner above its upper corner.")


def build_bvh(
    lower: Any, upper: Any, *, out: gpu.Buffer[Any] | None = None, scratch: Scratch | None = None
) -> Bvh:
    """The tree over boxes that are given by their (n, 3) corners. `out` takes its 2n - 1 nodes."""
    lower, upper = as_boxes(lower, upper)
    nodes = output(out, NODE, max(2 * len(lower) - 1, 0), "nodes")
    if len(lower):
        scratch, is_recorded = scratch or Scratch(), active_recording() is not None
        fault = scratch.get("fault", U32, 1)
        scratch.planned(build_into, lower, upper, nodes, fault, is_recorded)
        if not is_recorded:
            refuse_bad_box(int(fault.to_numpy()[0]), len(lower))
    return Bvh(nodes)
