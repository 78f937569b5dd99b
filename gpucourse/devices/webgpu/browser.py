"""A browser's WebGPU, under the names of the `wgpu` package, as far as this device uses them.

The two are one standard, spelled in snake_case and in camelCase. What differs is time: a browser
answers with promises. `run_sync` suspends all of Python until one is kept, so a learner writes no
`await`. That takes WebAssembly's stack switching.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

import js
from pyodide.ffi import JsException, can_run_sync, run_sync, to_js

BufferUsage = js.GPUBufferUsage
ShaderStage = js.GPUShaderStage

_FEATURES = {"subgroup": "subgroups", "shader-f16": "shader-f16"}
_WORTH_ASKING = 1 << 20  # Bytes. A smaller buffer that does not fit shows at the next readback.


class GPUError(Exception):
    pass


class GPUOutOfMemoryError(GPUError):
    pass


def request_adapter() -> Adapter:
    """Raises `RuntimeError` with what this browser lacks."""
    if not getattr(js.navigator, "gpu", None):
        raise RuntimeError("this browser has no WebGPU")
    if not can_run_sync():
        raise RuntimeError("this browser has no WebAssembly stack switching")
    options = _converted({"power_preference": "high-performance"})
    if not (found := run_sync(js.navigator.gpu.requestAdapter(options))):
        raise RuntimeError("this browser offers no GPU")
    return Adapter(found)


class Adapter:
    def __init__(self, adapter: Any) -> None:
        self._adapter, about = adapter, adapter.info
        self.info = {
            "device": about.description or f"{about.vendor} {about.architecture}".strip() or "GPU",
            "adapter_type": "CPU" if getattr(about, "isFallbackAdapter", False) else "GPU",
        }
        self.features = {name for name, its in _FEATURES.items() if adapter.features.has(its)}
        self.limits = {
            re.sub("(?=[A-Z])", "-", name).lower(): getattr(adapter.limits, name)
            for name in dir(adapter.limits)
            if re.match("max(Buffer|Storage|Compute)", name)
        }

    def request_device_sync(self, required_features: list[str], required_limits: Any) -> Any:
        features = [_FEATURES[name] for name in required_features]
        wanted = _converted({"required_features": features, "required_limits": required_limits})
        # An adapter gives only one device, and this may be the one after a loss.
        return BrowserDevice(_awaited(request_adapter()._adapter.requestDevice(wanted)))


class _Object:
    """Passes a call on to the browser's object."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = getattr(self.inner, _camel_case(name))

        def call(*arguments: Any, **descriptor: Any) -> Any:
            given = [*arguments, descriptor] if descriptor else arguments
            return (result := method(*map(_converted, given))) and _Object(result)

        return call


class BrowserDevice(_Object):
    def __init__(self, inner: Any) -> None:
        super().__init__(inner)
        self.queue = _Queue(self)
        self.dropped: list[Any] = []
        self._watch()

    def create_buffer(self, size: int, usage: int) -> _Buffer:
        if size >= _WORTH_ASKING:
            self._watch()
        buffer = _Buffer(self.inner.createBuffer(_converted({"size": size, "usage": usage})), self)
        if size >= _WORTH_ASKING and (error := self._errors()):
            raise GPUOutOfMemoryError(error)
        return buffer

    def create_shader_module(self, code: str) -> str:
        """A browser wants subgroups enabled. The course has its own analysis of their use."""
        has_them: bool = self.inner.features.has("subgroups")
        return "enable subgroups; diagnostic(off, subgroup_uniformity);" * has_them + code

    def create_compute_pipeline(self, layout: Any, compute: dict[str, Any]) -> _Object:
        self._watch()
        module = self.inner.createShaderModule(_converted({"code": compute["module"]}))
        described = {"layout": layout, "compute": {**compute, "module": module}}
        pipeline = self.inner.createComputePipeline(_converted(described))
        if error := self._errors():
            raise GPUError(error)
        return _Object(pipeline)

    def finish(self, promise: Any) -> None:
        """Waits. A browser skips work that it finds invalid, so a result alone proves nothing."""
        _awaited(promise)
        error = self._errors()
        self._watch()
        if error:
            raise GPUError(error)

    def _watch(self) -> None:
        self.inner.pushErrorScope("validation")
        self.inner.pushErrorScope("out-of-memory")

    def _errors(self) -> str:
        """The first since the last `_watch`, which this ends."""
        answers = [self.inner.popErrorScope() for _ in range(2)]
        return next((error.message for error in [*map(_awaited, answers)] if error), "")


class _Queue:
    def __init__(self, device: BrowserDevice) -> None:
        self._device, self._queue = device, device.inner.queue

    def write_buffer(self, buffer: _Buffer, offset: int, data: Any) -> None:
        self._queue.writeBuffer(buffer.inner, offset, to_js(memoryview(data).cast("B")))

    def submit(self, commands: list[_Object]) -> None:
        self._queue.submit(_converted(commands))
        # JavaScript's collector does not feel a GPU's memory running out, so it cannot be left to.
        while self._device.dropped:
            self._device.dropped.pop().destroy()

    def on_submitted_work_done_async(self) -> Any:
        promise = self._queue.onSubmittedWorkDone()
        return SimpleNamespace(sync_wait=lambda: self._device.finish(promise))


class _Buffer(_Object):
    def __init__(self, inner: Any, device: BrowserDevice) -> None:
        super().__init__(inner)
        self._device = device

    def __del__(self) -> None:
        self._device.dropped.append(self.inner)  # Commands that are not yet submitted may use it.

    def map_async(self, _mode: str) -> Any:
        promise = self.inner.mapAsync(js.GPUMapMode.READ)
        promise.add_done_callback(lambda done: done.exception())  # Else one never read is logged.
        return SimpleNamespace(sync_wait=lambda: self._device.finish(promise))

    def read_mapped(self) -> memoryview:
        return memoryview(js.Uint8Array.new(self.inner.getMappedRange()).to_memoryview())


def _awaited(promise: Any) -> Any:
    try:
        return run_sync(promise)
    except JsException as error:
        raise RuntimeError(error.message) from None


def _converted(value: Any) -> Any:
    if isinstance(value, _Object):
        return value.inner
    if isinstance(value, dict):
        return js.Object.fromEntries(_converted([[_camel_case(k), v] for k, v in value.items()]))
    return to_js([*map(_converted, value)]) if isinstance(value, list) else value


@cache
def _camel_case(name: str) -> str:
    return re.sub("[-_](.)", lambda found: found[1].upper(), name)
