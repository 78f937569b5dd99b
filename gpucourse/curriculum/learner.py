"""What a learner calls: `gpu.check`, `gpu.hint`, `gpu.solution` and `gpu.progress`."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from gpucourse import runtime
from gpucourse.curriculum import catalogue, session, starting
from gpucourse.curriculum.overview import Overview
from gpucourse.curriculum.records import Records
from gpucourse.devices.taichi.drivers import probe_hardware
from gpucourse.grading import Exercise, Submission, Verdict, judge
from gpucourse.grading.stubs import for_notebook
from gpucourse.grading.timing import time_on_device
from gpucourse.grading.wgsl_stubs import wgsl_solution
from gpucourse.language import CourseError

Named = str | Exercise | runtime.Kernel
_PROJECTS_CHAPTER = 20


@dataclass(frozen=True, repr=False)
class Prose:
    """Markdown, which a notebook renders and a terminal prints."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.text


def check(
    exercise: Named, file: str | os.PathLike[str] | None = None, *, seed: int | None = None
) -> Verdict:
    """Checks the answer in the cells run so far, in the calling script, or in `file`."""
    chosen = _resolve(exercise)
    if seed is not None and (not isinstance(seed, int) or seed < 0):
        raise CourseError(f"A seed is a whole number, 0 or more, not {seed!r}.")
    if file is not None:
        path = Path(file)
        return check_submission(chosen, Submission.from_file(path), Records(path), seed, file=path)
    cells = session.cells_run()
    if cells is None:
        return check_submission(chosen, session.calling_script(), Records(), seed)
    verdict = check_submission(chosen, cells, Records(), seed, reruns=True)
    if verdict.status == "missing" and not all(cells.mentions(k.name) for k in chosen.kernels):
        return _not_run_yet(verdict, Records()[chosen].passed)
    warning = session.disagreement_with_saved(chosen, cells)
    return replace(verdict, notes=(*verdict.notes, warning)) if warning else verdict


def _not_run_yet(verdict: Verdict, has_passed: bool) -> Verdict:
    """Nothing is wrong with the answer, so the verdict has notes in place of a problem."""
    notes = [problem.message for problem in verdict.problems]
    notes.append("Run your answer's cell, and then this check again. A restart forgets all cells.")
    notes += ["You have passed this exercise before, and that still counts."] * has_passed
    return replace(verdict, problems=(), notes=tuple(notes))


def check_submission(
    exercise: Exercise,
    submission: Submission,
    records: Records,
    seed: int | None = None,
    *,
    timing: bool = True,
    reruns: bool = False,
    file: Path | None = None,
) -> Verdict:
    """Judges, records the progress, and times a passed answer if there is a GPU."""
    verdict = judge(exercise, submission, seed)
    records.note(exercise, verdict)
    if reruns:  # Running a cell again defines its kernel again, which is not worth a note.
        verdict = replace(verdict, notes=())
    if exercise.chapter == _PROJECTS_CHAPTER:  # Other checks are spared the import.
        from gpucourse.curriculum.projects.standing import answers_in, with_standing

        others = answers_in(submission, verdict.seed, file)
        verdict = with_standing(exercise, (submission, verdict), others)
    notes = list(verdict.notes)
    if verdict.status == "not started" and reruns:
        notes.append("Edit the exercise's cell, run it, and then run this check again.")
    verdict = replace(verdict, notes=tuple(notes))
    timed = timing_of(exercise, submission, verdict) if timing else None
    return replace(verdict, notes=(*notes, timed)) if timed else verdict


def timing_of(exercise: Exercise, submission: Submission, verdict: Verdict) -> str | None:
    """A sentence about a passed answer's run on the GPU, if there is one."""
    if verdict.passed and os.environ.get("GPUCOURSE_TIMING") != "0" and _has_gpu():
        return time_on_device(exercise, submission, verdict.seed)
    return None


def hint(exercise: Named, count: int | None = None) -> Prose:
    """The hints opened so far and one more, or else the first `count`."""
    chosen, records = _resolve(exercise), Records()
    record, total = records[chosen], len(chosen.hints)
    shown = max(0, min(record.hints + 1 if count is None else count, total))
    records[chosen] = replace(record, hints=max(shown, record.hints))
    lines = [f"**Hint {k} of {total}.** {text}" for k, text in enumerate(chosen.hints[:shown], 1)]
    last = "Ask again for the next." if shown < total else "There are no more hints."
    return Prose("\n\n".join([*lines, last]))


def stub(exercise: Named, language: str = "wgsl") -> Prose | None:
    """Makes a cell with the code to start from, in "wgsl" or "python"."""
    code = starting.stub_cell(_resolve(exercise), language)
    return None if starting.put_in_a_cell(code) else Prose(code)


def solution(exercise: Named, language: str | None = None) -> Prose:
    """The solution, explained, by default in its stub's language. Your answer stays as it is."""
    chosen, records = _resolve(exercise), Records()
    answer, language = chosen.solution(), chosen.language if language is None else language
    code = wgsl_solution(chosen) if starting.is_wgsl(language) else for_notebook(answer.code)
    records[chosen] = replace(records[chosen], revealed=True)
    return Prose(f"{answer.explanation}\n\n```{language.lower()}\n{code.rstrip()}\n```")


def progress() -> Overview:
    """What is passed, and what is next."""
    return Overview(catalogue.exercises().values(), Records())


def _resolve(exercise: Named) -> Exercise:
    if isinstance(exercise, Exercise):
        return exercise
    if isinstance(exercise, str):
        return session.assigned().get(exercise) or catalogue.exercise(exercise)
    if isinstance(exercise, runtime.Kernel):
        for each in (*session.assigned().values(), *catalogue.exercises().values()):
            if any(signature.name == exercise.name for signature in each.kernels):
                return each
        return catalogue.exercise(exercise.name)
    raise CourseError('Name the exercise in quotes, as in gpu.check("sum_block").')


def _has_gpu() -> bool:
    # Loading a device's library takes longer than a check, so first ask the drivers alone.
    if not any(probe_hardware(name).is_gpu for name in ("cuda", "metal", "vulkan")):
        return False
    try:
        return runtime.active_trace() is None and runtime.backend().is_gpu
    except CourseError:
        return False  # A back end that was named but is missing. The verdict needs none.
