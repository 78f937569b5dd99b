"""How work is cut into tiles on each back end. One workgroup takes one tile at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from gpucourse.runtime import Backend, active_trace, backend
from gpucourse.runtime.backends import simulator


@dataclass(frozen=True, eq=False)  # Each is made once, and a kernel is looked up by its identity.
class Tile:
    workgroup_size: int
    items: int  # For each invocation.
    subgroup_size: int
    # Unrolled, an invocation's items stay in registers and all their loads are in flight at once.
    # Elsewhere than on a GPU that gains little, and takes long to compile.
    unrolled: bool
    # Whether workgroups hand results to each other within a dispatch. See `look_back`.
    single_pass: bool
    # A sort ranks every n-th row by marks, and the others by ballots. See `ranking`.
    mark_every: int = 0
    # Whether tiles are numbered by tickets. If not, a tile that is late is added up by another.
    tickets: bool = True
    vector: int = 1  # The neighbours that an invocation takes at once, where one load fetches them.
    most_workgroups: int = 4096  # Where a workgroup takes many tiles.
    window: int = 1  # The earlier tiles that a sort looks back at in one go.
    # Whether a sort fetches its values while it waits for earlier tiles. That hides their latency,
    # but takes registers, so that fewer workgroups fit on the GPU.
    early_values: bool = True

    @property
    def size(self) -> int:
        return self.workgroup_size * self.items

    @property
    def subgroups(self) -> int:
        return -(-self.workgroup_size // self.subgroup_size)

    def count(self, length: int) -> int:
        """The tiles that cover this many elements."""
        return -(-length // self.size)


def _row(workgroup_size: int, items: int, up_to: int = 31, **more: Any) -> tuple[int, Any]:
    """For up to 2**up_to elements. Few elements want small tiles, so that all of the GPU works."""
    return up_to, {"workgroup_size": workgroup_size, "items": items, **more}


# A scan's items, counted in vectors, are odd, so that when each invocation reads its own run of
# workgroup memory, the lanes of a subgroup fall into different banks.
_TABLES: dict[str, dict[str, list[tuple[int, Any]]]] = {
    "nvrtc": {
        "reduce": [
            _row(256, 16, 20, vector=4),
            _row(512, 16, 24, vector=4, most_workgroups=1056),
            _row(1024, 16, vector=4, most_workgroups=2112),
        ],
        "scan": [_row(128, 28, 18, vector=4, tickets=False), _row(256, 31, tickets=False)],
        "histogram": [
            _row(512, 8, 20, vector=4, most_workgroups=132),
            _row(1024, 8, vector=4, most_workgroups=264),
        ],
        "count_digits": [
            _row(512, 8, 20, vector=4, most_workgroups=132),
            _row(1024, 8, vector=4, most_workgroups=264),
        ],
        "compact": [_row(256, 8, 17, tickets=False), _row(256, 24, tickets=False)],
        "sort": [
            _row(256, 8, 18, mark_every=2, window=4),
            _row(384, 14, 22, mark_every=2, window=8),
            _row(256, 30, mark_every=2),
        ],
        "sort_pairs": [
            _row(256, 8, 18, mark_every=2, window=4),
            _row(384, 14, 22, mark_every=2, window=8),
            _row(256, 30, mark_every=2, window=2, early_values=False),
        ],
        "copy": [_row(256, 8, vector=4)],
    },
    # A slightly longer sort is not inlined into Taichi's loop by LLVM, and is a fifth slower.
    "cuda": {
        "reduce": [_row(256, 32, 24, most_workgroups=1056), _row(1024, 16, most_workgroups=2112)],
        "scan": [_row(256, 31, 24), _row(384, 31)],
        **dict.fromkeys(("histogram", "count_digits"), [_row(1024, 8, most_workgroups=264)]),
        "compact": [_row(384, 20)],
        "sort": [
            _row(256, 8, 18, mark_every=2, window=4),
            _row(384, 14, 22, mark_every=2, window=4),
            _row(256, 30, mark_every=2),
        ],
        "sort_pairs": [
            _row(256, 8, 18, mark_every=1, window=4),
            _row(384, 14, 22, mark_every=1, window=4),
            _row(256, 30, mark_every=1),
        ],
    },
    "webgpu": {
        "reduce": [_row(512, 16, vector=4, most_workgroups=1056)],
        "scan": [_row(256, 23, single_pass=True, tickets=False)],
        **dict.fromkeys(("sort", "sort_pairs"), [_row(256, 28, mark_every=1)]),
    },
    # Any other GPU, within the 32 KB of workgroup memory that Metal and many Vulkan devices have.
    "gpu": {
        "reduce": [_row(512, 16)],
        "scan": [_row(256, 23)],
        "segmented_scan": [_row(256, 7)],
        "histogram": [_row(256, 16)],
        "count_digits": [_row(256, 16)],
        "compact": [_row(256, 8)],
        "sort": [_row(256, 16)],
        "sort_pairs": [_row(256, 16)],
        "copy": [_row(256, 8)],
    },
    # One thread runs a whole workgroup, so long runs matter and wide workgroups do not.
    "cpu": {
        **dict.fromkeys(("reduce", "histogram", "compact"), [_row(4, 256)]),
        **dict.fromkeys(("count_digits", "sort", "sort_pairs"), [_row(4, 256)]),
        **dict.fromkeys(("scan", "segmented_scan"), [_row(4, 255)]),
        "copy": [_row(1, 256)],
    },
}
_EMULATED = [_row(256, 3)]  # The simulator, and a GPU's driver that runs on the CPU.
_MOST_SORTING_SUBGROUPS = 8  # Each needs a counter for every digit in workgroup memory.
_SURE_OF_PROGRESS = ("cuda", "nvrtc")

Changes = tuple[tuple[str, Any], ...]
_overrides: ContextVar[Changes] = ContextVar("overrides", default=())


def tile_for(algorithm: str, length: int = 2**31) -> Tile:
    """The tile for this many elements, wherever the next dispatch will run."""
    power, changes = (length - 1).bit_length(), _overrides.get()
    if trace := active_trace():
        simulated = replace(simulator().backend, subgroup_size=trace.options.subgroup_size)
        return tile_on(simulated, algorithm, power, changes)
    return tile_on(backend(), algorithm, power, changes)


def circumstances() -> object:
    """All that decides a tile, besides the device and the call."""
    trace = active_trace()
    return _overrides.get(), trace and trace.options.subgroup_size


@contextmanager
def overridden(**changes: Any) -> Iterator[None]:
    """Changes fields of every `Tile`, to try another tuning or watch look-back in the simulator."""
    token = _overrides.set(tuple(changes.items()))
    try:
        yield
    finally:
        _overrides.reset(token)


@cache
def narrowed(tiling: Tile, scalars: int) -> Tile:
    """For elements of several scalars, of which an invocation's registers hold fewer."""
    return (
        tiling if scalars == 1 else replace(tiling, items=max(1, tiling.items // scalars), vector=1)
    )


@cache
def tile_on(where: Backend, algorithm: str, power: int = 31, changes: Changes = ()) -> Tile:
    """For 2**power elements."""
    name, lanes = where.name, where.subgroup_size
    table = _TABLES["cpu"] if name == "cpu" else _TABLES["gpu"] if where.is_gpu else {}
    if where.is_gpu and lanes == 32 and where.workgroup_memory_bytes >= 48 * 1024:
        table = {**table, **_TABLES.get(name, {})}  # What those rows were measured with.
    row = next(row for up_to, row in table.get(algorithm, _EMULATED) if power <= up_to)
    fields = {"unrolled": where.is_gpu, "single_pass": name in _SURE_OF_PROGRESS, **row}
    most = where.workgroup_invocations
    if algorithm.startswith("sort") and name not in _SURE_OF_PROGRESS:
        most = min(most, _MOST_SORTING_SUBGROUPS * lanes)
    fields |= {"workgroup_size": min(row["workgroup_size"], most), "subgroup_size": lanes}
    return _made(**fields | dict(changes))


_made = cache(Tile)
