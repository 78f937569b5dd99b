"""Chapter 17's judges of answers that may differ, and its oracles."""

import numpy as np
import pytest

from gpucourse.curriculum import exercise
from gpucourse.curriculum.chapters.tables import any_table_of, longest_run
from gpucourse.curriculum.demos.compare_exchange import FAR, WALL, flooded
from gpucourse.grading import Submission, judge


@pytest.mark.parametrize(
    ("table", "objection"),
    [
        ([9, -1, -1, -1, 4], None),
        ([4, -1, -1, -1, 9], None),
        ([-1, -1, -1, -1, 4], "9 is in no slot"),
        ([9, 9, -1, -1, 4], "9 is in slot 0, and again in slot 1"),
        ([-1, 9, -1, -1, 4], "9 is in slot 1, but a lookup stops at slot 0"),
        ([9, 7, -1, -1, 4], "slot 1 holds 7, which is none of the keys"),
    ],
)
def test_a_table_passes_if_a_lookup_finds_each_key_once(table, objection):
    assert any_table_of(np.array([4, 9, 4]), 5).objection(np.array(table)) == objection


def test_a_run_goes_round_the_end_and_through_tombstones():
    assert longest_run(np.array([5, -2, -1, 3, -1, 8])) == 3
    assert longest_run(np.array([1, 2])) == 2


@pytest.mark.parametrize(
    ("leader", "objection"),
    [
        ([0, 1, 1, 2], None),
        ([0, 1, 3, 1], None),
        ([0, 2, 3, 1], "go round in a circle"),
        ([0, 1, 2, 2], "the lowest island that it is linked to is 1"),
        ([0, 0, 1, 1], "from island 1 the leaders end at 0"),
        ([0, 1, 1, 4], "which is no island"),
    ],
)
def test_any_forest_passes_whose_roots_are_the_lowest_islands(leader, objection):
    expected = exercise("join_islands").reference(np.array([[3, 2], [1, 3]]), np.arange(4), 2)
    said = expected["leader"].objection(np.array(leader))
    assert said is None if objection is None else objection in said


def test_the_flood_goes_round_rock_and_not_into_a_closed_room():
    plan = ["#######", "#.#.#.#", "#...###", "#######"]
    floor = np.array([[WALL if cell == "#" else FAR for cell in row] for row in plan])
    assert flooded(floor, (1, 1))[1].tolist() == [WALL, 0, WALL, 4, WALL, FAR, WALL]


def test_a_counter_that_is_never_set_back_fails_the_second_dispatch():
    scans = exercise("last_one_scans")
    code = scans.solution().code.replace("gpu.atomic_store(done[0], 0)", "pass")
    assert "second dispatch" in judge(scans, Submission.from_text(code), 0).feedback


def test_a_retry_loop_that_keeps_its_first_guess_is_told_so():
    dimming = exercise("dim_pixels")
    code = dimming.solution().code
    assert "seen = found" in code
    feedback = judge(
        dimming, Submission.from_text(code.replace("seen = found", "pass")), 0
    ).feedback
    assert "start again from the value that it returned" in feedback and "waits for" not in feedback
