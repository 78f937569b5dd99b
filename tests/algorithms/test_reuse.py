"""Calling an algorithm again: the state that it leaves, its plan, and its recording."""

import gc
import weakref

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import algorithms, ti
from gpucourse.algorithms import tuning
from tests.algorithms.test_spatial import brute_force, scene


def random(n, seed):
    return np.random.default_rng(seed).integers(0, 2**32, n, dtype=np.uint32)


def test_one_scratch_serves_any_sequence_of_single_pass_calls():
    scratch, shape = algorithms.Scratch(), {"workgroup_size": 32, "items": 2, "single_pass": True}
    with gpu.simulate(detail=False, subgroup_size=16) as trace, tuning.overridden(**shape):
        for seed, n in enumerate([300, 300, 70, 300, 290]):
            x = random(n, seed)
            assert algorithms.reduce(x, scratch=scratch) == x.sum(dtype="u4")
            sums = algorithms.inclusive_scan(x, scratch=scratch)
            np.testing.assert_array_equal(sums, x.cumsum(dtype="u4"))
            counts = np.bincount(x % 5, minlength=5)
            np.testing.assert_array_equal(algorithms.histogram(x % 5, 5), counts)
            keys = algorithms.sort(x % 200, bits=8, scratch=scratch)  # An odd number of passes.
            np.testing.assert_array_equal(keys, np.sort(x % 200))
    assert trace.findings == [] and len(trace.dispatches) == 5 * 5


@pytest.mark.parametrize("schedule", ["reversed", "few-resident"])
def test_without_tickets_a_scan_adds_up_the_tiles_that_have_not_started(schedule):
    x, shape = random(32 * 4 * 6, 0), {"workgroup_size": 32, "items": 4, "vector": 4}
    with gpu.simulate(detail=False, schedule=schedule) as trace:
        with tuning.overridden(single_pass=True, tickets=False, **shape):
            np.testing.assert_array_equal(algorithms.inclusive_scan(x), x.cumsum(dtype="u4"))
            np.testing.assert_array_equal(algorithms.compact(x, x % 3), x[x % 3 != 0])
    assert trace.findings == []


def test_a_planned_sort_reads_new_contents_and_goes_with_its_scratch(backend):
    keys, out, scratch = gpu.zeros(ti.u32, 900), gpu.zeros(ti.u32, 900), algorithms.Scratch()
    for seed in range(3):
        keys.write(x := random(900, seed) % 256)
        np.testing.assert_array_equal(
            algorithms.sort(keys, bits=8, out=out, scratch=scratch), np.sort(x)
        )
    gone = weakref.ref(keys)
    gc.disable()
    try:
        del keys, scratch
        assert gone() is None
    finally:
        gc.enable()


def test_planned_short_jobs_follow_their_input_and_their_options(backend):
    x, sums, kept = (gpu.zeros(ti.u32, 3000) for _ in range(3))
    total, count, scratch = gpu.zeros(ti.u32, 1), gpu.zeros(ti.u32, 1), algorithms.Scratch()
    bins = gpu.zeros(ti.u32, 3)
    for turn in range(5):
        x.write(given := np.random.default_rng(turn).integers(0, 3, 3000, np.uint32))
        scan = algorithms.inclusive_scan if turn < 3 else algorithms.exclusive_scan
        scan(x, out=sums, scratch=scratch)
        algorithms.reduce(x, "sum" if turn < 3 else "max", out=total, scratch=scratch)
        algorithms.compact_into(x, x, kept, count, scratch=scratch)
        algorithms.histogram(x, 3, out=bins, scratch=scratch)
        assert (bins.to_numpy() == np.bincount(given)).all()
        assert (sums.to_numpy() == given.cumsum() - given * (turn >= 3)).all()
        assert total.to_numpy()[0] == (given.sum() if turn < 3 else given.max())
        assert (kept.to_numpy()[: count.to_numpy()[0]] == given[given > 0]).all()


def test_recorded_algorithms_replay_on_the_device_and_in_the_simulator(device):
    x, total = gpu.zeros(ti.u32, 3000), gpu.zeros(ti.u32, 1)
    with gpu.record() as frame:
        sums = algorithms.inclusive_scan(algorithms.sort(x, bits=8))
        algorithms.reduce(sums, out=total)
    for seed in range(3):
        x.write(values := random(3000, seed) % 256)
        if seed == 1:
            with gpu.simulate(detail=False) as trace:
                frame.replay()
        else:
            frame.replay()
        assert total.to_numpy()[0] == np.sort(values).cumsum().sum(dtype="u4")
    assert trace.dispatches and trace.findings == []


def test_recorded_pairs_follow_the_boxes_and_report_what_does_not_fit(backend):
    lower, upper = scene("touching", 60)
    expected = brute_force(lower, upper)
    corners = gpu.buffer(lower, ti.math.vec3), gpu.buffer(upper, ti.math.vec3)
    out, count = gpu.empty(ti.i32, (len(expected), 2)), gpu.empty(ti.u32, 1)
    with gpu.record() as frame:
        algorithms.queue_overlapping_pairs(*corners, out, count)
    frame.replay()
    assert count.to_numpy()[0] == len(expected) and sorted(out.to_numpy().tolist()) == expected
    corners[1].write(upper + 3)
    frame.replay()
    corners[1].write(upper)
    frame.replay()  # It fits again, and the fault is still raised.
    with pytest.raises(gpu.KernelFault, match="more pairs than the output has room for"):
        count.to_numpy()
    corners[0].write([[np.nan, 0, 0]], start=5)
    frame.replay()
    with pytest.raises(gpu.KernelFault, match="a box has a NaN"):
        count.to_numpy()
