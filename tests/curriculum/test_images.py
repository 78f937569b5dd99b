import re

import numpy as np
import pytest

import gpucourse as gpu
from gpucourse import ti, views
from gpucourse.curriculum.demos import images


@gpu.kernel(workgroup_size=(8, 8))
def add_left(t: gpu.Thread, source: gpu.Image, target: gpu.Image):
    x, y = t.global_invocation_id.x, t.global_invocation_id.y
    if y < target.shape[0] and x < target.shape[1]:
        target[y, x] = source[y, x] + source[y, max(x - 1, 0)]


@gpu.kernel(workgroup_size=(8, 8))
def unguarded(t: gpu.Thread, source: gpu.Image, target: gpu.Image):
    x, y = t.global_invocation_id.x, t.global_invocation_id.y
    target[y, x] = source[y, x]


def test_reads_are_counted_for_each_workgroup_and_pixel():
    expected = np.zeros((22, 30))
    expected[8:16, 7:16] = [1, 2, 2, 2, 2, 2, 2, 2, 1]
    assert np.array_equal(images.count_reads(add_left, 5)[0], expected)
    assert images.count_reads(add_left, 11)[0].sum() == 2 * 6 * 6
    assert "add_left: 128 reads of 72 pixels" in images.show_reads(add_left).text(0)


def test_a_faulty_kernel_is_shown_at_its_finding():
    assert "Out of bounds" in images.show_reads(unguarded).text()


def test_the_weights_come_from_the_sampler_that_is_given():
    def sample(texels, uv):
        return 0.3 * texels[0, 1] + 0.7 * texels[2, 3]

    words = images.show_sample(sample, images.swatches(), (0.5, 0.5)).text(0).split()
    assert [word for word in words if "%" in word] == ["30%", "70%"]


def test_only_clear_pixels_show_the_chequerboard():
    assert np.allclose(
        images.on_checks([[[0.5, 0, 0, 0.5], [0, 1, 0, 1]]]), [[[0.9, 0.4, 0.4], [0, 1, 0]]]
    )


@pytest.mark.parametrize("shape", [(1, 1), (7, 13), (1, 1024), (1024, 3)])
@pytest.mark.parametrize("lens", [(0, 0), (1, 1)])
def test_an_image_of_any_shape_can_be_shown_with_the_lens_in_a_corner(shape, lens):
    pixels = np.ones((*shape, 4))
    assert f"After, {shape[1]} × {shape[0]}" in images.before_and_after(pixels, pixels, lens).text(
        0
    )


def test_an_unchecked_kernel_computes_the_same():
    source = np.arange(24.0).reshape(2, 3, 4)
    target = gpu.empty(gpu.Image.element, (2, 3))
    images.unchecked(add_left).dispatch(1, gpu.buffer(source, gpu.Image.element), target)
    assert np.array_equal(target, source + source[:, [0, 0, 1]])


@gpu.kernel(workgroup_size=(8, 8))
def hasty(t: gpu.Thread, source: gpu.Image, target: gpu.Image):
    tile = gpu.shared(ti.math.vec4, 64)
    x, y = t.global_invocation_id.x, t.global_invocation_id.y
    tile[t.local_invocation_index] = source[min(y, 21), min(x, 29)]
    if y < target.shape[0] and x < target.shape[1]:
        target[y, x] = tile[t.local_invocation_index ^ 1]


def test_a_race_is_shown_in_the_workgroup_that_it_names_with_the_slot_unfilled():
    words = images.show_reads(hasty).text()
    reader = re.search(r"invocation (\d+) reads it", words)[1]
    assert "workgroup 0" in words and "x = " + reader in words and "y = 0" in words
    assert f"Invocation {reader} its variables" in words
    assert words.count("?") > 4 * 60 and "the finding names" not in words


def test_steps_of_another_workgroup_than_the_findings_say_so():
    words = views.step_through(images.count_reads(hasty, 5)[1]).text()
    assert "These steps are of workgroup 5, and the finding names workgroup 0." in words
