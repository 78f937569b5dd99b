import re
import shutil

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse.curriculum import exercise
from gpucourse.curriculum.chapters.ch14_bvh import tree_over
from gpucourse.curriculum.demos.bodies import World, check_pairs, two_clouds, world_from_points
from gpucourse.curriculum.demos.bvh import show_crowd, show_levels, show_query, show_ranges
from gpucourse.curriculum.demos.own_stages import own_stages
from gpucourse.curriculum.demos.tree_pictures import depths_of
from gpucourse.grading.wgsl_stubs import wgsl_solution
from gpucourse.workspace import course_folder
from tests.classroom import kit


def test_the_reference_tree_is_the_one_worked_by_hand():
    children, parent = tree_over(np.array([0b001, 0b100, 0b100, 0b111]))
    assert children.tolist() == [[3, 1], [2, 6], [4, 5]]
    assert parent.tolist() == [-1, 0, 1, 0, 2, 2, 1]
    assert depths_of(children).tolist() == [0, 1, 2, 1, 3, 3, 2]


def test_children_that_go_round_in_a_ring_are_no_tree():
    with pytest.raises(gpu.CourseError, match="node 4 is nobody's child"):
        depths_of(np.array([[1, 2], [0, 3]]))


def test_a_worlds_tree_is_drawn_with_the_numbers_of_its_bodies():
    world = World(np.array([[0.9, 0.5, 0], [0.1, 0.5, 0]]), radius=0.1)
    world.sorted_codes.write(np.uint32([0b0100 << 26, 0b0111 << 26]))
    world.order.write([1, 0])
    world.children.write(np.array([[1, 2]]))
    world.lower.write(np.array([[0, 4, 0], [0, 4, 0], [8, 4, 0]]))
    world.upper.write(np.array([[10, 6, 0], [2, 6, 0], [10, 6, 0]]))
    assert show_ranges(world).text().endswith("shared bits 4")
    assert show_levels(world, 10).frame_count == 2
    log = np.array([[0, 1], [1, 0], [2, 1]])
    assert "Box 0 is a hit" in show_query(world, 10, (0.9, 0.5), 0.05, log).text()


def test_a_slice_draws_every_body_and_every_contact_in_it():
    x, y = np.mgrid[:28, :28].reshape(2, -1) * 0.01 + 0.365
    world = World(np.c_[x, y, 0 * x + 0.5], radius=0.008)
    apart = np.hypot(x[:, None] - x, y[:, None] - y)
    pairs = np.argwhere(np.triu(apart < 0.011, 1))
    world.order.write(np.arange(world.n))
    world.pairs, world.found = gpu.buffer(pairs, world.pairs.element), len(pairs)
    view = show_crowd(world)
    assert f"A slice: 784 bodies, {2 * 27 * 28:,} contacts" in view.text()
    assert len(re.findall("<polyline", view.html())) == 2 * 27 * 28


def row_of_three(pairs):
    world = World(np.array([[0.1, 0, 0], [0.25, 0, 0], [0.9, 0, 0]]), radius=0.1)
    world.order.write([0, 1, 2])
    world.pairs.write(np.array([*pairs, *[(0, 0)] * (3 - len(pairs))]))
    world.found = len(pairs)
    return world


def test_brute_force_accepts_the_right_pairs():
    assert "agrees for every body" in check_pairs(row_of_three([(0, 1)]))


@pytest.mark.parametrize(
    ("pairs", "message"),
    [([], "overlap.* 0 times"), ([(0, 1), (1, 0)], "2 times"), ([(0, 1), (1, 2)], "are apart")],
)
def test_brute_force_catches_a_missing_a_repeated_and_an_invented_pair(pairs, message):
    with pytest.raises(gpu.CourseError, match=message):
        check_pairs(row_of_three(pairs))


@pytest.mark.parametrize("n", [2, 301])
def test_the_clouds_start_apart_and_inside_the_cube(n):
    world = two_clouds(n)
    position = world.position.to_numpy()
    apart = np.linalg.norm(position[:, None] - position, axis=2)[np.triu_indices(n, 1)]
    assert len(position) == n and 0 < position.min() and position.max() < 1
    assert apart.min() > 2 * world.radius


def test_points_anywhere_are_fitted_into_the_cube_without_stretching_or_repeats(capsys):
    points = np.array([[0, 0, 0], [4, 2, 0], [4, 2, 0]]) + 1e9
    position = world_from_points(points).position.to_numpy()
    np.testing.assert_allclose(position, [[0.1, 0.3, 0.5], [0.9, 0.7, 0.5]], atol=1e-6)
    assert "Left out: 1 of 3 points" in capsys.readouterr().out
    with pytest.raises(gpu.CourseError, match="two different points"):
        world_from_points(points[1:])


def test_only_answers_that_pass_are_swapped_in(tmp_path):
    notebooks = tmp_path / "notebooks"
    notebooks.mkdir()
    shutil.copy(course_folder("notebooks") / "12_morton_codes.ipynb", notebooks)
    (tmp_path / "exercises").mkdir()
    solution = (course_folder("solutions") / "fit_boxes.py").read_text()
    (tmp_path / "exercises" / "fit_boxes.py").write_text(solution.replace("node >= 0", "node > 0"))
    stages, report = own_stages(notebooks)
    assert stages == {}
    assert "not started" in report.text() and "failed in fit_boxes.py" in report.text()


def test_an_answer_in_wgsl_leaves_its_stage_to_the_course(tmp_path):
    answer = "%%wgsl\n" + wgsl_solution(exercise("morton_encode"))
    (tmp_path / "12_mine.ipynb").write_text(kit.notebook(answer))
    stages, report = own_stages(tmp_path)
    assert stages == {} and "passed in 12_mine.ipynb, but" in report.text()


def test_a_pipeline_of_the_solutions_finds_the_pairs_of_brute_force(tmp_path):
    shutil.copytree(course_folder("solutions"), tmp_path / "exercises")
    stages, _ = own_stages(tmp_path / "notebooks")
    world = World(np.random.default_rng(1).random((150, 3), np.float32), radius=0.08)
    with gpu.simulate(detail=False) as trace:
        for name in ("encode", "sort", "link"):
            stages[name](world)
        centres = world.position.to_numpy()[world.order.to_numpy()].astype(float)
        empty = np.full((149, 3), 2**30)
        world.lower.write(np.r_[empty, np.floor((centres - 0.08) * 2**22).astype(int)])
        world.upper.write(np.r_[-empty, np.ceil((centres + 0.08) * 2**22).astype(int)])
        stages["climb"](world)
        stages["pairs"](world)
    assert not trace.findings
    assert world.found > world.n  # More than there was room for at first.
    assert "agrees for every body" in check_pairs(world)
