"""Counts along x, y and z, of which the later ones may be left out."""

from __future__ import annotations

from collections.abc import Sequence


def three_axes(counts: int | Sequence[int]) -> tuple[int, int, int]:
    x, y, z = (*(counts if isinstance(counts, Sequence) else [counts]), 1, 1)[:3]
    return int(x), int(y), int(z)


def leading_axes(counts: Sequence[int]) -> tuple[int, ...]:
    """Undoes `three_axes`: without the 1s at the end, but always with x."""
    x, y, z = counts
    return (x, y, z) if z > 1 else (x, y) if y > 1 else (x,)
