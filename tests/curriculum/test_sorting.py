import numpy as np
import pytest

from gpucourse import CourseError
from gpucourse.curriculum.demos import tuned_pass
from gpucourse.curriculum.demos.sorting import require_sorted, show_passes

KEYS = np.array([7, 3, 7], np.uint32)


def test_a_sort_must_order_its_keys_and_be_stable():
    require_sorted(lambda keys, values: ([3, 7, 7], [1, 0, 2]), KEYS)
    with pytest.raises(CourseError, match="keys are not in order"):
        require_sorted(lambda keys, values: (keys, values), KEYS)
    with pytest.raises(CourseError, match="values are not where they belong"):
        require_sorted(lambda keys, values: ([3, 7, 7], [1, 2, 0]), KEYS)


def test_a_pass_brackets_the_digit_that_it_sorts_by():
    keys = np.array([0o152, 0o316])
    view = show_passes([(keys, np.arange(2)), (keys[::-1], np.array([1, 0]))], [3], 3)
    assert "3[1]6" in view.text(1) and "[" not in view.text(0)


@pytest.mark.parametrize(("shift", "shown"), [(3, "152 10[1]"), (4, "152 1[0]1"), (8, "152 [0]01")])
def test_a_pass_of_one_bit_brackets_that_bit_under_the_key(shift, shown):
    row = np.array([0o152]), np.array([0])
    assert shown in show_passes([row, row], [shift], 1).text(1)


def test_the_walk_shows_what_the_last_tile_holds_after_each_step(monkeypatch):
    keys, shown = np.random.default_rng(0).integers(0, 4, 48), []
    strip = tuned_pass.views.strip

    def noting(values, name, **options):
        shown.append((name, np.asarray(values).tolist()))
        return strip(values, name, **options)

    monkeypatch.setattr(tuned_pass.views, "strip", noting)
    tuned_pass.walk_through_pass(keys)
    mine, all_counts, own_counts = keys[32:], np.bincount(keys), np.bincount(keys[32:])
    assert ("cursors[0]", np.bincount(mine[:8], minlength=4).tolist()) in shown
    assert ("staged", sorted(mine)) in shown
    offsets = (all_counts.cumsum() - own_counts.cumsum()).tolist()
    assert shown.count(("offsets", offsets)) == 2  # Where they are made, and where they are used.
