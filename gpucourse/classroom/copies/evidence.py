"""Weighs what two students' answers share, in bits: the odds of a copy against chance.

A shared trait speaks for a copy by how rare it is in the class. A trait that only one of the two
has speaks against it, which keeps two who merely chose the same unusual method apart. The weights
were chosen on the classes that docs/copies.md describes.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpucourse.classroom.copies.traits import SHAPE, SPELLING, last_byte

Bits = NDArray[np.float64]  # Against each student. They are known by their number in the class.
Answers = Mapping[int, NDArray[np.int64]]

_KEPT = 0.8  # The chance that a trait survives a copy's disguise.
# A small class says little of what is rare, so this many imagined students join it.
_IMAGINED = 4
_USUAL, _UNUSUAL = 0.5, 0.3  # The share of them who write a known solution's trait, or another.
_PUBLISHED = 0.2  # What a published solution's trait counts for.
_ONE_SENTENCE = 5  # In bits. Honest students do meet in one.
_MOST_FOR_WORDS = 12  # Two who quote one page share many sentences at a stroke.
_MOST_BY_CHANCE = 15  # In bits. Past this, the likeness of a class is a file that went round.


@dataclass(frozen=True)
class _Weighing:
    """Many traits follow from one choice, so it is the ratio of shared to unshared that counts."""

    bits: float  # For each doubling of that ratio.
    shared: float  # These two are added to its sides, so that a short answer says little.
    unshared: float
    even: float  # The ratio that speaks neither for a copy nor against.
    by_size: float  # Bits taken off the whole, each time the class doubles.
    by_class: float  # And this share of how alike its strangers are.


# Honest students meet in their shapes far more often than in every spelling.
_WEIGHINGS = {
    SPELLING: _Weighing(bits=2, shared=1, unshared=0.25, even=5, by_size=1, by_class=0.5),
    SHAPE: _Weighing(bits=4, shared=2, unshared=2, even=3, by_size=1.7, by_class=1),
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
        shared = self._holders.shared(student, self._worth)
        return np.clip(shared - _ONE_SENTENCE, 0, _MOST_FOR_WORDS)


class CodeScale:
    """For one exercise, and either its spellings or its shapes."""

    def __init__(
        self,
        kind: int,
        answers: Answers,
        students: int,
        usual: Collection[int],
        published: Collection[int],
    ) -> None:
        """`usual` traits are those of any solution."""
        self._weighing = _WEIGHINGS[kind]
        answers = {n: each[last_byte(each) == kind] for n, each in answers.items()}
        self._has_answer = np.isin(np.arange(students), [n for n in answers if len(answers[n])])
        self._holders = _Holders(answers, students)
        traits = self._holders.traits
        chance = self._holders.chance(np.where(np.isin(traits, list(usual)), _USUAL, _UNUSUAL))
        discount = np.where(np.isin(traits, list(published)), _PUBLISHED, 1)
        self._gain = np.log2(_KEPT / chance) * discount
        self._loss = np.log2((1 - chance) / (1 - _KEPT))
        self._at_stake = self._holders.held(self._loss)

    def against_all(self, student: int) -> Bits:
        """0 where either has no answer."""
        weighing, stake = self._weighing, (self._at_stake + self._at_stake[student]) / 2
        unshared = np.maximum(stake - self._holders.shared(student, self._loss), 0)
        shared = self._holders.shared(student, self._gain)
        ratio = (shared + weighing.shared) / (unshared + weighing.unshared)
        bits = weighing.bits * np.log2(ratio / weighing.even)
        return np.where(self._has_answer & self._has_answer[student], bits, 0)


class PooledScale:
    """For all the exercises, and either their spellings or their shapes."""

    def __init__(self, kind: int, scales: Mapping[str, CodeScale], students: int) -> None:
        self._scales, self._students = scales, students
        weighing = _WEIGHINGS[kind]
        self._by_chance = weighing.by_size * math.log2(max(students, 1))
        self._by_chance += weighing.by_class * self._among_strangers()

    def against_all(self, student: int) -> tuple[Bits, dict[str, Bits]]:
        """The whole, beyond what chance does in this class, and what each exercise says alone."""
        whole, parts = self._pooled(student)
        return whole - self._by_chance, parts

    def _pooled(self, student: int) -> tuple[Bits, dict[str, Bits]]:
        parts = {name: scale.against_all(student) for name, scale in self._scales.items()}
        # A copier is as likely to have written any one alone, so an unlike one costs a bit at most.
        either = (np.logaddexp2(bits, 0) - 1 for bits in parts.values())
        return sum(either, np.zeros(self._students)), parts

    def _among_strangers(self) -> float:
        """Even a copier's second nearest is usually a stranger, so those show what chance does."""
        if self._students < 3:
            return 0
        runners_up = [np.sort(np.delete(self._pooled(n)[0], n))[-2] for n in range(self._students)]
        return float(np.clip(np.quantile(runners_up, 0.9), 0, _MOST_BY_CHANCE))
