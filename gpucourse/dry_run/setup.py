"""The inputs of one try, as they pass from dispatch to dispatch."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

from gpucourse.dry_run.entries import EntryPoint, Input
from gpucourse.dry_run.given import Given, given_for, is_buffer_name
from gpucourse.dry_run.guesses import Guesses, Scale
from gpucourse.dry_run.influences import GROUPS, SUBGROUPS, Cause
from gpucourse.dry_run.making import Held, MadeUp, Maker
from gpucourse.dry_run.request import Groups, PlannedDispatch, Request
from gpucourse.dry_run.scaling import leading_scales, scale_for
from gpucourse.language import layout
from gpucourse.language.axes import leading_axes
from gpucourse.language.reinterpret import leaves_in, seen_as
from gpucourse.language.source import CourseError
from gpucourse.lowering import scalar_tree
from gpucourse.simulator import Options
from gpucourse.simulator.dispatch import Argument

Plan = Sequence[tuple[PlannedDispatch, EntryPoint]]

MOST_INVOCATIONS = 1 << 24  # Of one dispatch.
_OVERRIDES = Cause("overrides")  # They are constants by now, so they may be behind anything.


@dataclass(frozen=True)
class ReadyDispatch:
    entry: EntryPoint
    scale: Scale
    arguments: list[Argument]
    _made_up: dict[Cause, list[MadeUp]]  # Its keys have no offsets.
    _inherited: dict[Cause, list[MadeUp]]

    @property
    def made_up(self) -> list[MadeUp]:
        return [each for listed in self._made_up.values() for each in listed]

    def behind(self, causes: Iterable[Cause]) -> list[MadeUp]:
        """What was made up, among these causes."""
        found: set[MadeUp] = set()
        for cause in (*causes, _OVERRIDES):
            key, is_value = Cause(cause.aspect, cause.name), cause.aspect == "value"
            listed = self._made_up.get(key, ())
            found.update(each for each in listed if not is_value or each.lies_at(cause.offset))
            found.update(self._inherited.get(key, ()))
        return sorted(found, key=lambda each: (each.name, each.aspect, each.value))


class Setup:
    def __init__(self, plan: Plan, request: Request, guesses: Guesses) -> None:
        self._request, self._guesses = request, guesses
        self._held: dict[Hashable, Held] = {}
        asked = ((entry, *self._asked_of(planned, entry)) for planned, entry in plan)
        self._leading = leading_scales(asked, guesses.fills_the_grid) if len(plan) > 1 else []
        self.by_name: dict[str, Held] = {}

    def prepare(self, planned: PlannedDispatch, entry: EntryPoint) -> ReadyDispatch:
        """Call it just before the dispatch runs, since it writes what that dispatch sets."""
        names, own = _names_and_settings(planned, entry)
        groups, given = self._asked_of(planned, entry)
        scale = scale_for(entry, groups, given, self._leading, self._guesses.fills_the_grid)
        _require_few(entry, scale)

        held = {}
        for target, name in names.items():
            # In Python, parameters of two kernels may share a name and nothing else.
            key = name if target.resource else (name, target.element, target.rank)
            news = given_for(target, name, own) if key in self._held else given[target]
            if key not in self._held or news.is_whole:
                self._held[key] = Maker(entry, scale, self._guesses).make(target, name, news)
            held[target] = self.by_name[name] = self._held[key]
            held[target].set_values(news)

        ready = ReadyDispatch(
            entry,
            scale,
            [_argument(each, target) for target, each in held.items()],
            self._made_up(entry, held, None if groups else scale),
            {Cause("value", target.name): list(each.inherited) for target, each in held.items()},
        )
        for target, each in held.items():
            if target.name in entry.written and target.memory:
                causes = {GROUPS, *entry.influences.of_contents(target.memory)}
                each.inherited = list({*each.inherited, *ready.behind(causes)})
        return ready

    def _asked_of(
        self, planned: PlannedDispatch, entry: EntryPoint
    ) -> tuple[Groups | None, dict[Input, Given]]:
        names, own = _names_and_settings(planned, entry)
        settings = {**self._request.settings, **own}
        given = {target: given_for(target, name, settings) for target, name in names.items()}
        return planned.groups or self._request.groups, given

    def _made_up(
        self, entry: EntryPoint, held: dict[Input, Held], scale: Scale | None
    ) -> dict[Cause, list[MadeUp]]:
        overrides = entry.made_up_overrides.items()
        found = {_OVERRIDES: [MadeUp("override", name, str(value)) for name, value in overrides]}
        if scale:
            found[GROUPS] = [MadeUp("workgroups", entry.kernel.name, _in_words(scale))]
        if self._request.subgroup_size is None and SUBGROUPS in entry.influences.of_results():
            found[SUBGROUPS] = [MadeUp("subgroup size", "", str(Options.subgroup_size))]
        for target, each in held.items():
            found[Cause("size", target.name)] = [x for x in each.made_up if x.aspect == "size"]
            if target.name in entry.read:
                found[Cause("value", target.name)] = [x for x in each.made_up if x.aspect != "size"]
        return found


def _names_and_settings(
    planned: PlannedDispatch, entry: EntryPoint
) -> tuple[dict[Input, str], dict[str, str]]:
    """The buffer that each input gets, and what else this dispatch sets."""
    names = {target: _bound_to(target, planned) for target in entry.inputs.values()}
    return names, {k: text for k, text in planned.settings.items() if text not in names.values()}


def _bound_to(target: Input, planned: PlannedDispatch) -> str:
    """The name of the buffer that an input gets, as `source=b` chooses."""
    other = planned.settings.get(target.name, "")
    return other if target.kind in ("storage", "texture") and is_buffer_name(other) else target.name


def _require_few(entry: EntryPoint, scale: Scale) -> None:
    if (invocations := math.prod(scale.grid)) > MOST_INVOCATIONS:
        raise CourseError(
            f"{_in_words(scale)} workgroups of {entry.kernel.name} are {invocations:,} "
            f"invocations, and the limit is {MOST_INVOCATIONS:,}. Most faults show with a few."
        )


def _in_words(scale: Scale) -> str:
    return ",".join(map(str, leading_axes(scale.groups)))


def _argument(held: Held, target: Input) -> Argument:
    storage = held.storage
    if isinstance(target.parameter, scalar_tree.UniformParameter):
        return leaves_in(storage.raw.tobytes(), target.element)
    if target.kind == "texture" and (storage.element, len(storage.shape)) != (
        target.element,
        target.rank,
    ):
        raise CourseError(f"{target} cannot take `{held.name}`, whose texels are of another kind.")
    if storage.element == target.element:
        return storage
    return seen_as(storage, target.element, (storage.raw.size // layout.stride(target.element),))
