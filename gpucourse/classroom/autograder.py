"""What runs on Gradescope, in /autograder/source: one submission in, `results.json` out."""

from __future__ import annotations

import hashlib
import json
import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from gpucourse.classroom import files
from gpucourse.classroom.archives import listing
from gpucourse.classroom.assignment import Assignment, load_assignment
from gpucourse.classroom.attempts import Counted
from gpucourse.classroom.downloads import HandIn, Student, Upload
from gpucourse.classroom.grades import decisions, grade_of
from gpucourse.classroom.lateness import Lateness, time_between
from gpucourse.classroom.marks import NO_ANSWER, Sheets
from gpucourse.classroom.overrides import Override, read_overrides
from gpucourse.classroom.results import assessments_of
from gpucourse.classroom.roster import Directory
from gpucourse.grading import Verdict

# With the watching process, this stays within the 768 MB of Gradescope's default container.
_WORKER_MB = 400


def results(assignment: Assignment, root: Path) -> dict[str, Any]:
    limits = replace(assignment.limits, memory_mb=min(assignment.limits.memory_mb, _WORKER_MB))
    path = root / "submission_metadata.json"
    facts = json.loads(path.read_bytes()) if path.is_file() else {}
    # Feedback shows its seed, so each submission gets its own: no one can learn the next inputs.
    digest = hashlib.sha256(f"{assignment.seed} {facts.get('id')}".encode()).digest()
    assignment = replace(assignment, limits=limits, seed=int.from_bytes(digest[:3], "big"))
    hidden = {name: part for name, part in assignment.parts.items() if part.has_hidden_cases}
    with listing(root / "submission") as entries:
        uploads = [Upload("plain", "", "", "/".join(e.parts), e) for e in entries if e.open]
        attempt = HandIn(uploads)
        ((_, assessment),) = assessments_of(assignment, [attempt], workers=1)
        public: list[Verdict] = []
        if hidden:
            only_hidden = replace(assignment, parts=hidden)
            ((_, shown),) = assessments_of(only_hidden, [attempt], 1, with_hidden_cases=False)
            public += shown.verdicts.values()
    student = _submitter(facts)
    override = read_overrides(assignment, Directory([student]))[0].get(student, Override())
    counted = Counted(student, attempt, assessment, Lateness(_days_late(assignment, facts)))
    # Questions are marked by hand in Gradescope, which adds their points to this score.
    grade = grade_of(replace(assignment, questions={}), counted, override, Sheets())
    tests = [
        {**_test(assignment, verdict, " (public cases)"), "visibility": "visible"}
        for verdict in public
    ]
    for name, verdict in assessment.verdicts.items():
        visibility = "after_published" if name in hidden else "visible"
        scores = {"score": grade.marks[name].score or 0, "max_score": verdict.max_score}
        tests.append({**_test(assignment, verdict), **scores, "visibility": visibility})
    tests += [_answer(name, assessment.answer(name)) for name in assignment.questions]
    remarks = [f"Days late: {grade.days_late:g}. {assignment.late}"] if grade.days_late else []
    remarks += [*decisions(override), *(f"Instructor's note: {each}" for each in override.notes)]
    if grade.status == "grader error":
        remarks.append("The grader failed, so this score is not final. Tell your instructor.")
    score = grade.total
    if score is None:  # Gradescope has no empty score.
        score = round(sum(mark.score or 0 for mark in grade.marks.values()) - grade.penalty, 2)
    return {"score": score, "output": "\n".join(remarks), "output_format": "text", "tests": tests}


def _submitter(facts: dict[str, Any]) -> Student:
    """A group goes by the names of all its members."""
    keys = ("name", "email", "sid")
    names = [str(user[key]) for user in facts.get("users", []) for key in keys if user.get(key)]
    return Student("plain", "", aliases=[*names, *(name.partition("@")[0] for name in names)])


def _answer(question: str, text: str) -> dict[str, Any]:
    return {
        "name": f"Question {question}: {'to be marked by hand' if text else 'no answer found'}",
        "status": "passed" if text else "failed",
        "output": text or NO_ANSWER,
        "output_format": "text",
        "visibility": "visible",
    }


def _test(assignment: Assignment, verdict: Verdict, suffix: str = "") -> dict[str, Any]:
    tier = f" ({verdict.tier} for the project)" if verdict.tier else ""
    return {
        "name": assignment.parts[verdict.exercise].public.title + suffix + tier,
        "status": "passed" if verdict.passed else "failed",
        "output": verdict.feedback,
        "output_format": "text",
    }


def _days_late(assignment: Assignment, facts: dict[str, Any]) -> int:
    """Gradescope's due date counts, since students see that one: their own, if they have one."""
    terms = [user.get("assignment") for user in facts.get("users", [])] + [facts.get("assignment")]
    dates = [_time(each["due_date"]) for each in terms if each and each.get("due_date")]
    due = max(dates, default=assignment.due)
    if due is None or not facts.get("created_at"):
        return 0
    return assignment.late.days(time_between(due, _time(facts["created_at"])))


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def main() -> None:
    source = Path.cwd()
    assignment = load_assignment(source / "assignment")
    if "--prove" in sys.argv:
        assignment.prove()
    else:
        outcome = results(assignment, source.parent)
        files.write(source.parent / "results" / "results.json", json.dumps(outcome, indent=1))


if __name__ == "__main__":
    main()
