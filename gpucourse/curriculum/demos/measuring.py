"""Time a chapter's kernels here, and keep a real GPU's figures for readers who have none.

Running a chapter on a GPU with GPUCOURSE_RECORD set to a path adds its figures to that file.
The course ships one such file, recorded.json.
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpucourse.curriculum.demos.timed_code import is_edited
from gpucourse.language import CourseError
from gpucourse.runtime import backend, sync

RECORDED = Path(__file__).with_name("recorded.json")
VERSION = 1


@dataclass(frozen=True)
class Measurement:
    values: Any  # Whatever the chapter measured, as JSON holds it.
    backend: str
    hardware: str
    recorded: bool = False

    @property
    def label(self) -> str:
        if self.recorded:
            return f"Recorded earlier on {self.hardware} ({self.backend}), not on this machine"
        return f"Measured just now on {self.hardware} ({self.backend})"


def problem_size(
    *,
    gpu: int,
    cpu: int | None = None,
    emulated: int | None = None,
    simulator: int,
    of: str = "items",
) -> int:
    """The size that suits the back end in use. A software Vulkan driver counts as a CPU.

    The simulator's size is far from what a chapter's text describes, so the reader is told. `of`
    names what is counted. `emulated` is for a browser's software GPU, where a CPU's is too much.
    """
    in_browser = sys.platform == "emscripten" and backend().name == "webgpu"
    if in_browser and not backend().is_gpu and emulated:
        print(f"Scaled down for an emulated GPU: {emulated:,} {of}, where a GPU gets {gpu:,}.")
        return emulated
    if in_browser and backend().is_gpu and cpu and gpu >= 2 * cpu:
        # A browser's Python has far less memory. This is halfway, in doublings.
        size = cpu << ((gpu // cpu).bit_length() - 1) // 2
        print(f"Scaled down for a browser: {size:,} {of}, where a GPU otherwise gets {gpu:,}.")
        return size
    if backend().name != "simulator":
        return gpu if backend().is_gpu or cpu is None else cpu
    if simulator != gpu:
        print(f"Scaled down for the simulator: {simulator:,} {of}, where a GPU gets {gpu:,}.")
    return simulator


def seconds(run: Callable[..., object], *arguments: object, budget: float = 0.05) -> float:
    """The median time of `run(*arguments)`, until the device has finished too.

    The first call compiles, so it is not counted. Three calls follow, and more while the
    `budget` of seconds lasts.
    """
    run(*arguments)
    sync()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < budget and len(times) < 100):
        start = time.perf_counter()
        run(*arguments)
        sync()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measurements(name: str, values: Any) -> list[Measurement]:
    """This machine's `values` and, if it has no GPU, those recorded under `name`.

    Pass None where a timing would mean nothing, as of a kernel that ran in the simulator. Recorded
    figures are of the chapter's own code, so they are left out once the reader has edited that.
    """
    here = backend()
    found = [] if values is None else [Measurement(_plain(values), here.name, here.device)]
    if path := os.environ.get("GPUCOURSE_RECORD"):
        if not here.is_gpu:
            raise CourseError(f"GPUCOURSE_RECORD is set, but {here.device} is not a GPU.")
        for measurement in found:
            _record(Path(path), name, measurement)
    if not here.is_gpu and (entry := _read(RECORDED).get(name)) and not is_edited(name):
        found.append(Measurement(**entry, recorded=True))
    return found


def what_is_missing(name: str, found: list[Measurement]) -> str:
    """Why no GPU's figures are among those found, if none are."""
    if backend().is_gpu or any(measurement.recorded for measurement in found):
        return ""
    if name in _read(RECORDED):
        return (
            "No recorded GPU times are shown: they were measured with the chapter's own code, "
            "and the code that ran here differs."
        )
    return "There is no GPU here, and no GPU's figures are on record."


def _plain(values: Any) -> Any:
    """Lists for arrays and tuples, so that live and recorded values are drawn by the same code."""
    text = json.dumps(values, default=lambda array: array.tolist())
    return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.4g}"))


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
        if content["version"] == VERSION:
            return dict(content["measurements"])
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise CourseError(f"{path} is not a file of recorded figures in version {VERSION}.")


def _record(path: Path, name: str, measurement: Measurement) -> None:
    entries = _read(path)
    entries[name] = {key: getattr(measurement, key) for key in ("hardware", "backend", "values")}
    content = {"version": VERSION, "measurements": dict(sorted(entries.items()))}
    path.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
