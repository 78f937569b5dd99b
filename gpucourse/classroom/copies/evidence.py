"""Weighs what two students' answers share, in bits: the odds of a copy against chance.

A shared trait speaks for a copy by how rare it is in the class. A trait that only one of the two
has speaks against it, which keeps two who merely chose the same unusual method apart. The weights
were fitted to the classes that docs/copies.md describes.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpucourse.classroom.copies.traits import SHAPE, VALUE, last_byte

Bits = NDArray[np.float64]  # Against each student. They are known by their number in the class.
Answers = Mapping[int, NDArray[np.int64]]

_KEPT = 0.8  # The chance that a trait survives a copy's disguise.
# A small class says little of what is rare, so this many imagined students join it.
_IMAGINED = 4
_USUAL, _UNUSUAL = 0.5, 0.3  # The share of them who write a known solution's trait, or another.
_PUBLISHED = 0.2  # What a published solution's trait counts for.
_CROWDING = 0.28  # Bits taken off, each time the crowd of others with a like answer doubles.
_MOST_CROWDING = 10  # In bits, over all parts, since that crowd may have shared one file.
# Honest students meet in one part, but seldom in several. So past this, a bit counts half.
_IN_FULL = 3
_HABITS = 14  # Two who share a style show it in every part. Past this its bits count a quarter.
# The share of their parts that copiers take, and how many of them take that share.
_COPIERS = {0.55: 7 / 8, 0.3: 1 / 8}
_MOST_FOR_WORDS = 12  # Two who quote one page share many sentences at a stroke.


@dataclass(frozen=True)
class _Curve:
    """Many traits follow from one choice, so each further one counts for less."""

    bits: float  # For each doubling of their weight.
    unit: float

    def __call__(self, weight: Bits) -> Bits:
        return self.bits * np.log2(1 + weight / self.unit)


# Where it starts, what speaks for a copy, and against. Few disguises change a value.
_WEIGHTS = {
    VALUE: (0.7, _Curve(3.2, 1.6), _Curve(8, 1.5)),
    SHAPE: (-2.5, _Curve(8.7, 11.5), _Curve(3.4, 1.2)),
}


class _Holders:
    """Of each trait of one exercise or question."""

    def __init__(self, answers: Answers, students: int) -> None:
        self._students, self._answers = students, len(answers)
        self._owners = np.repeat(list(answers), [len(each) for each in answers.values()])
        self.traits, self._columns, self._counts = np.unique(
            np.concatenate(list(answers.values())), return_inverse=True, return_counts=True
        )
        in_order = self._owners[np.argsort(self._columns, kind="stable")]
        self._holders = np.split(in_order, np.cumsum(self._counts)[:-1])
        self._own = {n: np.searchsorted(self.traits, each) for n, each in answers.items()}

    def chance(self, expected: Bits) -> Bits:
        """The two who are compared are left out, or a copy would make itself look common."""
        others = np.maximum(self._counts - 2, 0) + _IMAGINED * expected
        return np.minimum(others / (max(self._answers - 2, 0) + _IMAGINED), _KEPT)

    def held(self, weights: Bits) -> Bits:
        return np.bincount(self._owners, weights[self._columns], self._students).astype(float)

    def shared(self, student: int, weights: Bits) -> Bits:
        columns = self._own.get(student, np.zeros(0, int))
        columns = columns[weights[columns] > 0]
        owners = np.concatenate([np.zeros(0, int), *(self._holders[each] for each in columns)])
        each = np.repeat(weights[columns], self._counts[columns])
        return np.bincount(owners, each, self._students).astype(float)


class WordScale:
    """Rewording proves nothing, so only what is shared counts. Long sentences recur less."""

    def __init__(self, answers: Answers, students: int) -> None:
        self._holders = _Holders(answers, students)
        words = np.minimum(last_byte(self._holders.traits), 20)
        self._worth = np.log2(_KEPT / self._holders.chance(0.5 ** (words / 1.5))) / 2

    def against_all(self, student: int) -> Bits:
        return np.minimum(self._holders.shared(student, self._worth), _MOST_FOR_WORDS)


class CodeScale:
    """For one exercise, and either its values or its shapes."""

    def __init__(
        self,
        kind: int,
        answers: Answers,
        students: int,
        usual: Collection[int],
        published: Collection[int],
    ) -> None:
        """`usual` traits are those of any solution."""
        self._start, self._for, self._against = _WEIGHTS[kind]
        answers = {n: each[last_byte(each) == kind] for n, each in answers.items()}
        self._has_answer = np.isin(np.arange(students), [n for n in answers if len(answers[n])])
        self._holders = _Holders(answers, students)
        traits = self._holders.traits
        chance = self._holders.chance(np.where(np.isin(traits, list(usual)), _USUAL, _UNUSUAL))
        discount = np.where(np.isin(traits, list(published)), _PUBLISHED, 1)
        self._gain = np.log2(_KEPT / chance) * discount
        self._loss = np.log2((1 - chance) / (1 - _KEPT))
        self._at_stake = self._holders.held(self._loss)
        self._crowds = np.array([_nearness(self._bits(n)).sum() for n in range(students)])

    def against_all(self, student: int) -> Bits:
        """Two rows: as the pair's answers stand, and less what the crowd around them explains."""
        bits = self._bits(student)
        crowds = np.broadcast_arrays(self._crowds, self._crowds[student])
        others = np.maximum(np.array(crowds) - _nearness(bits), 0) / len(bits)
        return np.array([bits, bits - _CROWDING * np.log2(1 + others).mean(axis=0) * (bits != 0)])

    def _bits(self, student: int) -> Bits:
        """0 against the student, and where either has no answer."""
        stake = (self._at_stake + self._at_stake[student]) / 2
        unshared = np.maximum(stake - self._holders.shared(student, self._loss), 0)
        shared = self._holders.shared(student, self._gain)
        bits = self._start + self._for(shared) - self._against(unshared)
        bits[student] = 0
        return np.where(self._has_answer & self._has_answer[student], bits, 0)


def _nearness(bits: Bits) -> Bits:
    """It is bounded, or the nearest would leave no digits for the rest of the crowd."""
    return np.where(bits == 0, 0, 4 ** np.minimum(bits, 20))


def pooled(exercises: Sequence[Sequence[Bits]]) -> tuple[Bits, list[Bits]]:
    """From `against_all` for each exercise's values and shapes. Gives the whole, and its parts."""
    values, shapes = (
        np.minimum(x, (x + _IN_FULL) / 2) for x in map(np.array, zip(*exercises, strict=True))
    )
    either = np.maximum(values, shapes)
    whole = _some_copied(either)
    by_shapes = whole - _some_copied(values)
    plain, crowded = whole - 0.75 * np.maximum(by_shapes - _HABITS, 0)
    return np.maximum(crowded, plain - _MOST_CROWDING), list(either[:, 1])


def _some_copied(parts: Bits) -> Bits:
    """A copier writes some parts alone, so one that is unlike says little."""
    odds = (
        np.log2(weight) + np.log2(share * 2**parts + 1 - share).sum(axis=0)
        for share, weight in _COPIERS.items()
    )
    return np.asarray(np.logaddexp2(*odds))
