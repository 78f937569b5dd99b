"""Python to the structured tree.

Start at `reader.read`. It reads statements (`statements`, `static_loops`), which read expressions
(`expressions`), which apply the typing rules (`conversion`, `arithmetic`) and read calls (`calls`,
`functions`). `constants` tells what is known before the kernel runs.
"""

from gpucourse.frontends.python.definition import Definition, Helper, Unreadable
from gpucourse.frontends.python.live import definition_of
from gpucourse.frontends.python.reader import LibraryReader, read, read_helper
from gpucourse.frontends.python.scope import UndefinedHelper

__all__ = [
    "Definition",
    "Helper",
    "LibraryReader",
    "UndefinedHelper",
    "Unreadable",
    "definition_of",
    "read",
    "read_helper",
]
