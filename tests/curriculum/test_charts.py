"""The charts of timings can be read."""

import re

from gpucourse.curriculum.demos import charts


def test_long_figures_under_the_bars_are_few_enough_not_to_touch():
    rates = {"sort_pairs": 23_500, "NumPy's argsort, on the CPU": 28.2}
    page = charts.bars("not on record", rates, unit="pairs").html()
    assert re.findall(r">([\d,.]+)</text>", page) == ["0", "10,000", "20,000", "23,500", "28.2"]
