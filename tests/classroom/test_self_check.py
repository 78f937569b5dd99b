"""A handout, as a student meets it in a running notebook."""

import json
import shutil

import pytest

from gpucourse.classroom.creation import assign
from tests.classroom import kit
from tests.curriculum.test_learner import run  # noqa: F401


def cells_of(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


@pytest.fixture
def home(own_week, tmp_path, monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    monkeypatch.chdir(folder := shutil.copytree(own_week / "handout", tmp_path / "home"))
    return folder


@pytest.mark.parametrize("jupyter_says", ["", "own.ipynb", "z.ipynb"])
def test_a_renamed_copy_checks_itself(run, home, monkeypatch, jupyter_says):  # noqa: F811
    cells = [cells_of(home / "own.ipynb")[1], kit.RIGHT, kit.negate()]
    kit.lay_out(home, {"z.ipynb": kit.notebook(*cells), "notes.ipynb": kit.notebook(*cells[1:])})
    monkeypatch.setenv("JPY_SESSION_NAME", jupyter_says)
    checked = run(*cells, "handout.check_file()")
    assert (checked.file, checked.total) == ("z.ipynb", 20)
    assert ("z.ipynb, and not own.ipynb." in repr(checked)) == (jupyter_says != "z.ipynb")
    assert "as last run" not in repr(checked)
    assert "does not hold double as last run" in repr(run(kit.WRONG, "handout.check_file()"))


def test_the_chapters_calls_know_a_handouts_own_exercises(run, home):  # noqa: F811
    assert run(cells_of(home / "own.ipynb")[1], kit.negate(), 'gpu.check("negate")').passed
    assert run("gpu.check(negate)").passed
    assert "Use a minus" in repr(run('gpu.hint("negate")'))


def test_a_handout_gives_the_split_of_credit_and_the_files_to_keep(own_week):
    shares = "points = 10\nshares = { right = 50, safe = 50, efficient = 0 }"
    kit.edit(own_week / "assignment.toml", '"negate"\npoints = 10', f'"negate"\n{shares}')
    assign(own_week)
    top, *rest = cells_of(own_week / "handout" / "own.ipynb")
    assert "Keep `mine.py` and the folder `exercises` beside" in top
    for words in ("A right answer earns 40%", "A right answer earns 50%"):
        assert "".join([top, *rest]).count(words) == 1
    assert "A wrong answer earns 0." in top and "other shares says so" in top
