"""Reads an everyday `gpucourse check` without Typer, which takes as long to start as a check runs.

It is a second parser of the options in `check.py`, and a test holds the two together. Any other
call goes to Typer, which words every error.
"""

import argparse
import os
from contextlib import suppress
from pathlib import Path
from typing import Any


def plain_call(words: list[str]) -> dict[str, Any] | None:
    """The arguments of `check_file`, if these words are an everyday call with no mistake."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--exercise", "-e", action="append")
    parser.add_argument("--json", dest="as_json", action="store_true")
    parser.add_argument("--no-timing", dest="timing", action="store_false")
    parser.add_argument("--seed", type=int)
    with suppress(argparse.ArgumentError, ValueError):
        options, (command, file) = parser.parse_known_args(words)
        is_plain = words[0] == command == "check" and not file.startswith("-")
        if (
            is_plain
            and os.path.isfile(file)
            and os.access(file, os.R_OK)
            and (options.seed or 0) >= 0
        ):
            return {"file": Path(file), **vars(options)}
    return None
