"""Times one job of `jobs` on the back end and with its rivals, and checks the results."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gpucourse as gpu
from gpucourse.algorithms import Scratch
from gpucourse.bench.cuda_baseline import Baseline
from gpucourse.bench.jobs import Arrays, Job
from gpucourse.bench.libraries import time_libraries
from gpucourse.bench.timing import Contender, seconds_per_call, seconds_side_by_side
from gpucourse.language.types import U32
from gpucourse.timings import REPLAYED, Timing, WrongResult

_ONE_NUMPY_RUN_FROM = 2**24  # It is slow there, so the run that gives the answer is timed.
_LIBRARIES_UP_TO = 2**24  # Beyond, their own temporaries may not fit beside ours.


def measure_job(job: Job, n: int, baseline: Baseline | None) -> Timing:
    return measure_job_and_replay(job, n, baseline)[0]


def measure_job_and_replay(job: Job, n: int, baseline: Baseline | None) -> list[Timing]:
    """The job as it is called, and on CUDA also graph against graph, with one call in each."""
    inputs, backend = job.inputs(n), gpu.backend().name
    start = time.perf_counter()
    expected = job.numpy(*inputs)
    numpy_seconds = time.perf_counter() - start
    if n < _ONE_NUMPY_RUN_FROM:
        numpy_seconds = seconds_per_call(lambda: job.numpy(*inputs))
    try:
        timings = _time_beside_cub(job, inputs, expected, baseline, backend in ("cuda", "nvrtc"))
    finally:
        if baseline:
            baseline.release_all()
    for name, seconds, results in (
        time_libraries(job, inputs) if backend == "nvrtc" and n <= _LIBRARIES_UP_TO else ()
    ):
        _check(f"{name}'s {job.name}", results, expected)
        timings[0].others[name] = seconds
    timings[0].others["NumPy"] = numpy_seconds
    return timings


def time_ours(job: Job, inputs: Arrays, expected: Arrays) -> float:
    return _time_beside_cub(job, inputs, expected, None, replays=False)[0].seconds


def _time_beside_cub(
    job: Job, inputs: Arrays, expected: Arrays, baseline: Baseline | None, replays: bool
) -> list[Timing]:
    n = len(inputs[0])
    outputs = [gpu.zeros(U32, length) for length in job.output_lengths(n)]
    ours = partial(job.ours, *map(gpu.buffer, inputs), *outputs, Scratch())
    ways: dict[str, Callable[[], object]] = {job.name: ours}
    if replays:
        with gpu.record() as frame:
            ours()
        ways[job.name + REPLAYED] = frame.replay
    if baseline:
        cub_outputs = [baseline.empty(length) for length in job.output_lengths(n)]
        cub = partial(baseline.run, job.cub, *map(baseline.upload, inputs), *cub_outputs, n)

    timings: list[Timing] = []
    for name, run in ways.items():
        contenders = [Contender(run, gpu.sync)]
        if baseline:
            contenders.append(
                Contender(cub if run is ours else baseline.recorded(cub), baseline.wait)
            )
        for out in outputs if timings else ():
            out.fill(0)
        seconds, *theirs = seconds_side_by_side(*contenders)
        timings.append(Timing(name, n, seconds, dict(zip(["CUB"], theirs, strict=False))))
        _check(f"{job.name} on {gpu.backend().name}", (x.to_numpy() for x in outputs), expected)
    if baseline:
        results = map(baseline.download, cub_outputs, map(len, expected))
        _check(f"CUB's {job.name}", results, expected)
    return timings


def _check(who: str, results: Iterable[NDArray[Any]], expected: Arrays) -> None:
    for result, right in zip(results, expected, strict=True):
        if not np.array_equal(result[: len(right)], right):
            first = int(np.argmax(result[: len(right)] != right))
            raise WrongResult(f"{who} gave {result[first]} at {first}; NumPy gives {right[first]}.")
