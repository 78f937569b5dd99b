"""What `gpucourse check` prints. It needs no Typer, so that `quick_start` can lead here too."""

import json
import sys
from pathlib import Path

from gpucourse.language.source import CourseError


def check_file(
    file: Path,
    exercise: list[str] | None,
    as_json: bool,
    seed: int | None,
    timing: bool,
    declared_by: Path | None = None,
) -> int:
    """Prints the verdicts, and gives the exit code."""
    from gpucourse.curriculum import catalogue
    from gpucourse.curriculum.learner import check_submission, timing_of
    from gpucourse.curriculum.records import Records
    from gpucourse.grading import Submission, Verdict

    chosen = catalogue.named(exercise or [], declared_by)
    submission = Submission.from_file(file)
    if not chosen and any("Handout" in code for code in submission.code):
        from gpucourse.classroom.self_check import assigned_in  # Slow to import.

        chosen = assigned_in(submission, declared_by)
    chosen = chosen or catalogue.answered_in(submission, declared_by)
    if not chosen and submission.error:
        print(submission.error, file=sys.stderr)
        return 1
    if not chosen:
        raise CourseError(f"{file} answers no exercise that is known. Name one with --exercise.")
    records = Records(file)
    verdicts: list[Verdict] = []
    for each in chosen:
        verdict = check_submission(
            each, submission, records, seed, timing=timing and as_json, file=file
        )
        if not as_json:  # The verdict need not wait for a GPU to start.
            print("\n\n" * bool(verdicts) + verdict.feedback, flush=True)
            if timing and (timed := timing_of(each, submission, verdict)):
                print(f"\n{timed}")
        verdicts.append(verdict)
    if as_json:
        print(json.dumps([verdict.to_json() for verdict in verdicts], indent=2))
    return 0 if all(verdict.passed for verdict in verdicts) else 1
