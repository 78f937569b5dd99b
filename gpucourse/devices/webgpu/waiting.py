"""Waits for the GPU's answer, unless none can come any more.

wgpu keeps its promises on a thread that polls the device. An error there, as from a lost device,
ends that thread, and wgpu's own wait would then go on for ever.
"""

from __future__ import annotations

from typing import Any

_LOOK_EVERY_SECONDS = 0.2


def wait_for(promise: Any, device: Any) -> None:
    poller = getattr(device, "_poller", None)  # A browser rejects the promise instead.
    while poller and not promise._thread_event.wait(_LOOK_EVERY_SECONDS):
        if not poller.is_alive():
            raise RuntimeError("the driver no longer answers")
    promise.sync_wait()
