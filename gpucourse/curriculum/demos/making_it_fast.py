"""Chapter 15: each pitfall's count beside its time, and verdicts that follow from the figures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

import gpucourse as gpu
from gpucourse import views
from gpucourse.curriculum.demos.charts import WIDTH, panels, rounded
from gpucourse.curriculum.demos.measuring import (
    Measurement,
    measurements,
    problem_size,
    seconds,
    what_is_missing,
)
from gpucourse.simulator import BANKS, Trace

# Given a length, allocates and gives the function that does the work.
Job = Callable[[int], Callable[[], object]]

COUNTED_LENGTH = 2**15
TIMED_LENGTH = 2**26  # 256 MB of 32-bit values, several times any GPU's cache.

_COUNTS: dict[str, Callable[[Trace], float]] = {
    "segments a request": lambda trace: trace.cost.segments_per_request,
    "segments": lambda trace: trace.cost.segments,
    "bank conflicts": lambda trace: trace.cost.bank_conflicts,
    "buffer reads": lambda trace: trace.cost.global_reads,
    "% of lanes idle": lambda trace: 100 * trace.cost.idle_fraction,
    "dispatches": lambda trace: len(trace.dispatches),
}


@dataclass(frozen=True)
class Claim:
    """A saying, read as: the job `slow` takes from `low` to `high` times as long as `fast`."""

    saying: str
    slow: str
    fast: str
    low: float
    high: float

    def verdict(self, times: Mapping[str, float]) -> str:
        if missing := [job for job in (self.slow, self.fast) if job not in times]:
            return f"“{self.saying}” Not judged: there is no job “{missing[0]}”."
        ratio = float(f"{times[self.slow] / times[self.fast]:.2g}")
        if ratio <= 1 < self.low:
            outcome = "Wrong here: it is no slower"
        elif ratio < self.low:
            outcome = "Wrong here: the gap is smaller"
        elif ratio > self.high:
            outcome = "Wrong here: the gap is larger"
        else:
            outcome = "True here"
        return (
            f"“{self.saying}” {outcome}. “{self.slow}” took {ratio:g} times as long as "
            f"“{self.fast}”; the saying needs {self.low:g} to {self.high:g}."
        )


def compare(name: str, count: str, jobs: Mapping[str, Job], *claims: Claim) -> views.View:
    """Count each job in the simulator, time it if there is a GPU, and judge the claims."""
    if count not in _COUNTS or not jobs:
        raise gpu.CourseError(f"Give at least one job, and count one of: {', '.join(_COUNTS)}.")
    counts = {}
    for label, job in jobs.items():
        with gpu.simulate(detail=False) as trace:
            job(COUNTED_LENGTH)()
        if trace.findings:
            return views.text(
                trace.findings[0].message, f"“{label}” is faulty, so nothing is timed"
            )
        counts[label] = _COUNTS[count](trace)
    here = None
    if gpu.backend().is_gpu:
        length = problem_size(gpu=TIMED_LENGTH, cpu=2**20, simulator=COUNTED_LENGTH, of="values")
        here = {label: 1000 * queued_seconds(job(length)) for label, job in jobs.items()}
    found = measurements(name, here)
    counted = _bars(
        f"Counted in the simulator, and the same on every machine: {count}",
        counts,
        map(rounded, counts.values()),
    )
    if not found or list(found[0].values) != list(jobs):
        return views.column(counted, views.text(what_is_missing(name, [])))
    times = found[0].values
    texts = (f"{rounded(ms)} ms, {rounded(ms / min(times.values()))}×" for ms in times.values())
    timed = _bars(found[0].label, times, texts, "orange")
    verdicts = (views.text(claim.verdict(times)) for claim in claims)
    return views.column(views.row(counted, timed), *verdicts)


def queued_seconds(run: Callable[[], object]) -> float:
    """The time of one run. Short ones are queued back to back, so they share the cost of a wait."""
    alone = seconds(run, budget=0)
    return alone if alone > 0.005 else seconds(lambda: [run() for _ in range(8)]) / 8


def _bars(
    title: str, values: Mapping[str, float], texts: Iterable[str], color: str = "blue"
) -> views.View:
    rows, lengths = np.arange(len(values)), np.array(list(values.values()))
    scene = views.Scene(title, (-150, WIDTH - 150), (len(rows), 0), WIDTH, 26 * len(rows))
    ends = np.maximum(1, 140 * lengths / (lengths.max() or 1))
    scene.boxes(np.c_[0 * rows, rows + 0.18], np.c_[ends, rows + 0.82], color=color, fill=0.6)
    scene.labels(np.c_[0 * rows, rows + 0.5], list(values), (-8, 0), "end")
    return scene.labels(np.c_[ends, rows + 0.5], list(texts), (6, 0), "start")


def show_lanes(trace: Trace) -> views.View:
    """Where the lanes of the first read landed, with a segment to a row and a bank to a column."""
    detail = trace.dispatches[0].detail
    assert detail is not None
    read = next((a for step in detail.steps for a in step.accesses if a.kind == "read"), None)
    if trace.findings or read is None:
        return views.step_through(trace)
    rows, columns = read.segments, read.banks
    fetched, height = np.unique(rows), max(4, int(rows.max()) + 1)
    cost = trace.cost
    title = (
        f"In a buffer, segments fetched: {cost.segments}. "
        f"In workgroup memory, passes over the banks: {cost.bank_conflicts + 1}."
    )
    scene = views.Scene(title, (-4.5, BANKS + 0.5), (height + 2, -1.6), 780, 14 * height + 54)
    banks, everyone = np.arange(BANKS), np.arange(height)
    scene.boxes(
        np.c_[banks, 0 * banks],
        np.c_[banks + 1, 0 * banks + height],
        color="grey",
        fill=0,
        stroke=0.3,
    )
    scene.boxes(
        np.c_[0 * fetched, fetched + 0.06],
        np.c_[0 * fetched + BANKS, fetched + 0.94],
        color="orange",
        stroke=0.5,
        legend="a segment that is fetched",
    )
    corners = np.c_[columns, rows]
    words = zip(read.invocations, read.elements, rows, columns, strict=True)
    tips = [f"lane {i}: element {at}, segment {row}, bank {bank}" for i, at, row, bank in words]
    scene.boxes(corners, corners + 1, fill=0.45, hover=tips, legend="the word that a lane wants")
    scene.labels(corners + 0.5, read.invocations)
    names = [f"segment {row}" for row in everyone]
    scene.labels(np.c_[0 * everyone - 0.3, everyone + 0.5], names, anchor="end", color="grey")
    for y, name, texts, color in (
        (-0.7, "bank", banks, "grey"),
        (height + 1, "queue", np.bincount(columns, minlength=BANKS), "ink"),
    ):
        scene.labels([-0.3, y], [name], anchor="end", color=color)
        scene.labels(np.c_[banks + 0.5, 0 * banks + y], texts, color=color)
    return scene


def roofline(intensities: Sequence[float], gigaflops: Sequence[float]) -> views.View:
    """Measured points under the lowest roof that covers them all."""

    def draw(found: Measurement) -> views.View:
        x, y = np.array(found.values["intensity"]), np.array(found.values["gigaflops"])
        bandwidth, peak = (y / x).max(), y.max()
        axes = "operations for each byte moved", "10⁹ operations a second"
        plot = views.Plot(found.label, *axes, WIDTH)
        ridge = peak / bandwidth
        slope, flat = np.array([x.min(), ridge]), np.array([ridge, x.max()])
        plot.axes.loglog(slope, slope * bandwidth, label=f"memory: {rounded(bandwidth)} GB/s")
        plot.axes.loglog(flat, [peak, peak], label=f"arithmetic: {rounded(peak)} GFLOP/s")
        plot.axes.loglog(x, y, "o", label="measured")
        for axis in (plot.axes.xaxis, plot.axes.yaxis):
            cast(Any, axis.get_major_locator()).set_params(subs=(1, 3))
            axis.set_major_formatter(lambda value, _: rounded(value))
            axis.set_minor_formatter("")
        words = f"The two roofs meet at {ridge:.2g} operations a byte."
        return views.column(plot, views.text(words))

    return panels("15 roofline", {"intensity": intensities, "gigaflops": gigaflops}, draw)
