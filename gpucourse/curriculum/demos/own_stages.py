"""Chapter 14: stages of the collision pipeline, made of a learner's saved answers."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

import gpucourse as gpu
from gpucourse import views
from gpucourse.algorithms import exclusive_scan
from gpucourse.curriculum import catalogue
from gpucourse.curriculum.demos.bodies import World
from gpucourse.grading import Exercise, Submission, judge
from gpucourse.language.stand_in import ti

Kernels = Mapping[str, gpu.Kernel]
Stage = Callable[[World], None]


def _encode(kernels: Kernels, w: World) -> None:
    kernels["morton_encode"].dispatch(w.groups, w.position, w.codes, w.n)


def _sort(kernels: Kernels, w: World) -> None:
    tiles = gpu.groups_for(w.n, 128)
    counts, starts = (w.spare(name, ti.i32, 32 * tiles) for name in ("counts", "starts"))
    spare = w.spare("keys", ti.u32, w.n), w.spare("values", ti.i32, w.n)
    old = w.codes, w.numbers
    for turn in range(6):
        new = (w.sorted_codes, w.order) if turn % 2 else spare
        kernels["tally_tile"].dispatch(tiles, old[0], counts, 5 * turn, w.n)
        exclusive_scan(counts, out=starts, scratch=w.scratch)
        kernels["scatter_tile"].dispatch(tiles, *old, starts, *new, 5 * turn, w.n)
        old = new


def _link(kernels: Kernels, w: World) -> None:
    kernels["grow_tree"].dispatch(w.groups, w.sorted_codes, w.children, w.parent, w.n)


def _fit(kernels: Kernels, w: World) -> None:
    kernels["fit_boxes"].dispatch(w.groups, w.parent, w.lower, w.upper, w.n)


def _pairs(kernels: Kernels, w: World) -> None:
    counts, offsets = (w.spare(name, ti.i32, w.n) for name in ("contacts", "offsets"))
    kernels["count_contacts"].dispatch(w.groups, w.children, w.lower, w.upper, counts, w.n)
    exclusive_scan(counts, out=offsets, scratch=w.scratch)
    w.found = int(counts.to_numpy().sum(dtype=np.int64))
    if w.found > len(w.pairs):
        w.make_room(w.found)
    kernels["write_contacts"].dispatch(
        w.groups, w.children, w.lower, w.upper, offsets, w.pairs, w.n
    )


_STAGES = {
    "morton_encode": {"encode": _encode},
    "radix_pass": {"sort": _sort},
    "fit_boxes": {"climb": _fit},
    "broad_phase": {"link": _link, "pairs": _pairs},
}


def own_stages(folder: str | os.PathLike[str] = ".") -> tuple[dict[str, Stage], views.View]:
    """The stages whose exercises pass, and a table of what was found.

    Answers are read from the chapters' notebooks in `folder`, and from the exercises beside it.
    """
    stages: dict[str, Stage] = {}
    rows = []
    for name, drivers in _STAGES.items():
        exercise = catalogue.exercise(name)
        kernels, status = _passing_answer(exercise, Path(folder).resolve())
        if kernels:
            stages |= {stage: partial(driver, kernels) for stage, driver in drivers.items()}
        used = "yours" if kernels else "the course's"
        rows.append([", ".join(drivers), f"{name} (chapter {exercise.chapter})", status, used])
    return stages, views.table(rows, header=["stage", "exercise", "saved answer", "runs"])


def _passing_answer(exercise: Exercise, folder: Path) -> tuple[Kernels, str]:
    files = [
        *sorted(folder.glob(f"{exercise.chapter}_*.ipynb")),
        *folder.parent.glob(f"exercises/{exercise.name}.py"),
    ]
    outcome = "not started" if files else "no notebook found"
    for file in files:
        submission = Submission.from_file(file)
        verdict = judge(exercise, submission)
        if verdict.passed and any(submission.shader(each.name) for each in exercise.kernels):
            outcome = f"passed in {file.name}, but a stage takes only Python"
        elif verdict.passed:
            trees = (submission.kernel(signature.name) for signature in exercise.kernels)
            return {t.name: gpu.Kernel.from_tree(t) for t in trees}, f"passed in {file.name}"
        elif verdict.status != "not started":
            outcome = f"{verdict.status} in {file.name}"
    return {}, outcome
