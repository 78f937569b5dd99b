"""A wgpu device and its queue. A submit costs as much as many dispatches, so they are gathered."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from gpucourse.devices.webgpu.api import wgpu
from gpucourse.devices.webgpu.waiting import wait_for
from gpucourse.language.inspection import mistake

Usage = wgpu.BufferUsage
STORAGE = Usage.STORAGE | Usage.COPY_SRC | Usage.COPY_DST

_FEATURES = "subgroup subgroup-barrier shader-f16 shader-f64 shader-int64".split()
# An idle GPU should start soon. While it works, ever more dispatches are gathered for it.
_FIRST_GATHERED, _MOST_GATHERED = 8, 64
_UNIFORM_BYTES = 1 << 18
_SLOT = 256  # No device needs uniforms aligned to more.


class Commands:
    def __init__(self, adapter: Any) -> None:
        self.features = set(_FEATURES) & set(adapter.features)
        self.limits = adapter.limits
        self.device = adapter.request_device_sync(
            required_features=sorted(self.features), required_limits=self.limits
        )
        self.uniforms = self.buffer(_UNIFORM_BYTES, Usage.UNIFORM | Usage.COPY_DST)
        self.lost = ""
        self._gathered_uniforms = bytearray()
        self._encoder: Any = None
        self._pass: Any = None
        self._pipeline: Any = None
        self._dispatches = 0
        self._submits = 0  # Since the GPU was last waited for.
        self._is_in_batch = False

    def buffer(self, size: int, usage: int = STORAGE) -> Any:
        """Of zeros."""
        try:
            return self.device.create_buffer(size=-(-size // 4) * 4, usage=usage)
        except wgpu.GPUError as error:
            raise MemoryError(error) from None

    def place_uniforms(self, block: bytes) -> int:
        """Gives the offset in `uniforms` at which the next dispatch will find these bytes."""
        gathered = len(self._gathered_uniforms)
        if gathered + len(block) + _SLOT > _UNIFORM_BYTES or self._has_enough:
            self.submit()
        offset = len(self._gathered_uniforms)
        self._gathered_uniforms += block + bytes(-len(block) % _SLOT)
        return offset

    def compute_pass(self, pipeline: Any) -> Any:
        """For one more dispatch. WebGPU orders the dispatches of a pass."""
        if self._pass is None:
            self._pass, self._pipeline = self.encoder().begin_compute_pass(), None
        if pipeline is not self._pipeline:
            self._pass.set_pipeline(pipeline)
            self._pipeline = pipeline
        self._dispatches += 1
        return self._pass

    def encoder(self) -> Any:
        """For copies, which cannot stand in a pass."""
        if self._pass is not None:
            self._pass.end()
            self._pass = None
        self._encoder = self._encoder or self.device.create_command_encoder()
        return self._encoder

    def write(self, buffer: Any, offset: int, data: Any) -> None:
        self.submit()  # A write goes ahead of all that has not been submitted.
        with self.failures():
            self.device.queue.write_buffer(buffer, offset, data)

    def gather_whole(self, queue_work: Callable[[], None]) -> None:
        """Only the room for uniforms can split this work. An idle GPU gets it at once."""
        self._is_in_batch = True
        try:
            queue_work()
        finally:
            self._is_in_batch = False
        if self._has_enough or not self._submits:
            self.submit()

    @property
    def _has_enough(self) -> bool:
        enough = min(_FIRST_GATHERED * max(self._submits, 1), _MOST_GATHERED)
        return self._dispatches >= enough and not self._is_in_batch

    def submit(self) -> None:
        if self._encoder is None:
            return
        with self.failures():
            try:
                if self._gathered_uniforms:
                    self.device.queue.write_buffer(self.uniforms, 0, self._gathered_uniforms)
                self.device.queue.submit([self.encoder().finish()])
            finally:
                self._encoder, self._pass, self._dispatches = None, None, 0
                self._gathered_uniforms = bytearray()
                self._submits += 1

    def fetch(self, *parts: tuple[Any, int]) -> Fetch:
        """Starts to bring the first bytes of these buffers to the host, one after another."""
        staging = self.buffer(sum(size for _, size in parts), Usage.MAP_READ | Usage.COPY_DST)
        offset = 0
        for source, size in parts:
            self.encoder().copy_buffer_to_buffer(source, 0, staging, offset, size)
            offset += size
        self.submit()
        self._submits = 0
        with self.failures():
            return Fetch(self, staging, staging.map_async("READ_NOSYNC"))

    def wait(self) -> None:
        self.submit()
        self._submits = 0
        with self.failures():
            self.device.queue.submit([])  # Else a write would wait for the next submit.
            wait_for(self.device.queue.on_submitted_work_done_async(), self.device)

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except wgpu.GPUOutOfMemoryError as error:
            raise MemoryError(error) from None
        except (wgpu.GPUError, RuntimeError) as error:
            self.lost = " ".join(str(error).split())[:200]
            raise mistake(
                f"The GPU stopped working, and its buffers are lost ({self.lost}). A driver does "
                "that to a kernel that runs for seconds. Run the cells that make them again."
            ) from None


class Fetch:
    def __init__(self, commands: Commands, staging: Any, mapped: Any) -> None:
        self._commands, self._staging, self._mapped = commands, staging, mapped
        self._bytes: memoryview | None = None

    def result(self) -> memoryview:
        """Waits for this copy, and for no later work."""
        if self._bytes is None:
            with self._commands.failures():
                wait_for(self._mapped, self._commands.device)
                self._bytes = self._staging.read_mapped()
            self._staging.destroy()
        assert self._bytes is not None
        return self._bytes
