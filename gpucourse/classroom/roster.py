"""Who is in the class: one student for each person, across the downloads and the gradebook."""

from __future__ import annotations

import difflib
import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

from gpucourse.classroom.archives import Allowance
from gpucourse.classroom.downloads import HandIn, Student
from gpucourse.classroom.exports import Enrolled, Export
from gpucourse.classroom.tables import CsvRow, as_id
from gpucourse.language import CourseError, LimitError


def merged(downloads: Sequence[Sequence[Student]], export: Export | None) -> list[Student]:
    """The downloads come oldest first. A student keeps the name that their system gave them."""
    everyone = [student for students in downloads for student in students]
    rows = rows_of(everyone, export) if export else {}
    systems = {student.system for student in everyone}
    people: dict[Student, Student] = {}
    by_key: dict[object, Student] = {}
    by_name: dict[str, set[Student]] = defaultdict(set)
    download_of = {each: number for number, students in enumerate(downloads) for each in students}
    for student in sorted(everyone, key=lambda each: each.system == "plain"):
        keys = [(student.system, student.id or student.name), rows.get(student)]
        person = next((by_key[key] for key in keys if key and key in by_key), None)
        if person is None and not student.id:
            # Within one folder, `Ada.py` and `ada.py` were told apart on purpose.
            alike = by_name[_spelling(student.name)]
            alike = {p for p in alike if p.id or download_of[p] != download_of[student]}
            person = alike.pop() if len(alike) == 1 else None
        if person is None and student.system == "plain" and student in rows:
            if (listed := rows[student].student).system in systems:
                person = listed  # They were missing, and have mailed their work.
        people[student] = person = person or student
        by_key |= dict.fromkeys(keys, person)
        for name in (student.name, student.id):
            by_name[_spelling(name)].add(person)
    attempts: dict[Student, list[HandIn]] = defaultdict(list)
    for student in sorted(everyone, key=lambda each: (download_of[each], each.system == "plain")):
        attempts[people[student]] += student.attempts
        if people[student] is not student:
            people[student].aliases += [student.name, *student.aliases]
    for person, own in attempts.items():
        person.attempts = _in_order(own)
    return list(attempts)


def _in_order(attempts: list[HandIn]) -> list[HandIn]:
    """By the system's own word where it has one. What two downloads both hold is one attempt."""
    if len(attempts) < 2:
        return attempts
    if all(each.time for each in attempts) or all(each.attachment for each in attempts):
        attempts = sorted(attempts, key=lambda each: (each.time, each.attachment))
    latest = {_contents(each): each for each in attempts}
    return [each for each in attempts if each in latest.values()]


def _contents(attempt: HandIn) -> object:
    allowance = Allowance(100)
    try:
        read = (allowance.read(upload.file, upload.entry) for upload in attempt.uploads)
        digests = [(f.name, f.problem, hashlib.sha256(f.content).digest()) for f in read]
    except LimitError:
        return attempt
    return attempt.time, attempt.attachment, *digests


def enroll(students: list[Student], export: Export) -> dict[Student, Enrolled]:
    """Gives everyone the gradebook's names, and adds those who handed nothing in to `students`."""
    enrolled = rows_of(students, export)
    if not enrolled:
        raise CourseError(
            f"No one in the download, such as {students[0]}, is in {export.path}. "
            "Is it the export of this class and assignment?"
        )
    present, ids = set(enrolled.values()), {(each.system, each.id) for each in students}
    for row in export.enrolled:
        if row not in present and (row.student.system, row.student.id) not in ids:
            students.append(row.student)
            enrolled[row.student] = row
    for student, row in enrolled.items():
        student.aliases += row.names
        if row.student.name != row.student.id:  # Some exports have no column of names.
            student.listed_as = row.student.name
    return enrolled


def rows_of(students: Sequence[Student], export: Export) -> dict[Student, Enrolled]:
    """By id where both come from one system, or else by a login or name that only one row has."""
    by_id = {each.student.id.casefold(): each for each in export.enrolled}
    by_name: dict[str, set[Enrolled]] = defaultdict(set)
    for each in export.enrolled:
        for name in each.names:
            by_name[_letters(name)].add(each)
    found: dict[Student, Enrolled] = {}
    for student in students:
        if student.system == export.system:
            same = by_id.get(student.id.casefold())
            if same and not _is_group(student, same.student):
                found[student] = same
            continue
        for name in map(_letters, (student.id if "@" in student.id else "", student.name)):
            if name and len(rows := by_name[name]) == 1:
                found.setdefault(student, *rows)
    return found


def _is_group(student: Student, listed: Student) -> bool:
    """Moodle puts a group's id where a participant's would be, so only the name tells."""
    words, listed_words = (set(_letters(each.name).split()) for each in (student, listed))
    return student.system == "moodle" and listed.name != listed.id and not words & listed_words


class Directory:
    """Finds the student whom a row of the instructor's means."""

    def __init__(self, students: Sequence[Student], has_gradebook: bool = False) -> None:
        def index(key: Callable[[str], str], aliases: bool) -> dict[str, list[Student]]:
            found: dict[str, list[Student]] = defaultdict(list)
            for each in students:
                names = (each.name, each.id, str(each), each.label, *each.aliases * aliases)
                for name in {key(name) for name in names} - {""}:
                    found[name].append(each)
            return dict(found)

        self._as_graded, self._by_any_name = index(_spelling, False), index(_words, True)
        self._has_gradebook = has_gradebook
        self.warnings: list[str] = []

    def find(self, name: str, row: CsvRow, matters: bool = True) -> Student | None:
        """The names in `grades.csv` come first. Warns if a row that matters means no one."""
        loosely = self._by_any_name.get(_words(name), [])
        found = self._as_graded.get(_spelling(name)) or self._as_graded.get(as_id(name)) or loosely
        # A spreadsheet may have garbled the accents in "núñez (3)".
        if not found and (identity := re.search(r"\(([^()]+)\)$", name)):
            found = [each for each in self._as_graded.get(identity[1].casefold(), []) if each.id]
        found = [each for each in found if name in (str(each), each.label)] or found
        if len(found) > 1:
            both = " and ".join(map(str, found))
            raise CourseError(f"{row.place}: {name} could be {both}. Write one of these instead.")
        if not found and not matters:
            return None
        if not found:
            hint = self._hint(_words(name))
            self.warnings.append(f"{row.place} is not applied: there is no student {name!r}.{hint}")
            return None
        if others := [each for each in loosely if each is not found[0] and name in each.aliases]:
            self.warnings.append(f"{row.place}: {name} is taken as {found[0]}, not {others[0]}.")
        return found[0]

    def _hint(self, words: str) -> str:
        """A name that is near may well be that of someone else, unless the whole class is known."""
        if not self._has_gradebook:
            return " Use the name or id in grades.csv. For other names, pass --gradebook."
        digits = re.findall(r"\d+", words)  # s12 is no misspelling of s13.
        names = [each for each in self._by_any_name if re.findall(r"\d+", each) == digits]
        close = difflib.get_close_matches(words, names, 1, cutoff=0.7)
        meant = " or ".join(each.label for each in self._by_any_name[close[0]]) if close else ""
        return f" Did you mean {meant}?" if meant else ""


def _spelling(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _words(name: str) -> str:
    """The same for "Doe, Jane" and "jane doe", and for 00123 and a spreadsheet's 123."""
    if digits := as_id(name):
        return digits.lstrip("0") or "0"
    return " ".join(sorted(re.findall(r"[^\W_]+", _spelling(name))))


def _letters(name: str) -> str:
    """The same for "Núñez, José" and "jose_nunez", since file names lose their accents."""
    plain = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return _words("".join(plain))
