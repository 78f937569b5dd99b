"""Chapter 17: probes in a hash table, a note that comes late, a refit and a spreading frontier."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import gpucourse as gpu
from gpucourse import views
from gpucourse.curriculum.chapters.ch12_morton_codes import interleaved
from gpucourse.curriculum.chapters.trees import tree_over
from gpucourse.curriculum.demos.remarks import first_finding
from gpucourse.curriculum.demos.tree_pictures import node_names
from gpucourse.curriculum.inputs import Array
from gpucourse.language.source import Unsupported
from gpucourse.runtime.backends import current_device
from gpucourse.views.colors import ramp
from gpucourse.views.replay import recorded

EMPTY, WALL, FAR = -1, -1, 2**30  # As in the chapter.
_MOST_SLOTS, _MOST_EVENTS, _MOST_FRAMES = 16, 9, 40
_CLIMBERS = ("blue", "orange", "green", "purple", "teal", "yellow")
_DEPTHS = ("#2b6cb0", "#5fb3c9", "#cfe8d5")


@contextmanager
def device_or_simulator(kernel: gpu.Kernel) -> Iterator[None]:
    """Runs the block on the back end if that has what the kernel needs, and says where it ran."""
    name = gpu.backend().name
    try:
        current_device().compile(kernel.tree)
    except Unsupported as refusal:
        print(f"{kernel.name} runs in the simulator, and not on {name}: {refusal.reason}.")
    else:
        if name != "simulator":
            print(f"{kernel.name} runs on {name}.")
            yield
            return
        print(f"{kernel.name} runs in the simulator.")
    with gpu.simulate(detail=False) as trace:
        yield
    if trace.findings:
        print(trace)


@dataclass(frozen=True)
class Event:
    """An access to a buffer, or a fence."""

    who: int
    action: str  # "read", "write", "fence", or an atomic's operator.
    buffer: str = ""
    element: int = 0
    value: Any = None  # What it read, or left there.

    @property
    def only_reads(self) -> bool:
        return self.action in ("read", "load")


def events_of(trace: gpu.Trace) -> Iterator[Event]:
    for step in recorded(trace, 0)[1].steps:
        if step.location.code.startswith("gpu.fence()"):
            yield from (Event(who, "fence") for who in step.invocations.tolist())
        for access in (each for each in step.accesses if each.memory.space == "buffer"):
            columns = (access.invocations, access.elements, access.values)
            for who, element, value in zip(*(each.tolist() for each in columns), strict=True):
                yield Event(who, access.operator or access.kind, access.memory.name, element, value)


def show_probes(
    kernel: gpu.Kernel, keys: Sequence[int], slots: int, turns: Sequence[str]
) -> views.View:
    """A table, above a row of probes for each key. Each turn is a letter: A has the first key."""
    if not (0 < slots <= _MOST_SLOTS and 0 < len(keys) <= _MOST_SLOTS):
        raise gpu.CourseError(f"This picture has room for 1 to {_MOST_SLOTS} slots and keys.")
    order = [ord(turn[0]) - ord("A") for turn in turns]
    # Each invocation's first access only fetches its key.
    with gpu.simulate(schedule="by-hand", turns=[*range(len(keys)), *order]) as trace:
        kernel.dispatch(len(keys), gpu.buffer(np.array(keys)), gpu.buffer(np.full(slots, EMPTY)))
    table_name = list(kernel.bindings)[1]
    probes = [each for each in events_of(trace) if each.buffer == table_name][: slots * len(keys)]
    made = 0
    for who in order:  # An invocation that has finished lets its turn pass.
        made += made < len(probes) and probes[made].who == who

    rows = len(keys)
    scene = views.Scene(
        x=(-1.7, slots + 0.1), y=(rows + 1.3, -0.6), width=62 * (slots + 2), height=44 * (rows + 2)
    )
    names = [f"{chr(ord('A') + who)} inserts {key}" for who, key in enumerate(keys)]
    scene.labels([(-1.6, 1.7 + who) for who in range(rows)], names, anchor="start")
    table, shown = [EMPTY] * slots, [EMPTY] * slots
    boxes: dict[tuple[int, int], tuple[str, str, str]] = {}
    for number, probe in enumerate(probes):
        words, color = _outcome(probe, keys[probe.who], table[probe.element])
        table[probe.element] = probe.value
        if number < made:
            shown = list(table)
        place = (probe.element, probe.who)
        if number < made or place not in boxes:  # An edited kernel may probe a slot twice.
            boxes[place] = (f"{number + 1}." * (number < made), words, color)
    for place, box in boxes.items():
        _draw_probe(scene, *place, *box)
    _draw_table(scene, shown, table_name)

    if waiting := sorted({chr(ord("A") + probe.who) for probe in probes[made:]}):
        status = f"Still to finish: {', '.join(waiting)}. "
        status += "The dashed probes are what follows if they run in step from here."
    else:
        status = f"All have finished, after {made} probes."
    return views.column(scene, views.text(status), *_faults(trace, keys, table, not waiting))


def _outcome(probe: Event, key: int, found: int) -> tuple[str, str]:
    if probe.value != found:
        return ("claims", "green") if found == EMPTY else (f"✗ was {found}", "red")
    if found == EMPTY:
        return "is free", "grey"
    return ("has it", "blue") if found == key else (f"hits {found}", "orange")


def _draw_probe(scene: views.Scene, x: int, who: int, number: str, words: str, color: str) -> None:
    """A probe with no number has not been made yet."""
    y = who + 1.7
    look: dict[str, Any] = {"color": color, "dashed": not number, "fill": 0.25 * bool(number)}
    scene.boxes((x + 0.04, y - 0.42), (x + 0.96, y + 0.42), **look)
    if number:
        scene.labels([(x + 0.5, y - 0.18), (x + 0.5, y + 0.18)], [number, words])
    else:
        scene.labels((x + 0.5, y), [words])


def _draw_table(scene: views.Scene, table: Sequence[int], name: str) -> None:
    left, filled = np.arange(len(table)), np.array(table) != EMPTY
    lower = np.c_[left + 0.04, np.full(len(table), 0.1)]
    scene.boxes(lower, lower + (0.92, 0.8), color=np.where(filled, "green", "grey").tolist())
    scene.labels(lower + (0.46, 0.4), [key if key != EMPTY else "" for key in table])
    scene.labels(lower + (0.46, -0.3), left, color="grey")
    scene.labels((-1.6, 0.5), [name], anchor="start")


def _faults(
    trace: gpu.Trace, keys: Sequence[int], table: list[int], finished: bool
) -> Iterator[views.View]:
    for key in dict.fromkeys(keys) if finished else ():
        if (count := table.count(key)) != 1:
            yield views.text(f"✗ {key} is in {count} slots." if count else f"✗ {key} is lost.")
    if trace.findings:
        yield views.text(first_finding(trace))


def show_hand_over(send: Callable[[int], tuple[gpu.Trace, int]], run: int | None) -> views.View:
    """What the reader got at each of 24 seeds, and one run's timeline: by default a stale one."""
    traces, got = zip(*map(send, range(24)), strict=True)
    stories = [_story(trace) for trace in traces]
    stale = [seed for seed, story in enumerate(stories) if any(late for _, _, late in story)]
    chosen = run if run is not None else stale[0] if stale else 0
    title = "What the reader got, in 24 runs"
    tally = f"{len(stale) or 'None'} of 24 runs had a stale read."
    return views.column(
        views.strip(np.array(got), title, mark=[chosen], wrong=stale, columns=12, pick="run"),
        _timeline(stories[chosen], f"Run {chosen}. Time runs to the right"),
        views.text(f"{tally} {first_finding(traces[chosen]) or 'The simulator has no finding.'}"),
    )


# An event, the position of the latest write to what it reads, and whether it missed that write.
_Told = tuple[Event, int | None, bool]


def _story(trace: gpu.Trace) -> list[_Told]:
    """The events that the two share. Of looks at one word in a row, only the last is kept."""
    events = list(events_of(trace))
    users: dict[tuple[str, int], set[int]] = {}
    for event in events:
        users.setdefault((event.buffer, event.element), set()).add(event.who)
    events = [e for e in events if e.action == "fence" or len(users[e.buffer, e.element]) > 1]
    story: list[_Told] = []
    written: dict[tuple[str, int], int] = {}
    for k, event in enumerate(events):
        place = (event.buffer, event.element)
        upcoming = next((each for each in events[k + 1 :] if each.who == event.who), None)
        if event.only_reads and upcoming and (upcoming.buffer, upcoming.element) == place:
            continue
        source = written.get(place) if event.only_reads else None
        story.append((event, source, source is not None and story[source][0].value != event.value))
        if not event.only_reads:
            written[place] = len(story) - 1
    return story


def _timeline(story: Sequence[_Told], title: str) -> views.Scene:
    if len(story) > _MOST_EVENTS:
        story, title = story[:_MOST_EVENTS], f"{title}, for the first {_MOST_EVENTS} steps"
    columns = max(6, len(story))
    scene = views.Scene(title, (-1.3, columns + 0.1), (2.75, -0.5), 90 * columns + 126, 200)
    scene.labels([(-1.25, 0), (-1.25, 2)], ["workgroup 0", "workgroup 1"], anchor="start")
    for k, (event, source, late) in enumerate(story):
        x, y = k + 0.5, 2 * min(event.who, 1)
        if event.action == "fence":
            scene.boxes((x - 0.3, y - 0.38), (x + 0.3, y + 0.38), color="purple", stroke=3)
            scene.labels((x, y), ["fence"])
            continue
        color = "red" if late else "orange" if event.who else "blue"
        scene.boxes((x - 0.46, y - 0.38), (x + 0.46, y + 0.38), color=color, fill=0.2)
        verb = "reads" if event.only_reads else "writes"
        words = [f"{event.buffer}[{event.element}]", f"{verb} {event.value}"]
        scene.labels([(x, y - 0.15), (x, y + 0.15)], words)
        if source is None:
            continue
        start, arrival = (source + 0.5, 0.42), _arrival(story, k, source)
        if late and arrival is None:
            scene.lines(start, (x + 1.1, 1.55), True, color="red", dashed=True, stroke=2)
            scene.labels((x, y + 0.56), ["✗ stale"], color="red")
            scene.labels((x + 0.56, 1.8), ["arrives late"], anchor="start", color="red")
            continue
        end = x if arrival is None else arrival + 0.5
        scene.lines(start, (end, 1.58), True, color="green", stroke=2)
        if arrival is not None:
            scene.labels([(end, y - 0.15), (end, y + 0.15)], [words[0], "arrives"], color="green")
        if late:
            scene.labels((x, y + 0.56), ["✗ stale: an old copy"], color="red")
    return scene


def _arrival(story: Sequence[_Told], read: int, write: int) -> int | None:
    """The free column in which a write is drawn to arrive, if it comes ahead of a later one.

    It does where the read got it, and also where a fence stands between the two writes. If that
    read is stale all the same, the reader is to blame.
    """
    reader, _, is_stale = story[read]
    for k, (event, later, _) in enumerate(story[:read]):
        if event.who == reader.who and later is not None and later > write:
            between = (each for each, _, _ in story[write:later] if each.who != reader.who)
            if is_stale and not any(each.action == "fence" for each in between):
                return None
            return next((c for c in range(k - 1, write, -1) if story[c][0].who != reader.who), None)
    return None


def tree_of_boxes(n: int) -> tuple[Array, Array, Array, Array]:
    """Chapter 14's `children`, `parent`, `lower` and `upper`, in floats. Inner boxes are zeros."""
    centres = np.random.default_rng(14).uniform(0.1, 0.9, (n, 3))
    codes = interleaved((centres * 1024).astype(np.int64))
    centres, inner = centres[np.argsort(codes)], np.zeros((n - 1, 3))
    lower, upper = (np.r_[inner, centres + side].astype(np.float32) for side in (-0.05, 0.05))
    return (*tree_over(np.sort(codes)), lower, upper)


def show_refit(trace: gpu.Trace, children: Array, lower: ArrayLike, upper: ArrayLike) -> views.View:
    """The tree, with the leaf whose invocation wrote each inner box, and any box that is wrong."""
    low, high, inner = np.asarray(lower), np.asarray(upper), len(children)
    fits = (low[:inner] == low[children].min(axis=1)) & (high[:inner] == high[children].max(axis=1))
    wrong = np.flatnonzero(~fits.all(axis=1)).tolist()
    writer = {event.element: event.who for event in events_of(trace) if event.action == "write"}
    hue = dict(zip(sorted(set(writer.values())), itertools.cycle(_CLIMBERS)))
    labels = node_names(inner + 1)
    color = [hue.get(writer.get(node, -1), "grey") for node in range(inner)]
    color += [hue.get(leaf, "grey") for leaf in range(inner + 1)]
    for node in range(inner):
        color[node] = "red" if node in wrong else color[node]
        labels[node] += " ✗" * (node in wrong) + f"\nby {writer.get(node, 'nobody')}"
    verdict = "Every box fits its children."
    if wrong:
        verdict = f"✗ Not the box around its children: {', '.join(f'N{node}' for node in wrong)}."
    notes = [views.text(text) for text in (verdict, first_finding(trace)) if text]
    return views.column(views.tree(children, labels, color=color, mark=wrong), *notes)


def cave(side: int) -> Array:
    """Distances not yet known: WALL for rock, all round the edge too, and FAR for open floor."""
    rng = np.random.default_rng(17)
    y, x = np.mgrid[:side, :side]
    rock = np.ones((side, side), bool)
    rock[1:-1, 1:-1] = False
    for top, left, height, width in rng.integers(0, (side, side, side // 3, side // 3), (side, 4)):
        height, width = (height, 1) if height > width else (1, width)
        rock |= (top <= y) & (y < top + height) & (left <= x) & (x < left + width)
    rock[side // 2, side // 2] = False
    return np.where(rock, WALL, FAR).astype(np.int32)


def flooded(floor: Array, start: tuple[int, int]) -> Array:
    """The distances that NumPy finds, by looking at every cell at every level."""
    distance, level = floor.copy(), 0
    reached = np.zeros(floor.shape, bool)
    reached[start] = True
    while reached.any():
        distance[reached], level = level, level + 1
        beside = [np.roll(reached, step, axis) for step in (-1, 1) for axis in (0, 1)]
        reached = np.any(beside, axis=0) & (distance == FAR)
    return distance


def show_frontiers(distance: ArrayLike) -> views.View:
    """The search, level by level, as its distances tell it."""
    steps = np.asarray(distance)
    last = int(steps[steps < FAR].max(initial=0))
    shades = ramp(steps.ravel().clip(0, last) / max(last, 1), _DEPTHS)[:, :3]
    every = -(-(last + 1) // _MOST_FRAMES)
    pictures, captions = [], []
    for level in range(0, last + 1, every):
        picture = shades.reshape(*steps.shape, 3).astype(np.uint8)
        picture[steps > level] = (245, 245, 240)
        picture[steps == WALL] = (45, 45, 50)
        picture[steps == level] = (235, 90, 10)
        pictures.append(views.image(picture, "Rock is dark, and the frontier orange"))
        size, found = np.sum(steps == level), np.sum((steps >= 0) & (steps <= level))
        captions.append(f"Level {level}: a frontier of {size}, and {found:,} cells reached.")
    return views.frames(pictures, captions, fps=6, start=len(pictures) // 3)
