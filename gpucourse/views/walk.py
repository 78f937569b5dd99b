"""The frames of one workgroup: the source beside the arrays and one invocation's variables."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gpucourse.lowering import scalar_tree
from gpucourse.simulator import Array, Finding, Step, Trace
from gpucourse.views import colors
from gpucourse.views.cells import DrawnCell, draw_cell
from gpucourse.views.content import Content, ViewFrame
from gpucourse.views.markup import Item, counted, escape, heading, left_out, number, svg, tag
from gpucourse.views.memory_panel import ACCESS_COLORS, MemoryPanel
from gpucourse.views.replay import Replay, element_name, recorded
from gpucourse.views.source_panel import source_panel

MOST_STOPS = 200  # After these, the view stops only at findings and at the end.
MOST_PRINTED = 4
MOST_BUTTONS = 4
_WAITS_FOR_ALL = ("workgroup", "storage")


class Walk:
    """Draws the frames of one workgroup, in order."""

    def __init__(self, trace: Trace, dispatch: int, workgroup: int, invocation: int) -> None:
        self.run, self.detail = recorded(trace, dispatch)
        self.replay = Replay(self.run, self.detail, workgroup)
        self.invocation = self.replay.first + min(invocation, self.replay.size - 1)
        self.printed = [
            line
            for line in trace.printed
            if line.dispatch == dispatch and self.replay.ours(line.invocation)
        ]
        self.notes = trace.notes
        self.elsewhere = [finding for finding in trace.findings if finding.dispatch != dispatch]
        self.variables = {
            variable.name: number(value, 6) for variable, value in self.detail.uniforms.items()
        }
        faults = {array: _faults(array, self.run.findings) for array in self.detail.arrays}
        # The arrays in findings come first, then workgroup memory.
        arrays = sorted(faults, key=lambda array: (not faults[array], array.before is not None))
        self.panels = [
            MemoryPanel(array, self.replay, self.detail.steps, faults[array]) for array in arrays
        ]
        # With writes missing from the record, a fresh value could be mistaken for a stale one.
        self.may_be_stale = trace.options.schedule == "late-writes" and not self.detail.left_out
        self.fences = {
            statement.location
            for statement in scalar_tree.statements(self.run.kernel.body)
            if isinstance(statement, scalar_tree.Fence)
        }

    def content(self, by: str) -> Content:
        steps, findings = self.detail.steps, self.run.findings
        ours = [k for k, step in enumerate(steps) if self.replay.ours(step.invocations).any()]
        stops = [k for k in ours if by == "line" or steps[k].barrier in _WAITS_FOR_ALL]
        remarks = [*self.notes, *self.detail.left_out]
        named = {who // self.replay.size for finding in findings for who in finding.invocations}
        if named and self.replay.workgroup not in named:
            remarks.insert(
                0,
                f"These steps are of workgroup {self.replay.workgroup}, "
                f"and the finding names workgroup {min(named)}.",
            )
        if len(stops) > MOST_STOPS:
            remarks.append(f"After {MOST_STOPS} steps, this view stops only at findings.")
        found_at = {finding.step for finding in findings if finding.step in ours}
        stops = sorted({*stops[:MOST_STOPS], *ours[-1:], *(k for k in found_at if k is not None)})
        self.footer = left_out(*remarks)

        frames, done = [self._frame("Before the dispatch", [], [], -1)], 0
        jumps: dict[Finding, int] = {}
        for stop in stops:
            passed, done = steps[done : stop + 1], stop + 1
            stale = []
            for step in passed:
                stale += self.replay.stale_reads(step) if self.may_be_stale else []
                self.replay.apply(step)
            passed = [step for step in passed if self.replay.ours(step.invocations).any()]
            here = [finding for finding in findings if finding.step == stop]
            jumps |= dict.fromkeys(here, len(frames))
            caption = self._caption(passed) + "".join(f": {read}" for read in stale[:1])
            caption += f", among {len(stale)} stale reads" * (len(stale) > 1)
            frames.append(self._frame(caption, passed, here, stop))
        self.replay.finish()
        ending = "After the dispatch" if self.run.finished else "The dispatch did not finish"
        ending += f": {counted(len(findings), 'finding') if findings else 'no findings'}"
        if self.elsewhere:
            ending += f", and {len(self.elsewhere)} in other dispatches"
        frames.append(self._frame(ending, [], [*findings, *self.elsewhere], len(steps)))
        end = len(frames) - 1  # It lists every finding.
        buttons = [(_label(each), jumps.get(each, end)) for each in [*findings, *self.elsewhere]]
        if len(buttons) > MOST_BUTTONS:
            buttons[MOST_BUTTONS - 1 :] = [(f"! {len(buttons) - MOST_BUTTONS + 1} more", end)]
        histories = {key: note for panel in self.panels for key, note in panel.histories().items()}
        return Content(
            tuple(frames), buttons[0][1] if buttons else 1, 1.5, histories, tuple(buttons)
        )

    def _caption(self, passed: Sequence[Step]) -> str:
        last = passed[-1]
        active = int(self.replay.ours(last.invocations).sum())
        who = f"{active} of {self.replay.size} invocations"
        if self.replay.size == 1:
            who = f"workgroup {self.replay.workgroup}"
        if last.barrier:
            kind = "" if last.barrier == "workgroup" else f"{last.barrier} "
            return f"Line {last.location.line}: {who} at the {kind}barrier"
        if last.location in self.fences:
            return f"Line {last.location.line}: {who} at the fence, which waits for nobody"
        return f"Line {last.location.line}, run by {who}"

    def _frame(
        self, caption: str, passed: Sequence[Step], findings: Sequence[Finding], stop: int
    ) -> ViewFrame:
        places = [step.location for step in passed]
        here = [finding for finding in findings if finding not in self.elsewhere]
        left = [
            source_panel(self.run.kernel, places, here),
            self._variables(passed),
            self._printed(stop),
        ]
        arrays = []
        for panel in self.panels:
            drawn = panel.draw(passed, self.invocation, _faults(panel.array, here))
            arrays += ['<div class="panel">', *drawn, "</div>"]
        messages = [tag("pre", escape(finding.message), class_="finding") for finding in findings]
        # Frames share the parts that are equal, so these are not joined.
        parts = (
            '<div class="debugger">',
            tag(
                "div", *messages, class_="findings scroller", hidden=None if messages else "hidden"
            ),
            *('<div class="halves"><div>', *left, '</div><div><div class="memory scroller">'),
            *(*arrays, self._lanes(passed, here), "</div>", _LEGEND, "</div></div>"),
            *(self.footer, "</div>"),
        )
        return ViewFrame(parts, caption)

    def _printed(self, stop: int) -> str:
        end = len(self.detail.steps)
        said = [line for line in self.printed if (end if line.step is None else line.step) <= stop]
        if not said:
            return ""
        lines = [
            f"{self.replay.who(line.invocation)}: {line.text}" for line in said[-MOST_PRINTED:]
        ]
        remark = f"the last {MOST_PRINTED} of " * (len(said) > MOST_PRINTED) + counted(
            len(said), "line"
        )
        shown = tag("div", escape("\n".join(lines)), class_="printed")
        return tag("div", heading("Printed", remark), shown)

    def _lanes(self, passed: Sequence[Step], findings: Sequence[Finding]) -> str:
        """Who ran the step; or, over several steps, who touched memory in them."""
        touching = [access.invocations for step in passed for access in step.accesses]
        several = len(passed) > 1 and bool(touching)
        runs = touching if several else [step.invocations for step in passed[-1:]]
        active = {who for run in runs for who in run.tolist()}
        named = {who for finding in findings for who in finding.invocations}
        size, first = self.replay.size, self.replay.first
        side, across = (20, 16) if size <= 32 else (9, 32)
        if 4 <= (width := self.run.kernel.workgroup_size[0]) < min(size, across):
            across = width
        shapes = []
        for local in range(size):
            busy = first + local in active
            tip = self.replay.who(first + local)
            tip += (": active" if busy else ": idle") + ", in the finding" * (
                first + local in named
            )
            item = Item(tip, pick=("invocation", local))
            style = (
                "marked" if first + local == self.invocation else "wrong" * (first + local in named)
            )
            color = colors.PALETTE["red" if first + local in named else "green" if busy else "grey"]
            cell = DrawnCell((str(local) * (side > 9),), item, color, 0.6 if busy else 0.0, style)
            row, column = divmod(local, across)
            shapes.append(
                draw_cell(cell, 2 + column * (side + 2), 2 + row * (side + 2), side, side)
            )
        remark = f"filled if they {'touched memory' if several else 'ran'}"
        title = heading("Invocations", remark, when_live="; click one to follow it")
        drawing = svg(
            min(size, across) * (side + 2) + 2, (row + 1) * (side + 2) + 2, shapes, "invocations"
        )
        return tag("div", title, drawing, class_="panel")

    def _variables(self, passed: Sequence[Step]) -> str:
        changed = {}
        for step in passed:
            for lane in np.flatnonzero(step.invocations == self.invocation):
                for assignment in step.assignments:
                    changed[_name(assignment.variable)] = number(assignment.values[lane], 6)
            for access in step.accesses:
                if access.memory.space == "local" and access.kind == "write":
                    for who, at, value in self.replay.touches(access):
                        if who == self.invocation:
                            name = element_name(access.memory, access.memory.shape, at, access.leaf)
                            changed[name] = number(value, 6)
        self.variables |= changed
        chips = [
            tag("span", escape(f"{name} = {value}"), class_="changed" if name in changed else "")
            for name, value in self.variables.items()
        ]
        name = self.replay.who(self.invocation).capitalize()
        title = heading(name, "its variables; its accesses are outlined")
        return tag("div", title, tag("div", *chips, class_="variables scroller"))


_LEGEND = colors.legend(
    *(
        colors.swatch(f"{kind[0].upper()} {kind}", colors.PALETTE[color])
        for kind, color in ACCESS_COLORS.items()
    ),
    colors.swatch("? unwritten", colors.PALETTE["grey"], dashed=True),
    tag("span", "Click an element for its history."),
)


def _name(variable: scalar_tree.Variable) -> str:
    return f"{variable.helper}: {variable.name}" if variable.helper else variable.name


def _label(finding: Finding) -> str:
    lines = sorted({place.line for place in (finding.location, finding.other_location) if place})
    return f"! {finding.kind}, line{'s' * (len(lines) > 1)} {' and '.join(map(str, lines))}"


def _faults(array: Array, findings: Sequence[Finding]) -> list[int]:
    """The elements of this array that findings name."""
    names = [memory.name for memory in array.memories]
    return [
        int(np.ravel_multi_index(finding.index, array.shape))
        for finding in findings
        if finding.array in names
        and finding.index is not None
        and len(finding.index) == len(array.shape)
        and all(0 <= at < extent for at, extent in zip(finding.index, array.shape, strict=True))
    ]
