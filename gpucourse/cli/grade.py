"""`gpucourse grade`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gpucourse.cli.assign import AssignmentFolder
from gpucourse.cli.gradebook import Column


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. Run the same command again to go on from here.", err=True)
        raise typer.Exit(130) from None


def grade(
    folder: AssignmentFolder,
    submissions: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SUBMISSIONS]...",
            help="A folder, or the zip from Canvas, Moodle or Blackboard. Several are merged, also "
            "with those graded before, which need not be named again.",
            exists=True,
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Where results go. By default DIR/graded.", file_okay=False)
    ] = None,
    gradebook: Annotated[
        Path | None, typer.Option(help="Your gradebook's export, to fill in as OUT/upload.csv.")
    ] = None,
    column: Column = None,
    system: Annotated[
        str | None, typer.Option(help="canvas, moodle, blackboard or plain, if it is misjudged.")
    ] = None,
    only: Annotated[
        bool, typer.Option("--only", help="Leave out the downloads that were graded here before.")
    ] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="In place of the assignment's.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="By default, one a core.")] = None,
) -> None:
    """For instructors: grade a class. Run it again to resume, to regrade or to add stragglers."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from gpucourse.classroom.downloads import as_system
    from gpucourse.classroom.run import grade_class

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with _resumable(), progress as bar:
        task = bar.add_task("Grading", total=None)
        outcome = grade_class(
            folder,
            submissions or [],
            out or folder / "graded",
            gradebook=gradebook,
            column=column,
            system=as_system(system, "--system") if system else None,
            only=only,
            seed=seed,
            workers=workers,
            on_progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    typer.echo("\n".join(outcome.lines))
