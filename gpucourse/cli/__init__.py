"""The `gpucourse` command. `commands.py` lists what it can do."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from typing import Any

from gpucourse.cli.checking import check_file
from gpucourse.cli.quick_start import plain_call
from gpucourse.language.source import CourseError

WRONG_CALL = 2


def __getattr__(name: str) -> Any:
    """Typer's `app`, on first use: an everyday check does without it."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gpucourse.cli.commands import app

    return app


def main() -> None:
    # What has been imported is no garbage. Searching it again and again, and once more at the
    # end, would take a tenth of a check's time.
    gc.freeze()
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        if arguments := plain_call(sys.argv[1:]):
            code = check_file(**arguments)
            sys.stdout.flush()
            sys.exit(code)
        __getattr__("app")(prog_name="gpucourse")
    except BrokenPipeError:  # As after `| head`. Python would try the pipe again as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except CourseError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(WRONG_CALL)
