"""What the report, the feedback and the terminal tell a reader."""

import re

from gpucourse.classroom.creation import assign
from gpucourse.workspace import course_folder
from tests.classroom import kit
from tests.classroom.kit import REVERSE, RIGHT, WRONG

RACY = (course_folder("solutions") / "wrong" / "sum_block.adds_in_place.py").read_text()


def text_of(path):
    body = path.read_text("utf-8").partition("<body>")[2]
    return " ".join(re.sub(r"<[^>]+>", " ", body).split())


def test_a_kernel_that_was_not_found_waits_for_a_decision_on_that_exercise(tmp_path, grade):
    assign(folder := tmp_path / "w", ["double,reverse"])
    work = {
        "ann.ipynb": kit.notebook(("markdown", RIGHT), REVERSE),
        "bo.py": RIGHT.replace("def double", "def twice") + REVERSE,
        "cy.py": WRONG + REVERSE,
    }
    assert grade(folder, work)["ann"]["status"] == "partial"
    assert "2 could not be graded in full: ann; bo." in grade.said
    to_decide = text_of(tmp_path / "out" / "report.html").partition("For you to decide")[2]
    assert "ann double is in cell 1, which is a Markdown cell" in to_decide
    assert "bo There is no kernel called double" in to_decide

    overrides = "student,exercise,score,note\nann,double,9,Right but misplaced\nbo,reverse,8,\n"
    kit.lay_out(folder, {"overrides.csv": overrides})
    assert grade(folder, work)["ann"]["double status"] == "missing"
    assert "1 could not be graded in full: bo." in grade.said
    page = text_of(tmp_path / "out" / "feedback" / "ann.html")
    assert "adjusted 9 of 10" in page and "Instructor's note: Right but misplaced" in page


def test_work_that_earns_points_is_not_called_failed_beside_its_total(tmp_path, grade):
    assign(folder := tmp_path / "w", ["sum_block"])
    rows = grade(
        folder, {"ann.py": RACY, "bo.py": RACY.replace("def sum_block(", "def sum_block((")}
    )
    assert [(row["status"], row["total"]) for row in rows.values()] == [
        ("failed", "7"),
        ("failed", "0"),
    ]
    report = text_of(tmp_path / "out" / "report.html")
    assert "ann partial credit 7" in report and "bo no credit 0" in report
    assert "failed" not in report + grade.said


def test_people_read_the_gradebooks_names_and_files_keep_the_downloads(
    asking_week, grade, tmp_path
):
    export = 'Student,ID,Section,Week 1 (5)\n"Lee, Ann",1,A,\n"Roe, Bo",2,A,\n'
    overrides = 'student,exercise,score\n"Lee, Ann (1)",double,7\n'
    kit.lay_out(tmp_path, {"export.csv": export, "week/overrides.csv": overrides})
    row = grade(asking_week, {"leeann_1_91_a.py": RIGHT}, gradebook=tmp_path / "export.csv")["1"]
    assert (row["student"], row["feedback"], row["double score"]) == (
        "leeann",
        "leeann_1.html",
        "7",
    )
    for page in ("report.html", "feedback/leeann_1.html", "questions/why.html"):
        text = text_of(tmp_path / "out" / page)
        assert "Lee, Ann (1)" in text and "leeann" not in text
    assert "It leaves out 1 grade that waits for your marks." in grade.said
