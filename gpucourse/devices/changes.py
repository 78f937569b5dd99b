"""Counts the events after which a recording must look at its buffers and its back end again.

While the count stands still, a replay can go straight to the device.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

count = 0
open_diversions = 0  # On all threads together.


def note() -> None:
    """A buffer's contents have moved or gone, or dispatches now go elsewhere."""
    global count
    count += 1


@contextmanager
def diversion(variable: ContextVar[T | None], receiver: T) -> Iterator[T]:
    """A `with` block whose dispatches are simulated, recorded or captured, as `variable` tells."""
    global open_diversions
    open_diversions += 1
    note()
    token = variable.set(receiver)
    try:
        yield receiver
    finally:
        variable.reset(token)
        open_diversions -= 1
