"""The manual's examples run, and their assertions hold.

Those of views.md are in views/test_pictures.py, and the first two of exercises.md in
curriculum/test_exercise_commands.py. Some commands cannot be run here: installing, which .ci/run
does; the benchmarks and the longer searches, which take minutes; building a site, which has its own
tests; and whatever needs Windows, a GPU, nvcc or a second machine. Where they are `gpucourse`
commands, their options are checked.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import typer.main
from typer.testing import CliRunner

import gpucourse as gpu
from gpucourse.bench.jobs import JOBS
from gpucourse.classroom.assignment import load_assignment
from gpucourse.cli import app
from gpucourse.curriculum import exercise
from gpucourse.grading import Exercise, Expected, Signature, Submission, judge
from gpucourse.timings import REPLAYED, recorded
from tests.classroom import kit
from tests.kernel_text import define
from tests.shader_text import RACY_SUM, SUM, entry, shader

DOCS = Path(__file__).parent.parent / "docs"


def examples_of(page, language="python"):
    text = (DOCS / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", text, re.DOTALL | re.MULTILINE)
    return [textwrap.dedent(body) for _, kind, body in blocks if kind == language]


def example_with(words, page, language="sh"):
    return next(each for each in examples_of(page, language) if words in each)


def run(line):
    """A line that starts with `gpucourse`, and may send its output to a file."""
    command, _, file = line.partition(" > ")
    result = CliRunner().invoke(app, shlex.split(command, comments=True)[1:])
    assert isinstance(result.exception, SystemExit | None), result.exception
    if file:
        Path(file.strip()).write_text(result.stdout, "utf-8")
    return result


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def bash(folder, missing):
    """Runs a script in which `gpucourse` is this checkout's, and gives its exit status."""
    if sys.platform == "win32" or not shutil.which("bash") or not shutil.which("git"):
        missing("bash and git")
    people = {
        f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    settings = {
        **os.environ,
        **people,
        "PYTHONPATH": str(DOCS.parent),
        "GIT_CONFIG_GLOBAL": os.devnull,
    }
    start = f'gpucourse() {{ {shlex.quote(sys.executable)} -m gpucourse "$@"; }}\n'
    return lambda script: subprocess.run(["bash", "-c", start + script], env=settings).returncode


@pytest.mark.filterwarnings("error::gpucourse.KernelWarning")
@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
@pytest.mark.parametrize(
    "pages",
    [
        ["language.md", "simulator.md"],
        ["algorithms.md", "replay.md"],
        ["shaders.md"],
        ["export.md"],
    ],
    ids=str,
)
def test_the_examples_of_a_page_run_in_order(backend, pages):
    examples = ["\n".join(examples_of(page)) for page in pages]
    assert all("assert " in each for each in examples)
    define("\n".join(examples), "gpu")


def test_the_instructors_two_commands_lead_to_a_gradebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = examples_of("instructors.md", "sh")[0].splitlines()
    assign, grade = (shlex.split(line)[1:] for line in lines if line.startswith("gpucourse"))
    assert CliRunner().invoke(app, assign).exit_code == 0
    Path("week1/hidden.py").write_text(examples_of("instructors.md")[0])
    settings = Path("week1/assignment.toml")
    kit.edit(settings, "hidden_inputs = []\n", 'hidden_inputs = ["hidden.py:all_equal"]\n')
    Path("submissions.zip").write_bytes(kit.zipped({"doejane_101_5001_hw.py": kit.RIGHT}))
    export = 'Student,ID,Section,Week 1 (5)\nPoints Possible,,,30\n"Doe, Jane",101,A,\n'
    Path("export.csv").write_text(export)
    result = CliRunner().invoke(app, grade)
    assert result.exit_code == 0, result.output
    assert kit.read_csv(Path("week1/graded/upload.csv"))[-1]["Week 1 (5)"] == "10"


def test_the_finding_that_the_simulators_page_shows_is_the_real_one():
    racy = examples_of("language.md")[0].replace("    gpu.barrier()\n", "", 1)
    with gpu.simulate(seed=0) as trace:
        define(racy.partition("assert ")[0], "gpu")
    assert [f"{each.message}\n" for each in trace.findings] == examples_of("simulator.md", "")


def test_the_report_that_the_shaders_page_shows_is_the_real_one(folder):
    Path("sum.wgsl").write_text(RACY_SUM)
    assert run(examples_of("shaders.md", "sh")[0]).stdout == examples_of("shaders.md", "")[0]


def test_a_sequence_of_dispatches_takes_the_inputs_that_the_shaders_page_gives(folder):
    resources = "var<storage> input: array<u32>", "var<storage, read_write> output: array<u32>"
    copy = "if i < params.count { output[i] = input[i]; }"
    text = shader(
        copy,
        *resources,
        "var<uniform> params: P",
        above="struct P { count: u32 }",
        size="256",
        name="reduce",
    )
    add = "if i < params.count { output[i] += 1u; }"
    Path("scan.wgsl").write_text(text + entry("", name="spine") + entry(add, "256", "downsweep"))
    np.save("values.npy", np.arange(1000, dtype=np.uint32))
    result = run(example_with("scan.wgsl", "shaders.md"))
    assert result.exit_code == 0 and re.search(r"output = \[ *1, +2, +3,", result.stdout)


def test_the_loop_for_ci_fails_on_a_race_until_a_comment_accepts_it(folder, bash):
    loop, line = example_with("status=0", "shaders.md"), examples_of("shaders.md", "wgsl")[0]
    found = "var<storage, read_write> found: array<u32>"
    kit.lay_out(
        folder / "shaders", {"a.wgsl": shader(line.partition("//")[0], found), "b.wgsl": SUM}
    )
    assert bash(loop) == 1
    Path("shaders/b.wgsl").unlink()
    Path("shaders/a.wgsl").write_text(shader(line, found))
    assert bash(loop) == 0


def test_the_kernel_of_the_export_page_leaves_a_notebook_as_wgsl(folder):
    Path("mine.ipynb").write_text(kit.notebook(examples_of("export.md")[0]))
    assert run(examples_of("export.md", "sh")[0]).exit_code == 0
    values = gpu.buffer(np.arange(3.0))
    gpu.wgsl(Path("scale.wgsl").read_text("utf-8")).dispatch(1, values, {"factor": 2})
    assert values.to_numpy().tolist() == [0, 2, 4]


def test_the_host_of_the_exercises_page_judges_a_compaction():
    numbers = gpu.Buffer[gpu.ti.i32]
    evens = Exercise(
        name="append_even",
        title="",
        task="",
        hints=[],
        kernels=[
            Signature("append_even", 64, values=numbers, kept=numbers, count=numbers, n=gpu.ti.i32)
        ],
        sizes=[5, 70],
        inputs=lambda rng, n: {"values": rng.integers(0, 99, n, np.int32), "n": n},
        reference=lambda values, n: {
            "count": np.sum(values % 2 == 0),
            "kept": Expected(values[values % 2 == 0], any_order=True),
        },
        host=define(example_with("def compact", "exercises.md", "python"), "compact"),
        stub="pass",
    )
    answer = """
B = gpu.Buffer[ti.i32]
@gpu.kernel(workgroup_size=64)
def append_even(t: gpu.Thread, values: B, kept: B, count: B, n: ti.i32):
    i = t.global_invocation_id.x
    if i < n and values[i] % 2 == 0:
        kept[gpu.atomic_add(count[0], 1)] = values[i]
"""
    texts = answer, answer.replace("== 0", "== 1")
    verdicts = [judge(evens, Submission.from_text(x), seed=1) for x in texts]
    assert [each.status for each in verdicts] == ["passed", "failed"]


def test_the_exercises_page_judges_a_file_from_python(folder):
    Path("answer.ipynb").write_text(kit.notebook(exercise("sum_block").solution().code))
    assert define(example_with("answer.ipynb", "exercises.md", "python"), "verdict").passed


def test_the_line_for_nbgrader_raises_unless_the_answer_passes():
    line = examples_of("systems.md")[0]
    define(kit.RIGHT + line, "gpu")
    with pytest.raises(AssertionError, match="double: failed"):
        define(kit.WRONG + line, "gpu")


def test_a_question_stragglers_and_overrides_go_as_the_instructors_page_says(folder):
    run(examples_of("instructors.md", "sh")[0].splitlines()[0])
    with open("week1/assignment.toml", "a") as settings:
        settings.write("\n" + examples_of("instructors.md", "toml")[0])
    Path("week1/overrides.csv").write_text(examples_of("instructors.md", "csv")[0])
    names = ("jdoe", "101", "Li Wei", "mroe")
    answer = f"{kit.RIGHT}\n# Answer to why:\n# So that all have written.\n"
    Path("stragglers.zip").write_bytes(kit.zipped({f"{name}.py": answer for name in names}))
    marks = "".join(f"{name},why,5\n" for name in names)
    kit.lay_out(folder, {"week1/marks/why.csv": f"student,question,score\n{marks}"})
    assert run(example_with("stragglers.zip", "instructors.md")).exit_code == 0
    totals = {row["student"]: row["total"] for row in kit.read_csv(Path("week1/graded/grades.csv"))}
    assert totals == {"jdoe": "23", "101": "15", "Li Wei": "17", "mroe": ""}


@pytest.mark.parametrize(
    ("page", "words", "parts"),
    [
        ("instructors.md", "--from mine.py", {"negate", "reverse"}),
        ("instructors.md", "--week 3 --vary", {"filter_window"}),
        ("projects.md", "--project", {"mark_circles", "list_circles", "blend_circles"}),
    ],
    ids=["own", "drawn", "project"],
)
def test_an_assignment_of_each_kind_is_made_as_the_manual_says(folder, page, words, parts):
    declaration, solution = examples_of("exercises.md")[:2]
    kit.lay_out(folder, {"mine.py": declaration, "solutions/negate.py": solution})
    line = example_with(words, page)
    assert run(line).exit_code == 0
    assert load_assignment(folder / line.split()[2]).parts.keys() == parts


def test_a_handout_is_published_and_collected_as_on_a_hub(folder, bash):
    run("gpucourse assign week1 --exercises double")
    assert bash(example_with("git init", "systems.md") + "git ls-files > ../published") == 0
    assert Path("published").read_text().split() == ["week1.ipynb"]
    kit.lay_out(folder, {"home/ann/gpu-week1/week1.ipynb": kit.notebook(kit.RIGHT)})
    assert bash(example_with("collected", "systems.md").replace("/home/*", "home/*")) == 0
    (row,) = kit.read_csv(Path("week1/graded/grades.csv"))
    assert (row["student"], row["total"]) == ("ann", "10")


def test_the_tasks_of_a_family_can_be_read(monkeypatch, capsys):
    _, _, module, *words = shlex.split(example_with("--tasks", "families.md").splitlines()[0], True)
    monkeypatch.setattr(sys, "argv", [module, *words])
    with pytest.raises(SystemExit) as stop:
        runpy.run_module(module, run_name="__main__")
    assert stop.value.code == 0 and "workgroup" in capsys.readouterr().out


def test_every_command_in_the_manual_has_the_options_that_it_is_given():
    commands, used = typer.main.get_command(app).commands, set()
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        calls = re.findall(
            r"(?<![\w.-])(?<!import )(?<!from )gpucourse ([a-z]+)([^`\n#|]*)",
            page.read_text("utf-8"),
        )
        for name, rest in calls:
            if options := re.findall(r"(?<!\S)--?[a-z][\w-]*", rest.partition("&&")[0]):
                used |= {(name, option) for option in options}
    known = {
        (name, option)
        for name, command in commands.items()
        for each in command.params
        for option in (*each.opts, *each.secondary_opts)
    }
    assert len(used) > 20 and used - known == set()


@pytest.mark.parametrize("job", [job.name for job in JOBS])
def test_the_table_of_speeds_quotes_the_recorded_run(job):
    columns = [("nvrtc", job + REPLAYED, power) for power in (16, 20, 24, 28)]
    columns += [("nvrtc", job, 20), *(("cuda", job, power) for power in (20, 24, 28))]
    cells = [job.capitalize()]
    for backend, name, power in [*columns, ("webgpu", job, 26), ("vulkan", job, 28)]:
        timed = [x for x in recorded(backend).timings if (x.job, x.size) == (name, 2**power)]
        cells.append(f"{timed[0].speed_against('CUB'):.2f}" if timed else "not timed")
    row = " | ".join(cells)
    assert f"| {row} |" in (DOCS / "algorithms.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *DOCS.glob("*.md")], ids=lambda p: p.name
)
def test_the_links_of_a_page_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
