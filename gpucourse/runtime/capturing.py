"""`gpu.capture()`: the buffers after each dispatch, on any back end."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from numpy.typing import NDArray

from gpucourse.devices import changes
from gpucourse.lowering import scalar_tree

MOST_STEPS = 256
MOST_BYTES = 2**24  # Of one snapshot. A longer buffer keeps its first rows.


class Readable(Protocol):
    """What a capture needs of a buffer."""

    name: str
    identity: int
    shape: tuple[int, ...]

    def to_numpy(self) -> NDArray[Any]: ...


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One buffer just after a dispatch."""

    name: str  # The buffer's own, or else that of the parameter it was first passed as.
    identity: int  # The same for one buffer in every step.
    shape: tuple[int, ...]
    values: NDArray[Any] = field(repr=False)
    written: bool  # Whether the kernel has a line that writes it.
    read: bool


@dataclass(frozen=True, eq=False)
class CapturedDispatch:
    kernel: scalar_tree.Kernel
    groups: tuple[int, int, int]
    seconds: float  # Without copying. Taichi does the last of its compiling in a first dispatch.
    buffers: dict[str, Snapshot]  # By parameter.


@dataclass(eq=False)
class Capture:
    steps: list[CapturedDispatch] = field(default_factory=list)
    left_out: int = 0  # Dispatches after the first MOST_STEPS.
    _names: dict[int, str] = field(default_factory=dict, repr=False)

    # Set by gpucourse/__init__.py, like `Trace.viewer`.
    viewer: ClassVar[Callable[[Capture], Any] | None] = None

    def snapshot(self, parameter: str, buffer: Readable, written: bool, read: bool) -> Snapshot:
        values = buffer.to_numpy()
        if values.nbytes > MOST_BYTES:
            values = values[: max(1, len(values) * MOST_BYTES // values.nbytes)].copy()
        name = self._names.setdefault(buffer.identity, buffer.name or parameter)
        return Snapshot(name, buffer.identity, buffer.shape, values, written, read)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return Capture.viewer(self)._repr_mimebundle_(**options) if Capture.viewer else None


_capture: ContextVar[Capture | None] = ContextVar("capture", default=None)


@contextmanager
def capture() -> Iterator[Capture]:
    """Records each dispatch of a `with` block. It waits and reads back after every one."""
    with changes.diversion(_capture, Capture()) as recording:
        yield recording


active_capture: Callable[[], Capture | None] = _capture.get
