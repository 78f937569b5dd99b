"""Charts of timings. Each says where it was measured, and adds a GPU's if the reader has none."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence

from gpucourse import views
from gpucourse.curriculum.demos.measuring import Measurement, measurements, what_is_missing
from gpucourse.views.plots import can_draw

WIDTH = 420  # Two charts fit a notebook's pane, and one a phone.


def bars(name: str, values: Mapping[str, float] | None, *, unit: str) -> views.View:
    """One bar for each entry of `values`. `name` is the key of the recorded figures."""

    def draw(measurement: Measurement) -> views.View:
        rows = measurement.values
        plot = views.Plot(measurement.label, xlabel=unit, width=WIDTH, height=70 + 32 * len(rows))
        if not can_draw(plot):
            figures = ((label, rounded(value)) for label, value in rows.items())
            return views.table(figures, ("", unit), measurement.label)
        drawn = plot.axes.barh(list(rows), list(rows.values()))
        plot.axes.bar_label(drawn, [rounded(value) for value in rows.values()], padding=4)
        plot.axes.margins(x=0.2)
        plot.axes.locator_params("x", nbins=3)  # Beside long labels, more figures would collide.
        plot.axes.xaxis.set_major_formatter(lambda value, _: rounded(value))
        plot.axes.grid(False, axis="y")
        plot.axes.invert_yaxis()
        return plot

    return panels(name, values, draw)


def curves(
    name: str,
    x: Sequence[float],
    series: Mapping[str, Sequence[float]] | None,
    *,
    xlabel: str,
    ylabel: str,
) -> views.View:
    """One curve over `x` for each entry of `series`, on logarithmic axes."""

    def draw(measurement: Measurement) -> views.View:
        plot = views.Plot(measurement.label, xlabel, ylabel, WIDTH)
        if not can_draw(plot):
            columns = measurement.values["series"]
            points = zip(measurement.values["x"], *columns.values(), strict=True)
            figures = (list(map(rounded, point)) for point in points)
            return views.table(figures, (xlabel, *columns), f"{measurement.label}: {ylabel}")
        markers = itertools.cycle("os^Dv")
        for label, y in measurement.values["series"].items():
            plot.axes.loglog(measurement.values["x"], y, marker=next(markers), label=label)
        return plot

    return panels(name, series and {"x": x, "series": series}, draw)


def panels(name: str, values: object, draw: Callable[[Measurement], views.View]) -> views.View:
    """This machine's figures beside the recorded ones, or a line on why those are missing."""
    found = measurements(name, values)
    if found[1:] and found[0].backend == "simulator":  # Its times say nothing about a GPU's.
        found = found[1:]
    parts = [views.row(*map(draw, found))] if found else []
    if missing := what_is_missing(name, found):
        parts.append(views.text(missing))
    return views.column(*parts)


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
