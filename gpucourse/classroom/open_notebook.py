"""Works out which saved file is the handout that a student has open.

Many front ends do not tell, and Jupyter's word is outdated after a rename or a "Save As". So the
cells that were run decide.
"""

from __future__ import annotations

from pathlib import Path

from gpucourse.curriculum import session
from gpucourse.grading.reading.cells import cells_of, read_bytes
from gpucourse.language import CourseError


def likeliest_notebooks(original: Path) -> list[Path]:
    """The handout and its copies, the open one first. If its front end agrees, only its equals."""
    named = session.named_notebook()
    known = [path for path in (named, original) if path and path.is_file()]
    code = {path: _code(path) for path in [*known, *sorted(original.parent.glob("*.ipynb"))]}
    copies = [
        path
        for path, cells in code.items()
        if path in known or any("Handout(" in cell and original.name in cell for cell in cells)
    ]
    history = session.cells_run()
    run = {cell.strip() for cell in history.code} if history else set()
    held = {path: len(code[path] & run) for path in copies}
    copies.sort(key=lambda path: -held[path])
    if named and copies[0] == named:
        return [path for path in copies if held[path] == held[named]]
    return copies


def _code(path: Path) -> set[str]:
    try:
        cells = cells_of(read_bytes(path), path.name)
    except CourseError:
        return set()
    return {cell.source.text.strip() for cell in cells if cell.kind == "code"}
