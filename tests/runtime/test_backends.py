import os
import subprocess
import sys

import pytest

import gpucourse as gpu
from gpucourse import ti
from tests.conftest import HAS_TAICHI
from tests.kernel_text import with_body

NO_DRIVERS = {"VK_DRIVER_FILES": "none", "VK_ICD_FILENAMES": "none", "CUDA_VISIBLE_DEVICES": ""}


def start(code, **variables):
    environment = {name: value for name, value in os.environ.items() if "TAICHI" not in name}
    environment.pop("TI_SKIP_VERSION_CHECK", None)
    environment |= {"GPUCOURSE_BACKEND": ""} | NO_DRIVERS | variables
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


@pytest.mark.skipif(sys.platform == "darwin", reason="A Mac always has Metal")
def test_without_a_driver_the_cpu_is_chosen_in_silence_with_no_network_and_no_jupyter():
    code = """
import sys, threading
sys.addaudithook(lambda event, _: event.startswith(("socket.", "urllib.")) and print(event))
import gpucourse as gpu, gpucourse.algorithms
print(gpu.backend().name, threading.active_count(), {"IPython", "ipywidgets"} & set(sys.modules))
"""
    assert start(code, TI_ARCH="opengl") == f"{'cpu' if HAS_TAICHI else 'simulator'} 1 set()\n"


def test_a_named_back_end_that_is_missing_is_an_error_with_the_fix():
    output = start("import gpucourse as gpu; gpu.backend()", GPUCOURSE_BACKEND="cuda")
    assert "The cuda back end is not available" in output and "nvidia-smi" in output


@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
def test_a_dropped_array_is_freed_unless_a_ti_init_has_done_so(backend, monkeypatch):
    old = ti.ndarray(ti.i32, 1)
    ti.init(arch=ti.cpu)
    with pytest.warns(gpu.KernelWarning, match="ti.init was called"):
        gpu.init("cpu")
    new, freed = ti.ndarray(ti.i32, 7), []
    program = type(ti.lang.impl.get_runtime().prog)
    monkeypatch.setattr(program, "delete_ndarray", lambda _, array: freed.append(array))
    old.arr = native = new.arr  # As by chance, when the new one gets the old one's address.
    del old
    assert native not in freed
    del new
    assert native in freed


def test_a_learners_own_ti_init_is_noticed(device):
    if device in ("webgpu", "nvrtc"):
        pytest.skip("It does not run through Taichi.")
    kernel = with_body("out[0] += 1")
    untouched, written = gpu.buffer([5]), gpu.buffer([0])
    kernel.dispatch(1, written)
    ti.init(arch=ti.cpu)
    with pytest.warns(gpu.KernelWarning, match="ti.init was called"):
        kernel.dispatch(1, untouched)
    assert untouched.to_numpy()[0] == 6
    assert not ti.lang.impl.current_cfg().cfg_optimization
    with pytest.raises(gpu.CourseError, match="freed by a call of ti.init"):
        written.to_numpy()
