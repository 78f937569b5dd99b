"""Chapter 13: the production sort's pass, step by step, with what its workgroup memory holds."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

import gpucourse as gpu
from gpucourse import algorithms, views
from gpucourse.algorithms import radix_pass
from gpucourse.algorithms.ranking import DIGITS
from gpucourse.algorithms.tuning import overridden
from gpucourse.language.source import Source
from gpucourse.simulator.report.detail import Detail, Step
from gpucourse.views.replay import Replay, recorded

_TILE, _LANES = 16, 4
_MOST_KEYS = 3 * _TILE
_LESSONS = (
    "Each subgroup has a row of counters to itself, so few atomics meet.",
    "The scan runs down each column and then along: a cursor is now where a subgroup's first key "
    "with that digit will go. The tile's totals are published already.",
    "In take_place, lanes that hold one digit find each other by votes, and take places in lane "
    "order. The tile is now sorted, and each cursor has moved past its keys. (Marks are a second "
    "way to find those lanes, which is switched off here.)",
    "A digit's offset is the keys with smaller digits, plus its own keys in earlier tiles, less "
    "its first place in this tile. The look-back of chapter 09 gives the middle term.",
    "A key goes to its place plus its digit's offset. Neighbours with one digit stay neighbours, "
    "so the writes coalesce. Grey places are filled by other tiles.",
)


def walk_through_pass(keys: Sequence[int]) -> views.View:
    """Simulates the library's own kernel with tiny tiles, and follows the last of them."""
    given = np.asarray(keys)
    fits = given.dtype.kind in "iu" and given.ndim == 1 and np.isin(given, range(DIGITS)).all()
    if not fits or len(given) not in range(_TILE, _MOST_KEYS + 1, _TILE):
        raise gpu.CourseError(f"Give it 16, 32 or 48 whole numbers from 0 to {DIGITS - 1}.")
    digits = np.unique(given).tolist()
    tiny = overridden(workgroup_size=8, items=2, single_pass=True, mark_every=0)
    with gpu.simulate(subgroup_size=_LANES, detail_steps=10_000) as trace, tiny:
        result = algorithms.sort(given.astype(np.uint32), bits=8).to_numpy()
    run, detail = recorded(trace, -1)
    # Tickets, and not the workgroups' own numbers, decide who takes which tile.
    replays = (Replay(run, detail, workgroup) for workgroup in detail.workgroups)
    memory = max(replays, key=lambda each: _touched(each, detail, "keys"))
    arrays = {array.name: array for array in detail.arrays}

    def by_digit(name: str, label: str, row: int = 0) -> views.View:
        values = [memory.value(arrays[name], row * DIGITS + digit) for digit in digits]
        return views.strip(values, label, color=digits, compact=True)

    def sorted_tile() -> views.View:
        staged = [memory.value(arrays["staged"], place) for place in range(_TILE)]
        return views.strip(staged, "staged", color=staged, compact=True)

    mine, frames = given[-_TILE:], []
    for number, (code, last_line) in enumerate(_numbered_steps(), 1):
        for step in _steps_up_to(last_line, run.kernel.location.source, memory, detail):
            memory.apply(step)
        heading = views.strip(digits, "digit", color=digits, compact=True)
        cursors = [by_digit("cursors", f"cursors[{row}]", row) for row in range(2)]
        if number < 3:
            strips = [
                views.strip(mine, "tile", color=mine, group=8, compact=True),
                heading,
                *cursors,
            ]
        elif number == 3:
            strips = [sorted_tile(), heading, *cursors]
        elif number == 4:
            strips = [sorted_tile(), heading, by_digit("offsets", "offsets")]
        else:
            others = np.ones(len(result), bool)
            others[_touched(memory, detail, "sorted_keys")] = False
            written = views.strip(result, "sorted_keys", color=result, dim=others)
            strips = [sorted_tile(), heading, by_digit("offsets", "offsets"), written]
        frames.append(views.column(views.code(code), *strips))
    return views.frames(frames, _LESSONS)


def _numbered_steps() -> list[tuple[str, int]]:
    """The text of each step in the kernel, without the values' journey, and its last line."""
    lines, first = inspect.getsourcelines(radix_pass.pass_kernel)
    starts = [k for k, line in enumerate(lines) if re.match(r" +# \d\. ", line)]
    steps = []
    for start, end in pairwise([*starts, len(lines)]):
        text = "".join(lines[start:end]).partition("        if ti.static(has_values):")[0]
        steps.append((textwrap.dedent(text).strip(), first + end - 1))
    return steps


def _steps_up_to(line: int, source: Source, memory: Replay, detail: Detail) -> Iterator[Step]:
    """What our invocations do until each first passes this line. Subgroups keep their own pace."""
    past: set[int] = set()
    for step in detail.steps:
        ours = set(step.invocations[memory.ours(step.invocations)].tolist())
        if step.location.source is source and step.location.line > line:
            past |= ours
        if ours - past:
            yield step


def _touched(memory: Replay, detail: Detail, name: str) -> list[int]:
    accesses = (x for step in detail.steps for x in step.accesses if x.memory.name == name)
    return [element for access in accesses for _, element, _ in memory.touches(access)]
