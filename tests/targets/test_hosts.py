"""The made-up inputs, and the hosts for CUDA and Unity. tests/browser runs the one for WebGPU."""

import re
import shutil
import subprocess

import pytest

import gpucourse as gpu
from gpucourse.cli.export import fitting_inputs
from gpucourse.grading import Submission
from gpucourse.language.source import CourseError
from tests.targets import host_kit


def unity_files(parameters, line):
    source = f"@gpu.kernel(workgroup_size=4)\ndef add_up(t: gpu.Thread, {parameters}):\n    {line}"
    return host_kit.showing_everything(Submission.from_text(source).kernel("add_up"), "hlsl")[0]


def build_host(name, folder):
    """Gives what it should print."""
    kernel = host_kit.kernel_named(name)
    files, inputs = host_kit.showing_everything(kernel, "cuda")
    (folder / "host.cu").write_text(*files.values(), encoding="utf-8")
    built = subprocess.run(["nvcc", "host.cu", "-o", "host"], cwd=folder, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()
    return host_kit.simulated(kernel, inputs)


@pytest.mark.parametrize("name", ["double", "quarter_turn", "row_totals", "widen_points", "mow"])
def test_the_made_up_inputs_keep_a_kernel_in_bounds_and_give_it_work(name):
    kernel = host_kit.kernel_named(name)
    inputs, fault = fitting_inputs(kernel)
    assert fault == ""
    assert any(rows.any() for rows in host_kit.simulated(kernel, inputs).values())


@pytest.mark.skipif(not shutil.which("nvcc"), reason="The CUDA toolkit is not installed.")
@pytest.mark.parametrize("name", ["awkward", "pointers.wgsl"])
def test_the_cuda_host_compiles_and_links(tmp_path, name):
    build_host(name, tmp_path)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="The CUDA toolkit is not installed.")
@pytest.mark.parametrize(
    "name, common", [("move_drops", "__device__"), ("sum_block", "__shared__")]
)
def test_two_exports_with_the_same_helpers_or_arrays_link_into_one_program(tmp_path, name, common):
    text = gpu.Kernel.from_tree(host_kit.kernel_named(name)).export("cuda")
    assert common in text
    (tmp_path / "a.cu").write_text(text)
    (tmp_path / "b.cu").write_text(text.replace(f" {name}(", " again(") + "int main() {}")
    built = subprocess.run(["nvcc", "-rdc=true", "a.cu", "b.cu"], cwd=tmp_path, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()


@pytest.mark.skipif(not (shutil.which("nvcc") and shutil.which("nvidia-smi")), reason="No GPU.")
@pytest.mark.parametrize("name", ["awkward", "histogram", "move_drops", "sharpen", "pointers.wgsl"])
def test_the_cuda_host_prints_what_the_simulator_gives_on_a_gpu(tmp_path, name):
    expected = build_host(name, tmp_path)
    done = subprocess.run([tmp_path / "host"], capture_output=True, text=True, check=True)
    host_kit.assert_prints(done.stdout, expected)


def test_the_unity_script_binds_what_the_shader_declares_where_it_declares_it():
    files, _ = host_kit.showing_everything(host_kit.kernel_named("awkward"), "hlsl")
    shader, script = files["grid.compute"], files["RunGrid.cs"]
    assert shader.startswith("#pragma kernel grid\n") and "class RunGrid " in script
    bound = re.findall(r'SetBuffer\(kernel, "(\w+)"', script)
    assert bound == ["bodies", "device", "grosse", "unused"]
    assert all(f"> {name} : register" in shader for name in bound)
    assert re.findall(r"Data, (\d+), ComputeBufferType", script) == ["96", "16", "4", "4"]
    declared = {
        16 * int(register) + 4 * ("xyzw".index(first) + k)
        for width, register, first in re.findall(r"(\d?) \w+ : packoffset\(c(\d+)\.(\w)", shader)
        for k in range(int(width or 1))
    }
    assert set(map(int, re.findall(r"CopyTo\(uniforms, (\d+)", script))) == declared


def test_a_unity_buffer_of_atomic_floats_has_the_stride_of_its_words():
    files = unity_files("sums: gpu.Buffer[ti.math.vec2]", "gpu.atomic_add(sums[0].y, 1.0)")
    assert "RWStructuredBuffer<uint> sums" in files["add_up.compute"]
    assert "Upload(sumsData, 4, " in files["RunAddUp.cs"]


def test_a_unity_shader_with_subgroups_asks_for_dxc():
    line = "out[t.global_invocation_id.x] = gpu.subgroup_max(1)"
    assert "#pragma use_dxc\n" in unity_files("out: gpu.Buffer[ti.i32]", line)["add_up.compute"]


def test_an_element_that_unity_cannot_hold_is_refused():
    with pytest.raises(CourseError, match="`halves` takes 2 bytes"):
        unity_files("halves: gpu.Buffer[ti.f16]", "halves[t.global_invocation_id.x] = 1.0")
