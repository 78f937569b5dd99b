import dataclasses
from functools import partial

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse.bench import arrays, boxes, command, timing
from gpucourse.bench.jobs import JOBS
from gpucourse.timings import Results, WrongResult


@pytest.mark.parametrize("backend", ["cpu"], indirect=True)
def test_a_run_prints_a_table_and_saves_its_figures_and_plot(backend, tmp_path, capsys):
    command.run_benchmarks(["algorithms"], [11], tmp_path)
    printed, results = capsys.readouterr().out, Results.load(tmp_path / "cpu.json")
    assert gpu.backend().device in printed and "CUB was not run" in printed
    assert [timing.job for timing in results.timings[: len(JOBS)]] == [job.name for job in JOBS]
    assert results.timing("exclusive scan", 2048).others.keys() == {"NumPy", "simulator"}
    assert (tmp_path / "cpu.png").read_bytes().startswith(b"\x89PNG")


def test_a_wrong_result_is_not_timed():
    lazy = dataclasses.replace(JOBS[2], ours=lambda x, out, scratch: None)
    with pytest.raises(WrongResult, match="exclusive scan on simulator gave 0 at 1"):
        arrays.measure_job(lazy, 8, None)


class BaselineOnTheHost:
    """Stands in for CUB's harness. Its scan leaves out the element at `skips`."""

    def __init__(self, skips):
        self.skips = skips

    def run(self, name, given, out, n):
        out[:] = [sum(int(x) for x in given[:k]) % 2**32 * (k != self.skips) for k in range(n)]

    empty = staticmethod(lambda words: np.zeros(words, np.uint32))
    upload, download = staticmethod(np.copy), staticmethod(lambda array, words: array[:words])
    wait = release_all = staticmethod(lambda: None)


def test_the_rival_is_timed_beside_us_and_checked_too():
    assert arrays.measure_job(JOBS[2], 8, BaselineOnTheHost(None)).others.keys() == {"CUB", "NumPy"}
    with pytest.raises(WrongResult, match="CUB's exclusive scan gave 0 at 5"):
        arrays.measure_job(JOBS[2], 8, BaselineOnTheHost(5))


def test_contenders_take_turns_round_by_round():
    ends = []
    timing.seconds_side_by_side(*(timing.Contender(int, partial(ends.append, x)) for x in "ab"))
    assert "".join(ends).endswith("ab" * 7)


def test_a_missing_pair_is_noticed(monkeypatch):
    def all_but_one(lower, upper, out, scratch):
        lower, upper = lower.to_numpy(), upper.to_numpy()
        reaches = (lower[:, None] <= upper).all(axis=2)
        pairs = np.argwhere(np.triu(reaches & reaches.T, 1))[1:]
        out.write(np.resize(pairs, out.shape))
        return len(pairs)

    monkeypatch.setattr(boxes.algorithms, "overlapping_pairs_into", all_but_one)
    with pytest.raises(WrongResult, match="brute force"):
        boxes.measure_boxes(100, None)


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2}', '{"version": 1, "timings": []}'])
def test_another_file_is_refused_by_name(tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(gpu.CourseError, match="other.json"):
        Results.load(tmp_path / "other.json")
