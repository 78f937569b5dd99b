"""Chapter 20: whether a better tier is really faster, by the course's own answer for each.

GPUCOURSE_RECORD=FILE python -m gpucourse.curriculum.demos.tier_times
"""

from __future__ import annotations

import sys

import numpy as np

from gpucourse import runtime, views
from gpucourse.curriculum.demos.charts import panels, rounded
from gpucourse.curriculum.demos.measuring import Measurement, measurements, problem_size, seconds
from gpucourse.curriculum.inputs import Values
from gpucourse.curriculum.projects import PROJECTS, Project
from gpucourse.curriculum.projects.project import TIERS
from gpucourse.curriculum.projects.running import ChainRun
from gpucourse.curriculum.projects.standing import Kernels, count_steps, stages_of
from gpucourse.grading import Submission
from gpucourse.grading.judging import kernels_of
from gpucourse.grading.timing import runnable
from gpucourse.grading.validation import examples
from gpucourse.language import CourseError
from gpucourse.lowering import scalar_tree

NAME = "20 tiers"
SCALES = {"circles": 12, "boids": 32, "rays": 20}  # Each gives about a million invocations.
_FRAMES = 4  # In one recording, so that the wait at its end counts for little.
_GRAZING_SHARE = 1e-4  # Of the rays may fall either way.


def example(project: Project, tier: str) -> Kernels:
    """For each stage the alternative that is named after the tier, or else the solution."""
    kernels: dict[str, scalar_tree.Kernel] = {}
    for stage in stages_of(project):
        named = (path for path in examples(stage, "alternatives") if path.stem.endswith(f".{tier}"))
        path = next(named, stage.solution_path)
        assert path is not None
        kernels |= kernels_of(stage, Submission.from_file(path))
    return kernels


def measure(project: Project, scale: int) -> dict[str, Values]:
    """Each tier's steps and milliseconds. On the large scene, all must give what bronze gives."""
    case, bronze, figures = project.case(scale), None, {}
    for tier in TIERS:
        kernels = example(project, tier)
        run = ChainRun(kernels, case, runnable({k: v.unguarded() for k, v in kernels.items()}))
        run.outputs()
        with runtime.record() as frames:
            for _ in range(_FRAMES):
                run.again()
        milliseconds = 1000 * seconds(frames.replay) / _FRAMES
        outputs = run.latest()
        bronze = bronze or outputs
        allowed = project.tolerance.absolute if project.tolerance else 0
        for name, output in outputs.items():
            if (~np.isclose(output, bronze[name], 0, max(allowed, 1e-3))).mean() > _GRAZING_SHARE:
                raise CourseError(f"In {project.name}, {tier} and bronze disagree on {name}.")
        figures[tier] = {"steps": count_steps(project, kernels).steps, "milliseconds": milliseconds}
    return figures


def _measure_all() -> Values:
    scales = {
        name: problem_size(gpu=scale, cpu=2, simulator=1, of="for a scale")
        for name, scale in SCALES.items()
    }
    return {name: measure(PROJECTS[name], scale) for name, scale in scales.items()}


def _table(measurement: Measurement) -> views.View:
    rows = []
    for name, tiers in measurement.values.items():
        for tier, figures in tiers.items():
            fewer, faster = (
                tiers[TIERS[0]][key] / figures[key] for key in ("steps", "milliseconds")
            )
            counted = [f"{figures['steps']:,}", f"{fewer:.1f}×"]
            rows.append([name, tier, *counted, rounded(figures["milliseconds"]), f"{faster:.1f}×"])
    header = ["project", "tier", "steps", "fewer than bronze", "ms a frame", "faster than bronze"]
    return views.table(rows, header, measurement.label)


def show_tier_times() -> views.View:
    """Measured here if there is a GPU, and otherwise as recorded on one."""
    return panels(NAME, _measure_all() if runtime.backend().is_gpu else None, _table)


def main() -> None:
    try:
        here = measurements(NAME, _measure_all())[0]
    except CourseError as error:
        sys.exit(str(error))
    print(here.label)
    for name, tiers in here.values.items():
        for tier, figures in tiers.items():
            print(
                f"{name:8} {tier:7} {figures['steps']:>10,} steps {figures['milliseconds']:>9g} ms"
            )


if __name__ == "__main__":
    main()
