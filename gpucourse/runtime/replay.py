"""`gpu.record()`: work that is checked once, and then queued again and again by one call."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, wraps
from typing import ParamSpec, Protocol

from gpucourse.devices import changes
from gpucourse.devices.protocol import Allocation, Batches, Device
from gpucourse.language.inspection import mistake
from gpucourse.runtime import backends
from gpucourse.runtime.capturing import active_capture

Work = Callable[[], None]
P = ParamSpec("P")


class Operand(Protocol):
    """What a recording needs of a buffer."""

    identity: int

    def on(self, device: Device, for_writing: bool) -> Allocation: ...
    def require_present(self) -> None: ...


@dataclass(frozen=True)
class RecordedStep:
    run: Work
    operands: Sequence[tuple[Operand, bool]]  # Each with whether it is written.
    needs_host: bool = False  # To read a count or to simulate. A batch cannot hold such a step.


class Recording:
    """The dispatches, writes and fills of a `with gpu.record()` block, and all their buffers."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._hardware = None if device is backends.simulator() else device
        self._steps: list[RecordedStep] = []
        # The same work as it was asked for. An algorithm may take other steps on another device.
        self._calls: list[Work] = []
        self._parts: list[Work] | None = None
        # If all the work is one batch: its launch, and `changes.count` when that was last right.
        self._launch: Work = lambda: None
        self._checked_at = -1

    def replay(self) -> None:
        """Runs the recorded work on the buffers' present contents. Does not wait for it."""
        # A small graph is over in 3 µs, so even a few calls of Python would show.
        if self._checked_at == changes.count and self._device.is_alive:
            return self._launch()
        if self._parts is None:
            raise mistake("A recording can be replayed only once its `with` block has run through.")
        parts = self._parts
        if backends.current_device() is not self._hardware or _active.get() or active_capture():
            parts = self._calls
        elif len(parts) == 1 and isinstance(batch := parts[0], _Batch):
            self._launch = batch.prepared()
            self._checked_at = -1 if changes.open_diversions else changes.count
            return self._launch()
        for step in self._steps:  # Better to run nothing than half of it.
            for operand, _ in step.operands:
                operand.require_present()
        for part in parts:
            part()

    def add(self, step: RecordedStep, call: Work) -> None:
        """For the runtime. `call` asks for the same work in the ordinary way."""
        if backends.current_device() is not self._device:
            raise mistake(
                "gpu.init and gpu.simulate cannot stand inside gpu.record(). Put them around the "
                "replay instead."
            )
        self._steps.append(step)
        self._calls.append(call)

    def _finish(self) -> None:
        self._parts, batch = [], None
        for step in self._steps:
            if step.needs_host:
                self._parts.append(step.run)
                batch = None
                continue
            if batch is None or not batch.can_take(step):
                batch = _Batch(self._device)
                self._parts.append(batch)
            batch.take(step)

    def __repr__(self) -> str:
        return f"<gpu.Recording of {len(self._steps)} steps on {self._device.backend.name}>"


class _Batch:
    """Steps that go to the device in one piece."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._work: list[Work] = []
        self._operands: dict[int, tuple[Operand, bool]] = {}
        # Weak, so that releasing a buffer still frees its memory.
        self._placed: list[tuple[Operand, bool, weakref.ref[Allocation]]] = []
        self._launch: Work | None = None

    def can_take(self, step: RecordedStep) -> bool:
        """A buffer's bytes go through the host when they are next needed as another type."""
        return all(self._operands.get(x.identity, (x,))[0] is x for x, _ in step.operands)

    def take(self, step: RecordedStep) -> None:
        self._work.append(step.run)
        for operand, is_written in step.operands:
            _, was_written = self._operands.get(operand.identity, (operand, False))
            self._operands[operand.identity] = operand, is_written or was_written

    def __call__(self) -> None:
        self.prepared()()

    def prepared(self) -> Work:
        """Brings the buffers to the device, and gives what launches the steps on them."""
        device = self._device
        for operand, is_written, allocation in self._placed:
            if operand.on(device, is_written) is not allocation():  # It has been elsewhere.
                self._launch = None
        if self._launch is None:
            self._placed = [
                (operand, is_written, weakref.ref(operand.on(device, is_written)))
                for operand, is_written in self._operands.values()
            ]
            queue_work = partial(_run_all, self._work)
            self._launch = device.batched(queue_work) if isinstance(device, Batches) else queue_work
        return self._launch


def _run_all(work: Sequence[Work]) -> None:
    for each in work:
        each()


_active: ContextVar[Recording | None] = ContextVar("recording", default=None)
active_recording = _active.get


@contextmanager
def record() -> Iterator[Recording]:
    """Records the dispatches, writes and fills of a `with` block, without running them.

    Uniforms are replayed as they were recorded, so a value that changes goes in a small buffer.
    """
    with changes.diversion(_active, Recording(backends.current_device())) as recording:
        yield recording
    recording._finish()


def recorded_whole(queue_work: Callable[P, None]) -> Callable[P, None]:
    """For a function whose dispatches depend on the device. A replay elsewhere calls it again."""

    @wraps(queue_work)
    def call(*arguments: P.args, **named: P.kwargs) -> None:
        recording = _active.get()
        if recording is None:
            queue_work(*arguments, **named)
            return
        earlier = len(recording._calls)
        queue_work(*arguments, **named)
        recording._calls[earlier:] = [partial(call, *arguments, **named)]

    return call


def refuse_readback() -> None:
    if _active.get():
        raise mistake(
            "Nothing can be read back inside gpu.record(), because nothing has run yet. Read after "
            "frame.replay(). Of the algorithms, use those that leave their result on the device, "
            "such as reduce with `out=`, compact_into and queue_overlapping_pairs."
        )
