"""Runs an answer on one case in the simulator, and lists all that was wrong with that run."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gpucourse import simulator
from gpucourse.grading import limits, picture
from gpucourse.grading.cases import Case
from gpucourse.grading.expected import Mismatch, Tolerance, compare
from gpucourse.grading.host import Host, HostBuffer, leaf_values
from gpucourse.grading.problem import Aspect, Problem
from gpucourse.grading.shown_inputs import shown_inputs
from gpucourse.language import layout, reinterpret
from gpucourse.language.source import CourseError, LimitError, Location
from gpucourse.language.storage import Storage
from gpucourse.lowering import scalar_tree

_FINDINGS_SHOWN = 3


class _Unfinished(Exception):
    """A dispatch never ended, so the host cannot go on."""


class Trial(Host):
    def __init__(
        self,
        kernels: Mapping[str, scalar_tree.Kernel],
        case: Case,
        options: simulator.Options,
        budgeted: bool,
    ) -> None:
        super().__init__(kernels, case)
        self._budgets = case.exercise.budgets if budgeted else ()
        self.trace = simulator.Trace(options, tuple(budget.measure for budget in self._budgets))
        self._bindings: list[dict[str, HostBuffer]] = []  # Of each dispatch, by parameter.
        # An answer in WGSL may take a buffer's bytes as another type.
        self._views: dict[Storage, list[Storage]] = defaultdict(list)
        self._was_steered = False  # Whether the host has looked at what a kernel wrote.

    @property
    def effort(self) -> int:
        return sum(dispatch.effort for dispatch in self.trace.dispatches)

    def problems(self) -> list[Problem]:
        """Runs the case. Causes come before their effects: findings, then wrong output."""
        wrong: list[Problem] = []
        try:
            outputs = self._drive()
        except _Unfinished:
            stalled = self._findings()
            return [*stalled, self._problem("right", "unfinished", "The dispatch never ended.")]
        except Exception as error:
            if isinstance(error, LimitError) or not self._was_steered:
                raise
            message = f"The host could not go on with what your kernels wrote: {error}"
            wrong.append(self._problem("right", "wrong-output", message))
        else:
            differences = (self._difference(name, array) for name, array in outputs.items())
            wrong += [problem for problem in differences if problem][:1]
        return [*self._findings(), *self._trespasses(), *wrong, *self._overruns()]

    def read(self, array: HostBuffer) -> Any:
        self._was_steered = True
        return super().read(array)

    def _launch(
        self, kernel: scalar_tree.Kernel, groups: tuple[int, int, int], arguments: Sequence[Any]
    ) -> None:
        if len(self.trace.dispatches) >= limits.DISPATCHES:
            raise CourseError(f"One case may make at most {limits.DISPATCHES} dispatches.")
        invocations = math.prod(groups) * kernel.invocations_per_workgroup
        invocations += sum(dispatch.invocations for dispatch in self.trace.dispatches)
        if min(groups) < 0 or invocations > limits.INVOCATIONS:
            raise CourseError(f"{kernel.name} cannot be checked with {groups} workgroups.")
        if 0 in groups:
            return
        values = [
            self._view(argument.storage, parameter)
            if isinstance(parameter, scalar_tree.BufferParameter)
            else leaf_values(argument, parameter.type)
            for parameter, argument in zip(kernel.parameters, arguments, strict=True)
        ]
        pairs = zip(kernel.parameters, arguments, strict=True)
        self._bindings.append(
            {p.name: given for p, given in pairs if isinstance(given, HostBuffer)}
        )
        simulator.run(kernel, groups, values, self.trace)
        for argument, value in zip(arguments, values, strict=True):
            if isinstance(value, Storage):
                reinterpret.copy_back(value, argument.storage)
        allowed = self.trace.options.effort_limit
        if allowed is not None and self.effort >= allowed:
            raise LimitError(
                f"{kernel.name} takes more steps than a check allows, with {self._case}.",
                kernel.location,
            )
        if not self.trace.dispatches[-1].finished:
            raise _Unfinished

    def _view(self, whole: Storage, parameter: scalar_tree.BufferParameter) -> Storage:
        element = parameter.type.element
        if (element, parameter.type.rank) == (whole.element, len(whole.shape)):
            view = whole
        else:
            view = reinterpret.seen_as(whole, element, (whole.raw.size // layout.stride(element),))
        self._views[whole] += [view] * (view not in self._views[whole])
        return view

    def _findings(self) -> list[Problem]:
        return [
            self._problem("safe", finding.kind, self._worded(finding), finding.location)
            for finding in self.trace.findings[:_FINDINGS_SHOWN]
        ]

    def _worded(self, finding: simulator.Finding) -> str:
        """The simulator advises another way to make a buffer, but here the host makes them."""
        buffer = self._bindings[finding.dispatch].get((finding.array or "").partition(".")[0])
        if finding.kind != "uninitialized" or buffer is None or finding.index is None:
            return finding.message
        evidence = finding.message.split("\n")[:2]
        rows = self._views[buffer.storage][-1].shape[0]
        length = buffer.shape[0] * rows // buffer.storage.shape[0]  # In the answer's own elements.
        advice = (
            f"The data ends at element {length - 1}. What follows is padding: leave it."
            if finding.index[0] >= length
            else "An output does not start as zeros. Write each element before you read it."
        )
        return "\n".join([*evidence, advice])

    def _trespasses(self) -> Iterator[Problem]:
        for array, before in self._constant:
            count, raw = math.prod(array.shape), array.storage.raw
            if not before.startswith(raw[:count].data):
                changed = (raw != np.frombuffer(before, np.uint8).reshape(raw.shape)).any(axis=1)
                element = int(changed.argmax())
                writer, location = self._writer(array, element)
                message = f"{_element(array, element)} is an input, but it was changed.{writer}"
                yield self._problem("safe", "changed-input", message, location)
        for array in self._arrays:
            count, written = math.prod(array.shape), array.storage.written
            if written is not None and count < len(written) and written[count:].any():
                element = count + int(written[count:].any(axis=1).argmax())
                writer, location = self._writer(array, element)
                message = f"{_element(array, element)} lies past the data, but was written.{writer}"
                yield self._problem("safe", "out-of-bounds", message, location)

    def _difference(self, name: str, array: HostBuffer) -> Problem | None:
        in_hex = self._case.exercise.in_hex
        tolerance = self._case.exercise.tolerance or Tolerance(0, 0)
        mismatch = compare(self._case.expected[name], self._contents(array), tolerance)
        if isinstance(mismatch, Mismatch):
            problem = self._wrong_element(name, array, replace(mismatch, in_hex=name in in_hex))
            element = mismatch.origin[picture.first_wrong(mismatch)[0]]
            index = np.unravel_index(element, mismatch.shape)
            near = [(int(i) + 0.5) / n for i, n in zip(index, mismatch.shape, strict=True)]
        elif mismatch is not None:
            problem = self._problem("right", "wrong-output", f"{name} is wrong: {mismatch}.")
            near = []
        else:
            return None
        return replace(problem, inputs=shown_inputs(self._case.inputs, near, in_hex))

    def _wrong_element(self, name: str, array: HostBuffer, mismatch: Mismatch) -> Problem:
        position, leaf = picture.first_wrong(mismatch)
        element = int(mismatch.origin[position])
        expected, actual = picture.show(mismatch, position, leaf)
        scalar = _element(array, element, name) + layout.leaves(mismatch.element)[leaf].path
        writer, location = self._writer(array, element)
        if actual == picture.UNWRITTEN:
            message, location = f"{scalar} was never written. It should be {expected}.", None
        elif mismatch.is_sorted:
            message = (
                f"{name} may be in any order, but it holds other values than it should. Sorted, "
                f"it has {actual} (from {scalar}) where {expected} belongs.{writer}"
            )
        else:
            writer = writer or "\n  No invocation wrote it."
            message = f"{scalar} is {actual}, but should be {expected}.{writer}"
        count = int(mismatch.wrong.any(axis=1).sum())
        if len(mismatch.wrong) > 1:
            verb = "is" if count == 1 else "are"
            message += f"\n{count:,} of the {len(mismatch.wrong):,} elements {verb} wrong."
        drawn = picture.picture_of(name, mismatch)
        return self._problem("right", "wrong-output", message, location, drawn)

    def _overruns(self) -> Iterator[Problem]:
        for budget in self._budgets:
            overruns = (
                budget.overrun(dispatch.cost, math.prod(dispatch.groups), self._case.inputs)
                for dispatch in self.trace.dispatches
                if budget.kernel in (None, dispatch.kernel.name)
            )
            if overrun := next(filter(None, overruns), None):
                yield self._problem("efficient", "over-budget", *overrun)

    def _writer(self, array: HostBuffer, element: int) -> tuple[str, Location | None]:
        start = element * layout.stride(array.storage.element)
        places = ((view, start // view.raw.shape[1]) for view in self._views[array.storage])
        writers = [self.trace.last_writer(view, at) for view, at in places if at < len(view.raw)]
        writer = max(filter(None, writers), key=lambda each: each.dispatch, default=None)
        if writer is None:
            return "", None
        at = writer.location
        who = f"invocation {writer.local_index} of workgroup {writer.workgroup}"
        return f"\n  {who} wrote it last   line {at.line}   {at.code}", at

    def _problem(
        self,
        aspect: Aspect,
        kind: str,
        message: str,
        location: Location | None = None,
        drawn: picture.Picture | None = None,
    ) -> Problem:
        case = str(self._case)
        padded = {array.name: None for array in self._arrays if array.shape != array.storage.shape}
        if padded:
            case += f", and spare elements at the end of the buffer{'s' * (len(padded) > 1)} "
            case += " and ".join(padded)
        line, source = (location.line, location.source.name) if location else (None, "")
        return Problem(aspect, kind, message, line, source, case, drawn)


def _element(array: HostBuffer, flat: int, name: str = "") -> str:
    index = np.unravel_index(flat, array.storage.shape)
    return f"{name or array.name}[{', '.join(map(str, index))}]"
