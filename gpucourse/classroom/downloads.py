"""Works out whose each file is, from the names that Canvas, Moodle and Blackboard give them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, cast, get_args

from gpucourse.classroom.archives import Entry
from gpucourse.language import CourseError

System = Literal["canvas", "moodle", "blackboard", "plain"]

_CANVAS = re.compile(
    r"(?:(?P<late_anonymous>LATE_)?anon_(?P<anonymous>[A-Za-z0-9]{5})"
    r"|(?P<name>.*?)(?P<late>_LATE|_late)?_(?P<id>\d{1,20}))"
    r"_(?:(?P<attachment>\d{1,20})_(?P<file>.+)|(?P<page>(?:text|link)\.html))"
)
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# What browsers, file managers and Jupyter add to the name of a second copy.
_COPY_MARKS = re.compile(r"(?i)^copy of |(?<=\S)( ?\(\d\d?\)| - copy| copy( \d\d?)?|-copy\d\d?)+$")
_MOST_COPIES = 5  # More files than that were numbered on purpose.
_BLACKBOARD = re.compile(
    r"(?P<front>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)


@dataclass(frozen=True)
class Upload:
    """One entry of the download, and what its name tells."""

    system: System
    student: str
    id: str
    file: str  # Empty for a folder or a receipt.
    entry: Entry
    order: int = 0
    time: datetime | None = None  # On the clock of the system.
    is_late: bool = False


@dataclass(eq=False)
class HandIn:
    """One attempt: the files that a student handed in together."""

    uploads: list[Upload] = field(default_factory=list)
    download: str = ""  # The name of the one that it came in.

    @property
    def time(self) -> datetime | None:
        return self.uploads[0].time if self.uploads else None

    @property
    def attachment(self) -> int:
        """Canvas's number for the newest file. Elsewhere 0."""
        return max((upload.order for upload in self.uploads), default=0)

    @property
    def is_marked_late(self) -> bool:
        return any(upload.is_late for upload in self.uploads)


@dataclass(eq=False)
class Student:
    system: System
    name: str
    id: str = ""
    attempts: list[HandIn] = field(default_factory=list)  # The oldest first.
    aliases: list[str] = field(default_factory=list)  # Other names, such as the gradebook's.
    listed_as: str = ""  # The gradebook's name for them.

    @property
    def label(self) -> str:
        """For people to read. Files go by `str`, which is the same with a gradebook or without."""
        if self.listed_as in ("", self.name):
            return str(self)
        return f"{self.listed_as} ({self.id or self.name})"

    def __str__(self) -> str:
        return self.name if self.id in ("", self.name) else f"{self.name} ({self.id})"


def as_system(text: str, place: str) -> System:
    if text.lower() not in get_args(System):
        raise CourseError(f"{place}: {text!r} is not one of {', '.join(get_args(System))}.")
    return cast(System, text.lower())


def students_in(
    entries: Sequence[Entry], system: System | None = None, is_zip: bool = False, name: str = ""
) -> tuple[System, list[Student]]:
    entries = _unwrapped(entries, is_zip)
    system = system or _recognize(entries)
    read = _reader(system, entries)
    # A stray file, such as one that came by mail, still gets its row.
    uploads = [read(entry) or _plain(entry) for entry in entries]
    originals = _originals({upload.student for upload in uploads if upload.system == "plain"})
    grouped: dict[tuple[System, str, str], list[Upload]] = defaultdict(list)
    for upload in uploads:
        owner = originals[upload.student] if upload.system == "plain" else upload.student
        grouped[upload.system, owner, upload.id].append(upload)
    return system, [
        Student(*key, _attempts(own, name), sorted({each.student for each in own} - {key[1]}))
        for key, own in grouped.items()
    ]


def _originals(names: set[str]) -> dict[str, str]:
    """For "s1 (1)", "s1"."""
    originals = {name: _COPY_MARKS.sub("", name) or name for name in names}
    copies = Counter(originals.values())
    return {name: o if copies[o] <= _MOST_COPIES else name for name, o in originals.items()}


def _attempts(uploads: Sequence[Upload], download: str) -> list[HandIn]:
    by_time: dict[datetime, list[Upload]] = defaultdict(list)
    for upload in uploads:
        if upload.file and upload.entry.open:
            by_time[upload.time or datetime.min].append(upload)
    return [HandIn(by_time[time], download) for time in sorted(by_time)]


def _unwrapped(entries: Sequence[Entry], is_zip: bool) -> Sequence[Entry]:
    """Steps into a folder that holds the whole class, as zipping a folder makes."""
    inner = entries
    while len({entry.parts[0] for entry in inner}) == 1 and _recognize(inner) == "plain":
        inner = [replace(entry, parts=entry.parts[1:]) for entry in inner if entry.parts[1:]]
    return inner if inner and (is_zip or _recognize(inner) != "plain") else entries


def _recognize(entries: Sequence[Entry]) -> System:
    names = {entry.parts[0] for entry in entries}
    if any(map(_MOODLE.fullmatch, names)):
        return "moodle"
    if any(map(_BLACKBOARD.fullmatch, names)):
        return "blackboard"
    # `ada_2030_01_sum.py` looks like Canvas too, but Canvas never uses an attachment's id twice.
    found = [match for match in map(_CANVAS.fullmatch, names) if match]
    ids = {match["attachment"] or match[0] for match in found}
    return (
        "canvas" if found and 2 * len(ids) >= len(names) and 2 * len(ids) > len(found) else "plain"
    )


def _reader(system: System, entries: Sequence[Entry]) -> Callable[[Entry], Upload | None]:
    if system != "blackboard":
        return {"canvas": _canvas, "moodle": _moodle, "plain": _plain}[system]
    # The title and the username may both hold underscores. The title is what all names share.
    matches = filter(None, (_BLACKBOARD.fullmatch(entry.parts[0]) for entry in entries))
    fronts = [match["front"].split("_")[:-1] for match in matches]
    shared = 0
    while fronts and all(f[shared:] and f[shared] == fronts[0][shared] for f in fronts):
        shared += 1
    return lambda entry: _blackboard(entry, max(shared, 1))


def _canvas(entry: Entry) -> Upload | None:
    if not (match := _CANVAS.fullmatch(entry.parts[0])):
        return None
    identity = match["id"] or f"anon_{match['anonymous']}"
    return Upload(
        "canvas",
        match["name"] or identity,
        identity,
        _path(match["file"] or match["page"], entry),
        entry,
        order=int(match["attachment"] or 0),
        is_late=bool(match["late"] or match["late_anonymous"]),
    )


def _moodle(entry: Entry) -> Upload | None:
    match = _MOODLE.fullmatch(entry.parts[0])
    if not match:
        return None
    return Upload("moodle", match["name"], match["id"], _path(match["file"], entry), entry)


def _blackboard(entry: Entry, title_words: int) -> Upload | None:
    if not (match := _BLACKBOARD.fullmatch(entry.parts[0])):
        return None
    try:
        time = datetime.strptime(match["time"], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
    username = match["front"].split("_", title_words)[-1]
    file = _path(match["file"] or "", entry)
    return Upload("blackboard", username, username, file, entry, time=time)


def _plain(entry: Entry) -> Upload:
    top, *rest = entry.parts
    if rest or entry.open is None:
        return Upload("plain", top, "", "/".join(rest), entry)
    # Not Path.stem, which would cut `ada.lovelace` short and leave `ada.ipynb.txt` long.
    name = re.sub(
        r"(?i)(\.(ipynb|py|wgsl|zip|txt|json|pdf|html?|docx?|png|jpe?g|rar|7z))+$", "", top
    )
    return Upload("plain", name, "", top, entry)


def _path(first: str, entry: Entry) -> str:
    return "/".join(filter(None, (first, *entry.parts[1:])))
