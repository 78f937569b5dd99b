"""Remarks for a cell that must go on, where an `assert` or an import would stop it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

import gpucourse as gpu
from gpucourse import views
from gpucourse.language.stand_in import WHY_NOT_HERE
from gpucourse.views.replay import recorded

DISAGREEMENT = "not as NumPy has it"


def compare(name: str, result: ArrayLike, expected: ArrayLike, tolerance: float = 0) -> None:
    """Print whether a kernel's result is within `tolerance` of NumPy's, and if not, where."""
    same = f"{name}: the same as NumPy's" + (f", to {tolerance:g}." if tolerance else ".")
    print(disagreement(name, result, expected, tolerance) or same)


def disagreement(name: str, result: ArrayLike, expected: ArrayLike, tolerance: float = 0) -> str:
    """Where a result first differs from NumPy's. Empty if it does not."""
    got, due = np.asarray(result), np.asarray(expected)
    if got.shape != due.shape:
        return f"{name}: {DISAGREEMENT}. The shape is {got.shape}, not {due.shape}."
    wrong = ~np.isclose(got, due, rtol=0, atol=tolerance) if tolerance else got != due
    if not wrong.any():
        return ""
    first = tuple(np.argwhere(wrong)[0].tolist())
    values = f"{got[first]!s}, not {due[first]!s}"
    if got.size == 1:
        return f"{name}: {DISAGREEMENT}. It is {values}."
    share = f"{wrong.sum():,} of {got.size:,} numbers"
    return f"{name}: {DISAGREEMENT} in {share}. The first, at {list(first)}, is {values}."


def first_finding(trace: gpu.Trace) -> str:
    return trace.findings[0].message if trace.findings else ""


def missing_steps(trace: gpu.Trace) -> list[str]:
    """The sentence, if any, which says that the first dispatch was too long to keep whole."""
    return [sentence for sentence in recorded(trace, 0)[1].left_out if "steps are" in sentence]


def table_with_faults(
    rows: Sequence[Sequence[object]], header: Sequence[str], faults: Sequence[str]
) -> views.View:
    """A table in which each row that has a fault is marked, with the first fault below it."""
    wrong = [row for row, fault in enumerate(faults) if fault]
    table = views.table(rows, header, wrong=wrong)
    if not wrong:
        return table
    heading = f"What is wrong in the row “{rows[wrong[0]][0]}”"
    return views.column(table, views.text(faults[wrong[0]], heading))


def has_taichi() -> bool:
    """Whether a cell of plain Taichi can run. If not, the reader is told why."""
    if missing := getattr(gpu.ti, "is_stand_in", False):
        why = WHY_NOT_HERE or "That is not installed."
        print(f"Skipped: this cell is plain Taichi. {why} No other cell needs it.")
    return not missing
