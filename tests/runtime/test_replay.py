"""Recording work once, and replaying it."""

import contextvars
import gc
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpucourse as gpu
from gpucourse import ti
from gpucourse.devices import nvidia
from gpucourse.runtime import using
from tests.kernel_text import with_body

PARAMETERS = "out: gpu.Buffer[ti.i32], step: gpu.ReadOnly[ti.i32], factor: ti.i32"
advance = with_body("i = t.global_invocation_index\nout[i] = out[i] * factor + step[0]", PARAMETERS)


def test_a_replay_runs_on_present_contents_with_the_recorded_uniforms(backend):
    out, step = gpu.buffer([1, 2]), gpu.buffer([1])
    with gpu.record() as frame:
        advance.dispatch(2, out, step, 10)
        advance.dispatch(1, out, step, 1)
    assert out.to_numpy().tolist() == [1, 2]
    frame.replay()
    assert out.to_numpy().tolist() == [12, 21]
    step.write([5])
    frame.replay()
    frame.replay()
    assert out.to_numpy().tolist() == [1310, 2155]


def test_writes_and_fills_are_replayed_in_their_order_as_they_were_given(backend):
    out, step, data = gpu.zeros(ti.i32, 3), gpu.zeros(ti.i32, 1), np.array([1, 2, 3])
    points = gpu.zeros(ti.math.vec3, 5)
    with gpu.record() as frame:
        out.write(data)
        step.fill(7)
        advance.dispatch(3, out, step, 10)
        out.write([0], start=1)
        points.fill((1, 2, 3))
    data[:] = 9
    assert not out.to_numpy().any() and not points.to_numpy().any()
    for _ in range(2):
        points.fill(0)
        frame.replay()
        assert out.to_numpy().tolist() == [17, 0, 37]
        assert points.to_numpy().tolist() == [[1, 2, 3]] * 5


def test_an_indirect_dispatch_reads_its_counts_at_each_replay(backend):
    counts, out, one = gpu.buffer([0, 1, 1]), gpu.zeros(ti.i32, 3), gpu.buffer([1])
    with gpu.record() as frame:
        advance.dispatch(1, counts, one, 1)
        advance.dispatch_indirect(counts, out, one, 1)
    for _ in range(3):
        frame.replay()
    assert out.to_numpy().tolist() == [3, 2, 1]


def test_a_kernel_that_only_the_simulator_runs_is_replayed_between_the_others(device, capsys):
    out, one = gpu.buffer([1]), gpu.buffer([1])
    with gpu.record() as frame:
        advance.dispatch(1, out, one, 2)
        with pytest.warns(gpu.KernelWarning, match="simulator"):
            with_body("print(out[0])\nout[0] += 100").dispatch(1, out)
        advance.dispatch(1, out, one, 2)
    frame.replay()
    frame.replay()
    assert out.to_numpy().tolist() == [1031] and "415" in capsys.readouterr().out


def test_a_recording_keeps_its_buffers_and_refuses_to_run_without_one(backend):
    out, other = gpu.buffer([1]), gpu.buffer([1], name="other")
    with gpu.record() as frame:
        advance.dispatch(1, out, gpu.buffer([4]), 1)
        advance.dispatch(1, other, out, 1)
    gc.collect()
    crowd = [gpu.buffer([-1]) for _ in range(8)]
    frame.replay()
    other.release()
    with pytest.raises(gpu.CourseError, match="`other` was released"):
        frame.replay()
    assert out.to_numpy().tolist() == [5] and crowd[0].to_numpy().tolist() == [-1]


@pytest.mark.parametrize("read", [np.asarray, gpu.Buffer.to_bytes, gpu.Buffer.read_later])
def test_a_readback_inside_is_refused_and_leaves_no_recording(read):
    out = gpu.buffer([1])
    with pytest.raises(gpu.CourseError, match="inside gpu.record"), gpu.record() as frame:
        read(out)
    with pytest.raises(gpu.CourseError, match="has run through"):
        frame.replay()
    assert out.to_numpy().tolist() == [1]


def test_a_fault_in_a_replay_raises_at_the_next_readback(backend):
    out = gpu.buffer([0, 0])
    with gpu.record() as frame:
        with_body("out[0] += 1\nout[out[0]] = 5").dispatch(1, out)
    frame.replay()
    assert out.to_numpy().tolist() == [1, 5]
    frame.replay()
    with pytest.raises(gpu.KernelFault, match="bounds"):
        out.to_numpy()


def test_a_replay_can_be_simulated_captured_and_recorded(device):
    out, one = gpu.buffer([0]), gpu.buffer([1])
    with gpu.record() as frame:
        advance.dispatch(1, out, one, 1)
    frame.replay()
    with gpu.simulate() as trace:
        frame.replay()
    with gpu.capture() as capture:
        frame.replay()
    with gpu.record() as twice:
        frame.replay()
        frame.replay()
    twice.replay()
    frame.replay()
    assert (len(trace.dispatches), len(capture.steps), out.to_numpy().tolist()) == (1, 1, [6])


def test_a_replay_is_simulated_though_another_thread_has_just_run_it(device):
    out, one = gpu.buffer([0]), gpu.buffer([1])
    with gpu.record() as frame:
        advance.dispatch(1, out, one, 1)
    frame.replay()
    with gpu.simulate() as trace:
        contextvars.Context().run(frame.replay)  # Like a thread, it is outside the block.
        frame.replay()
    assert (len(trace.dispatches), out.to_numpy().tolist()) == (1, [3])


def test_a_replay_follows_a_switch_of_back_end(device):
    out = gpu.buffer([0])
    with gpu.record() as frame:
        with_body("out[0] = t.subgroup_size").dispatch(1, out)
    frame.replay()
    with using("simulator") as simulator:
        frame.replay()
        assert out.to_numpy().tolist() == [simulator.subgroup_size]


def test_simulating_inside_a_recording_is_refused(device):
    with pytest.raises(gpu.CourseError, match="around the replay"), gpu.record(), gpu.simulate():
        gpu.buffer([0]).fill(1)


EVENTS = ("read", "write", "write step", "fill step", "simulate", "dispatch there", "switch")


@given(st.lists(st.tuples(st.sampled_from(EVENTS), st.integers(0, 2)), max_size=6))
def test_replays_see_whatever_happened_to_their_buffers_in_between(device, events):
    out, step, number, addend = gpu.buffer([0]), gpu.buffer([1]), 0, 1
    with gpu.record() as frame:
        advance.dispatch(1, out, step, 2)
    for new, (event, replays) in enumerate([("read", 2), *events], 2):
        if event == "read":
            assert out.to_numpy().tolist() == [number]
        elif event == "write":
            out.write([number := new])
        elif event == "write step":
            step.write([addend := new])
        elif event == "fill step":
            with gpu.simulate():
                step.fill(addend := new)
        elif event == "dispatch there":
            with gpu.simulate():
                advance.dispatch(1, out, step, 1)
            number += addend
        else:
            with gpu.simulate() if event == "simulate" else using("simulator"):
                frame.replay()
            number = 2 * number + addend
        for _ in range(replays):
            frame.replay()
            number = 2 * number + addend
    assert out.to_numpy().tolist() == [number]


@pytest.mark.parametrize("groups", [(1, 1, 1), (700, 1, 1), (3, 70, 43)])
def test_a_replay_hands_each_workgroup_uniforms_of_every_kind(device, groups):
    parameters = "a: ti.i32, out: gpu.Buffer[ti.f32, 2], b: ti.math.vec3, c: ti.u32, d: ti.f32"
    body = """i = t.global_invocation_index
out[i, 0] += a + b.z + ti.f32(c >> 30) + d
out[i, 1] += t.workgroup_index"""
    count = int(np.prod(groups))
    out = gpu.zeros(ti.f32, (3 * count, 2))
    with gpu.record() as frame:
        with_body(body, parameters, size=3).dispatch(groups, -7, out, (0, 0, 20), 2**32 - 1, 0.5)
    frame.replay()
    frame.replay()
    sums, workgroups = out.to_numpy().T
    assert set(sums) == {33} and sorted(workgroups) == list(2 * np.arange(count).repeat(3))


def test_on_nvidia_a_replay_is_one_graph_which_any_thread_can_launch(device, monkeypatch, tmp_path):
    if device not in ("cuda", "nvrtc"):
        pytest.skip("Only NVIDIA's driver has graphs.")
    launches, launch = [], nvidia.Graph.launch
    monkeypatch.setattr(nvidia.Graph, "launch", lambda graph: launches.append(launch(graph)))
    monkeypatch.chdir(tmp_path)
    out = gpu.buffer([1], ti.i64)
    parameters = "out: gpu.Buffer[ti.i64], a: ti.i32, b: ti.i64"
    grow, defined_again = (with_body("out[0] = out[0] * a + b", parameters) for _ in range(2))
    with gpu.record() as frame:
        grow.dispatch(1, out, 2, 2**40)
        grow.unchecked().dispatch(1, out, 1, 0)
        defined_again.unchecked().dispatch(1, out, 3, -1)  # Unguarded, the two are the same code.
        grow.dispatch(1, out, 1, 0)
    frame.replay()
    with ThreadPoolExecutor() as pool:
        pool.submit(frame.replay).result()
    assert out.to_numpy().tolist() == [36 + 7 * (3 * 2**40 - 1)] and len(launches) == 2
    assert os.getcwd() == str(tmp_path) and not os.listdir()


@pytest.mark.parametrize("checked", [True, False])
@pytest.mark.parametrize("row", ["3", "i % 40"])
def test_a_replay_keeps_each_kind_of_memory_and_of_atomic_apart(backend, checked, row):
    """On `cuda` a replay runs rewritten code. A local array with a computed index is in memory."""
    body = f"""i = t.local_invocation_index
own, common = gpu.local(ti.i32, 40), gpu.shared(ti.i32, 64)
for k in range(rows):
    own[k] = i * k
common[i] = own[{row}] + gpu.atomic_load(words[0])
gpu.atomic_or(words[1], bits)
gpu.barrier()
out[i] = common[63 - i]"""
    parameters = "out: gpu.Buffer[ti.i32], words: gpu.Buffer[ti.i32], rows: ti.i32, bits: ti.i32"
    out, words, i = gpu.zeros(ti.i32, 64), gpu.buffer([1000, 1]), np.arange(64)
    kernel = with_body(body, parameters, size=64)
    with gpu.record() as frame:
        (kernel if checked else kernel.unchecked()).dispatch(1, out, words, 40, 6)
    frame.replay()
    expected = i * (3 if row == "3" else i % 40) + 1000
    assert out.to_numpy().tolist() == expected[::-1].tolist()
    assert words.to_numpy().tolist() == [1000, 7]
