"""Finds the pairs of students whose work is too alike, pooling the evidence of all they wrote."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpucourse.classroom.assignment import Assignment, Part
from gpucourse.classroom.copies.evidence import CodeScale, PooledScale, WordScale
from gpucourse.classroom.copies.signatures import shared_signatures
from gpucourse.classroom.copies.traits import COMMENTS, SHAPE, SPELLING, last_byte, traits_of
from gpucourse.classroom.downloads import Student
from gpucourse.classroom.excerpts import Passage, comments, excerpt, is_wgsl
from gpucourse.classroom.marking import Assessment
from gpucourse.grading import Submission
from gpucourse.grading.validation import examples
from gpucourse.grading.wgsl_stubs import as_module, wgsl_stub
from gpucourse.language import CourseError
from gpucourse.targets.export import attempt

_SIGNATURE = 100  # In bits, for one student's name in the other's file. It is enough by itself.
_MARGIN = 6.7  # In bits beyond chance. With less, honest pairs begin to be named.
_NEAREST = 5  # For each student. A file that went round would otherwise give thousands of pairs.
_FEWEST_TRAITS = 24  # About eight statements. Less matches a published solution by chance.
_SAME = 0.9  # The share of traits that makes a match with one.


@dataclass(frozen=True)
class Work:
    """One student's, by the name of each exercise or question, or `COMMENTS`."""

    names: Sequence[str]  # The student's.
    passages: Mapping[str, Sequence[Passage]]
    traits: Mapping[str, NDArray[np.int64]]

    @classmethod
    def of(cls, student: Student, assessment: Assessment) -> Work:
        traits = {name: np.array(each, np.int64) for name, each in assessment.traits.items()}
        return cls([student.name, *student.aliases], assessment.passages, traits)


@dataclass(frozen=True)
class Pair:
    student: int  # By their number in the class.
    other: int
    evidence: float  # In bits.
    parts: dict[str, float]  # Those that speak for it, the strongest first.


@dataclass(frozen=True)
class Lookup:
    """An answer that is one of the solutions that ship with the course."""

    student: int
    exercise: str
    solution: str


@dataclass(frozen=True)
class Likenesses:
    pairs: list[Pair]  # The strongest first.
    lookups: list[Lookup]
    handed_out: dict[str, set[int]]  # For each part, the traits that are not the student's.


def search(assignment: Assignment, class_work: Sequence[Work]) -> Likenesses:
    passages = (each for work in class_work for part in work.passages.values() for each in part)
    handed_out, solutions = _known_traits(assignment, with_wgsl=any(map(is_wgsl, passages)))
    code: dict[int, dict[str, CodeScale]] = {SPELLING: {}, SHAPE: {}}
    words, lookups, students = {}, [], len(class_work)
    for name, given in handed_out.items():
        is_code = name in assignment.parts
        published = solutions[name] if is_code and not assignment.parts[name].is_own else {}
        public: set[int] = set().union(*published.values())
        published_shapes = {file: _shapes(traits) for file, traits in published.items()}
        answers = {}
        for number, work in enumerate(class_work):
            own = set(work.traits[name].tolist()) if name in work.traits else set()
            if solution := _matching(_shapes(own - given), published_shapes):
                lookups.append(Lookup(number, name, solution))
            elif own - given:
                answers[number] = np.array(sorted(own - given), np.int64)
        if answers and is_code:
            usual = set().union(*solutions[name].values())
            for kind, scales in code.items():
                scales[name] = CodeScale(kind, answers, students, usual, public)
        elif answers:
            words[name] = WordScale(answers, students)
    pooled = [PooledScale(kind, scales, students) for kind, scales in code.items()]
    return Likenesses(_pairs(pooled, words, class_work), lookups, handed_out)


def _known_traits(
    assignment: Assignment, with_wgsl: bool
) -> tuple[dict[str, set[int]], dict[str, dict[str, set[int]]]]:
    """Those that came with each part, and those that each solution of an exercise adds."""
    handed_out: dict[str, set[int]] = {COMMENTS: set()}
    solutions = {}
    for name, part in assignment.parts.items():
        stubs, answers = [_stub(part)], dict(_solutions(part))
        with suppress(CourseError):  # WGSL cannot pose every exercise.
            if with_wgsl:
                stubs += map(Submission.from_text, (wgsl_stub(part.public), _export_helpers()))
                for file, each in list(answers.items()):
                    exported = Submission.from_text(as_module(part.public, each))
                    answers[f"{file}, exported to WGSL"] = exported
        handed_out[name] = given = set().union(*map(_code_traits, stubs))
        solutions[name] = {file: _code_traits(each) - given for file, each in answers.items()}
        for each in (*stubs, *answers.values()):
            handed_out[COMMENTS] |= traits_of(comments(each), is_code=False).keys()
    for name, question in assignment.questions.items():
        handed_out[name] = set(traits_of([Passage("", 1, question.text)], is_code=False))
    return handed_out, solutions


def _pairs(
    code: Sequence[PooledScale], words: Mapping[str, WordScale], class_work: Sequence[Work]
) -> list[Pair]:
    students = len(class_work)
    signatures = shared_signatures(
        [work.names for work in class_work],
        [work.passages.get(COMMENTS, ()) for work in class_work],
    )
    pairs = {}
    for student in range(students if students > 1 else 0):
        bits = {name: scale.against_all(student) for name, scale in words.items()}
        bits.setdefault(COMMENTS, np.zeros(students))
        bits[COMMENTS][list(signatures.get(student, ()))] += _SIGNATURE
        wholes, exercises = zip(*(scale.against_all(student) for scale in code), strict=True)
        whole = np.max(wholes, axis=0) + np.sum(list(bits.values()), axis=0)
        whole[student] = -math.inf
        for other in np.argsort(-whole, kind="stable")[:_NEAREST].tolist():
            if whole[other] > _MARGIN:
                said = exercises[int(np.argmax([each[other] for each in wholes]))] | bits
                parts = {name: float(each[other]) for name, each in said.items() if each[other] > 1}
                parts = dict(sorted(parts.items(), key=lambda part: -part[1]))
                first, second = sorted((student, other))
                pairs[first, second] = Pair(first, second, float(whole[other]), parts)
    return sorted(pairs.values(), key=lambda p: (-round(p.evidence, 3), p.student, p.other))


def _shapes(traits: set[int]) -> set[int]:
    return {trait for trait in traits if last_byte(trait) == SHAPE}


def _matching(own: set[int], solutions: Mapping[str, set[int]]) -> str | None:
    for file, traits in solutions.items():
        if len(traits) >= _FEWEST_TRAITS and len(own & traits) >= _SAME * max(
            len(own), len(traits)
        ):
            return file
    return None


def _stub(part: Part) -> Submission:
    exercise = part.public
    stub = exercise.stub or (exercise.solution().stub if exercise.solution_path else "")
    return Submission.from_text(stub)


def _export_helpers() -> str:
    """Those who export their own Python all get the same small functions with it."""
    kernel = (
        "@gpu.kernel(workgroup_size=1)\n"
        "def k(t: gpu.Thread, a: gpu.Buffer[ti.i32], x: ti.f32):\n"
        "    a[0] = a[1] // a[2] + a[1] % a[2] + int(x % x) + ti.i32(ti.u32(x)) + a[1] ** 3\n"
    )
    return attempt(Submission.from_text(kernel).kernel("k"), "wgsl").text


def _solutions(part: Part) -> Iterator[tuple[str, Submission]]:
    paths: list[Path] = []
    if part.public.solution_path:
        paths = [part.public.solution_path, *examples(part.public, "alternatives")]
    return ((path.name, Submission.from_file(path)) for path in paths)


def _code_traits(submission: Submission) -> set[int]:
    """Of every function, since a stub brings helpers that its blank kernel does not call yet."""
    return set(traits_of(excerpt(submission, submission.functions), is_code=True))
