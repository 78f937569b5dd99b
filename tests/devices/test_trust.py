"""A driver that gets things wrong is imitated on lavapipe, by changing what Taichi writes."""

import subprocess
import sys

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import ti
from gpucourse.runtime import backends, self_test
from gpucourse.workspace import checkup
from tests.kernel_text import with_body

on_vulkan = pytest.mark.parametrize("backend", ["vulkan"], indirect=True)


@pytest.fixture
def untested(backend, monkeypatch):
    """Vulkan, as if it had never been started."""
    gpu.init("cpu")
    monkeypatch.setattr(backends._State, "reports", {"cpu": self_test.Report()})
    monkeypatch.setattr(self_test, "rehearse", lambda name: self_test.Report())
    monkeypatch.setattr(backends, "NAMES", ("vulkan", "cpu", "simulator"))
    yield
    monkeypatch.undo()
    gpu.init("cpu")


FAULTS = {
    "subgroups": ("simt.subgroup.group_size", lambda: 64),
    "barriers": ("simt.block.sync", lambda: None),
    "atomics": ("atomic_add", lambda target, value: target + 0),
}


@on_vulkan
@pytest.mark.parametrize("aspect", FAULTS)
def test_a_device_that_fails_the_self_test_is_passed_over_and_the_doctor_says_why(
    untested, monkeypatch, aspect
):
    name, imitation = FAULTS[aspect]
    monkeypatch.setattr(f"taichi.{name}", imitation)
    with pytest.warns(gpu.KernelWarning, match=f"vulkan .* is passed over: it gets .*{aspect}"):
        assert gpu.init("vulkan").name == "cpu"
    rows = [line for line in checkup.describe_machine().split("\n") if "passed over" in line]
    assert rows and all(aspect in row for row in rows)  # Taichi's `cuda` is faulty too, if there.
    if aspect == "subgroups":
        assert gpu.algorithms.reduce(gpu.buffer(np.ones(10_000, np.int32))) == 10_000


@on_vulkan
@pytest.mark.parametrize(
    ("row", "outcome", "words"), [(0, "cpu", "integers wrong"), (4, "vulkan", "no infinity or NaN")]
)
def test_wrong_integers_rule_a_device_out_and_a_missing_nan_only_warns(
    untested, monkeypatch, row, outcome, words
):
    right = self_test._expected

    def other(*arguments):
        rows = right(*arguments)
        rows[row] = rows[row] ^ 1
        return rows

    monkeypatch.setattr(self_test, "_expected", other)
    with pytest.warns(gpu.KernelWarning, match=words):
        assert gpu.init("vulkan").name == outcome


@on_vulkan
def test_a_kernel_whose_own_subgroups_are_narrower_is_a_fault(backend, monkeypatch):
    real = ti.simt.subgroup.reduce_add
    monkeypatch.setattr(ti.simt.subgroup, "reduce_add", lambda value: real(value) // 2)
    out = gpu.zeros(ti.i32, 64)
    with_body("out[t.local_invocation_index] = t.subgroup_id", size=64).dispatch(1, out)
    lanes = gpu.backend().subgroup_size
    with pytest.raises(gpu.KernelFault, match=f"subgroups of {lanes // 2} lanes, not {lanes}"):
        out.to_numpy()


@on_vulkan
def test_a_driver_that_crashes_on_a_pipeline_takes_only_the_rehearsal_with_it(backend):
    code = """
import gpucourse as gpu
from gpucourse.runtime import self_test
self_test._REHEARSAL = "import os; os.abort()"
print(gpu.init("vulkan").name != "vulkan")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "True\n" and "it crashes in a small test kernel" in done.stderr
