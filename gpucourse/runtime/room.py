"""Whether a buffer fits: within the back end's limit, and in the memory that is left."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

from gpucourse.language import layout
from gpucourse.language.inspection import mistake
from gpucourse.language.types import U32, Type
from gpucourse.runtime import backends

MOST_WORDS = 2**31 - 1  # A kernel's indices are i32.


def require_within_limit(element: Type, shape: tuple[int, ...]) -> None:
    backend, nbytes = backends.backend(), math.prod(shape) * layout.stride(element)
    kinds = set(layout.scalars(element))
    word = layout.size(kinds.pop() if len(kinds) == 1 else U32)
    limit = min(backend.buffer_bytes, MOST_WORDS * word) - layout.stride(element)
    if nbytes > limit or max(shape) > MOST_WORDS:
        raise mistake(
            f"A buffer of shape {shape} is too large: it would take {nbytes:,} bytes, and the "
            f"limit on {backend.name} is {limit:,}."
        )


@contextmanager
def room_for(nbytes: int, where: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise mistake(
            f"There is no room for {f'another {nbytes:,} bytes' if nbytes else 'this'} on {where}. "
            "Release the buffers that you no longer need, or use fewer elements."
        ) from None
