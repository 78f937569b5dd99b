"""Works out the size of a dispatch from that of its data, or the other way round."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gpucourse.dry_run.entries import EntryPoint, Input
from gpucourse.dry_run.given import Given
from gpucourse.dry_run.guesses import Scale, meaning, own_name
from gpucourse.dry_run.influences import Cause
from gpucourse.dry_run.request import Groups
from gpucourse.language.axes import three_axes

_FEWEST_ALONG_AN_AXIS = 8  # Invocations.
_SPARE = 3


def leading_scales(
    dispatches: Iterable[tuple[EntryPoint, Groups | None, Mapping[Input, Given]]],
    fills_the_grid: bool,
) -> list[Scale]:
    """The scales that a sequence's dispatches may follow, the best first: those that were given,
    in order, and then the largest. So a small one, as resets a counter, does not shrink the data.
    """
    told, guessed = [], []
    for entry, groups, given in dispatches:
        scale = scale_for(entry, groups, given, (), fills_the_grid)
        has_data = _extents_given(entry, given, 1) or _extents_given(entry, given, 2)
        is_spread = any(_spread(entry))
        has_groups = groups or "workgroups" in dict(_said(given))
        if has_data or (is_spread and has_groups):
            told.append(scale)
        else:
            guessed.append((is_spread, math.prod(scale.extents), scale))
    return told + [each[2] for each in sorted(guessed, key=lambda each: each[:2], reverse=True)]


def scale_for(
    entry: EntryPoint,
    groups: Groups | None,
    given: Mapping[Input, Given],
    leading: Sequence[Scale],
    fills_the_grid: bool,
) -> Scale:
    size, spread = entry.kernel.workgroup_size, _spread(entry)
    counts = groups or [1 + is_spread for is_spread in spread]
    rank = max(k + 1 for k in range(3) if k == 0 or size[k] * counts[k] > 1)

    said: dict[str | int | None, Any] = dict(_said(given))
    alike = (each.extents for each in leading if (each.extents[1] > 1) == (rank > 1))
    extents = _extents_given(entry, given, rank) or next(alike, None)
    if groups is None and "workgroups" in said and rank == 1 and spread[0]:
        groups = said["workgroups"], 1, 1
    if groups is None:
        covered = extents or [max(2 * n, _FEWEST_ALONG_AN_AXIS // rank) for n in size]
        groups = three_axes([-(-covered[k] // size[k]) if spread[k] else 1 for k in range(3)])
    grid = three_axes([count * width for count, width in zip(groups, size, strict=True)])
    has_spare = any(spread) and not fills_the_grid
    spare = [_SPARE * (has_spare and width >= _FEWEST_ALONG_AN_AXIS) for width in size]
    return Scale(groups, grid, extents or three_axes([grid[k] - spare[k] for k in range(3)]))


def _spread(entry: EntryPoint) -> list[bool]:
    """The axes along which the kernel tells its workgroups apart. Along another, it expects one.

    An ID that only seeds random numbers does not count, unless the workgroup itself is wide there.
    """
    influences = entry.influences
    memories = filter(None, (entry.inputs[name].memory for name in entry.written))
    choosing = set[Cause]().union(*(x for each in memories for x in influences.of_indices(each)))
    results = influences.of_results()
    return [
        Cause("axis", axis) in (results if width > 1 or axis == "x" else choosing)
        for axis, width in zip("xyz", entry.kernel.workgroup_size, strict=True)
    ]


def _extents_given(entry: EntryPoint, given: Mapping[Input, Given], rank: int) -> Groups | None:
    return _extents_said(dict(_said(given)), rank) or _extents_of_buffers(entry, given, rank)


def _said(given: Mapping[Input, Given]) -> Iterator[tuple[str | int | None, Any]]:
    """What each given number means, by its name. The first of a meaning comes last."""
    for target, known in reversed(list(given.items())):
        for field in reversed([each for each in target.fields() if not each.arrays]):
            value = field.within(known.contents.raw) if known.contents else None
            numbers = np.asarray(known.values.get(field.path, value), object).ravel().tolist()
            if all(isinstance(n, int | float) and 1 <= n < 2**31 for n in numbers) and numbers:
                counts = [int(n) for n in numbers]
                yield meaning(target.name, field), counts[:3] if field.shape else counts[0]
                if own_name(target.name, field).lower() in ("n", "size") and not field.shape:
                    yield "side", counts[0]


def _extents_said(said: Mapping[str | int | None, Any], rank: int) -> Groups | None:
    axes = said.get("extents") or [said[axis] for axis in range(3) if axis in said]
    if rank == 1:
        count = said.get("count") or axes and math.prod(axes)
        return (count, 1, 1) if count else None
    if not axes and "side" in said:
        axes = [said["side"]]
    return three_axes([*axes, *axes[-1:] * rank][:rank]) if axes else None


def _extents_of_buffers(
    entry: EntryPoint, given: Mapping[Input, Given], rank: int
) -> Groups | None:
    """Those of the largest buffer in which an invocation finds its element by its own place."""
    shapes = []
    for target, known in given.items():
        shape = target.shape_of(known.contents) if known.contents else known.shape
        if shape and 0 not in shape and target.memory:
            choices = entry.influences.of_indices(target.memory)
            if any(cause.aspect == "axis" for x in choices for cause in x):
                shapes.append(shape)
    if not shapes:
        return None
    shape = max(shapes, key=lambda each: (len(each) == rank, math.prod(each)))
    if len(shape) >= rank > 1:
        return three_axes(shape[::-1][:rank])
    return three_axes([int(math.prod(shape) ** (1 / rank) + 1e-6)] * rank)
