"""Matplotlib plots that take their neutral colours from the page."""

from __future__ import annotations

import io
import re
from typing import TYPE_CHECKING, Any, cast

from gpucourse.views.colors import CATEGORIES, PALETTE
from gpucourse.views.content import Content
from gpucourse.views.markup import escape, heading, left_out, tag
from gpucourse.views.view import View

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Matplotlib draws with these three, and they are then swapped for the page's own.
_INK, _RULE, _PAPER = "#000000", "#d0d0d1", "#ffffff"
_VARIABLES = {_INK: "var(--ink)", _RULE: "var(--rule)", _PAPER: "var(--paper)"}
_THEME: Any = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
    **dict.fromkeys(("axes.edgecolor", "grid.color", "legend.edgecolor"), _RULE),
    **dict.fromkeys(("axes.facecolor", "figure.facecolor"), _PAPER),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right"), False),
    **dict.fromkeys(("axes.grid", "axes.axisbelow"), True),
    **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
    "font.size": 9,
    "grid.linewidth": 0.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "gpucourse",
}
_LEAST_SCALE = 0.7  # Its type is larger than that of the other drawings.
_DASHES = ("-", "--", "-.", ":")  # So that lines differ in more than colour.


class _NoDrawing:
    """Takes any call that is meant for matplotlib."""

    def __getattr__(self, name: str) -> _NoDrawing:
        return self

    def __call__(self, *arguments: object, **options: object) -> _NoDrawing:
        return self


class Plot(View):
    """Draw on `axes` as usual. A legend appears if anything has a label."""

    figure: Figure
    axes: Axes

    def __init__(
        self,
        title: str = "",
        xlabel: str = "",
        ylabel: str = "",
        width: int = 620,
        height: int = 320,
    ) -> None:
        self._title, self._size = title, (width, height)
        try:
            import matplotlib
            from matplotlib.figure import Figure
        except ImportError:  # As in a browser that cannot fetch it. The cells below still run.
            self.figure = self.axes = cast(Any, _NoDrawing())
            return
        with matplotlib.rc_context(_THEME):
            self.figure = Figure((width / 96, height / 96), layout="constrained")
            self.axes = self.figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
        self.axes.set_prop_cycle(
            color=[PALETTE[name] for name in CATEGORIES], linestyle=_DASHES * 2
        )

    def content(self) -> Content:
        if not can_draw(self):
            words = "This plot is not drawn: it needs matplotlib, which cannot be loaded here."
            return Content.still(heading(self._title), left_out(words))
        import matplotlib

        file = io.StringIO()
        with matplotlib.rc_context(_THEME):
            if self.axes.get_legend_handles_labels()[0] and not self.axes.get_legend():
                self.axes.legend()
            _write_powers_in_line(self.axes)
            unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            self.figure.savefig(file, format="svg", transparent=True, metadata=unsigned)
        attributes, _, body = file.getvalue().partition("<svg")[2].partition(">")
        body = re.sub("<style.*?</style>|<!--.*?-->", "", body, flags=re.DOTALL)
        body = re.sub('style="[^"]*"', lambda found: _themed(found[0]), body)
        box = attributes.partition('viewBox="')[2].partition('"')[0]
        opening = (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'viewBox="{box}" width="{self._size[0]}" height="{self._size[1]}" role="img" '
            f'aria-label="{escape(self._title or "plot")}" '
            f'style="fill: var(--ink); min-width: {self._size[0] * _LEAST_SCALE:.0f}px">'
        )
        return Content.still(heading(self._title), tag("div", opening, body, class_="scroller"))


def can_draw(plot: Plot) -> bool:
    """False where matplotlib cannot be loaded."""
    return not isinstance(plot.figure, _NoDrawing)


def _write_powers_in_line(axes: Axes) -> None:
    """As 1e-5, since a raised exponent is too small to read on a phone."""
    from matplotlib.ticker import LogFormatter, LogFormatterSciNotation

    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
            axis.set_major_formatter(_power)
            axis.set_minor_formatter(LogFormatter())


def _power(value: float, _position: float) -> str:
    return f"{value:g}" if 0.001 <= value <= 1000 else re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.0e}")


def _themed(style: str) -> str:
    return re.sub("#[0-9a-f]{6}", lambda color: _VARIABLES.get(color[0], color[0]), style)
