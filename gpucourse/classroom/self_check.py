"""What a handout notebook calls, so that students can check their work before handing it in."""

from __future__ import annotations

import ast
import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

from gpucourse.classroom.assignment import find_exercise
from gpucourse.classroom.files import printable
from gpucourse.classroom.open_notebook import likeliest_notebooks
from gpucourse.classroom.written import written_answers
from gpucourse.curriculum import catalogue, learner, session
from gpucourse.curriculum.projects import projects_among
from gpucourse.curriculum.projects.standing import with_standing
from gpucourse.grading import Exercise, Submission, Verdict, judge, load_exercises
from gpucourse.language import CourseError

# For each exercise that departs from the usual, its `shares` and `by_cases`.
Credit = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True, repr=False)
class FileCheck:
    file: str
    verdicts: tuple[Verdict, ...]
    answered: tuple[str, ...] = ()  # Questions, by name.
    unanswered: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()  # Why this may not be the check that the student meant.

    @property
    def total(self) -> float:
        return sum(verdict.score for verdict in self.verdicts)

    def _headline(self) -> str:
        most = sum(verdict.max_score for verdict in self.verdicts)
        parts = [f"{self.file}, as last saved: {self.total:g} of {most:g} points"]
        parts += [f"Your answer to {name} will be marked by hand" for name in self.answered]
        parts += [f"No answer to {name} was found below its question" for name in self.unanswered]
        return ". ".join(parts)

    def __repr__(self) -> str:
        feedback = (verdict.feedback for verdict in self.verdicts)
        return "\n\n".join([self._headline(), *self.cautions, *feedback])

    def _repr_html_(self) -> str:
        verdicts = "<br>".join(verdict._repr_html_() for verdict in self.verdicts)
        cautions = "".join(f"<p>⚠ {escape(caution)}</p>" for caution in self.cautions)
        return f"<p><b>{escape(self._headline())}</b></p>{cautions}{verdicts}"


class Handout:
    """The public side of an assignment: its exercises and their points, with no hidden case."""

    def __init__(
        self,
        file: str,
        points: Mapping[str, float],
        declared_by: str | None = None,
        *,
        credit: Credit | None = None,
        questions: Sequence[str] = (),
    ) -> None:
        if declared_by and not Path(declared_by).is_file():
            raise CourseError(f"Put {declared_by}, which came with this notebook, beside it.")
        own = load_exercises(declared_by) if declared_by else {}
        self._file = Path(file).resolve()
        self._exercises = _as_assigned(points, credit or {}, own)
        self._questions = questions
        session.note_assigned(self._exercises)

    def check(self, name: str, *, seed: int | None = None) -> Verdict:
        """Checks the answer in the cells run so far."""
        return learner.check(catalogue.pick(self._exercises, name), seed=seed)

    def hint(self, name: str) -> learner.Prose:
        return learner.hint(catalogue.pick(self._exercises, name))

    def stub(self, name: str, language: str = "wgsl") -> learner.Prose | None:
        return learner.stub(catalogue.pick(self._exercises, name), language)

    def check_file(self, file: str | os.PathLike[str] | None = None) -> FileCheck:
        """Checks every answer in the saved notebook."""
        path, *copies = [Path(file)] if file else likeliest_notebooks(self._file) or [self._file]
        if not path.is_file():
            raise CourseError(f'There is no {path.name}. Name it: handout.check_file("my.ipynb").')
        submission = Submission.from_file(path)
        answers = {n: (submission, judge(e, submission)) for n, e in self._exercises.items()}
        for project in projects_among(self._exercises.values()):
            last = self._exercises[project.stages[-1].name]
            placed = with_standing(last, answers[last.name], lambda stage: answers[stage.name])
            answers[last.name] = submission, placed
        verdicts = tuple(verdict for _, verdict in answers.values())
        answered = tuple(written_answers(submission, self._questions))
        unanswered = tuple(name for name in self._questions if name not in answered)
        cautions = [] if file else self._cautions(submission, copies)
        return FileCheck(path.name, verdicts, answered, unanswered, tuple(cautions))

    def _cautions(self, saved: Submission, copies: Sequence[Path]) -> list[str]:
        cautions = []
        if copies:
            cautions.append(
                f"This checked {saved.name}, and not {' or '.join(each.name for each in copies)}. "
                f'To hand in another, check it by name: handout.check_file("{copies[0].name}").'
            )
        if (run := session.cells_run()) and not saved.error:
            kernels = (kernel.name for each in self._exercises.values() for kernel in each.kernels)
            defined = filter(run.definitions, kernels)
            if stale := [n for n in defined if run.fingerprint([n]) != saved.fingerprint([n])]:
                cautions.append(
                    f"{saved.name} does not hold {' and '.join(stale)} as last run here. Save the "
                    "notebook, and run all cells again."
                )
        return cautions


def assigned_in(submission: Submission, declared_by: Path | None) -> list[Exercise]:
    """The exercises that a handout asks for, at their points. Empty for any other file.

    The file of declarations that the notebook names is not run, since a student could have
    written it.
    """
    points, credit, needs = _handout_arguments(submission)
    if needs and not declared_by:
        raise CourseError(
            f"{submission.name} has exercises of the instructor's own. Add --from with the file "
            f"that came with it, {printable(needs)[:100]}."
        )
    own = load_exercises(declared_by) if declared_by and points else {}
    return list(_as_assigned(points, credit, own).values())


def _as_assigned(
    points: Mapping[str, float], credit: Credit, own: dict[str, Exercise]
) -> dict[str, Exercise]:
    return {
        name: replace(find_exercise(name, own), points=worth, **credit.get(name, {}))
        for name, worth in points.items()
    }


def _handout_arguments(submission: Submission) -> tuple[dict[str, float], Credit, str]:
    for code in submission.code:
        if call := re.search(r"(?ms)^handout = Handout(\(.{0,20000}?^\))", code):
            # An edited call may hold anything. The file is then checked like any other.
            with suppress(Exception):
                node = ast.parse("Handout" + call[1], mode="eval").body
                assert isinstance(node, ast.Call)
                given = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
                points = {str(name): float(worth) for name, worth in given["points"].items()}
                credit = {
                    name: {"shares": tuple(map(float, c["shares"])), "by_cases": c["by_cases"]}
                    for name, c in given.get("credit", {}).items()
                }
                if all(0 < worth < math.inf for worth in points.values()):
                    return points, credit, str(given.get("declared_by") or "")
    return {}, {}, ""
