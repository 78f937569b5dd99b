"""A class that answers in WGSL."""

import json
import re

from gpucourse.classroom.copies.traits import SHAPE, last_byte, traits_of
from gpucourse.classroom.creation import assign
from gpucourse.classroom.excerpts import excerpt
from gpucourse.curriculum import exercise
from gpucourse.grading import Submission
from gpucourse.grading.wgsl_stubs import wgsl_solution
from tests.classroom import kit
from tests.shader_text import RACY_SUM


def test_a_handout_in_wgsl_is_graded_beside_files_of_either_language(week, grade, tmp_path):
    kit.edit(week / "assignment.toml", 'language = "python"', 'language = "wgsl"')
    assign(week)
    handout = (week / "handout" / "week.ipynb").read_text("utf-8")
    assert json.loads(handout)["cells"][3]["source"][0] == "%%wgsl\n"
    rows = grade(
        week,
        {
            "ann.ipynb": handout,
            "bo.wgsl": kit.IN_WGSL,
            "cy.wgsl": kit.IN_WGSL.replace("2 *", "3 * /* <b>? */"),
            "di.ipynb": kit.notebook("%%wgsl\n" + kit.IN_WGSL),
            "ed.wgsl": kit.IN_WGSL[:-3],
            "flo.py": kit.RIGHT,
        },
    )
    assert {name: (row["status"], row["total"]) for name, row in rows.items()} == {
        **dict.fromkeys(["bo", "di", "flo"], ("passed", "10")),
        **dict.fromkeys(["cy", "ed"], ("failed", "0")),
        "ann": ("not started", "0"),
    }
    page = (tmp_path / "out" / "feedback" / "cy.html").read_text("utf-8")
    assert 'data-line="3">b[i] = 3 * /* &lt;b&gt;? */ a[i];' in page and "@binding(1)" in page


def test_the_export_of_a_published_solution_is_listed(tmp_path, grade):
    assign(tmp_path / "week", ["running_max"])
    grade(tmp_path / "week", {"ann.wgsl": wgsl_solution(exercise("running_max"))})
    (row,) = kit.read_csv(tmp_path / "out" / "published.csv")
    assert row["solution"] == "running_max.py, exported to WGSL"


def test_names_comments_and_casts_do_not_disguise_a_copy():
    def traits(text):
        return set(traits_of(excerpt(Submission.from_text(text), ["sum"]), is_code=True))

    disguised = re.sub(r"\b(tile|stride|values|i)\b", r"\1_of_mine", RACY_SUM)
    assert traits(disguised) == traits(RACY_SUM)
    disguised = disguised.replace("* 64", "* u32(0x40) /* A tile. */").replace("/= 2", ">>= 1")
    differing = traits(disguised) ^ traits(RACY_SUM)
    assert len(traits(RACY_SUM)) > 15 and not any(last_byte(each) == SHAPE for each in differing)
    assert traits(RACY_SUM.replace("/= 2", "-= 1")) != traits(RACY_SUM)
