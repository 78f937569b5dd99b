"""Reductions and scans against NumPy."""

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import algorithms
from gpucourse.algorithms import tuning


def full_range(dtype, n, seed=0):
    bits = np.random.default_rng(seed).integers(0, 2**32, n, dtype=np.uint32)
    return bits.view(dtype) if dtype != np.float32 else (bits % 17).astype(dtype) - 8


def segmented_sums(values, heads):
    sums = np.cumsum(values, dtype=values.dtype)
    last_head = np.maximum.accumulate(np.where(heads != 0, np.arange(len(values)), 0))
    return sums - (sums - values)[last_head]


@pytest.mark.parametrize("dtype", [np.uint32, np.int32, np.float32])
def test_reductions_keep_the_type_and_wrap(lengths, dtype):
    for n in lengths("reduce")[1:]:
        values = full_range(dtype, n)
        buffer = gpu.buffer(values)
        total = algorithms.reduce(buffer)
        assert total.dtype == dtype and total == values.sum(dtype=dtype), n
        assert algorithms.reduce(buffer, "min") == values.min(), n
        assert algorithms.reduce(buffer, "max") == values.max(), n


def test_nothing_reduces_to_the_identity(backend):
    assert algorithms.reduce(np.zeros(0, np.uint32)) == 0
    assert algorithms.reduce(np.zeros(0, np.int32), "max") == -(2**31)
    assert algorithms.reduce(np.zeros(0, np.float32), "min") == np.inf


@pytest.mark.parametrize("dtype", [np.uint32, np.int32, np.float32])
def test_scans_use_all_32_bits_and_leave_their_input_alone(lengths, dtype):
    scratch = algorithms.Scratch()
    for n in lengths("scan"):
        values = full_range(dtype, n)
        buffer, sums = gpu.buffer(values), np.cumsum(values, dtype=dtype)
        inclusive = np.asarray(algorithms.inclusive_scan(buffer, scratch=scratch))
        assert inclusive.dtype == dtype
        np.testing.assert_array_equal(inclusive, sums)
        np.testing.assert_array_equal(algorithms.exclusive_scan(buffer), sums - values)
        np.testing.assert_array_equal(buffer, values)


def test_an_exclusive_float_scan_is_not_disturbed_by_a_later_huge_value(backend):
    values = np.ones(3000, np.float32)
    values[1500] = np.inf
    np.testing.assert_array_equal(np.asarray(algorithms.exclusive_scan(values))[:1501], range(1501))


@pytest.mark.parametrize("chance", [0.0002, 0.3])
def test_a_segmented_scan_starts_again_at_each_head(lengths, chance):
    for n in lengths("segmented_scan"):
        values, heads = full_range(np.uint32, n), np.random.default_rng(n).random(n) < chance
        expected = segmented_sums(values, heads)
        np.testing.assert_array_equal(algorithms.segmented_scan(values, heads), expected)
        exclusive = algorithms.segmented_scan(values, heads, inclusive=False)
        np.testing.assert_array_equal(exclusive, expected - values)


def test_the_simulator_finds_nothing_in_reductions_and_scans(watched):
    values = full_range(np.int32, 1500)
    heads = values % 200 == 0
    with watched():
        assert algorithms.reduce(values, "max") == values.max()
        np.testing.assert_array_equal(algorithms.inclusive_scan(values), values.cumsum(dtype="i4"))
        np.testing.assert_array_equal(
            algorithms.segmented_scan(values, heads), segmented_sums(values, heads)
        )


def test_a_scan_needs_scratch_for_its_tiles_only_and_reuses_it(device):
    values, scratch = gpu.buffer(full_range(np.uint32, 1 << 20)), algorithms.Scratch()
    out = gpu.empty(np.uint32, 1 << 20)
    assert algorithms.exclusive_scan(values, out=out, scratch=scratch) is out
    first = scratch.nbytes
    algorithms.exclusive_scan(values, out=out, scratch=scratch)
    tiles = tuning.tile_for("scan", len(values)).count(len(values))
    assert scratch.nbytes == first <= 8 * tiles + 256


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: algorithms.reduce(np.zeros((2, 2))), "must be 1-D"),
        (lambda: algorithms.reduce([1], "mean"), "not 'mean'"),
        (lambda: algorithms.reduce([2**40]), "does not fit"),
        (lambda: algorithms.reduce(np.broadcast_to(np.uint8(1), 2**31)), "the limit is"),
        (lambda: algorithms.exclusive_scan([1, 2], out=gpu.zeros(int, 3)), "buffer of 2 i32"),
        (lambda: algorithms.exclusive_scan(b := gpu.zeros(int, 3), out=b), "of its own"),
        (lambda: algorithms.segmented_scan([1, 2], [1]), "`heads` has 1 elements"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, words):
    with pytest.raises(gpu.CourseError, match=words):
        call()
