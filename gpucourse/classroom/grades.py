"""A student's grade, and `grades.csv`."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from gpucourse.classroom import files
from gpucourse.classroom.assignment import Assignment
from gpucourse.classroom.attempts import Counted
from gpucourse.classroom.downloads import Student, as_system
from gpucourse.classroom.marks import Sheets
from gpucourse.classroom.overrides import OVERRIDES, TOTAL, Override
from gpucourse.classroom.tables import as_id, csv_bytes, points, read_table, to_cell
from gpucourse.grading import Verdict
from gpucourse.language import CourseError

GRADES = "grades.csv"
RESULTS = ".results"
# Nothing is known of the answer, so its score is left empty: a zero would pass for a judgement.
_UNSCORED = ("missing", "unreadable", "over limit", "grader error")
# Readers that keep the byte order mark spoil the first heading, so that one matters least.
_COLUMNS = "assignment student id system status total max_total days_late penalty".split()


@dataclass(frozen=True)
class Mark:
    """What is kept of a verdict or a written answer, so that a large class takes little memory."""

    status: str
    score: float | None
    findings: frozenset[str] = frozenset()
    comment: str = ""
    is_overridden: bool = False
    tier: str | None = None  # With `steps`, of the project that this exercise ends.
    steps: int | None = None


@dataclass(frozen=True)
class Grade:
    student: Student
    status: str
    total: float | None
    days_late: float
    penalty: float
    marks: dict[str, Mark]  # Of each exercise, and then of each question.
    notes: tuple[str, ...]
    page: str  # The name of the feedback page.
    needs_attention: bool  # Some work could not be graded, and no override has settled it.
    remarks: tuple[str, ...] = ()  # Those of the notes that are the instructor's own words.
    is_adjusted: bool = False  # An override sets the total, or changes an exercise's score.


def grade_of(
    assignment: Assignment, counted: Counted, override: Override, sheets: Sheets, page: str = ""
) -> Grade:
    verdicts = counted.assessment.verdicts
    earned = {name: _exercise_mark(verdict) for name, verdict in verdicts.items()}
    earned |= {name: _question_mark(counted, name, sheets) for name in assignment.questions}
    marks = {name: _overridden(mark, name, override) for name, mark in earned.items()}
    due = {name: mark for name, mark in marks.items() if mark.status != "excused"}
    notes = [counted.note, *counted.passed_over] if counted.note else []
    unscored = (v for name, v in verdicts.items() if v.status in _UNSCORED and name in due)
    reasons = (verdict.problems[0].message for verdict in unscored if verdict.problems)
    notes += dict.fromkeys(files.printable(reason.split("\n")[0]) for reason in reasons)
    days = counted.lateness.days if override.days_late is None else override.days_late
    remarks = tuple(override.notes)
    if TOTAL in override.excused or not due:
        said = (*decisions(override), *remarks)
        return Grade(counted.student, "excused", None, days, 0, marks, said, page, False, remarks)
    status = _status([(verdicts[n] if n in due else marks[n]).status for n in verdicts])
    total, penalty = _total(assignment, due, days)
    is_zero = assignment.missing_is_zero and all(m.status == "missing" for m in due.values())
    if total is None and is_zero:
        total = 0
        notes.append("Missing work counts as 0.")
    if TOTAL in override.scores:
        total, penalty = override.scores[TOTAL], 0
    if total is not None:
        total = round(max(0, total + override.bonuses.get(TOTAL, 0)), 2)
    is_pending = total is None and any(mark.status == "pending" for mark in due.values())
    # Beside graded work too: a kernel that was not found may be right, but misnamed or misplaced.
    has_gap = any(due[name].score is None for name in verdicts if name in due)
    is_settled = TOTAL in override.scores or (is_zero and not counted.attempt.uploads)
    return Grade(
        counted.student,
        "pending" if is_pending and status not in _UNSCORED else status,
        total,
        days,
        penalty,
        marks,
        (*notes, *decisions(override), *remarks),
        page,
        needs_attention=(total is None and not is_pending) or (has_gap and not is_settled),
        remarks=remarks,
        is_adjusted=TOTAL in override.scores or any(marks[n].is_overridden for n in verdicts),
    )


def _exercise_mark(verdict: Verdict) -> Mark:
    score = None if verdict.status in _UNSCORED else verdict.score
    kinds = (problem.kind for problem in verdict.problems if verdict.status == "failed")
    return Mark(verdict.status, score, frozenset(kinds), tier=verdict.tier, steps=verdict.steps)


def _question_mark(counted: Counted, name: str, sheets: Sheets) -> Mark:
    """Even where no answer was found, it may be somewhere in the files, so it waits for a look."""
    answer = counted.assessment.answer(name)
    if marked := sheets.mark(counted.student, name, answer):
        return Mark("marked", marked.score, comment=marked.comment)
    return Mark("pending" if counted.attempt.uploads else "missing", None)


def _overridden(mark: Mark, name: str, override: Override) -> Mark:
    if name in override.excused:
        return Mark("excused", None)
    if name in override.scores:
        status = "marked" if mark.status == "pending" else mark.status
        mark = replace(mark, status=status, score=override.scores[name], is_overridden=True)
    if name in override.bonuses and not _is_open(mark):
        score = max(0, (mark.score or 0) + override.bonuses[name])
        mark = replace(mark, score=score, is_overridden=True)
    return mark


def _is_open(mark: Mark) -> bool:
    return mark.status in ("pending", "grader error") and not mark.is_overridden


def _total(assignment: Assignment, due: dict[str, Mark], days: float) -> tuple[float | None, float]:
    """With its late penalty. Where a part is excused, the others are scaled up to stand for it."""
    scores = [mark.score for mark in due.values() if mark.score is not None]
    earned = sum(scores) * (assignment.max_total / sum(assignment.points[name] for name in due))
    penalty = assignment.late.penalty(earned, days)
    is_known = scores and not any(map(_is_open, due.values()))
    return earned - penalty if is_known else None, penalty


def decisions(override: Override) -> list[str]:
    said = [f"set the score of {name}" if name else "set the total" for name in override.scores]
    for name, bonus in override.bonuses.items():
        change = f"added {bonus:g} to" if bonus >= 0 else f"took {-bonus:g} from"
        said.append(f"{change} {name or 'the total'}")
    for name in sorted(override.excused):
        said.append(f"excused {name}, so the rest is scaled up" if name else "excused this work")
    return [f"The instructor {what}." for what in said]


def _status(statuses: Sequence[str]) -> str:
    """The one that most needs a look."""
    statuses = [status for status in statuses if status != "excused"] or ["passed"]
    for status in ("grader error", "over limit", "unreadable"):
        if status in statuses:
            return status
    if "passed" in statuses:
        return "passed" if len(set(statuses)) == 1 else "partial"
    return next(status for status in ("failed", "not started", "missing") if status in statuses)


def write_grades(assignment: Assignment, grades: Sequence[Grade], out: Path) -> list[str]:
    """Gives a warning if the file that it replaces held something that the new one lacks."""
    per_exercise = [f"{name} {what}" for name in assignment.points for what in ("score", "status")]
    projects = assignment.projects
    per_project = [f"{each.name} {what}" for each in projects for what in ("tier", "steps")]
    rows = [[*_COLUMNS, *per_exercise, *per_project, "feedback", "notes"]]
    for grade in grades:
        student = grade.student
        row = [assignment.title, student.name, student.id, student.system, grade.status]
        row += map(points, (grade.total, assignment.max_total, grade.days_late, grade.penalty))
        row += [text for m in grade.marks.values() for text in (points(m.score), m.status)]
        ends = (grade.marks[each.stages[-1].name] for each in projects)
        row += [str(value or "") for mark in ends for value in (mark.tier, mark.steps)]
        rows.append([to_cell(text) for text in (*row, grade.page, " ".join(grade.notes))])
    path, content = out / GRADES, csv_bytes(rows)
    warnings = []
    if path.exists() and path.read_bytes() != content and (loss := _loss(out, grades)):
        warnings.append(f"The last {GRADES} is kept as {files.keep_copy(path, out)}: {loss}")
    # The receipt comes first, so that a run killed between the two is not taken for an edit.
    files.write(_receipt(out, content), json.dumps({"version": 1}))
    files.write(path, content)
    return warnings


def _receipt(out: Path, content: bytes) -> Path:
    return out / RESULTS / f"grades-{hashlib.sha256(content).hexdigest()[:32]}.json"


def _loss(out: Path, grades: Sequence[Grade]) -> str:
    if not _receipt(out, (out / GRADES).read_bytes()).exists():
        return f"it was edited. Changes that should last go in {OVERRIDES}."
    now = {(grade.student.name, grade.student.id) for grade in grades}
    before = (entry for entry in read_grades(out) if entry.total is not None)
    if any((entry.student.name, entry.student.id) not in now for entry in before):
        return "it has students who are now left out, or listed under another name or ID."
    return ""


@dataclass(frozen=True)
class Listed:
    """A row of `grades.csv`."""

    title: str
    student: Student
    status: str
    total: float | None
    max_total: float


def read_grades(out: Path) -> list[Listed]:
    needed = ["assignment", "student", "id", "system", "status", "total", "maxtotal"]
    table = read_table(out / GRADES, lambda keys: set(needed) <= set(keys), ", ".join(_COLUMNS))
    title, name, identity, system, status, total, max_total = map(table.column, needed)
    listed = []
    for row in table.rows:
        most = row.number(max_total, "max_total")
        if not most:
            raise CourseError(f"{row.place}: max_total is missing.")
        student = Student(as_system(row[system], row.place), row[name], row[identity])
        if student.system != "blackboard":
            student.id = as_id(student.id) or student.id
        listed.append(Listed(row[title], student, row[status], row.number(total, "total"), most))
    return listed
