"""What the pages and the terminal call a result.

A status tells whether every check passed, so 7 of 10 points is "failed". `grades.csv` keeps that
word, but beside a score it would read as a failing grade.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from gpucourse.classroom.grades import Grade, Mark

LABELS = [
    "passed", "partial credit", "no credit", "adjusted", "not started", "pending", "excused",
    "missing", "unreadable", "over limit", "grader error",
]  # fmt: skip


def label_of_part(mark: Mark) -> str:
    if mark.is_overridden and mark.status != "marked":
        return "adjusted"
    if mark.status == "failed":
        return "partial credit" if mark.score else "no credit"
    return mark.status


def label_of(grade: Grade) -> str:
    """As its status does, it speaks of the exercises, and leaves written answers aside."""
    if grade.is_adjusted and grade.total is not None and not grade.needs_attention:
        return "adjusted"
    if grade.status in ("partial", "failed"):
        has_credit = any(mark.score for mark in grade.marks.values() if mark.status != "marked")
        return "partial credit" if has_credit else "no credit"
    return grade.status


def tally(labels: Iterable[str]) -> list[tuple[str, int]]:
    counts = Counter(labels)
    return [(label, counts[label]) for label in LABELS if counts[label]]
