"""The sheets in which the instructor marks written answers. Once written, none is ever changed."""

from __future__ import annotations

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gpucourse.classroom import files
from gpucourse.classroom.assignment import Assignment
from gpucourse.classroom.downloads import Student
from gpucourse.classroom.roster import Directory
from gpucourse.classroom.tables import as_number, csv_bytes, read_table, to_cell
from gpucourse.language import CourseError

MARKS = "marks"
VERSION = 1
NO_ANSWER = "(No answer was found. See in the report whether the file could be read.)"
_COLUMNS = ("student", "question", "score", "comment", "answer", "answer_id", "version")
_QUOTED_CHARACTERS = 2_000


@dataclass(frozen=True)
class Marked:
    """A row of a sheet."""

    place: str
    answer_id: str  # Empty in a row that the instructor added, which fits any answer.
    score: float | None
    comment: str


@dataclass
class Sheets:
    rows: dict[tuple[Student, str], list[Marked]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def fitting(self, student: Student, question: str, answer: str) -> list[Marked]:
        """A mark is for the words that were read, so a new answer needs a new one."""
        rows = self.rows.get((student, question), [])
        return [row for row in rows if row.answer_id in ("", _answer_id(answer))]

    def mark(self, student: Student, question: str, answer: str) -> Marked | None:
        rows = self.fitting(student, question, answer)
        return next((row for row in rows if row.score is not None), None)


def read_sheets(assignment: Assignment, directory: Directory) -> Sheets:
    sheets = Sheets(defaultdict(list))
    for path in sorted((assignment.folder / MARKS).glob("[!.~]*")):
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            sheets.warnings.append(f"{path} is not read. Save it as CSV.")
            continue
        for key, new in _read_sheet(path, assignment, directory):
            for old in sheets.rows[key]:
                is_same = old.answer_id == new.answer_id or not (old.answer_id and new.answer_id)
                if is_same and None not in (old.score, new.score) and old.score != new.score:
                    raise CourseError(f"{new.place} and {old.place} give one answer two scores.")
            sheets.rows[key].append(new)
    return sheets


def _read_sheet(
    path: Path, assignment: Assignment, directory: Directory
) -> Iterator[tuple[tuple[Student, str], Marked]]:
    needed = _COLUMNS[:3]
    table = read_table(path, lambda keys: set(needed) <= set(keys), ", ".join(needed))
    who, what, score, _, _, answer_id, version = map(table.column, _COLUMNS)
    comment = table.column("comment", "comments", "note")
    for row in table.rows:
        if row[version] and as_number(row[version]) != VERSION:
            raise CourseError(f"{row.place}: version is {row[version]}; this release reads 1.")
        if not (question := assignment.questions.get(row[what].lower())):
            if row[score] or row[comment]:
                asked = ", ".join(assignment.questions) or "it has none"
                raise CourseError(
                    f"{row.place}: {row[what]!r} is not a question of this assignment ({asked})."
                )
            continue
        if (value := row.number(score, "score")) is not None and value > question.points:
            raise CourseError(
                f"{row.place}: score {value:g} is over the {question.points:g} points. "
                "A bonus goes in overrides.csv."
            )
        if student := directory.find(row[who], row, matters=value is not None):
            marked = Marked(row.place, row[answer_id].lower(), value, row[comment])
            yield (student, question.name), marked


def write_sheets(
    assignment: Assignment, sheets: Sheets, pending: Mapping[str, Sequence[tuple[Student, str]]]
) -> list[str]:
    """Puts each unmarked answer that no sheet lists yet on a new one. Gives the lines to print."""
    lines = []
    for question, answers in pending.items():
        new = [(s, text) for s, text in answers if not sheets.fitting(s, question, text)]
        if open_rows := [row for s, text in answers for row in sheets.fitting(s, question, text)]:
            lines.append(f"The first answer to {question} without a score: {open_rows[0].place}.")
        if not new:
            continue
        rows = [
            [to_cell(str(s)), question, "", "", _quoted(text), _answer_id(text), str(VERSION)]
            for s, text in new
        ]
        names = (f"{question}{f'-{n}' * (n > 1)}.csv" for n in itertools.count(1))
        path = next(p for name in names if not (p := assignment.folder / MARKS / name).exists())
        files.write(path, csv_bytes([_COLUMNS, *rows]))
        lines.append(f"{path} is new, with {len(new)} answer{'s' * (len(new) != 1)} to mark.")
        old = ((s, sheets.rows.get((s, question), [])) for s, _ in new)
        if changed := [s.label for s, marks in old if any(m.score is not None for m in marks)]:
            lines.append(f"  These have changed since you marked them: {'; '.join(changed)}.")
    return lines


def _quoted(answer: str) -> str:
    text = files.printable(" ".join(answer.split())) or NO_ANSWER
    return to_cell(text[:_QUOTED_CHARACTERS] + "…" * (len(text) > _QUOTED_CHARACTERS))


def _answer_id(answer: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "x" + hashlib.sha256(" ".join(answer.split()).encode(errors="replace")).hexdigest()[:8]
