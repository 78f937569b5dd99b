"""What only the back end webgpu has: submits, a readback that does not wait, and a lost device."""

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import ti
from gpucourse.runtime import backends

pytestmark = pytest.mark.parametrize("backend", ["webgpu"], indirect=True)


@gpu.kernel(workgroup_size=4)
def count_up(t: gpu.Thread, values: gpu.Buffer[ti.i32]):
    values[t.local_invocation_index] += 1


@pytest.fixture
def values(backend):
    values = gpu.zeros(ti.i32, 4)
    count_up.dispatch(1, values)
    gpu.sync()
    return values


@pytest.fixture
def queue(values):
    return backends.current_device()._commands.device.queue


def calls_of(name, owner, monkeypatch):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: (calls.append(given), real(*given))[1])
    return calls


def test_dispatches_are_gathered_and_a_replay_is_one_submit(values, queue, monkeypatch):
    with gpu.record() as frame:
        for _ in range(200):
            count_up.dispatch(1, values)
    submits = calls_of("submit", queue, monkeypatch)
    frame.replay()
    assert len(submits) == 1
    for _ in range(200):
        count_up.dispatch(1, values)
    assert 1 < len(submits) < 10 and values.to_numpy().tolist() == [401] * 4


def test_a_later_readback_needs_none_of_the_work_after_it(values, queue, monkeypatch):
    pending = values.read_later()
    count_up.dispatch(1, values)
    submits = calls_of("submit", queue, monkeypatch)
    assert pending.result().tolist() == [1] * 4 and not submits
    assert values.to_numpy().tolist() == [2] * 4


def test_a_lost_device_is_an_error_and_the_next_call_starts_another(values, queue, monkeypatch):
    from wgpu import GPUValidationError

    def refuse(commands):
        raise GPUValidationError("Parent device is lost")

    monkeypatch.setattr(queue, "submit", refuse)
    count_up.dispatch(1, values)
    with pytest.raises(gpu.CourseError, match="GPU stopped working.*device is lost"):
        values.to_numpy()
    with pytest.warns(gpu.KernelWarning, match="started again"):
        fresh = gpu.buffer(np.arange(4))
        count_up.dispatch(1, fresh)
    assert fresh.to_numpy().tolist() == [1, 2, 3, 4]
    with pytest.raises(gpu.CourseError, match="loss of the GPU"):
        values.to_numpy()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("wait", [gpu.Buffer.to_numpy, lambda _: gpu.sync()], ids=["read", "sync"])
def test_a_device_that_is_lost_during_a_wait_is_an_error_and_no_hang(values, monkeypatch, wait):
    def lose(block):
        raise RuntimeError("The WGPU device was lost")

    monkeypatch.setattr(backends.current_device()._commands.device._poller, "_poll_func", lose)
    count_up.dispatch(1, values)
    with pytest.raises(gpu.CourseError, match="GPU stopped working.*no longer answers"):
        wait(values)
    with pytest.warns(gpu.KernelWarning, match="started again"):
        count_up.dispatch(1, fresh := gpu.zeros(ti.i32, 4))
    assert fresh.to_numpy().tolist() == [1] * 4


def test_a_refused_allocation_is_an_error_and_the_device_goes_on(values, monkeypatch):
    from wgpu import GPUOutOfMemoryError

    def refuse(**request):
        raise GPUOutOfMemoryError("Not enough memory left")

    with monkeypatch.context() as patch, pytest.raises(gpu.CourseError, match="no room"):
        patch.setattr(backends.current_device()._commands.device, "create_buffer", refuse)
        count_up.dispatch(1, gpu.zeros(ti.i32, 4))
    assert values.to_numpy().tolist() == [1] * 4
