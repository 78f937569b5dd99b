"""A walk down a BVH with a stack."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from gpucourse.curriculum.families.family import Answers, Family, Slip, code
from gpucourse.curriculum.families.vocabulary import Buffer, buffer_of, prose
from gpucourse.curriculum.hard_cases import FITS_16_BITS, NEVER_NEGATIVE
from gpucourse.curriculum.inputs import Array, Rng, Values
from gpucourse.grading import Budget, Exercise, HardCase, Largest, Signature
from gpucourse.language.stand_in import ti


def bvh_of_boxes(lower: Array, upper: Array, lean: int, rng: Rng) -> Values:
    """A BVH that halves its leaves, or with a `lean` of 1 or -1 splits one off at that end."""
    n = len(lower)
    lower, upper = (np.concatenate([corners[1:], corners]) for corners in (lower, upper))
    children, names = np.zeros((n - 1, 2), np.int32), iter([0, *rng.permutation(range(1, n - 1))])

    def grow(leaves: Array, axis: int) -> int:
        if len(leaves) == 1:
            return int(leaves[0])
        node, cut = int(next(names)), lean or len(leaves) // 2
        leaves = leaves[np.argsort(lower[leaves, axis], kind="stable")]
        children[node] = pair = [grow(part, 1 - axis) for part in (leaves[:cut], leaves[cut:])]
        lower[node], upper[node] = lower[pair].min(0), upper[pair].max(0)
        return node

    grow(np.arange(n - 1, 2 * n - 1), 0)
    return {"children": children, "lower": lower, "upper": upper}


def query_tree(name: str, test: str, rule: str) -> Exercise:
    def scene(n: int, room: int, side: int, lean: int, rng: Rng, count: int) -> Values:
        corners = rng.integers(-room, room + 1, (n + count, 2))
        opposites = corners + rng.integers(1, side + 1, corners.shape)
        tree = bvh_of_boxes(corners[:n], opposites[:n], lean, rng)
        queries = {"low": corners[n:], "high": opposites[n:]}
        return {**tree, "weights": rng.integers(1, 10**5 + 1, n), **queries, "n": n, "count": count}

    def far_away(rng: Rng, count: int) -> Values:
        near = scene(19, 2, 4, 0, rng, count)
        shift = np.array([1, -1]) * (10**9 - 10)
        return near | {each: near[each] + shift for each in ("lower", "upper", "low", "high")}

    def touching(lower: Array, upper: Array, low: Array, high: Array) -> Array:
        return np.asarray(
            (np.maximum(lower, low[:, None]) <= np.minimum(upper, high[:, None])).all(2)
        )

    def reference(
        lower: Array, upper: Array, weights: Array, low: Array, high: Array, n: int, **_: Any
    ) -> Values:
        lower, upper = lower[n - 1 :], upper[n - 1 :]
        shared = np.minimum(upper, high[:, None]) - np.maximum(lower, low[:, None])
        whole = upper - lower if test == "inside" else (high - low)[:, None]
        found = {"touch": shared >= 0, "overlap": shared > 0}.get(test, shared == whole).all(2)
        results = {
            "count": found.sum(1),
            "total": (found * weights).sum(1),
            "heaviest": (found * weights).max(1),
            "lightest": np.where(found, weights, 10**6).min(1),
            "first": np.where(found, np.arange(n), n).min(1),
            "last": np.where(found, np.arange(n), -1).max(1),
        }
        return {"answers": results[rule]}

    def most_reads(lower: Array, upper: Array, low: Array, high: Array, **_: Any) -> int:
        return 24 + 24 * int(touching(lower, upper, low, high).sum(1).max())

    finds = {
        "touch": "share at least one point with it, if only on an edge or a corner",
        "overlap": "share some area with it, and not just an edge",
        "inside": "lie wholly within it, where edges may coincide",
        "around": "wholly contain it, where edges may coincide",
    }
    rules = {
        "count": "how many leaves it finds",
        "total": "the sum of the `weights[k]` of the leaves that it finds, or 0 for none",
        "heaviest": "the largest `weights[k]` of the leaves that it finds, or 0 for none",
        "lightest": "the smallest `weights[k]` of the leaves that it finds, or a million for none",
        "first": "the lowest `k` of the leaves that it finds, or `n` for none",
        "last": "the highest `k` of the leaves that it finds, or -1 for none",
    }
    pairs, ints = Buffer[ti.math.ivec2], buffer_of("i32")
    tree = {"children": pairs, "lower": pairs, "upper": pairs, "weights": ints}
    return Exercise(
        name=name,
        title="Ask a tree of boxes",
        task=prose(f"""
            A BVH in 2-D has `n` leaves, and node 0 is its root. The nodes below `n - 1` are inner
            ones, whose two children are `children[node].x` and `.y`. Leaf `k` is node `n - 1 + k`,
            and lies at most 30 levels below the root. A node's box has the corners `lower[node]`
            and `upper[node]`, and contains those of its children.

            There are `count` queries, one for each invocation. Query `q` is the box from `low[q]`
            to `high[q]`. It finds the leaves whose boxes {finds[test]}. Write to `answers[q]`
            {rules[rule]}.

            Every box has a width and a height of at least 1, and lies within a billion of the
            origin. Weights are 1 to 100,000.
        """),
        kernels=[
            Signature(name, 64, **tree, low=pairs, high=pairs, answers=ints, n=ti.i32, count=ti.i32)
        ],
        sizes=[1, 64, 65, range(129, 192)],
        inputs=[
            partial(scene, 6, 3, 5, 0),
            HardCase("one leaf", 200, partial(scene, 1, 1, 3, 0)),
            HardCase("many shared edges", 200, partial(scene, 19, 2, 4, 0)),
            HardCase("the deepest tree, leaning right", 64, partial(scene, 31, 1, 9, 1)),
            HardCase("the deepest tree, leaning left", 64, partial(scene, 31, 1, 9, -1)),
            HardCase("small boxes far from the origin", 64, far_away),
            HardCase("huge boxes", 64, partial(scene, 20, 3 * 10**8, 7 * 10**8, 0)),
            HardCase("many small boxes", 64, partial(scene, 1000, 150, 8, 0)),
            Largest("`n` up to 2,000 and `count` up to 300", 300, partial(scene, 2000, 100, 12, 0)),
        ],
        reference=reference,
        padded=["low", "high", "answers"],
        budgets=[
            Budget(
                "max_global_reads",
                most_reads,
                "Skip a node, and all below it, if its box misses the query.",
                stated="24 + 24 × (the most nodes that one query touches)",
            )
        ],
        hints=[
            "Keep the nodes still to visit in `gpu.local(ti.i32, 32)`, starting with the root.",
            "Go below an inner node if its box touches the query. The exact test is for leaves.",
            "With one leaf, the root is that leaf, and `children` is empty.",
        ],
    )


def _answers(test: str, rule: str) -> Answers:
    conditions = {
        "touch": "(a <= far).all() and (near <= b).all()",
        "overlap": "(a < far).all() and (near < b).all()",
        "inside": "(near <= a).all() and (b <= far).all()",
        "around": "(a <= near).all() and (far <= b).all()",
    }
    start, update = {
        "count": ("0", "answer + 1"),
        "total": ("0", "answer + weights[k]"),
        "heaviest": ("0", "max(answer, weights[k])"),
        "lightest": ("1_000_000", "min(answer, weights[k])"),
        "first": ("n", "min(answer, k)"),
        "last": ("-1", "max(answer, k)"),
    }[rule]
    found, descends = f"if {conditions[test]}:\n            ", f"elif {conditions['touch']}:"
    solution = code(f"""
        q = t.global_invocation_id.x
        if q >= count:
            return
        near, far, answer = low[q], high[q], {start}
        stack = gpu.local(ti.i32, 31)  # It starts as zeros, so the root is in it already.
        waiting = 1
        while waiting > 0:
            waiting -= 1
            node = stack[waiting]
            a, b, k = lower[node], upper[node], node - (n - 1)
            if k >= 0:
                if {conditions[test]}:
                    answer = {update}
            {descends}
                stack[waiting], stack[waiting + 1] = children[node].x, children[node].y
                waiting += 2
        answers[q] = answer
    """)
    other_edges = found.replace("<=", "<") if "<=" in found else found.replace("<", "<=")
    equivalent = {"unsigned in: answer = (min|max.answer, weights)": NEVER_NEGATIVE}
    if test != "touch":
        equivalent["a <= far ->|near <= b ->"] = "What this finds shares an area with the query."
    if rule in ("count", "first"):
        equivalent["16 bits"] = FITS_16_BITS
    return Answers(
        """A leaf that is found touches the query, and so do all the nodes above it. So the walk
        skips any node that does not. Each level leaves at most one sibling on the stack.""",
        solution,
        solution.replace(".x, children[node].y", ".y, children[node].x"),
        [
            Slip("edges", "Not right: it misjudges edges that coincide.", found, other_edges),
            Slip(
                "one_child",
                "Not right: the second child is dropped.",
                "waiting += 2",
                "waiting += 1",
            ),
            Slip("everywhere", "Not efficient: it visits every node.", descends, "else:"),
        ],
        equivalent,
    )


FAMILY = Family(
    query_tree,
    _answers,
    chapter=14,
    varies="the test on a leaf's box, and what is gathered from the leaves that pass",
    choices={
        "test": ["touch", "overlap", "inside", "around"],
        "rule": ["count", "total", "heaviest", "lightest", "first", "last"],
    },
)
