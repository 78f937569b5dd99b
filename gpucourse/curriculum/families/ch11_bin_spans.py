"""The write step of a binner, for items that reach into several bins."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from gpucourse.curriculum.chapters.lists import lists_in_any_order
from gpucourse.curriculum.families.family import Answers, Family, Slip, code
from gpucourse.curriculum.families.vocabulary import buffer_of, prose
from gpucourse.curriculum.hard_cases import largest
from gpucourse.curriculum.inputs import Array, Rng, Values, offsets_of
from gpucourse.grading import (
    Budget,
    Exercise,
    Expected,
    HardCase,
    Largest,
    Signature,
    awkward_sizes,
)
from gpucourse.language.stand_in import ti

SPAN_BUFFERS = {
    "inclusive": ("firsts", "lasts"),
    "exclusive": ("starts", "stops"),
    "length": ("starts", "lengths"),
    "radius": ("centres", "radii"),
}


def bin_spans(name: str, given: str, outside: str, width: int) -> Exercise:
    one, two = SPAN_BUFFERS[given]

    def pairs(a: Array, b: Array, bins: int) -> Array:
        """Each (bin, span) once, in that order, found cell by cell."""
        starts = a - b if given == "radius" else a
        lengths = {"inclusive": b - a + 1, "exclusive": b - a, "length": b, "radius": 2 * b + 1}[
            given
        ]
        spans = np.repeat(np.arange(len(a)), lengths)
        homes = (starts[spans] + np.arange(len(spans)) - offsets_of(lengths)[spans]) // width
        homes = {"drop": homes, "clamp": homes.clip(0, bins - 1), "wrap": homes % bins}[outside]
        keys = np.unique((homes * len(a) + spans)[(homes >= 0) & (homes < bins)])
        return np.stack(np.divmod(keys, len(a)))

    def spans(bins: int, longest: int, reach: int, rng: Rng, n: int) -> Values:
        starts = rng.integers(-reach, bins * width + reach, n)
        lengths = rng.integers(1, longest + 1, n)
        a = starts + lengths // 2 if given == "radius" else starts
        b = {
            "inclusive": starts + lengths - 1,
            "exclusive": starts + lengths,
            "length": lengths,
            "radius": (lengths - 1) // 2,
        }[given]
        offsets = offsets_of(np.bincount(pairs(a, b, bins)[0], minlength=bins))
        cursors = np.zeros(bins, np.int32)
        return {one: a, two: b, "offsets": offsets, "cursors": cursors, "bins": bins, "n": n}

    def reference(cursors: Array, bins: int, **inputs: Any) -> Values:
        entries = lists_in_any_order(*pairs(inputs[one], inputs[two], bins))
        anything = Expected(cursors, where=False)
        return {"entries": entries, "cursors": anything}

    def most_reads(bins: int, **inputs: Any) -> int:
        return 8 + 4 * int(np.bincount(pairs(inputs[one], inputs[two], bins)[1], minlength=1).max())

    covers = {
        "inclusive": "the cells from `firsts[i]` to `lasts[i]`, both included",
        "exclusive": "the cells from `starts[i]` up to, but not including, `stops[i]`",
        "length": "`lengths[i]` cells, of which the first is `starts[i]`",
        "radius": "the cell `centres[i]`, and `radii[i]` more on either side of it",
    }
    beyond = {
        "drop": "belongs to no bin",
        "clamp": "belongs to the nearest bin, which is the first or the last",
        "wrap": "wraps around: cell -1 is in the last bin. No span is long enough to reach a bin "
        "from both sides",
    }
    ints = buffer_of("i32")
    buffers = dict.fromkeys((one, two, "offsets", "cursors", "entries"), ints)
    return Exercise(
        name=name,
        title="List the spans in each bin",
        task=prose(f"""
            A line of cells is divided into `bins` bins of {width} cells, so bin 0 has cells 0 to
            {width - 1}. Span `i` of `n` covers {covers[given]}. That is 1 to 400 cells, anywhere
            within a billion of cell 0. A cell outside the bins {beyond[outside]}.

            List each span's index once in every bin that has one of its cells. The counting and
            scanning are done: the list of bin `b` takes `entries[offsets[b]]` up to, but not
            including, `entries[offsets[b + 1]]`. Any order within a list will do. `cursors` has a
            0 for each bin, and is yours to use. There is one invocation for each span.
        """),
        kernels=[Signature(name, 64, **buffers, bins=ti.i32, n=ti.i32)],
        sizes=awkward_sizes(64),
        inputs=[
            partial(spans, 5, 2 * width, width),
            HardCase("spans of one cell", 600, partial(spans, 3, 1, 2 * width)),
            HardCase("every way to meet a border", 2000, partial(spans, 4, 2 * width, 3 * width)),
            HardCase("one bin", 100, partial(spans, 1, 1 if outside == "wrap" else 400, width)),
            HardCase("long spans", 100, partial(spans, 50, 400, 400)),
            HardCase("spans far away", 100, partial(spans, 7, width, 10**9 - 1000)),
            largest(partial(spans, 1, 1, 0)),
            Largest("`bins` up to 70,000", 500, partial(spans, 70_000, 50, 0)),
        ],
        reference=reference,
        padded=[one, two],
        budgets=[
            Budget(
                "max_global_reads",
                most_reads,
                "Go straight to the bins of your own span.",
                stated="8 + 4 × (the most bins that one span is in)",
            )
        ],
        hints=[
            "Find the span's first and last cell, and from them its first and last bin.",
            "`//` and `%` round down, as in Python, which is what negative cells need.",
            "An atomic add on a bin's cursor gives each span a place of its own in that list.",
        ],
    )


def _answers(given: str, outside: str, width: int) -> Answers:
    cells = {
        "inclusive": "firsts[i], lasts[i]",
        "exclusive": "starts[i], stops[i] - 1",
        "length": "starts[i], starts[i] + lengths[i] - 1",
        "radius": "centres[i] - radii[i], centres[i] + radii[i]",
    }[given]
    ranges = {
        "drop": "range(max(low, 0), min(high, bins - 1) + 1)",
        "clamp": "range(min(max(low, 0), bins - 1), min(max(high, 0), bins - 1) + 1)",
        "wrap": "range(low, high + 1)",
    }
    home = "k % bins" if outside == "wrap" else "k"
    ticket = f"gpu.atomic_add(cursors[{home}], 1)"

    def body(place: str) -> str:
        return code(f"""
            i = t.global_invocation_id.x
            if i < n:
                first, last = {cells}
                low, high = first // {width}, last // {width}
                for k in {ranges[outside]}:
                    ticket = {ticket}
                    entries[{place}] = i
        """)

    other_range = ranges["clamp" if outside == "drop" else "drop"]
    return Answers(
        """A span's bins are those from its first cell's to its last cell's. In each it draws a
        ticket from the cursor, and the ticket is its place after the list's offset.""",
        body(f"offsets[{home}] + ticket"),
        body(f"offsets[{home} + 1] - 1 - ticket"),
        [
            Slip("one_short", "Not right: the last cell is left out.", "last //", "(last - 1) //"),
            Slip(
                "other_outside",
                "Not right: it mistakes what lies outside.",
                ranges[outside],
                other_range,
            ),
            Slip("no_ticket", "Not right: all spans take the first place.", ticket, "0"),
        ],
    )


FAMILY = Family(
    bin_spans,
    _answers,
    chapter=11,
    varies="how a span is given, what lies outside the bins, and their width",
    choices={"given": list(SPAN_BUFFERS), "outside": ["drop", "clamp", "wrap"], "width": [10, 16]},
)
