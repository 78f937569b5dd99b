"""Grades a class: from its downloads to grades, feedback, a report and a gradebook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from gpucourse.classroom import files, pages, roster, sources
from gpucourse.classroom.archives import listing
from gpucourse.classroom.assignment import Assignment, load_assignment
from gpucourse.classroom.attempts import Counted, counted_attempts, lateness_of
from gpucourse.classroom.copies.listing import SIMILAR, write_likenesses
from gpucourse.classroom.copies.search import Work
from gpucourse.classroom.downloads import Student, System, students_in
from gpucourse.classroom.exports import Enrolled, Export, read_export
from gpucourse.classroom.gradebook import UPLOAD, fill_gradebook
from gpucourse.classroom.grades import GRADES, RESULTS, Grade, grade_of, write_grades
from gpucourse.classroom.labels import label_of, tally
from gpucourse.classroom.marks import MARKS, Sheets, read_sheets, write_sheets
from gpucourse.classroom.outputs import FEEDBACK, QUESTIONS, REPORT, in_use, pack_feedback
from gpucourse.classroom.overrides import OVERRIDES, TOTAL, Override, read_overrides
from gpucourse.classroom.pool import usable_cores
from gpucourse.classroom.results import ResultStore, assessments_of
from gpucourse.classroom.sources import Download, Sources
from gpucourse.classroom.submitters import with_submitters
from gpucourse.grading.reading.cells import CODE_SUFFIXES
from gpucourse.language import CourseError
from gpucourse.workspace.writing import remove_drafts

_MOST_NAMED = 10


@dataclass(frozen=True)
class Outcome:
    system: System  # Of the first download.
    grades: list[Grade]
    reused: int  # Attempts whose verdicts an earlier run had left.
    lines: list[str]  # To print.


@dataclass
class _Class:
    """All that is known before the grading starts."""

    systems: list[System]  # Of each download.
    students: list[Student]
    enrolled: dict[Student, Enrolled]
    overrides: dict[Student, Override]
    sheets: Sheets
    warnings: list[str]


@dataclass
class _Graded:
    grades: dict[Student, Grade] = field(default_factory=dict)
    answers: dict[Student, dict[str, str]] = field(default_factory=dict)
    work: dict[Student, Work] = field(default_factory=dict)
    doubts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # And of whom.
    passed_over: list[str] = field(default_factory=list)


def grade_class(
    folder: Path,
    download: Path | Sequence[Path],
    out: Path,
    *,
    gradebook: Path | None = None,
    column: str | None = None,
    system: System | None = None,
    only: bool = False,
    seed: int | None = None,
    workers: int | None = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Outcome:
    """Every input is read before any grading starts, so that a slip costs no waiting."""
    paths = [download] if isinstance(download, Path) else download
    if any(out.resolve().is_relative_to(path.resolve()) for path in paths):
        raise CourseError(f"{out} lies in the submissions, which are never changed. Use --out.")
    assignment = load_assignment(folder, seed)
    if not paths:
        if only or system:
            raise CourseError(f"Name the submissions that --{'only' if only else 'system'} is for.")
        sources.require_earlier(out)
    named = Sources([Download(path, system) for path in paths], gradebook, column)
    with in_use(out), ExitStack() as opened:
        used, warnings = (named, []) if only else sources.with_earlier(out, named)
        downloads, gradebook, column = used.downloads, used.gradebook, used.column
        export = read_export(gradebook, assignment.title, column) if gradebook else None
        group = _read_class(assignment, downloads, export, opened)
        assignment.prove()
        remove_drafts(out)
        store = ResultStore(out / RESULTS, assignment)
        graded = _grade(assignment, group, out, store, workers or usable_cores(), on_progress)
        grades = [graded.grades[student] for student in group.students]
        warnings += group.warnings
        warnings += [f"{doubt}: {'; '.join(sorted(who))}." for doubt, who in graded.doubts.items()]
        warnings += sorted(graded.passed_over)
        pages.remove_stale(out / FEEDBACK, [grade.page for grade in grades])
        pages.write_folder(
            out / QUESTIONS, pages.question_pages(assignment, grades, graded.answers)
        )
        class_work = [graded.work[student] for student in group.students]
        alike, published = write_likenesses(assignment, grades, class_work, out)
        report = pages.class_report(
            assignment, grades, warnings=warnings, alike=alike, published=published
        )
        files.write(out / REPORT, report)
        pack_feedback(grades, out)
        lines = _summary(downloads, group.systems, grades, store.reused, out)
        if alike:
            lines.append(f"Pairs whose work is alike: {len(alike)}. See the report, or {SIMILAR}.")
        lines += _ask_for_marks(assignment, group.sheets, grades, graded, out)
        sources.remember(out, used)
        lines += [*warnings, *write_grades(assignment, grades, out)]
        if gradebook:
            lines += fill_gradebook(out, gradebook, column)
            if not named.gradebook:
                lines.append(
                    f"The gradebook is {gradebook}, as before, and {UPLOAD} repeats its other "
                    "columns. If those have changed, name a fresh export with --gradebook."
                )
        elif (out / UPLOAD).exists():
            lines.append(f"{out / UPLOAD} is from an earlier run. Pass --gradebook to renew it.")
    return Outcome(group.systems[0], grades, store.reused, lines)


def _read_class(
    assignment: Assignment, downloads: Sequence[Download], export: Export | None, opened: ExitStack
) -> _Class:
    systems, found, warnings = [], [], []
    for download in downloads:
        path = download.path
        entries = opened.enter_context(listing(path))
        system, students = students_in(entries, download.system, not path.is_dir(), path.name)
        if not students:
            raise CourseError(f"{path} holds no submissions.")
        systems.append(system)
        found.append(with_submitters(students))
        warnings += [
            f"In {path.name}, {' and '.join(each.aliases)} is taken as a further file of {each}."
            for each in students
            if each.aliases
        ]
    students = roster.merged(found, export)
    enrolled = roster.enroll(students, export) if export else {}
    for download, own in zip(downloads, found, strict=True):
        if not download.system:
            _require_a_class(own, download.path, students, enrolled)
    students.sort(key=lambda student: (student.name.casefold(), student.name, student.id))
    directory = roster.Directory(students, has_gradebook=bool(export))
    overrides, unread = read_overrides(assignment, directory)
    for student, row in enrolled.items():
        if export and export.is_excused(row) and assignment.missing_is_zero:
            if not student.attempts and student not in overrides:
                overrides[student] = Override(excused={TOTAL})
    sheets = read_sheets(assignment, directory)
    warnings += [*unread, *sheets.warnings, *directory.warnings]
    warnings += _setting_warnings(assignment, systems[0], export)
    return _Class(systems, students, enrolled, overrides, sheets, warnings)


def _grade(
    assignment: Assignment,
    group: _Class,
    out: Path,
    store: ResultStore,
    workers: int,
    on_progress: Callable[[int, int], object],
) -> _Graded:
    """Writes each page as its student is done, so that no verdict stays in memory."""
    graded, names = _Graded(), pages.page_names(group.students)
    is_timed = any(system != "plain" for system in group.systems)
    on_progress(0, len(names))
    for counted in counted_attempts(
        assignment,
        group.students,
        lambda attempts: assessments_of(assignment, attempts, workers, store),
        lambda student, attempt: lateness_of(
            assignment, student, attempt, group.enrolled.get(student), is_timed
        ),
    ):
        student = counted.student
        override = group.overrides.get(student, Override())
        grade = grade_of(assignment, counted, override, group.sheets, names[student])
        files.write(out / FEEDBACK / grade.page, pages.feedback_page(assignment, grade, counted))
        graded.grades[student], graded.work[student] = grade, Work.of(student, counted.assessment)
        graded.answers[student] = {n: counted.assessment.answer(n) for n in assignment.questions}
        for doubt, detail in _doubts(assignment, counted, override, group.sheets):
            graded.doubts[doubt].append(f"{student.label}{detail}")
        graded.passed_over += [
            f"An earlier attempt counts for {student.label}. {why}" for why in counted.passed_over
        ]
        on_progress(len(graded.grades), len(names))
    return graded


def _doubts(
    assignment: Assignment, counted: Counted, override: Override, sheets: Sheets
) -> Iterator[tuple[str, str]]:
    """What the instructor may want to decide otherwise, and what to add to the student's name."""
    days, doubt = counted.lateness.days, counted.lateness.doubt
    if doubt and str(assignment.late) and override.days_late is None:
        count = f"{days:g} day{'s' * (days != 1)}"
        yield f"{doubt}, so these count as {count} late unless {OVERRIDES} gives days_late", ""
    if override.scores:
        with_it = grade_of(assignment, counted, override, sheets).total
        without = grade_of(assignment, counted, replace(override, scores={}), sheets).total
        if with_it is not None and without is not None and with_it < without:
            advice = 'A spreadsheet saves +2 as 2, so write "bonus 2" for a bonus'
            yield f"{advice}. {OVERRIDES} lowers", f" from {without:g} to {with_it:g}"


def _require_a_class(
    own: Sequence[Student], download: Path, everyone: Sequence[Student], known: Container[Student]
) -> None:
    """A class that lies one level further down would be graded as one student, at its best."""
    # Such as an export or some notes, beside the download.
    stray = (".csv", ".xlsx", ".txt", ".md", ".pdf", ".docx", ".html", ".toml")
    uploads = {s: [upload for attempt in s.attempts for upload in attempt.uploads] for s in own}
    own = [s for s in own if not all(u.file.lower().endswith(stray) for u in uploads[s])]
    if len(own) != 1 or own[0].system != "plain" or own[0].id:
        return
    (student,) = own
    if student in known or student not in everyone or len(student.attempts) > 1:
        return  # A lone straggler, whom the gradebook or another download knows.
    names = [upload.file.lower() for upload in uploads[student]]
    inner = {upload.entry.parts[0] for upload in uploads[student]}
    answers = sum(name.endswith(CODE_SUFFIXES) for name in names)
    if any(name.endswith(".zip") for name in names) or answers > len(inner):
        way = "name it instead" if download.is_dir() else "unpack it and name that"
        raise CourseError(
            f"{download} holds no work but {min(inner)}. If that is the whole class, {way}. "
            "If it is one student's work, add --system plain."
        )


def _setting_warnings(assignment: Assignment, system: System, export: Export | None) -> list[str]:
    warnings = []
    is_known = system == "canvas" or (export and export.tells_lateness)
    if str(assignment.late) and not is_known and not (system == "blackboard" and assignment.due):
        remedy = {
            "moodle": "Pass the grading worksheet, in English, as --gradebook.",
            "blackboard": "Set `due` in assignment.toml.",
        }.get(system, f"Give days_late in {OVERRIDES}.")
        warnings.append(f"There is a late policy, but nothing here tells who was late. {remedy}")
    if assignment.missing_is_zero and not export:
        warnings.append("Missing work counts as 0, but only --gradebook tells who is missing.")
    return warnings


def _ask_for_marks(
    assignment: Assignment, sheets: Sheets, grades: Sequence[Grade], graded: _Graded, out: Path
) -> list[str]:
    pending = {
        name: [(student, graded.answers[student][name]) for student in students]
        for name, students in pages.unmarked(assignment, grades).items()
    }
    if not (count := sum(map(len, pending.values()))):
        return []
    return [
        f"Written answers still to mark: {count}. Read them in {out / QUESTIONS}, give scores in "
        f"{assignment.folder / MARKS}, and grade again.",
        *write_sheets(assignment, sheets, pending),
    ]


def _summary(
    downloads: Sequence[Download],
    systems: Sequence[System],
    grades: Sequence[Grade],
    reused: int,
    out: Path,
) -> list[str]:
    kinds = ("plain files" if each == "plain" else f"a {each.title()} download" for each in systems)
    origin = " and ".join(dict.fromkeys(kinds))
    counts = ", ".join(f"{count} {label}" for label, count in tally(map(label_of, grades)))
    lines = [f"{len(grades)} student{'s' * (len(grades) != 1)}, from {origin}: {counts}."]
    if len(downloads) > 1:
        merged = ", then ".join(str(each.path) for each in downloads)
        lines.append(f"Merged {merged}. With --only, just those that you name are graded.")
    if reused:
        lines.append(f"{reused} had not changed since an earlier run.")
    lines.append(f"Wrote {GRADES}, {REPORT} and {FEEDBACK}/ in {out}.")
    if waiting := [grade.student.label for grade in grades if grade.needs_attention]:
        who = "; ".join(waiting[:_MOST_NAMED]) + "; and more" * (len(waiting) > _MOST_NAMED)
        lines.append(f"{len(waiting)} could not be graded in full: {who}. The report says why.")
    return lines
