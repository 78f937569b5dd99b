"""A verdict as text for a terminal, and as HTML that needs no script, widget or style sheet."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from textwrap import indent

from gpucourse.grading.picture import UNWRITTEN, Picture
from gpucourse.grading.problem import Aspect, Problem

_MARKS = {True: "✓", False: "✗", None: "–"}
_WORDS: dict[Aspect, dict[bool | None, str]] = {
    "right": {True: "right", False: "not right", None: "output not judged"},
    "safe": {True: "safe", False: "not safe", None: "safety not judged"},
    "efficient": {True: "efficient", False: "over budget", None: "efficiency not judged"},
}
# Mid tones and translucent fills, which read on light and dark pages alike.
_GREEN, _RED, _GREY = "#2e9e5b", "#e0524a", "#8a8f98"
_COLORS = {True: _GREEN, False: _RED, None: _GREY}
_MONOSPACE = "font:13px/1.45 var(--jp-code-font-family,monospace)"
_UNFOLDED_LINES = 10


@dataclass(frozen=True)
class Feedback:
    exercise: str
    status: str
    points: str
    aspects: Mapping[Aspect, bool | None]
    problems: Sequence[Problem]
    notes: Sequence[str]

    def _outcomes(self) -> Iterator[tuple[str, bool | None]]:
        """Each aspect in words, and the mark that goes with them."""
        for name, met in self.aspects.items():
            if name == "right" and met and self.aspects.get("safe") is False:
                yield "output matched, but may not on a GPU", None
            else:
                yield _WORDS[name][met], met

    def as_text(self) -> str:
        head = [f"{self.exercise}: {self.status} ({self.points})"]
        if self.aspects:
            head.append(", ".join(words for words, _ in self._outcomes()))
        parts = ["\n".join(head)]
        for heading, problem in _headed(self.problems):
            parts.append(f"{heading}\n{problem.message}" if heading else problem.message)
            if problem.picture:
                parts.append(_text_picture(problem.picture))
            if problem.inputs:
                parts.append(f"The inputs:\n{indent(problem.inputs, '  ')}")
        text = "\n\n".join([*parts, *self.notes])
        # A learner's line is quoted, and must not send escape codes to someone else's terminal.
        return "".join(c if c.isprintable() or c in "\n\t" else "\ufffd" for c in text)

    def as_html(self) -> str:
        color = _GREEN if self.status == "passed" else _RED if self.problems else _GREY
        chips = "".join(
            '<span style="margin-left:1em;white-space:nowrap">'
            f'<b style="color:{_COLORS[met]}">{_MARKS[met]}</b> '
            f"{words}</span>"
            for words, met in self._outcomes()
        )
        parts = [
            f"<div><b>{escape(self.exercise)}: {escape(self.status)}</b> "
            f"({self.points}){chips}</div>"
        ]
        for heading, problem in _headed(self.problems):
            parts.append(f'<div style="margin-top:.8em"><i>{escape(heading)}</i></div>')
            parts.append(
                f'<pre style="{_MONOSPACE};margin:.2em 0;white-space:pre-wrap;background:none">'
                f"{escape(problem.message)}</pre>"
            )
            if problem.picture:
                parts.append(_html_picture(problem.picture))
            if problem.inputs:
                parts.append(_html_inputs(problem.inputs))
        parts += [
            f'<div style="margin-top:.6em;opacity:.8;white-space:pre-wrap">{escape(note)}</div>'
            for note in self.notes
        ]
        return (
            '<div class="gpucourse-verdict tex2jax_ignore mathjax_ignore" '
            f'style="border-left:4px solid {color};background:{color}14;padding:.6em 1em">'
            f"{''.join(parts)}</div>"
        )


def _headed(problems: Sequence[Problem]) -> Iterator[tuple[str, Problem]]:
    """Each problem under the case that showed it, which is named once."""
    case, source = "", ""
    for problem in problems:
        is_news = problem.case != case or problem.source not in ("", source)
        where = f"In {problem.source}, with" if problem.source else "With"
        yield f"{where} {problem.case}:" if problem.case and is_news else "", problem
        case, source = problem.case, problem.source


def _table(picture: Picture) -> list[tuple[str, list[tuple[str, bool]]]]:
    """Labelled rows of (text, whether it is wrong), the headings first."""
    rows = [(picture.name, [(f"[{column}]", False) for column in picture.columns])]
    for title, grid in (("expected", picture.expected), ("yours", picture.actual)):
        for label, cells, wrong in zip(picture.rows, grid, picture.wrong, strict=True):
            marks = [is_wrong and title == "yours" for is_wrong in wrong]
            name = f"{title} [{label}]" if label else title
            rows.append((name, list(zip(cells, marks, strict=True))))
    return rows


def _text_picture(picture: Picture) -> str:
    rows = _table(picture)
    margin = max(len(label) for label, _ in rows)
    width = max(len(text) for _, cells in rows for text, _ in cells) + 1
    lines = [
        f"  {label:<{margin}} " + "".join(f"{t:>{width}}{'*' if w else ' '}" for t, w in cells)
        for label, cells in rows
    ]
    legend = "  * marks a wrong element" + ", and ? one never written" * _has_gaps(picture)
    return "\n".join([*(line.rstrip() for line in lines), legend])


def _html_picture(picture: Picture) -> str:
    (name, headings), *rows = _table(picture)
    plain = "padding:.15em .6em;text-align:right;font-weight:normal;white-space:nowrap"
    boxed = f"{plain};border:1px solid {_GREY}66"
    lines = ["".join(f'<th style="{plain}">{escape(t)}</th>' for t, _ in [(name, 0), *headings])]
    for label, cells in rows:
        line = f'<th style="{plain}">{escape(label)}</th>'
        for text, is_wrong in cells:
            style = f"{boxed};background:{_RED}44;font-weight:bold" if is_wrong else boxed
            line += f'<td style="{style}">{"✗ " if is_wrong else ""}{escape(text)}</td>'
        lines.append(line)
    body = "".join(f'<tr style="background:none">{line}</tr>' for line in lines)
    return (
        f'<div style="overflow-x:auto"><table style="{_MONOSPACE};border-collapse:collapse;'
        f'margin:.4em 0;table-layout:auto">{body}</table></div>'
    ) + '<div style="opacity:.8">? marks an element never written.</div>' * _has_gaps(picture)


def _html_inputs(text: str) -> str:
    unfolded = " open" if text.count("\n") < _UNFOLDED_LINES else ""
    return (
        f'<details{unfolded} style="margin-top:.5em"><summary style="cursor:pointer">The inputs'
        f'</summary><pre style="{_MONOSPACE};margin:.2em 0;white-space:pre;overflow-x:auto;'
        f'background:none">{escape(text)}</pre></details>'
    )


def _has_gaps(picture: Picture) -> bool:
    return any(UNWRITTEN in row for row in picture.actual)
