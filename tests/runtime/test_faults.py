"""A learner's slip is contained, and raises at the next readback with its line."""

import os
import subprocess
import sys

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import ti
from tests.kernel_text import with_body

PARAMETERS = "out: gpu.Buffer[ti.i32], grid: gpu.Buffer[ti.math.vec2, 2], zero: ti.i32"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("out[i + 4] = 1", "bounds"),
        ("out[zero - 1] = 1", "-1"),
        ("x = out[ti.i64(1) << 32 + zero]", "bounds"),
        ("gpu.atomic_add(out[2_000_000_000 + i], 1)", "bounds"),
        ("grid[0, 3 + zero].y = 1", "grid"),
        ("s = gpu.shared(ti.i32, 4); s[i + 4] = 1", "bounds"),
        ("s = gpu.local(ti.i32, 4); s[i + 1_000_000] = 1", "bounds"),
        ("x = ti.math.vec2(1)[i]", "bounds"),
        ("x = 7 // zero", "(?i)division by zero"),
        ("x = ti.u32(7) % 0", "(?i)division by zero"),
        ("while zero == 0: i += 0", "loop|progress"),
        ("while zero == 0: gpu.barrier()", "loop|progress"),
        ("while gpu.atomic_load(out[0]) == 0: pass", "loop|progress|wait"),
    ],
)
def test_a_slip_damages_nothing_and_is_raised_once(backend, line, words):
    kernel = with_body(f"i = t.local_invocation_index\n{line}", PARAMETERS, size=4)
    out, grid = gpu.zeros(ti.i32, 4), gpu.zeros(ti.math.vec2, (2, 3))
    kernel.dispatch(1, out, grid, 0)
    with pytest.raises(gpu.KernelFault, match=words) as fault:
        out.to_numpy()
    assert fault.value.line == 4 and line in str(fault.value)
    assert not out.to_numpy().any() and not grid.to_numpy().any()


def test_an_endless_loop_in_a_large_dispatch_ends_too(device):
    out = gpu.zeros(ti.i32, 1)
    body = "while out[0] == 0:\n    for k in range(out[0] + 5):\n        pass"
    with_body(body, size=64).dispatch(2048, out)
    with pytest.raises(gpu.KernelFault, match="never to end"):
        np.asarray(out)


def test_a_long_loop_that_ends_is_left_alone(device):
    out = gpu.buffer([10_000_000])
    with_body("n = 0\nwhile n < out[0]:\n    n += 1\nout[0] = -n").dispatch(1, out)
    assert out.to_numpy()[0] == -10_000_000


def test_an_empty_buffer_has_no_element_0(backend):
    with_body("out[0] = 1").dispatch(1, empty := gpu.zeros(ti.i32, 0))
    with pytest.raises(gpu.KernelFault, match="bounds"):
        empty.to_numpy()


def test_a_tuned_kernel_has_no_guards():
    @gpu.kernel(workgroup_size=1, checked=False)
    def tuned(t: gpu.Thread, out: gpu.Buffer[ti.i32]):
        while out[0] // out[1]:
            out[0] -= 1

    assert "faults" not in tuned.taichi_source


def test_the_simulator_as_a_back_end_warns_of_a_race():
    with pytest.warns(gpu.KernelWarning, match="Race on out"):
        with_body("out[0] += 1", size=2).dispatch(1, gpu.zeros(ti.i32, 1))


def run_cells(*cells):
    """What each cell prints in IPython, errors included."""
    pytest.importorskip("IPython")
    code = (
        "from IPython.core.interactiveshell import InteractiveShell\n"
        "shell = InteractiveShell.instance()\n"
        f"for cell in {cells!r}: shell.run_cell(cell, store_history=True); print('<end>')"
    )
    environment = os.environ | {"GPUCOURSE_BACKEND": gpu.backend().name}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    return done.stdout.decode().split("<end>")


@pytest.mark.parametrize("backend", ["simulator", "cpu"], indirect=True)
def test_in_a_notebook_an_unchecked_slip_ends_and_its_own_cell_reports_it(backend):
    cell = """@gpu.kernel(workgroup_size=64, checked=False)
def k(t: gpu.Thread, out: gpu.Buffer[ti.i32]):
    {}
k.dispatch(1, gpu.zeros(ti.i32, 1))"""
    _, endless, wild, later, _ = run_cells(
        "import gpucourse as gpu; from gpucourse import ti",
        cell.format("while out[0] == 0: gpu.barrier()"),
        cell.format("out[2_000_000_000] = 1 // out[0]"),
        "print(gpu.buffer([7]).to_numpy())",
    )
    assert "KernelFault" in endless and "cell [2], line 3" in endless
    assert "KernelFault" in wild and later.strip() == "[7]"


def test_of_two_kernels_that_slip_the_earlier_is_reported_with_its_own_line(device):
    out = gpu.zeros(ti.i32, 1)
    harmless, dividing = with_body("out[out[0]] = 0"), with_body("x = 1\nout[0] = x // out[0]")
    for kernel in (harmless, dividing, with_body("out[5] = 1")):
        kernel.dispatch(1, out)
    with pytest.raises(gpu.KernelFault, match=r"(?s)Division by zero.*x // out"):
        out.to_numpy()
