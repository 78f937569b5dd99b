"""Writes the folder that students get. It is made from the public side of each exercise only."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gpucourse.classroom import files
from gpucourse.classroom.assignment import Assignment, credit_in_words
from gpucourse.classroom.written import answer_cell, question_cell
from gpucourse.curriculum.projects.project import RULES, Project
from gpucourse.curriculum.starting import stub_cell
from gpucourse.grading import Exercise
from gpucourse.grading.wgsl_stubs import obstacle

HANDOUT = "handout"
_HOW = (
    "Write each kernel in its cell, and keep its name. The check below it uses the same engine as "
    "the grading, needs no GPU, and draws new inputs each time.{hidden} Before you hand this "
    "notebook in, save it and run the last cell. For a hint, change `check` to `hint`. "
    'You may answer in Python or in WGSL: `handout.stub("name", "wgsl")` makes a cell for that.'
)
_MEANINGS = (
    "Safe means free of races and the like, in any order of the invocations. Efficient means "
    "within the task's limits."
)
_BESIDE = (
    "Keep {files} and the folder `exercises` beside this notebook, as they are: the checks need "
    "them. Hand in the notebook alone."
)
_SHOWING = (
    'from gpucourse.curriculum.demos.project_pictures import show_project\n\nshow_project("{name}")'
)
_GATHERING = '''"""Gathers the exercises of the files beside it."""

from pathlib import Path

from gpucourse.grading import load_exercises

for _name in {names}:
    _found = load_exercises(Path(__file__).with_name(_name))
    globals().update({{f"exercise_{{name}}": each for name, each in _found.items()}})
'''


def write_handout(assignment: Assignment) -> list[str]:
    folder = assignment.folder / HANDOUT
    path = folder / f"{files.safe_name(assignment.folder.resolve().name)}.ipynb"
    lines = []
    if path.exists() and _was_edited(path):
        lines.append(f"Your edited handout is kept as {files.keep_copy(path, assignment.folder)}.")
    files.write(path, json.dumps(notebook(assignment, path.name), indent=1, ensure_ascii=False))
    if not (declared_by := _declared_by(assignment)):
        return [*lines, f"Hand out {path}."]
    for each in assignment.declarations:
        files.write(folder / each.name, each.read_bytes())
    if len(assignment.declarations) > 1:
        names = [each.name for each in assignment.declarations]
        files.write(folder / declared_by, _GATHERING.format(names=names))
    for name, part in assignment.parts.items():
        if part.is_own:
            files.write(folder / "exercises" / f"{name}.py", _stub(part.public))
    return [*lines, f"Hand out all of {folder}."]


def _declared_by(assignment: Assignment) -> str:
    """The one file that a student's check needs to be told of. Empty if there is none."""
    paths = assignment.declarations
    return "_and_".join(each.stem for each in paths) + paths[-1].suffix if paths else ""


def notebook(assignment: Assignment, file_name: str) -> dict[str, Any]:
    cells = [
        _cell("markdown", "title", _introduction(assignment)),
        _cell("code", "setup", _setup(assignment, file_name)),
    ]
    usual_credit = _credits(assignment)[0]
    for number, (name, part) in enumerate(assignment.parts.items(), 1):
        exercise = part.public
        worth = f"{exercise.points:g} point{'s' * (exercise.points != 1)}"
        task = f"## {number}. {exercise.title} ({worth})\n\n{exercise.statement}"
        if (credit := credit_in_words(exercise)) != usual_credit:
            task += f"\n\n{credit}"
        lacking = obstacle(exercise) if assignment.language == "wgsl" else ""
        task += f"\n\n{lacking}" if lacking else ""
        in_wgsl = not lacking and "wgsl" in (assignment.language, exercise.language)
        stub = stub_cell(exercise, "wgsl" if in_wgsl else "python")
        cells += [
            *_brief_cells(assignment, before=name),
            _cell("markdown", f"task-{number}", task),
            _cell("code", f"answer-{number}", stub),
            _cell("code", f"check-{number}", f'handout.check("{name}")'),
            *_tier_cells(assignment, after=name),
            *_question_cells(assignment, after=name),
        ]
    cells += _question_cells(assignment, after="")
    last = "## Before you hand in\n\nSave the notebook. This checks the file, as the grading will."
    cells += [_cell("markdown", "end", last), _cell("code", "check-file", "handout.check_file()")]
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
        "gpucourse": {"version": 1, "as_generated": _digest(cells)},
    }
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _brief_cells(assignment: Assignment, before: str) -> Iterator[dict[str, Any]]:
    for each in assignment.projects:
        if _stage_names(assignment, each)[0] == before:
            yield _cell(
                "markdown", f"brief-{each.name}", f"## Project: {each.title}\n\n{each.brief}"
            )


def _tier_cells(assignment: Assignment, after: str) -> Iterator[dict[str, Any]]:
    for each in assignment.projects:
        if _stage_names(assignment, each)[-1] == after:
            text = f"## Your picture, and your tier\n\n{RULES}\n\n{each.challenge}"
            yield _cell("markdown", f"tiers-{each.name}", text)
            yield _cell("code", f"show-{each.name}", _SHOWING.format(name=each.name))


def _stage_names(assignment: Assignment, project: Project) -> list[str]:
    """In the handout's order, which an instructor may have changed."""
    return [name for name in assignment.parts if any(name == s.name for s in project.stages)]


def _question_cells(assignment: Assignment, after: str) -> Iterator[dict[str, Any]]:
    for number, each in enumerate(assignment.questions.values(), 1):
        if each.after == after:
            text = question_cell(each.name, each.text, each.points)
            yield _cell("markdown", f"question-{number}", text)
            yield _cell("markdown", f"written-{number}", answer_cell(each.name))


def _introduction(assignment: Assignment) -> str:
    terms = f"**{assignment.max_total:g} points.** {assignment.terms}"
    has_hidden = any(part.has_hidden_cases for part in assignment.parts.values())
    how = _HOW.format(hidden=" The grading tries further cases." if has_hidden else "")
    usual, *others = _credits(assignment)
    credit = f"{usual} {_MEANINGS}" + " A task with other shares says so." * bool(others)
    parts = [f"# {assignment.title}", terms, assignment.instructions, how, credit]
    if declared_by := _declared_by(assignment):
        names = dict.fromkeys([*(each.name for each in assignment.declarations), declared_by])
        parts.append(_BESIDE.format(files=", ".join(f"`{name}`" for name in names)))
    return "\n\n".join(part.strip() for part in parts if part)


def _credits(assignment: Assignment) -> list[str]:
    """Each way in which an exercise's points are split, the commonest first."""
    ways = Counter(credit_in_words(part.public) for part in assignment.parts.values())
    return [way for way, _ in ways.most_common()]


def _setup(assignment: Assignment, file_name: str) -> str:
    exercises = {name: part.public for name, part in assignment.parts.items()}
    arguments = {
        "points": {name: each.points for name, each in exercises.items()},
        "declared_by": _declared_by(assignment),
        "credit": {name: _credit(each) for name, each in exercises.items() if _credit(each)},
        "questions": list(assignment.questions),
    }
    listed = "".join(f"    {key}={_literal(value)},\n" for key, value in arguments.items() if value)
    return (
        "import gpucourse as gpu\nfrom gpucourse import ti\nfrom gpucourse.classroom import Handout"
        f'\n\nhandout = Handout(\n    "{file_name}",\n{listed})'
    )


def _literal(value: object) -> str:
    if not isinstance(value, dict):
        return repr(value)
    return "{\n" + "".join(f"        {key!r}: {each!r},\n" for key, each in value.items()) + "    }"


def _credit(exercise: Exercise) -> dict[str, object]:
    """Empty where it is the usual."""
    is_usual = (exercise.shares, exercise.by_cases) == (Exercise.shares, Exercise.by_cases)
    return {} if is_usual else {"shares": exercise.shares, "by_cases": exercise.by_cases}


def _stub(exercise: Exercise) -> str:
    return exercise.stub or exercise.solution().stub


def _cell(kind: str, identity: str, text: str) -> dict[str, Any]:
    cell = {"cell_type": kind, "id": identity, "metadata": {}, "source": text.splitlines(True)}
    return {**cell, "execution_count": None, "outputs": []} if kind == "code" else cell


def _digest(cells: list[dict[str, Any]]) -> str:
    sources = ["".join(cell["source"]) for cell in cells]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def _was_edited(path: Path) -> bool:
    try:
        stored = json.loads(path.read_bytes())
        return bool(stored["metadata"]["gpucourse"]["as_generated"] != _digest(stored["cells"]))
    except (ValueError, KeyError, TypeError):
        return True
