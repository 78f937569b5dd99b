"""`check`, `list`, `hint`, `solution`, `validate` and `sync`."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from gpucourse.bench.checker import measure_checker
from gpucourse.cli import app
from gpucourse.cli.quick_start import plain_call
from gpucourse.curriculum import exercise, learner
from gpucourse.devices.taichi.drivers import probe_hardware
from gpucourse.language import CourseError

MANUAL = Path(__file__).parents[2] / "docs" / "exercises.md"


def gpucourse(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_learner_goes_from_the_list_to_a_pass(home):
    def entry():
        (found,) = [e for e in json.loads(gpucourse("list", "--json").stdout) if e["name"] == name]
        return found

    name = "sum_block"
    stub, solution = Path(entry()["stub"]), Path(entry()["solution"])
    assert (stub, entry()["chapter"]) == (home / "exercises" / "sum_block.py", 7)
    untouched = gpucourse("check", stub)
    assert untouched.exit_code == 1 and untouched.stdout.startswith("sum_block: not started")
    assert "Hint 1 of" in gpucourse("hint", name).stdout
    assert "Hint 2 of" in gpucourse("hint", name).stdout
    assert "stride //= 2" in gpucourse("solution", name).stdout

    stub.write_bytes(solution.read_bytes())
    result = gpucourse("check", stub, "--exercise", name, "--json")
    (verdict,) = json.loads(result.stdout)
    assert result.exit_code == 0 and verdict["feedback"].startswith("sum_block: passed")
    assert [verdict[key] for key in ("exercise", "status", "score", "max_score")] == [
        *(name, "passed", 10, 10)
    ]
    assert entry()["status"] == "passed" and "1 of" in gpucourse("list").stdout


def test_check_finds_every_exercise_that_a_file_answers(home):
    Path("both.py").write_text(
        exercise("double").solution().code + exercise("reverse").solution().stub
    )
    result = gpucourse("check", "both.py", "--json")
    statuses = {each["exercise"]: each["status"] for each in json.loads(result.stdout)}
    assert (result.exit_code, statuses) == (1, {"double": "passed", "reverse": "not started"})


@pytest.mark.parametrize("options", [[], ["--exercise", "double", "--json"]])
def test_a_syntax_error_exits_with_1(home, options):
    Path("broken.py").write_text("def (:")
    result = gpucourse("check", "broken.py", *options)
    assert result.exit_code == 1 and "Syntax error" in result.output


def test_a_wrong_call_exits_with_2(home):
    assert gpucourse("check", "nowhere.py", "--exercise", "double").exit_code == 2
    command = [sys.executable, "-m", "gpucourse", "check", "exercises/double.py", "-e", "dubble"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "") and "Did you mean double" in result.stderr


def test_an_instructor_can_follow_the_manual(tmp_path):
    declaration, solution = re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[:2]
    week = tmp_path / "week1.py"
    week.write_text(declaration)
    incomplete = gpucourse("validate", week)
    assert incomplete.exit_code == 1 and "solutions/negate.py is missing" in incomplete.stdout
    assert json.loads(gpucourse("list", "--from", week, "--json").stdout)[0]["solution"] is None

    (tmp_path / "solutions").mkdir()
    (tmp_path / "solutions/negate.py").write_text(solution)
    assert gpucourse("validate", week).stdout.startswith("negate: valid")
    assert gpucourse("sync", week, "--check").exit_code == 1
    assert gpucourse("sync", week).exit_code == gpucourse("sync", week, "--check").exit_code == 0
    assert (
        "not started" in gpucourse("check", tmp_path / "exercises/negate.py", "--from", week).stdout
    )
    assert gpucourse("check", tmp_path / "solutions/negate.py", "--from", week).exit_code == 0

    week.write_text(declaration.replace("max_global_reads", "reads"))
    with pytest.raises(CourseError, match=r"week1.py, line \d+: A budget cannot count 'reads'"):
        gpucourse("validate", week)


def test_the_benchmark_measures_checks_that_gave_the_right_verdict():
    figures = measure_checker(repeats=1, chapter=0)
    assert figures.exercises == 2 and figures.slowest_exercise in ("double", "scale_and_add")
    assert 0 < figures.median_seconds <= figures.slowest_seconds


def test_a_check_loads_nothing_that_is_slow_to_import(home):
    (home / "mine.py").write_text(exercise("double").solution().code)
    command = [sys.executable, "-X", "importtime", "-m", "gpucourse", "check", "mine.py"]
    if any(probe_hardware(name).is_gpu for name in ("cuda", "metal", "vulkan")):
        command.append("--no-timing")
    run = subprocess.run(command, cwd=home, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "gpucourse.grading" in loaded
    slow = {"taichi", "pydantic", "matplotlib", "PIL", "ipywidgets", "gpucourse.classroom"}
    assert not loaded & slow


@pytest.mark.parametrize(
    "words", ["a.py", "a.py --json -e x --exercise=y,z", "--seed 3 --no-timing a.py", "-ex a.py"]
)
def test_a_plain_call_of_check_means_what_it_does_to_typer(home, words):
    (home / "a.py").touch()
    expected = get_command(app).commands["check"].make_context("check", words.split()).params
    found = plain_call(["check", *words.split()])
    assert found.pop("file") == Path(expected["file"])
    assert found.pop("exercise") == (list(expected["exercise"] or []) or None)
    assert found == {name: expected[name] for name in found}


@pytest.mark.parametrize(
    "words",
    ["", "check", "check b.py", "check .", "check a.py -h", "check a.py --seed -1", "hint a.py",
     "check a.py --seed x", "check a.py -e", "check a.py --js", "check a.py a.py",
     "--json check a.py"],
)  # fmt: skip
def test_any_other_call_is_left_to_typer(home, words):
    (home / "a.py").touch()
    assert plain_call(words.split()) is None


def test_the_verdict_is_printed_before_a_gpu_is_looked_for(home, monkeypatch):
    monkeypatch.delenv("GPUCOURSE_TIMING", raising=False)
    monkeypatch.setattr(learner, "_has_gpu", lambda: print("Looking.") or True)
    monkeypatch.setattr(learner, "time_on_device", lambda *arguments: "Timed.")
    path = exercise("double").solution_path
    assert re.match(r"(?s)double: passed.*Looking.\s+Timed.\n$", gpucourse("check", path).stdout)
    assert '"Timed."' in gpucourse("check", path, "--json").stdout
    assert "Looking" not in gpucourse("check", path, "--no-timing").stdout
