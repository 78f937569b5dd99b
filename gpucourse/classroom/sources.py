"""Remembers the downloads and the gradebook of a folder of results, for the next grading."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gpucourse.classroom import files
from gpucourse.classroom.downloads import System, as_system
from gpucourse.classroom.grades import RESULTS
from gpucourse.language import CourseError

VERSION = 1
_SOURCES = Path(RESULTS, "sources.json")


@dataclass(frozen=True)
class Download:
    path: Path
    system: System | None  # As --system named it.


@dataclass(frozen=True)
class Sources:
    downloads: Sequence[Download] = ()  # The oldest first.
    gradebook: Path | None = None
    column: str | None = None


def with_earlier(out: Path, named: Sources) -> tuple[Sources, list[str]]:
    """Also gives a line for each file that is gone.

    A download that is named again keeps its place, unless all are named.
    """
    before = _remembered(out)
    earlier = {each.path.resolve(): each for each in before.downloads}
    now = {each.path.resolve(): each for each in named.downloads}
    gone = [earlier.pop(path) for path in list(earlier) if not path.exists()]
    lines = [f"{each.path}, graded here before, is gone and is left out." for each in gone]
    downloads = list((now if earlier.keys() <= now.keys() else earlier | now).values())
    if not downloads:
        raise CourseError(" ".join([*lines, f"No download is left for {out}. Name one to grade."]))
    if named.gradebook or not before.gradebook:
        return replace(named, downloads=downloads), lines
    if not before.gradebook.exists():
        lines.append(f"{before.gradebook}, the gradebook of the last grading, is gone.")
        return replace(named, downloads=downloads), lines
    return Sources(downloads, before.gradebook, named.column or before.column), lines


def require_earlier(out: Path) -> None:
    if not _remembered(out).downloads:
        raise CourseError(
            f"Nothing has been graded into {out} yet. Name the submissions, a zip or a folder, "
            "after the assignment's folder. If you graded into another place, name it with --out."
        )


def remember_gradebook(out: Path, gradebook: Path, column: str | None) -> None:
    """Or the next grading would go back to an older export, with its outdated columns."""
    try:
        before = _remembered(out)
    except CourseError:
        return  # The next grading refuses the record, and has every file named again.
    remember(out, replace(before, gradebook=gradebook, column=column))


def remember(out: Path, used: Sources) -> None:
    stored = {
        "version": VERSION,
        "downloads": [{"path": _relative(d.path, out), "system": d.system} for d in used.downloads],
        "gradebook": used.gradebook and _relative(used.gradebook, out),
        "column": used.column,
    }
    files.write(out / _SOURCES, json.dumps(stored, indent=1))


def _remembered(out: Path) -> Sources:
    def found(name: str) -> Path:
        return Path(_relative(out / name, Path.cwd()))

    if not (path := out / _SOURCES).exists():
        return Sources()
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads(path.read_bytes())
        if stored["version"] == VERSION:
            downloads = [
                Download(
                    found(each["path"]), each["system"] and as_system(each["system"], str(path))
                )
                for each in stored["downloads"]
            ]
            gradebook, column = stored.get("gradebook"), stored.get("column")
            return Sources(downloads, gradebook and found(gradebook), column and str(column))
    raise CourseError(
        f"{path} is damaged, or from a later release. Name every download, with --only."
    )


def _relative(path: Path, start: Path) -> str:
    """So that the term's folder can be moved."""
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # Windows has no way from one drive to another.
        return str(path.resolve())
