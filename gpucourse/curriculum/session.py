"""Finds the learner's source from inside their running notebook or script."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from gpucourse.grading import Exercise, Submission
from gpucourse.grading.reading.cells import NotebookCell
from gpucourse.language import CourseError, Source
from gpucourse.language.inspection import caller_location, running_shell

_ASSIGNED = "_gpucourse_assigned"


def cells_run() -> Submission | None:
    """The text of the cells that this IPython session has run, in that order."""
    shell = running_shell()
    if shell is None:
        return None
    history = enumerate(shell.history_manager.input_hist_raw)
    cells = [NotebookCell(Source(f"cell [{number}]", text)) for number, text in history if text]
    return Submission("the cells that you have run", cells)


def note_assigned(exercises: Mapping[str, Exercise]) -> None:
    """So that in a class's handout, `gpu.check` knows the exercises that `handout.check` does."""
    if shell := running_shell():
        shell.user_ns[_ASSIGNED] = exercises


def assigned() -> Mapping[str, Exercise]:
    shell = running_shell()
    return shell.user_ns.get(_ASSIGNED, {}) if shell else {}


def named_notebook() -> Path | None:
    """The running notebook's file, if VS Code or Jupyter Server tells it."""
    shell = running_shell()
    by_vs_code = shell.user_ns.get("__vsc_ipynb_file__") if shell else None
    path = Path(by_vs_code or os.environ.get("JPY_SESSION_NAME", ""))
    return path.resolve() if path.suffix == ".ipynb" and path.is_file() else None


def calling_script() -> Submission:
    location = caller_location()
    if location is None or not location.source.text:
        raise CourseError('Say which file to check: gpu.check("sum_block", file="answer.py").')
    return Submission.from_text(location.source.text, location.source.name)


def disagreement_with_saved(exercise: Exercise, session: Submission) -> str | None:
    """Warns where the saved notebook, which is what gets handed in, would be read differently.

    That happens when an answer leans on a cell that was since deleted, edited or moved.
    """
    path = named_notebook()
    names = [kernel.name for kernel in exercise.kernels]
    if path is None or not all(map(session.definitions, names)):
        return None
    saved = Submission.from_file(path)
    if saved.error or saved.fingerprint(names) == session.fingerprint(names):
        return None
    texts = {place.source.text.strip() for name in names for place in saved.definitions(name)}
    if any(session.definitions(name)[-1].source.text.strip() not in texts for name in names):
        return None  # It has not been saved since the last edit.
    return (
        f"Read from top to bottom, the saved {path.name} gives another answer than the cells that "
        "you have run. Before you hand it in, restart the kernel, run all cells and save."
    )
