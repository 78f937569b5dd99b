import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gpucourse.curriculum.demos import bars, curves, measurements, measuring, problem_size, seconds
from gpucourse.language import CourseError


@pytest.fixture
def record(tmp_path, monkeypatch):
    """record(name, values) measures on a pretend GPU, into a pretend recorded.json."""
    monkeypatch.setattr(measuring, "RECORDED", tmp_path / "recorded.json")

    def on_a_gpu(name, values):
        with monkeypatch.context() as patch:
            card = SimpleNamespace(name="cuda", device="Test card", is_gpu=True)
            patch.setattr(measuring, "backend", lambda: card)
            patch.setenv("GPUCOURSE_RECORD", str(measuring.RECORDED))
            return measurements(name, values)

    return on_a_gpu


def test_a_reader_without_a_gpu_also_gets_the_recorded_figures_labelled(record):
    record("first", {"sum": np.array([1.5, 2.5])})
    record("second", {"sum": [9]})
    here, recorded = measurements("first", {"sum": [7.0]})
    assert (here.values, recorded.values) == ({"sum": [7.0]}, {"sum": [1.5, 2.5]})
    assert here.label.startswith("Measured just now")
    assert recorded.label == "Recorded earlier on Test card (cuda), not on this machine"


def test_a_reader_with_a_gpu_gets_only_their_own_figures(record):
    record("first", {"sum": 1})
    assert [found.values for found in record("first", {"sum": 2})] == [{"sum": 2}]


def test_a_chart_says_so_when_nothing_was_recorded(record):
    assert "no GPU's figures are on record" in bars("absent", None, unit="GB/s").text(0)


def test_figures_from_a_machine_without_a_gpu_are_never_recorded(tmp_path, monkeypatch):
    monkeypatch.setenv("GPUCOURSE_RECORD", str(tmp_path / "figures.json"))
    with pytest.raises(CourseError, match="not a GPU"):
        measurements("first", {"sum": 1})
    assert not (tmp_path / "figures.json").exists()


@pytest.mark.parametrize("content", ["my notes", json.dumps({"version": 2, "measurements": {}})])
def test_recording_never_replaces_a_file_of_another_kind(record, content):
    measuring.RECORDED.write_text(content)
    with pytest.raises(CourseError, match="not a file of recorded figures"):
        record("first", {"sum": 1})
    assert measuring.RECORDED.read_text() == content


def test_a_timing_is_the_median_without_the_first_call_and_waits_for_the_device(monkeypatch):
    clock = SimpleNamespace(now=0)
    durations = iter([500, 3, 90, 4])

    def finish_the_queued_work():
        clock.now += next(durations)

    monkeypatch.setattr(measuring, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    monkeypatch.setattr(measuring, "sync", finish_the_queued_work)
    assert seconds(lambda: None) == 4


@pytest.mark.parametrize(
    ("name", "is_gpu", "size", "said"),
    [
        ("cuda", True, 9000, ""),
        ("vulkan", False, 700, ""),
        ("simulator", False, 5, "Scaled down for the simulator: 5 rays, where a GPU gets 9,000.\n"),
    ],
)
def test_a_size_suits_the_back_end_and_the_simulator_says_that_it_scaled_down(
    monkeypatch, capsys, name, is_gpu, size, said
):
    monkeypatch.setattr(measuring, "backend", lambda: SimpleNamespace(name=name, is_gpu=is_gpu))
    assert problem_size(gpu=9000, cpu=700, emulated=60, simulator=5, of="rays") == size
    assert capsys.readouterr().out == said


@pytest.mark.parametrize(
    ("is_gpu", "emulated", "size"), [(True, 60, 1400), (False, 60, 60), (False, None, 700)]
)
def test_a_browser_gets_smaller_sizes_and_says_so(monkeypatch, capsys, is_gpu, emulated, size):
    monkeypatch.setattr(measuring, "backend", lambda: SimpleNamespace(name="webgpu", is_gpu=is_gpu))
    monkeypatch.setattr(measuring, "sys", SimpleNamespace(platform="emscripten"))
    assert problem_size(gpu=9000, cpu=700, emulated=emulated, simulator=5) == size
    assert (f"{size:,} items" in capsys.readouterr().out) == (size != 700)


def test_without_matplotlib_a_chart_gives_its_figures_as_a_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "GB/s slow 1.5 fast 1,200" in bars(
        "absent", {"slow": 1.5, "fast": 1200}, unit="GB/s"
    ).text(0)
    chart = curves("absent", [10, 1000], {"a": [1, 2], "b": [3, 4]}, xlabel="n", ylabel="ms")
    assert "n a b 10 1 3 1,000 2 4" in chart.text(0)
