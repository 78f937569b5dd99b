"""The inputs of one check, drawn from its seed."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from gpucourse.grading.exercise import Exercise, HardCase, Inputs, Largest, Size
from gpucourse.grading.expected import Expected
from gpucourse.language.source import CourseError

SHOWN_IN_FULL = 4


@dataclass(frozen=True, eq=False)
class Case:
    exercise: Exercise
    size: int | tuple[int, ...]
    generator: Inputs
    seed: int
    padding: int = 0  # Poisoned elements after the data of each buffer that allows them.
    hard: HardCase | None = None

    @property
    def is_largest(self) -> bool:
        return isinstance(self.hard, Largest)

    @cached_property
    def inputs(self) -> dict[str, Any]:
        values = self.generator(np.random.default_rng(self.seed), self.size)
        return dict(named("inputs", values))

    @cached_property
    def expected(self) -> dict[str, Expected]:
        # Copies, so that a reference may work in place.
        answers = self.call("reference", self.exercise.reference, **copy.deepcopy(self.inputs))
        return {name: _expected(answer) for name, answer in answers.items()}

    def call(
        self, field: str, function: Callable[..., object], /, *first: object, **inputs: object
    ) -> Mapping[str, Any]:
        """Calls the exercise's `reference` or `host`, which take the inputs by name."""
        try:
            return named(field, function(*first, **inputs))
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:  # From within the function.
                raise
            raise CourseError(
                f"`{field}` must take what `inputs` gives, which is {', '.join(inputs)}: {error}."
            ) from None

    @property
    def is_repeatable(self) -> bool:
        """Whether the same seed gives the same inputs again."""
        return _contents(self.inputs) == _contents(replace(self).inputs)

    def __str__(self) -> str:
        inputs = ", ".join(_describe(name, value) for name, value in self.inputs.items())
        return f"{inputs} ({self.hard.about})" if self.hard and not self.is_largest else inputs


def named(field: str, values: object) -> Mapping[str, Any]:
    if not isinstance(values, Mapping):
        given = "nothing" if values is None else f"a value of type {type(values).__name__}"
        raise CourseError(f'`{field}` must return a dict, as in {{"name": ...}}, but gave {given}.')
    return values


def _expected(answer: Any) -> Expected:
    """A single number stands for a buffer of one element."""
    expected = answer if isinstance(answer, Expected) else Expected(answer)
    if isinstance(expected.values, int | float | np.number):
        return replace(expected, values=np.array([expected.values]))
    return expected


def _contents(value: Any) -> object:
    if isinstance(value, Mapping):
        return {name: _contents(each) for name, each in value.items()}
    array = np.asarray(value)
    if array.dtype.names:
        return {name: _contents(array[name]) for name in array.dtype.names}
    return array.shape if array.dtype.hasobject else array.tobytes()


class _Cases(list[Case]):
    """A list to which there can be a weak reference."""


_in_use: WeakValueDictionary[tuple[Exercise, int], _Cases] = WeakValueDictionary()


@lru_cache(maxsize=1)
def cases_for(exercise: Exercise, seed: int) -> Sequence[Case]:
    """The same objects for as long as anyone holds them, so a class's answers share their inputs.

    They take megabytes, so nothing but the latest is held here.
    """
    return _in_use.get((exercise, seed)) or _in_use.setdefault(
        (exercise, seed), _Cases(_drawn(exercise, seed))
    )


def _drawn(exercise: Exercise, seed: int) -> list[Case]:
    """Every generator at every size, the smallest first, and then the hard cases.

    Every other case has padding.
    """
    rng = np.random.default_rng(seed)
    sizes = sorted((_draw(size, rng) for size in exercise.sizes), key=_volume)
    generators = [each for each in exercise.generators if not isinstance(each, HardCase)]
    drawn = [
        Case(
            exercise,
            size,
            generator,
            seed=int(rng.integers(1 << 32)),
            padding=int(rng.integers(1, 8)) if (row + column) % 2 else 0,
        )
        for row, size in enumerate(sizes)
        for column, generator in enumerate(generators)
    ]
    return drawn + _hard_cases(exercise)


@lru_cache(maxsize=1)  # A learner checks one exercise many times in a row.
def _hard_cases(exercise: Exercise) -> list[Case]:
    """They take nothing from the seed, so what one of them catches, it catches in every check."""
    fixed = [
        Case(exercise, hard.size, hard.inputs, seed=number, padding=3 * (number % 2), hard=hard)
        for number, hard in enumerate(exercise.hard_cases)
    ]
    return sorted(fixed, key=lambda case: case.is_largest)


def _draw(size: Size, rng: np.random.Generator) -> int | tuple[int, ...]:
    def count(choice: int | range) -> int:
        return choice[int(rng.integers(len(choice)))] if isinstance(choice, range) else choice

    return tuple(map(count, size)) if isinstance(size, tuple) else count(size)


def _volume(size: int | tuple[int, ...]) -> int:
    return math.prod(size) if isinstance(size, tuple) else size


def _describe(name: str, value: Any) -> str:
    if isinstance(value, dict):
        count = max(len(np.atleast_1d(field)) for field in value.values())
        if count > 1 and all(np.ndim(field) for field in value.values()):
            return f"{count:,} elements in {name}"
        return f"{name} with ({', '.join(_describe(*field) for field in value.items())})"
    array = np.asarray(value)
    extent = "×".join(f"{n:,}" for n in array.shape) + " element" + "s" * (array.shape != (1,))
    if array.dtype.kind not in "biuf":
        return f"{extent} in {name}" if array.ndim else name
    if array.ndim > 1:  # Its last axis may be that of a vector, so these are no elements.
        return f"{extent.replace('element', 'number')} in {name}"
    if array.size > SHOWN_IN_FULL:
        return f"{extent} in {name}"
    items = [f"{x:.6g}" if isinstance(x, float) else str(x) for x in array.ravel().tolist()]
    return f"{name} = [{', '.join(items)}]" if array.ndim else f"{name} = {items[0]}"
