"""Finds the learner's line behind a call, in a file or a notebook cell, for an error to name."""

from __future__ import annotations

import inspect
import linecache
import sys
from collections.abc import Iterator
from pathlib import PurePath
from types import FrameType
from typing import Any

from gpucourse.language.source import CourseError, Location, Source

_PACKAGE = __name__.partition(".")[0]
_NOT_THE_LEARNERS = (_PACKAGE, "contextlib", "taichi")


def caller_location() -> Location | None:
    """The line outside this package that led to the current call."""
    for frame in _frames():
        module = frame.f_globals.get("__name__", "")
        if module.startswith("gpucourse.cli"):  # Only the launcher of a command lies beyond.
            break
        if module.partition(".")[0] not in _NOT_THE_LEARNERS:
            filename = frame.f_code.co_filename
            text = next(texts_of(filename, frame.f_globals), "")
            return Location(source_of(filename, text), frame.f_lineno)
    return None


def mistake(reason: str) -> CourseError:
    """An error that points at the learner's call."""
    return CourseError(reason, caller_location())


def running_shell() -> Any:
    """IPython's, or None outside it. This never imports it."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def _frames() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def texts_of(filename: str, module_globals: dict[str, object]) -> Iterator[str]:
    """The texts that code compiled under this name may have come from."""
    if lines := linecache.getlines(filename, module_globals):
        yield "".join(lines)
    if filename == "<string>" and "-c" in sys.orig_argv[:-1]:
        yield sys.orig_argv[sys.orig_argv.index("-c") + 1]
    if filename.startswith(("<timed", "<magic-timeit")):
        # IPython does not keep the text of a %%time cell, but the running magic still has it.
        for frame in _frames():
            if frame.f_code.co_name in ("time", "timeit"):
                candidates = (frame.f_locals.get(name) for name in ("expr", "stmt", "cell"))
                yield from (text for text in candidates if isinstance(text, str))


def source_of(filename: str, text: str) -> Source:
    """The text under the name that a learner knows it by."""
    shell = running_shell()
    if shell and hasattr(shell.compile, "format_code_name"):
        if cell := shell.compile.format_code_name(filename):
            return Source(f"cell {cell[1].removeprefix('In')}", text, is_cell=True)
    elif shell:  # Colab's IPython 7 does not say which cell a name stands for.
        numbers = {x.strip(): n for n, x in enumerate(shell.history_manager.input_hist_parsed)}
        if number := numbers.get(text.strip()):
            return Source(f"cell [{number}]", text, is_cell=True)
    if filename.startswith("<timed"):
        return Source("this cell", text, is_cell=True)
    return Source(PurePath(filename).name, text)
