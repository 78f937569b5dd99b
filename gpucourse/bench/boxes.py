"""Times building a BVH and finding all pairs, beside plain CUDA and SciPy's cKDTree."""

from __future__ import annotations

import importlib
import importlib.util
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gpucourse as gpu
from gpucourse import algorithms
from gpucourse.bench.cuda_baseline import Baseline
from gpucourse.bench.timing import Contender, seconds_per_call, seconds_side_by_side
from gpucourse.language.stand_in import ti
from gpucourse.timings import Timing, WrongResult

JOB = "BVH and all pairs"
_GRID = 2**22  # Coordinates are whole numbers below this, so that no method rounds differently.
_PAIRS_PER_BOX = 2
_BRUTE_FORCE_SAMPLE = 200


def scene(n: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Equal cubes at random places. Equal, so that a k-d tree of their corners can do the job."""
    side = round(_GRID * (2 * _PAIRS_PER_BOX / n) ** (1 / 3) / 2)
    lower = np.random.default_rng(n).integers(0, _GRID, (n, 3)).astype(np.float32)
    return lower, lower + side


def measure_boxes(n: int, baseline: Baseline | None) -> Timing:
    lower, upper = scene(n)
    room = 2 * _PAIRS_PER_BOX * n
    corners = gpu.buffer(lower, ti.math.vec3), gpu.buffer(upper, ti.math.vec3)
    out, scratch = gpu.zeros(ti.i32, (room, 2)), algorithms.Scratch()

    def run() -> int:
        return algorithms.overlapping_pairs_into(*corners, out, scratch=scratch)

    others, found = {}, {}
    if baseline:
        seconds, others["plain CUDA"], found["plain CUDA"] = _beside_plain_cuda(
            run, baseline, np.hstack([lower, upper]), room
        )
    else:
        seconds = seconds_per_call(run)
    count = run()
    ours = out.to_numpy()[:count]
    _check_sample(ours, lower, upper)
    if importlib.util.find_spec("scipy"):
        kd_tree = importlib.import_module("scipy.spatial").cKDTree
        side, start = float(upper[0, 0] - lower[0, 0]), time.perf_counter()
        found["cKDTree"] = kd_tree(lower).query_pairs(side, p=np.inf, output_type="ndarray")
        others["cKDTree"] = time.perf_counter() - start
    for name, pairs in found.items():
        if not np.array_equal(_in_order(pairs), _in_order(ours)):
            raise WrongResult(
                f"{name} finds {len(pairs):,} pairs, which differ from our {count:,}."
            )
    return Timing(JOB, n, seconds, others)


def _beside_plain_cuda(
    ours: Callable[[], int], baseline: Baseline, corners: NDArray[Any], room: int
) -> tuple[float, float, NDArray[Any]]:
    """(Our time, its time, its pairs)."""
    n = len(corners)
    try:
        boxes, pairs = baseline.upload(corners), baseline.empty(2 * room)
        arguments = (boxes, pairs, baseline.empty(1), baseline.empty(24 * n), room, n)
        baseline.run("pairs", *arguments)
        launch = baseline.recorded(lambda: baseline.run("pairs", *arguments))

        def run() -> int:
            """Like ours, it is a graph, and then waits for the number of pairs."""
            launch()
            return int(baseline.download(arguments[2], 1)[0])

        seconds, theirs = seconds_side_by_side(Contender(ours), Contender(run))
        return seconds, theirs, baseline.download(pairs, 2 * min(run(), room)).reshape(-1, 2)
    finally:
        baseline.release_all()


def _in_order(pairs: NDArray[Any]) -> NDArray[np.int64]:
    return np.sort(pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1])


def _check_sample(pairs: NDArray[Any], lower: NDArray[Any], upper: NDArray[Any]) -> None:
    """Brute force for the first boxes, so that there is a check even with no rival to run."""
    early = pairs[pairs[:, 0] < _BRUTE_FORCE_SAMPLE]
    for i in range(min(_BRUTE_FORCE_SAMPLE, len(lower))):
        near = np.flatnonzero((lower[:, 0] <= upper[i, 0]) & (lower[i, 0] <= upper[:, 0]))
        touching = near[((lower[near] <= upper[i]) & (lower[i] <= upper[near])).all(axis=1)]
        if not np.array_equal(np.sort(early[early[:, 0] == i, 1]), touching[touching > i]):
            raise WrongResult(f"The pairs of box {i} differ from those that brute force finds.")
