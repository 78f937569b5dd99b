"""Which of a student's attempts counts, and how late it was."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from gpucourse.classroom.assignment import Assignment
from gpucourse.classroom.downloads import HandIn, Student
from gpucourse.classroom.exports import Enrolled
from gpucourse.classroom.files import printable
from gpucourse.classroom.lateness import Lateness, lateness_among, time_between
from gpucourse.classroom.marking import Assessment

Assess = Callable[[Iterable[HandIn]], Iterator[tuple[HandIn, Assessment]]]
_UNUSABLE, _WITHOUT_A_KERNEL, _GRADED = range(3)


@dataclass(frozen=True)
class Counted:
    student: Student
    attempt: HandIn  # An empty one, if nothing was handed in.
    assessment: Assessment
    lateness: Lateness
    note: str = ""  # Why this one, of several.
    passed_over: tuple[str, ...] = ()  # Each later attempt that cannot be graded, and why.


def counted_attempts(
    assignment: Assignment,
    students: Sequence[Student],
    assess: Assess,
    lateness: Callable[[Student, HandIn], Lateness],
) -> Iterator[Counted]:
    """Goes back from each student's last attempt, and no further than it has to."""
    is_best = assignment.best_attempt_counts
    waiting = {student: list(student.attempts) or [HandIn()] for student in students}
    leading: dict[Student, tuple[tuple[int, float], HandIn, Assessment]] = {}
    obstacles: dict[HandIn, str] = {}
    while waiting:
        owners = {attempts.pop(): student for student, attempts in waiting.items()}
        for attempt, assessment in assess(owners):
            student = owners[attempt]
            earned = sum(verdict.score for verdict in assessment.verdicts.values())
            earned -= assignment.late.penalty(earned, lateness(student, attempt).days)
            rank = _usability(assessment), earned if is_best else 0
            if rank[0] != _GRADED:
                obstacles[attempt] = _obstacle(attempt, assessment)
            if student not in leading or rank > leading[student][0]:
                leading[student] = rank, attempt, assessment
            if not waiting[student] or (rank[0] == _GRADED and not is_best):
                del waiting[student]
                _, attempt, assessment = leading.pop(student)
                note = _note(student, attempt, is_best)
                later = student.attempts[student.attempts.index(attempt) + 1 :] if note else []
                passed_over = tuple(obstacles[each] for each in later if each in obstacles)
                yield Counted(
                    student, attempt, assessment, lateness(student, attempt), note, passed_over
                )


def _usability(assessment: Assessment) -> int:
    statuses = {verdict.status for verdict in assessment.verdicts.values()}
    if statuses & {"passed", "failed", "grader error"}:
        return _GRADED
    has_content = "not started" in statuses or any(assessment.passages.values())
    return _WITHOUT_A_KERNEL if has_content else _UNUSABLE


def _obstacle(attempt: HandIn, assessment: Assessment) -> str:
    problems = (each.problems[0] for each in assessment.verdicts.values() if each.problems)
    reason = next((each.message.split("\n")[0] for each in problems), "Its stubs are untouched.")
    names = ", ".join(each.file for each in attempt.uploads[:3])
    origin = attempt.time or attempt.download
    return printable(f"The later {names}, from {origin}, cannot be graded. {reason}")


def _note(student: Student, attempt: HandIn, is_best: bool) -> str:
    if len(student.attempts) < 2:
        return ""
    rule = "last" if attempt is student.attempts[-1] else "last that can be graded"
    return (
        f"Of {len(student.attempts)} attempts the {'best' if is_best else rule} counts, "
        f"from {attempt.time or attempt.download}."
    )


def lateness_of(
    assignment: Assignment,
    student: Student,
    attempt: HandIn,
    enrolled: Enrolled | None,
    is_timed: bool,
) -> Lateness:
    """`is_timed` is whether the rest of the class came through a system that notes lateness."""
    policy = assignment.late
    if not attempt.uploads:
        return Lateness()
    if enrolled and enrolled.late_by:
        if attempt is not student.attempts[-1]:
            return Lateness(0, "Moodle tells only how late the last attempt was")
        cause = "Moodle rounds the time down, and another day may have begun"
        return lateness_among(policy, enrolled.late_by, cause)
    if assignment.due and attempt.time:
        times = (attempt.time.replace(fold=fold) for fold in (0, 1))
        readings = [time_between(assignment.due, time) for time in times]
        return lateness_among(policy, readings, "The clocks changed in that hour")
    if attempt.is_marked_late:
        return Lateness(policy.assumed_days, "Canvas does not tell how late work is")
    if attempt.uploads[0].system == "plain" and is_timed:
        return Lateness(0, "A plain file does not tell when it came")
    return Lateness()
