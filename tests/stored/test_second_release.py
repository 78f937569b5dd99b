"""The formats that came with WGSL, the live site and projects. Add samples, and never edit them."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import gpucourse as gpu
from gpucourse.classroom.assignment import load_assignment
from gpucourse.classroom.gradebook import fill_gradebook
from gpucourse.classroom.run import grade_class
from gpucourse.cli import app
from gpucourse.grading import Verdict
from gpucourse.timings import Results
from gpucourse.workspace import prepare
from tests.classroom import kit

SAMPLES = Path(__file__).with_name("second_release")


@pytest.fixture
def here(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    shutil.unpack_archive(SAMPLES / "class.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def shape_of(value):
    """Each key of some JSON, at any depth, with the type of its value."""
    if isinstance(value, dict):
        return {(key, *rest) for key, inner in value.items() for rest in shape_of(inner)}
    if isinstance(value, list):
        return {(list,), *(rest for inner in value for rest in shape_of(inner))}
    return {(type(value),)}


def test_an_assignment_keeps_its_language_its_credit_and_its_policies(here):
    week = load_assignment(here / "week")
    assert (week.language, week.missing_is_zero, week.best_attempt_counts) == ("wgsl", True, True)
    graded = week.parts["double"].graded
    assert (graded.shares, graded.by_cases) == ((0.6, 0.2, 0.2), True)


def test_a_graded_folder_is_graded_again_with_the_same_columns_and_the_same_pair(here):
    out = here / "week" / "graded"
    sheets = [out / name for name in ("grades.csv", "similar.csv", "published.csv")]
    before = [kit.read_csv(sheet) for sheet in sheets]
    outcome = grade_class(here / "week", here / "work", out, workers=1)
    after = [kit.read_csv(sheet) for sheet in sheets]
    assert [grade.total for grade in outcome.grades] == [10, 10, 10]
    assert not list(out.glob("*.kept-*")), "Its receipt shows that nobody edited grades.csv."
    for old, new in zip(before, after, strict=True):
        assert old[0].keys() <= new[0].keys()
        assert [row["student"] for row in old] == [row["student"] for row in new]


def test_the_grades_of_a_project_fill_a_gradebook(here):
    (here / "export.csv").write_text("Last Name,Username,final [Total Pts: 60 Score] |5\nA,ann,\n")
    fill_gradebook(here / "final" / "graded", here / "export.csv", None)
    (row,) = kit.read_csv(here / "final" / "graded" / "upload.csv")
    assert float(list(row.values())[-1]) == 60
    assert load_assignment(here / "final").max_total == 30


@pytest.mark.parametrize(("name", "exercises"), [("week", 2), ("final", 3)])
def test_a_handout_in_wgsl_or_of_a_project_checks_itself(here, monkeypatch, name, exercises):
    monkeypatch.chdir(here / name / "handout")
    cells, names = json.loads(Path(f"{name}.ipynb").read_bytes())["cells"], {}
    exec("".join(next(cell for cell in cells if cell["cell_type"] == "code")["source"]), names)
    statuses = [verdict.status for verdict in names["handout"].check_file().verdicts]
    assert statuses == ["not started"] * exercises


def test_the_verdict_on_a_project_keeps_its_tier():
    (stored,) = json.loads((SAMPLES / "verdict.json").read_bytes())
    verdict = Verdict.from_json(stored)
    assert (verdict.passed, verdict.tier, verdict.steps) == (True, "bronze", 909_286)


def test_a_script_that_reads_the_report_on_a_shader_still_finds_every_key(here):
    stored = json.loads(Path("simulate.json").read_bytes())
    fresh = json.loads(CliRunner().invoke(app, ["simulate", "sum.wgsl", "--json"]).stdout)
    assert fresh["version"] == stored["version"] and shape_of(stored) <= shape_of(fresh)


def test_work_from_a_browser_opens_with_its_edits_and_its_progress(here, monkeypatch):
    newer = {"notebooks/kept.txt": b"second\n", "notebooks/mine.ipynb": b"{}"}
    update = prepare(here / "gpucourse-work.zip", newer)
    assert (update.replaced, list(update.set_beside)) == ([*newer][:1], [*newer][1:])
    assert "x = 2" in (update.root / "notebooks" / "mine.ipynb").read_text()
    monkeypatch.chdir(update.root)
    assert gpu.progress().passed == ["double"]


def test_a_live_site_still_tells_its_own_files_from_others(here):
    pytest.importorskip("jupyterlite_pyodide_kernel", reason="It comes with the extra [live].")
    from gpucourse.live.site import earlier_files

    kit.lay_out(here, {"index.html": "", "course/site.json": "", "course/notes.txt": ""})
    names = {path.as_posix() for path in earlier_files(here)}
    assert names == {"gpucourse-site.json", "index.html", "course/site.json"}


def test_benchmark_results_keep_the_figures_of_their_parts():
    figures = Results.load(SAMPLES / "bench.json").figures
    assert (figures["wgsl"]["lines"], figures["replay"]["replays"]) == (1000, 10_000)
