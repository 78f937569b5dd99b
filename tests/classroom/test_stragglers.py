"""Several downloads and several attempts make one class."""

import shutil

import pytest
from typer.testing import CliRunner

import gpucourse as gpu
from gpucourse.classroom.outputs import in_use
from gpucourse.classroom.run import grade_class
from gpucourse.cli import app
from tests.classroom import kit
from tests.classroom.kit import BLANK, RIGHT, WRONG

FIRST = {"ann_1_91_a.py": RIGHT, "bo_2_92_a.py": WRONG, "cy_3_93_a.py": RIGHT}
LATER = {"bo_LATE_2_95_a.py": RIGHT, "cy_LATE_3_96_a.pdf": "%PDF", "di_LATE_4_97_a.py": RIGHT}
MERGED = {"1": "10", "2": "9", "3": "10", "4": "9"}


def totals(rows):
    return {key: row["total"] for key, row in rows.items()}


def pages(out):
    return sorted(path.name for path in (out / "feedback").iterdir())


def test_a_second_download_joins_the_class_and_stays_in_it(late_week, grade):
    grade(late_week, FIRST)
    rows = grade(late_week, LATER, named="later.zip")
    assert totals(rows) == MERGED
    assert "the last that can be graded counts, from download.zip" in rows["3"]["notes"]
    assert "An earlier attempt counts for cy (3). The later a.pdf, from later.zip," in grade.said
    assert totals(grade(late_week, FIRST)) == MERGED


def test_canvas_attempts_keep_their_order_whatever_that_of_the_downloads(late_week, tmp_path):
    kit.lay_out(tmp_path, {"a.zip": kit.zipped(FIRST), "b.zip": kit.zipped(LATER)})
    command = ["grade", late_week, tmp_path / "b.zip", tmp_path / "a.zip", "--workers=1"]
    assert CliRunner().invoke(app, list(map(str, command))).exit_code == 0
    rows = kit.read_csv(late_week / "graded" / "grades.csv")
    assert {row["id"]: row["total"] for row in rows} == MERGED


def test_work_that_two_downloads_hold_is_one_attempt_with_its_newer_late_mark(late_week, grade):
    grade(late_week, {"ann_LATE_1_91_a.py": RIGHT})
    row = grade(late_week, {"ann_1_91_a.py": RIGHT}, named="after the extension.zip")["1"]
    assert (row["total"], row["notes"]) == ("10", "")


def test_the_best_attempt_is_chosen_after_its_penalty(late_week, grade):
    kit.edit(late_week / "assignment.toml", 'attempt = "last"', 'attempt = "best"')
    grade(late_week, FIRST)
    later = {"ann_LATE_1_94_a.py": RIGHT, "bo_LATE_2_95_a.py": RIGHT, "cy_3_96_a.py": WRONG}
    assert totals(grade(late_week, later, named="b.zip")) == {"1": "10", "2": "9", "3": "10"}


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("a.pdf", "%PDF", "is a PDF"),
        ("a.html", "<!DOCTYPE html>", "is a web page"),
        ("a.ipynb", '{"cells', "cut off"),
        ("a.py", BLANK, "stubs are untouched"),
        ("b.py", "x=1", "no kernel called double"),
    ],
)
def test_a_last_attempt_that_cannot_be_graded_is_named_and_hides_no_earlier_one(
    late_week, grade, tmp_path, file, content, reason
):
    attempts = {
        "W_ann_attempt_2030-10-19-12-00-00_a.py": WRONG,
        "W_ann_attempt_2030-10-20-12-00-00_a.py": RIGHT,
        f"W_ann_attempt_2030-10-28-12-00-00_{file}": content,
    }
    row = grade(late_week, attempts)["ann"]
    assert (row["total"], row["days_late"]) == ("10", "0")
    assert row["notes"].startswith(
        "Of 3 attempts the last that can be graded counts, from 2030-10-20 12:00:00. "
    )
    pages = (tmp_path / "out" / name for name in ("report.html", "feedback/ann.html"))
    for text in (row["notes"], grade.said, *(page.read_text("utf-8") for page in pages)):
        assert f"The later {file}, from 2030-10-28 12:00:00, cannot be graded." in text
        assert reason in text


def test_a_mailed_file_finds_its_student_through_the_gradebook(late_week, grade, tmp_path):
    export = 'Student,ID,SIS Login ID,Section,Week 1 (5)\n"Roe, Bo",2,broe,A,\nAnn,1,an,A,\n'
    kit.lay_out(tmp_path, {"export.csv": export})
    grade(late_week, {"ann_1_91_a.py": RIGHT, "roebo_2_92_a.py": WRONG})
    mailed = {"broe.zip": kit.zipped({"a.py": RIGHT})}
    rows = grade(late_week, mailed, named="mail.zip", gradebook=tmp_path / "export.csv")
    assert totals(rows) == {"1": "10", "2": "10"}
    assert "does not tell when it came" in grade.said


def test_a_missing_student_who_mails_keeps_their_id_and_the_gradebook_is_remembered(
    late_week, grade, tmp_path
):
    export = 'Student,ID,SIS Login ID,Section,Lab (5)\n"Roe, Bo",2,broe,A,\nAnn,1,an,A,\n'
    kit.lay_out(tmp_path, {"export.csv": export})
    first = grade(
        late_week, {"ann_1_91_a.py": RIGHT}, gradebook=tmp_path / "export.csv", column="Lab"
    )
    assert first["2"]["status"] == "missing"
    kit.lay_out(late_week, {"overrides.csv": "student,exercise,score\nan,,7\n"})
    rows = grade(late_week, {"broe.py": RIGHT}, named="mail.zip")
    assert totals(rows) == {"1": "7", "2": "10"} and rows["2"]["student"] == "Roe, Bo"
    assert "does not tell when it came" in grade.said and "kept" not in grade.said
    assert [row["Lab (5)"] for row in kit.read_csv(tmp_path / "out" / "upload.csv")] == ["10", "7"]

    (tmp_path / "export.csv").unlink()
    grade(late_week, {"broe.py": RIGHT}, named="mail.zip")
    assert "the gradebook of the last grading, is gone" in grade.said
    assert "does not tell when it came" in grade.said and "Did you mean" not in grade.said


def test_grading_again_needs_no_names_and_takes_the_newest_export(week, tmp_path, monkeypatch):
    def command(line):
        result = CliRunner().invoke(app, line.split())
        return str(result.exception or result.output)

    monkeypatch.chdir(tmp_path)
    export = "Student,ID,Section,Week 0 (4),Week 1 (5)\nAnn,{},A,{},\n".format
    exports = {"old.csv": export(1, 20), "new.csv": export(1, 22), "other.csv": export(7, 0)}
    kit.lay_out(tmp_path, {"a.zip": kit.zipped({"ann_1_91_a.py": RIGHT}), **exports})
    assert "Nothing has been graded" in command("grade week")
    assert not (week / "graded").exists()
    command("grade week a.zip --gradebook old.csv --workers 1")
    command("gradebook week/graded new.csv")
    command("gradebook week/graded other.csv")  # Of another class.
    kit.lay_out(week, {"overrides.csv": "student,exercise,score\nann,,7\n"})
    assert "The gradebook is new.csv" in command("grade week --workers 1")
    (row,) = kit.read_csv(week / "graded" / "upload.csv")
    assert (row["Week 0 (4)"], row["Week 1 (5)"]) == ("22", "7")
    assert "--gradebook" not in (week / "graded" / "report.html").read_text("utf-8")

    assert "that --only is for" in command("grade week --only")
    (tmp_path / "a.zip").unlink()
    assert "a.zip, graded here before, is gone" in command("grade week")
    assert len(kit.read_csv(week / "graded" / "grades.csv")) == 1


def test_a_number_is_never_taken_for_a_misspelling_of_another(week, grade, tmp_path):
    export = "Student,ID,SIS Login ID,Section,Week 1 (5)\nAnn Lee,1,student12,A,\n"
    overrides = "student,exercise,score\nstudent13,,7\nAnne Lee,,8\n"
    kit.lay_out(tmp_path, {"export.csv": export, "week/overrides.csv": overrides})
    grade(week, {"leeann_1_91_a.py": RIGHT}, gradebook=tmp_path / "export.csv")
    assert "'student13'.\n" in grade.said and "'Anne Lee'. Did you mean Ann Lee (1)?" in grade.said


def test_no_page_outlives_its_student_but_the_instructors_files_stay(week, grade, tmp_path):
    out = tmp_path / "out"
    grade(week, FIRST)
    kit.lay_out(out, {"feedback/mine.html": "<p>My notes</p>"})
    assert list(grade(week, {"eve.py": RIGHT}, named="other.zip", only=True)) == ["eve"]
    assert pages(out) == ["eve.html", "mine.html"] and not (out / "feedback.zip").exists()


def test_a_download_that_is_gone_is_named_and_its_grades_are_kept(week, grade, tmp_path):
    grade(week, FIRST)
    (tmp_path / "download.zip").unlink()
    grade(week, LATER, named="later.zip")
    assert "download.zip, graded here before, is gone" in grade.said
    assert len(kit.read_csv(tmp_path / "out" / "grades.kept-1.csv")) == 3


def test_the_terms_folder_can_be_moved(week, tmp_path):
    term = kit.lay_out(tmp_path / "term", {"a/ann.py": RIGHT, "b/bo.py": RIGHT})
    grade_class(week, term / "a", term / "out", workers=1)
    term = shutil.move(term, tmp_path / "moved")
    assert len(grade_class(week, term / "b", term / "out", workers=1).grades) == 2


@pytest.mark.parametrize(
    "copy", ["s1 (1).py", "s1(2).py", "s1 - Copy.py", "s1 copy 2.py", "s1-Copy1.py", "s1 (1)/a.py"]
)
def test_a_second_copy_of_a_file_is_no_second_student(week, grade, copy):
    assert totals(grade(week, {"s1.py": WRONG, copy: RIGHT})) == {"s1": "10"}
    assert "is taken as a further file of s1" in grade.said


def test_files_that_were_numbered_on_purpose_stay_apart(week, grade):
    assert len(grade(week, {f"student ({n}).py": BLANK for n in range(1, 8)})) == 7


def test_a_second_grading_into_one_folder_is_refused(week, grade, tmp_path):
    with in_use(tmp_path / "out"):
        with pytest.raises(gpu.CourseError, match="Another grading"):
            grade(week, FIRST)
        filling = CliRunner().invoke(app, ["gradebook", str(tmp_path / "out"), "export.csv"])
        assert "Another grading" in str(filling.exception)
    assert len(grade(week, FIRST)) == 3
