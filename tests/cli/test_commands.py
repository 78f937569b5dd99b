import os
import subprocess
import sys

import pytest

from gpucourse.workspace import checkup
from tests.conftest import HAS_TAICHI


def gpucourse(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "gpucourse", *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.parametrize("arguments", [["nonsense"], ["lab", "--port", "many"]])
def test_a_wrong_call_exits_with_2(arguments):
    assert gpucourse(*arguments).returncode == 2


def test_a_course_error_is_a_sentence_and_not_a_traceback(tmp_path):
    (tmp_path / "taken").write_text("a file")
    result = gpucourse("lab", tmp_path / "taken", "--no-start")
    assert result.returncode == 2
    assert result.stderr.startswith("Error: Cannot make a workspace in")
    assert "Traceback" not in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="It reports a closed pipe in another way.")
@pytest.mark.parametrize("arguments", [["check", "sum_block.py"], ["stub", "sum_block"]], ids=str)
def test_a_command_ends_quietly_when_its_reader_has_gone(arguments, tmp_path):
    (tmp_path / "sum_block.py").write_text("def sum_block(")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        command = [sys.executable, "-m", "gpucourse", *arguments]
        result = subprocess.run(command, cwd=tmp_path, stdout=pipe, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (1, b"")


def test_the_doctor_lists_every_back_end_without_a_banner():
    result = gpucourse("doctor", GPUCOURSE_BACKEND="cpu" if HAS_TAICHI else "simulator")
    assert result.returncode == 0, result.stdout + result.stderr
    rows = {line.split()[0] for line in result.stdout.splitlines() if line}
    assert rows >= {"cuda", "vulkan", "metal", "cpu", "simulator"}
    assert "[Taichi]" not in result.stdout + result.stderr


def test_the_doctor_fails_when_the_named_back_end_is_missing():
    absent = "cuda" if sys.platform == "darwin" else "metal"
    result = gpucourse("doctor", GPUCOURSE_BACKEND=absent)
    assert result.returncode == 1
    assert "cannot run kernels here" in result.stdout and ".py, line" not in result.stdout


def test_the_doctors_kernel_is_right_on_every_back_end(backend):
    healthy, report = checkup.try_backend()
    assert healthy
    assert f"uses {backend}" in report
