"""An assignment, as its `assignment.toml` describes it."""

from __future__ import annotations

import hashlib
import re
import runpy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import date, datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from gpucourse.classroom.lateness import LatePolicy
from gpucourse.classroom.settings import Section, read_toml
from gpucourse.curriculum import catalogue
from gpucourse.curriculum.projects import Project, projects_among
from gpucourse.grading import Exercise, Submission, Verdict, judge, load_exercises
from gpucourse.grading.exercise import Inputs, Size
from gpucourse.grading.limits import INVOCATIONS
from gpucourse.grading.problem import ASPECTS
from gpucourse.language import CourseError

SETTINGS = "assignment.toml"
VERSION = 1
_PACKAGE = Path(__file__).parents[1]
_KEYS = [
    "version", "title", "instructions", "seed", "due", "time_zone", "exercises_from",
    "shares", "by_cases", "missing_is_zero", "attempt", "late", "limits", "exercise", "question",
    "language",
]  # fmt: skip
_EXERCISE_KEYS = ["name", "points", "shares", "by_cases", "hidden_sizes", "hidden_inputs"]


@dataclass(frozen=True)
class Limits:
    seconds: float = 60  # For one exercise.
    memory_mb: float = 512  # Of one worker.
    unpacked_mb: float = 100  # Of one student's files.


@dataclass(frozen=True)
class Part:
    public: Exercise  # What a student's own check runs.
    graded: Exercise  # The same with the hidden cases.
    is_own: bool
    hidden_inputs: tuple[str, ...]  # As the settings name them.

    @property
    def has_hidden_cases(self) -> bool:
        return self.graded is not self.public


@dataclass(frozen=True)
class Question:
    """One that is answered in words, and marked by the instructor."""

    name: str
    text: str  # Markdown.
    points: float
    after: str  # The exercise that it follows in the handout. Empty for the end.


@dataclass(frozen=True)
class Assignment:
    folder: Path
    title: str
    instructions: str
    language: str  # That of the handout's stubs. An answer may be in either.
    seed: int
    due: datetime | None
    late: LatePolicy
    missing_is_zero: bool
    best_attempt_counts: bool  # Otherwise the last.
    limits: Limits
    parts: dict[str, Part]
    questions: dict[str, Question]
    declarations: tuple[Path, ...]  # Of the exercises that were drawn, or are the instructor's own.
    sources: tuple[Path, ...]  # Every file of the instructor's that a verdict depends on.

    @property
    def points(self) -> dict[str, float]:
        """Of each exercise, and then of each question."""
        exercises = {name: part.public.points for name, part in self.parts.items()}
        return exercises | {name: question.points for name, question in self.questions.items()}

    @property
    def projects(self) -> list[Project]:
        return projects_among([part.public for part in self.parts.values()])

    @property
    def max_total(self) -> float:
        return sum(self.points.values())

    @property
    def due_in_words(self) -> str:
        return f"{self.due:%A %d %B %Y, %H:%M} ({self.due.tzinfo})" if self.due else ""

    @property
    def terms(self) -> str:
        """The due date and the late policy, in sentences."""
        return f"{f'Due {self.due_in_words}.' if self.due else ''} {self.late}".strip()

    def fingerprint(self) -> bytes:
        """Changes with whatever could change a verdict, but not with the title or late policy."""
        graded = [part.graded for part in self.parts.values()]
        facts: list[object] = [self.seed, self.limits.unpacked_mb, *self.questions]
        facts += [(e.name, e.points, e.shares, e.by_cases, e.sizes) for e in graded]
        facts += [part.hidden_inputs for part in self.parts.values()]
        # The grader's own source, since a `git pull` changes it and not the version.
        solutions = [each.solution_path for each in graded if each.solution_path]
        paths = [*self.sources, *solutions, *sorted(_PACKAGE.rglob("*.py"))]
        facts += [hashlib.sha256(path.read_bytes()).digest() for path in paths]
        return hashlib.sha256(repr(facts).encode()).digest()

    def prove(self) -> None:
        """A hidden case that fails the solution would fail the whole class."""
        for name, part in self.parts.items():
            if not (part.is_own or part.has_hidden_cases) or not part.public.solution_path:
                continue
            if not (verdict := judge_solution(part.graded, self.seed)).passed:
                is_hidden = judge_solution(part.public, self.seed).passed
                cause = "its `hidden_sizes` or `hidden_inputs`" if is_hidden else "its own exercise"
                raise CourseError(
                    f"{self.folder / SETTINGS}: the solution of {name} does not pass {cause}.\n\n"
                    f"{verdict.feedback}"
                )


def credit_in_words(exercise: Exercise) -> str:
    right, safe, efficient = (f"{100 * share:.3g}%" for share in exercise.shares)
    wrong = f"part of the {right}, by the cases that it gets right" if exercise.by_cases else "0"
    return (
        f"A right answer earns {right}, with {safe} more if it is safe and {efficient} more if it "
        f"is efficient. A wrong answer earns {wrong}."
    )


def judge_solution(exercise: Exercise, seed: int) -> Verdict:
    solution = Submission.from_text(exercise.solution().code, f"solutions/{exercise.name}.py")
    return judge(exercise, solution, seed)


def load_assignment(folder: Path, seed: int | None = None) -> Assignment:
    path = folder / SETTINGS
    if not path.is_file():
        raise CourseError(f"There is no {path}. Make it with: gpucourse assign DIR --exercises a,b")
    values = read_toml(path)
    if values.get("version", VERSION) != VERSION:
        raise CourseError(f"{path}: `version` is {values['version']!r}; this release reads 1.")
    top = Section(path, values, _KEYS)
    late = top.section("late", [field.name for field in fields(LatePolicy)])
    limits = top.section("limits", [field.name for field in fields(Limits)])
    declarations = tuple(top.file("exercises_from", name) for name in top.texts("exercises_from"))
    parts, sources = _parts(top, declarations)
    return Assignment(
        folder=folder,
        title=top.text("title"),
        instructions=top.text("instructions", ""),
        language=top.choice("language", ["python", "wgsl"]),
        seed=top.whole_number("seed") if seed is None else seed,
        due=_due(top),
        late=LatePolicy(
            late.number("percent_per_day", LatePolicy.percent_per_day, most=100),
            late.number("grace_minutes", LatePolicy.grace_minutes),
            late.number("zero_after_days", LatePolicy.zero_after_days),
            late.number("assumed_days", LatePolicy.assumed_days),
        ),
        missing_is_zero=top.flag("missing_is_zero", False),
        best_attempt_counts=top.choice("attempt", ["last", "best"]) == "best",
        limits=Limits(
            limits.number("seconds", Limits.seconds, least=1),
            limits.number("memory_mb", Limits.memory_mb, least=200),
            limits.number("unpacked_mb", Limits.unpacked_mb, least=1),
        ),
        parts=parts,
        questions=_questions(top, parts),
        declarations=declarations,
        sources=tuple(dict.fromkeys(sources)),
    )


def _due(top: Section) -> datetime | None:
    zone = None
    if name := top.text("time_zone", ""):
        try:
            zone = ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise top.wrong("time_zone", 'the name of a zone, such as "Europe/Berlin"') from None
    due = top.values.get("due")
    if due is None:
        return None
    if isinstance(due, str):  # The same, but in quotes.
        with suppress(ValueError):
            due = (date if len(due) == 10 else datetime).fromisoformat(due.replace("Z", "+00:00"))
    if not isinstance(due, date) or not 1970 < due.year < 3000:
        raise top.wrong("due", "a date and time, such as 2030-01-31T23:59:00")
    moment = due if isinstance(due, datetime) else datetime.combine(due, time(23, 59, 59))
    if moment.tzinfo:
        return moment.astimezone(zone) if zone else moment
    if zone is None:
        raise top.error("due", 'needs a `time_zone`, such as time_zone = "Europe/Berlin".')
    return moment.replace(tzinfo=zone)


def _parts(top: Section, declarations: Sequence[Path]) -> tuple[dict[str, Part], list[Path]]:
    """The parts, and the instructor's files that they come from."""
    own: dict[str, Exercise] = {}
    for file in declarations:
        for name, exercise in load_exercises(file).items():
            if own.setdefault(name, exercise) is not exercise:
                raise top.error("exercises_from", f"names two files that declare {name}.")
    sources = list(declarations)
    if not (sections := top.tables("exercise", _EXERCISE_KEYS)):
        raise top.wrong("exercise", "one or more tables that start with [[exercise]]")
    parts: dict[str, Part] = {}
    for section in sections:
        name = section.text("name")
        if name in parts:
            raise section.error("name", "is there twice.")
        try:
            exercise = find_exercise(name, own)
        except CourseError as error:
            raise section.error("name", f"is unknown. {error}") from None
        public = replace(
            exercise,
            points=section.number("points", exercise.points, least=0.01),
            shares=_shares(section, _shares(top, exercise.shares)),
            by_cases=section.flag("by_cases", top.flag("by_cases", exercise.by_cases)),
        )
        sizes = _hidden_sizes(section, public)
        inputs = _hidden_inputs(section, declarations, sources)
        graded = replace(
            public, sizes=[*public.sizes, *sizes], inputs=[*public.generators, *inputs]
        )
        named = tuple(section.values.get("hidden_inputs", ()))
        parts[name] = Part(public, graded if sizes or inputs else public, name in own, named)
        if name in own and public.solution_path:
            sources.append(public.solution_path)
    return parts, sources


def _shares(section: Section, default: tuple[float, float, float]) -> tuple[float, float, float]:
    if "shares" not in section.values:
        return default
    given = section.values["shares"]
    listed = (
        [given[a] for a in ASPECTS] if type(given) is dict and set(given) == set(ASPECTS) else []
    )
    percents = [each for each in listed if type(each) in (int, float) and 0 <= each <= 100]
    if len(percents) != 3 or abs(sum(percents) - 100) > 0.1:
        example = "{ right = 60, safe = 30, efficient = 10 }"
        raise section.wrong("shares", f"three percentages that add up to 100, such as {example}")
    right, safe, efficient = (each / sum(percents) for each in percents)
    return right, safe, efficient


def _questions(top: Section, parts: dict[str, Part]) -> dict[str, Question]:
    questions: dict[str, Question] = {}
    for section in top.tables("question", [field.name for field in fields(Question)]):
        name, after = section.text("name"), section.text("after", "")
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
            raise section.wrong("name", 'made of a-z, 0-9 and _, such as "why_barrier"')
        if name in (*parts, *questions, "total"):
            raise section.error("name", "is taken. Choose another.")
        if after and after not in parts:
            raise section.wrong("after", f"one of {', '.join(parts)}")
        points = section.number("points", 5, least=0.01)
        questions[name] = Question(name, section.text("text"), points, after)
    return questions


def find_exercise(name: str, own: dict[str, Exercise]) -> Exercise:
    try:
        return own.get(name) or catalogue.exercise(name)
    except CourseError:
        return catalogue.pick(catalogue.exercises() | own, name)


def _hidden_sizes(section: Section, exercise: Exercise) -> list[Size]:
    listed, usual = section.values.get("hidden_sizes", []), exercise.sizes[0]
    rank = len(usual) if isinstance(usual, tuple) else 0

    def is_size(size: object) -> bool:
        counts = size if rank and isinstance(size, list) else [size]
        volume = 1
        for count in counts:
            volume *= count if type(count) is int and count > 0 else 0
        return len(counts) == max(rank, 1) and 0 < volume <= INVOCATIONS

    if not isinstance(listed, list) or not all(map(is_size, listed)):
        example = [[9] * rank] if rank else [300, 4096]
        expected = f"a list of sizes of 1 to {INVOCATIONS:,} elements, such as {example}"
        raise section.wrong("hidden_sizes", expected)
    return [tuple(size) if isinstance(size, list) else size for size in listed]


def _hidden_inputs(
    section: Section, declarations: Sequence[Path], sources: list[Path]
) -> list[Inputs]:
    key = "hidden_inputs"
    listed = section.values.get(key, [])
    if not isinstance(listed, list) or not all(type(e) is str and ":" in e for e in listed):
        raise section.wrong(key, 'a list of functions, such as ["hidden.py:all_equal"]')
    found = []
    for entry in listed:
        name, _, function = entry.rpartition(":")
        file = section.file(key, name)
        if file in declarations:
            raise section.error(key, f"names {name}, which students get. Use another file.")
        try:
            generator = runpy.run_path(str(file)).get(function)
        except Exception as error:
            raise section.error(key, f"names {name}, which raises {error!r}.") from None
        if not callable(generator):
            raise section.error(key, f"names {function}, which is not a function in {name}.")
        sources.append(file)
        found.append(generator)
    return found
