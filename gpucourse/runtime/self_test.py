"""A device earns trust by one short kernel, whose answers NumPy knows."""

from __future__ import annotations

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gpucourse.devices.protocol import Device
from gpucourse.frontends import python
from gpucourse.language import intrinsics as gpu
from gpucourse.language.source import Unsupported
from gpucourse.language.stand_in import ti
from gpucourse.language.storage import Storage
from gpucourse.language.taichi_types import buffer_type
from gpucourse.language.types import U32
from gpucourse.lowering import lower

WIDTH, WORKGROUPS = 128, 4  # Every Vulkan device has workgroups of 128.
_ASPECTS = ("integers", "barriers", "atomics", "subgroups", "floats")
_Words: Any = buffer_type(U32, read_only=False)
_Table: Any = buffer_type((U32, 2), read_only=False)
_REHEARSAL = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from gpucourse.runtime.self_test import devices, test; test(devices.start(sys.argv[2]))"
)


@dataclass(frozen=True)
class Report:
    failure: str = ""  # Why the device must not be used.
    caution: str = ""  # What it gets wrong that leaves it of use.


def exercise(t: gpu.Thread, given: _Words, found: _Table, total: _Words, one: ti.f32) -> None:
    i, everywhere = t.local_invocation_index, t.global_invocation_index
    word = given[everywhere]
    found[0, everywhere] = word * word + (word >> i) + ti.u32(ti.i32(word) // (i + 1) % 7)
    mirror = gpu.shared(ti.u32, WIDTH)
    late = word
    for _ in range(i):  # The last invocations write late, so that a barrier has work to do.
        late *= 3
    mirror[i] = late
    gpu.barrier()
    found[1, everywhere] = mirror[WIDTH - 1 - i]
    found[2, everywhere] = gpu.atomic_add(total[0], 1)
    found[3, everywhere] = gpu.subgroup_inclusive_sum(word) + gpu.subgroup_sum(word)
    infinity = one / (one - 1)
    nan = infinity - infinity * one
    found[4, everywhere] = infinity > 3e38 and not (nan < 1 or nan >= 1)


def test(device: Device) -> Report:
    count = WIDTH * WORKGROUPS
    # Unseeded, or what an earlier test left in workgroup memory could pass for the answer.
    words = np.random.default_rng().integers(0, 2**32, count, np.uint32)
    try:
        definition = python.definition_of(exercise, {})
        executable = device.compile(lower(python.read(definition, WIDTH, checked=False)))
        given = device.upload(Storage.from_numpy(words, U32))
        found, total = (
            device.allocate(U32, n, zeroed=True) for n in ((len(_ASPECTS), count), (1,))
        )
        executable.launch((WORKGROUPS, 1, 1), [given, found, total, [1.0]])
        rows = device.read(found).to_numpy()
    except (Unsupported, RuntimeError, MemoryError) as error:
        return Report(f"it cannot run a small test kernel ({getattr(error, 'reason', error)})")
    rows[2].sort()
    expected = _expected(words, device.backend.subgroup_size)
    wrong = [name for name, x, y in zip(_ASPECTS, rows, expected, strict=True) if np.any(x != y)]
    if device.take_fault() and "subgroups" not in wrong:
        wrong.append("subgroups")
    if wrong == ["floats"]:
        return Report(caution="it has no infinity or NaN, so kernels that rely on them go wrong")
    if wrong:
        lanes = f" (it reports {device.backend.subgroup_size} lanes)" * ("subgroups" in wrong)
        return Report(f"it gets {' and '.join(wrong)} wrong in a small test kernel{lanes}")
    return Report()


def rehearse(name: str) -> Report:
    """Runs the test in another process first, where a crash cannot take the notebook with it."""
    command = [sys.executable, "-c", _REHEARSAL, str(Path(__file__).parents[2]), name]
    try:
        status = subprocess.run(command, capture_output=True, timeout=120, check=False).returncode
    except subprocess.TimeoutExpired:
        return Report("it hangs in a small test kernel")
    # 1 is an exception, which the test itself will meet and explain.
    return Report() if status in (0, 1) else Report("it crashes in a small test kernel")


def _expected(words: Any, lanes: int) -> list[Any]:
    local = np.arange(len(words), dtype=np.int32) % WIDTH
    remainders = (words.view(np.int32) // (local + 1) % 7).astype(np.uint32)
    sums = words.reshape(-1, lanes).cumsum(axis=1, dtype=np.uint32)
    return [
        words * words + (words >> (local & 31).astype(np.uint32)) + remainders,
        (words * np.uint32(3) ** local.astype(np.uint32)).reshape(-1, WIDTH)[:, ::-1].ravel(),
        np.arange(len(words)),
        (sums + sums[:, -1:]).ravel(),
        1,
    ]
