"""Writes what the search found: `similar.csv`, `published.csv` and a page for each pair."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gpucourse.classroom import files, pages
from gpucourse.classroom.assignment import Assignment
from gpucourse.classroom.copies.search import Likenesses, Pair, Work, search
from gpucourse.classroom.copies.traits import COMMENTS, Place, Traits, last_byte, traits_of
from gpucourse.classroom.grades import Grade
from gpucourse.classroom.tables import csv_bytes, to_cell

SIMILAR, PUBLISHED, PAGES = "similar.csv", "published.csv", "similar"
VERSION = 1
_MOST_PAGES = 300


@dataclass(frozen=True)
class Alike:
    """A pair, as the report shows it."""

    student: Grade
    other: Grade
    evidence: int
    parts: str
    page: str  # Empty past the strongest few hundred.


def write_likenesses(
    assignment: Assignment, grades: Sequence[Grade], class_work: Sequence[Work], out: Path
) -> tuple[list[Alike], dict[str, list[Grade]]]:
    """Gives the pairs, and for each exercise those whose answer is a published one."""
    found = search(assignment, class_work)
    listed = []
    for rank, pair in enumerate(found.pairs, 1):
        parts = ", ".join(f"{name} {bits:.0f}" for name, bits in pair.parts.items())
        page = f"{rank}.html" if rank <= _MOST_PAGES else ""
        alike = Alike(grades[pair.student], grades[pair.other], round(pair.evidence), parts, page)
        listed.append(alike)
        if page:
            sections = _side_by_side(assignment, pair, class_work, found)
            text = pages.render("pair.html", assignment=assignment, pair=alike, sections=sections)
            files.write(out / PAGES / page, text)
    pages.remove_stale(out / PAGES, [each.page for each in listed])
    _write_csv(
        out / SIMILAR,
        ["student", "other", "evidence", "parts", "student_id", "other_id", "page"],
        [
            [a.name, b.name, str(each.evidence), each.parts, a.id, b.id, each.page]
            for each in listed
            for a, b in [(each.student.student, each.other.student)]
        ],
    )
    rows, published = [], defaultdict(list)
    for lookup in found.lookups:
        grade = grades[lookup.student]
        rows.append([grade.student.name, grade.student.id, lookup.exercise, lookup.solution])
        published[lookup.exercise].append(grade)
    _write_csv(out / PUBLISHED, ["student", "id", "exercise", "solution"], rows)
    return listed, published


def _side_by_side(
    assignment: Assignment, pair: Pair, class_work: Sequence[Work], found: Likenesses
) -> dict[str, list[object]]:
    """For each part, both students' passages, each with the lines that the other has too."""
    sections: dict[str, list[object]] = {}
    for name in pair.parts:
        both = [class_work[number].passages[name] for number in (pair.student, pair.other)]
        traits = [traits_of(passages, is_code=name in assignment.parts) for passages in both]
        shared = (traits[0].keys() & traits[1].keys()) - found.handed_out[name]
        marked = [_lines_within(shared, each) for each in traits]
        if name == COMMENTS:  # Short ones have no traits.
            texts = set.intersection(*({each.text for each in passages} for passages in both))
            for passages, places in zip(both, marked, strict=True):
                places |= {(each.source, each.line) for each in passages if each.text in texts}
        sections[name] = list(zip(both, marked, strict=True))
    return sections


def _lines_within(shared: set[int], traits: Traits) -> set[Place]:
    """Those that share at least half of their traits of one kind, such as their shapes."""
    balance: Counter[tuple[Place, int]] = Counter()
    for trait, places in traits.items():
        vote = 1 if trait in shared else -1
        balance.update({(place, last_byte(trait)): vote for place in places})
    return {place for (place, _), lead in balance.items() if lead >= 0}


def _write_csv(path: Path, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = ([*map(to_cell, row), str(VERSION)] for row in rows)
    files.write(path, csv_bytes([[*header, "version"], *cells]))
