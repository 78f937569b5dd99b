"""The feedback pages and the class's pages: single files that load nothing and run no script."""

from __future__ import annotations

import hashlib
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2

from gpucourse.classroom.assignment import Assignment, credit_in_words
from gpucourse.classroom.attempts import Counted
from gpucourse.classroom.downloads import Student
from gpucourse.classroom.files import safe_name, write
from gpucourse.classroom.grades import Grade
from gpucourse.classroom.labels import LABELS, label_of, label_of_part, tally
from gpucourse.classroom.tables import points
from gpucourse.workspace.writing import remove_drafts

_BINS = 10
_OURS = b"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src"""
_FINDINGS = {
    "wrong-output": "Wrong output",
    "race": "A race",
    "out-of-bounds": "An index out of bounds",
    "uninitialized": "A read of unwritten memory",
    "divergent-barrier": "A barrier that not all reach",
    "no-progress": "An endless loop",
    "changed-input": "A changed input",
    "not-portable": "Right in one order or subgroup size only",
    "over-budget": "Over a budget",
    "barred": "A barred feature",
    "source": "Not a valid kernel",
}


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"points": points, "credit": credit_in_words}
    environment.filters |= {"label": label_of, "part_label": label_of_part}
    return environment


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.jinja").render(values)


def page_names(students: Sequence[Student]) -> dict[Student, str]:
    """No two alike, even where the file system ignores case."""
    stems = {student: safe_name(str(student)) for student in students}
    uses = Counter(stem.casefold() for stem in stems.values())
    for student, stem in stems.items():
        if uses[stem.casefold()] > 1:
            identity = repr((student.system, student.name, student.id)).encode()
            stems[student] = f"{stem}-{hashlib.sha256(identity).hexdigest()[:8]}"
    return {student: f"{stem}.html" for student, stem in stems.items()}


def remove_stale(folder: Path, current: Collection[str]) -> None:
    """Pages of an earlier run that this one did not write. The instructor's own files stay."""
    remove_drafts(folder)
    # Where the file system ignores case, a page keeps the spelling that it was first given.
    renamed = {name.casefold(): folder / name for name in current}
    for path in folder.glob("*.html"):
        twin = renamed.get(path.name.casefold())
        if not (twin and path.samefile(twin)) and _OURS in path.read_bytes()[:400]:
            path.unlink()


def write_folder(folder: Path, pages: Mapping[str, str]) -> None:
    for name, page in pages.items():
        write(folder / name, page)
    remove_stale(folder, pages)


def feedback_page(assignment: Assignment, grade: Grade, counted: Counted) -> str:
    verdicts = list(counted.assessment.verdicts.values())
    # Where nothing could be read, the notes give the reason once, not once an exercise.
    is_telling = any(grade.marks[verdict.exercise].score is not None for verdict in verdicts)
    is_telling |= len({verdict.problems for verdict in verdicts}) > 1
    is_telling |= any(verdict.exercise in counted.assessment.passages for verdict in verdicts)
    return render(
        "feedback.html",
        assignment=assignment,
        grade=grade,
        uploads=counted.attempt.uploads,
        assessment=counted.assessment,
        verdicts=verdicts if is_telling else [],
    )


def question_pages(
    assignment: Assignment, grades: Sequence[Grade], answers: Mapping[Student, Mapping[str, str]]
) -> dict[str, str]:
    """All answers to one question on one page, in the order of the sheets."""
    return {
        f"{name}.html": render(
            "question.html",
            assignment=assignment,
            question=question,
            answers=[
                (grade, grade.marks[name], answers[grade.student][name])
                for grade in grades
                if grade.student.attempts and grade.status != "excused"
            ],
        )
        for name, question in assignment.questions.items()
    }


@dataclass(frozen=True)
class _Difficulty:
    name: str
    title: str
    mean_share: float
    statuses: list[tuple[str, int]]


def class_report(assignment: Assignment, grades: Sequence[Grade], **sections: object) -> str:
    totals = [grade.total for grade in grades if grade.total is not None]
    bins = Counter(min(_BINS - 1, int(t * _BINS / assignment.max_total + 1e-9)) for t in totals)
    scored = [grade for grade in grades if grade.total is not None or grade.status == "pending"]
    where: dict[str, Counter[str]] = defaultdict(Counter)
    for grade in grades:
        for name, mark in grade.marks.items():
            for kind in mark.findings - {"unfinished"}:  # That only follows from another finding.
                where[_FINDINGS.get(kind, kind)][name] += 1
    difficulties = [_difficulty(assignment, name, scored) for name in assignment.parts if scored]
    return render(
        "report.html",
        assignment=assignment,
        grades=grades,
        **sections,
        scored=len(scored),
        totalled=len(totals),
        unmarked={name: len(each) for name, each in unmarked(assignment, grades).items()},
        mean=statistics.fmean(totals) if totals else None,
        median=statistics.median(totals) if totals else None,
        statuses=tally(map(label_of, grades)),
        bins=[bins[index] for index in range(_BINS)],
        exercises=sorted(difficulties, key=lambda each: each.mean_share),
        legend=[s for s in LABELS if any(s in dict(each.statuses) for each in difficulties)],
        findings=sorted(where.items(), key=lambda item: (-item[1].total(), item[0])),
    )


def unmarked(assignment: Assignment, grades: Sequence[Grade]) -> dict[str, list[Student]]:
    """For each question, whose total waits for its mark."""
    waiting = [grade for grade in grades if grade.total is None and grade.status != "excused"]
    return {
        name: [grade.student for grade in waiting if grade.marks[name].status == "pending"]
        for name in assignment.questions
    }


def _difficulty(assignment: Assignment, name: str, grades: Sequence[Grade]) -> _Difficulty:
    exercise, marks = assignment.parts[name].public, [grade.marks[name] for grade in grades]
    scores = [mark.score or 0 for mark in marks if mark.status != "excused"]
    share = statistics.fmean(scores or [0]) / exercise.points
    return _Difficulty(name, exercise.title, share, tally(map(label_of_part, marks)))
