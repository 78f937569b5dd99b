"""Boils an answer down to traits that renaming, comments, layout and reordering leave alone.

A trait is a number that stands for one spelling of a statement, one shape of the code, or one
sentence. Its last byte tells the first two apart, or holds the sentence's length.
"""

from __future__ import annotations

import ast
import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gpucourse.classroom.copies.from_wgsl import statements_of
from gpucourse.classroom.copies.plain_form import plain_form
from gpucourse.classroom.copies.shapes import shapes_in
from gpucourse.classroom.copies.spellings import spellings_in
from gpucourse.classroom.excerpts import Passage, is_wgsl

Place = tuple[str, int]  # A source and a line in it.
Traits = dict[int, set[Place]]
_OneOrMany = TypeVar("_OneOrMany", int, NDArray[np.int64])

COMMENTS = "(comments)"  # Of the whole submission. It stands beside the exercises' names.
SHAPE, SPELLING = 1, 2
_FEWEST_WORDS = 5
_NUMBER = re.compile(r"-?\b\d+")
_LIKE_CODE = re.compile(r"=|\w[(\[]")  # Many leave the same line of a stub behind a #.


def traits_of(passages: Sequence[Passage], is_code: bool) -> Traits:
    return _of_code(passages) if is_code else _of_words(passages)


def last_byte(traits: _OneOrMany) -> _OneOrMany:
    return traits & 0xFF


def _trait(text: str, last: int) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=6).digest()
    return int.from_bytes(digest, "big") << 8 | min(last, 0xFF)


def _of_words(passages: Sequence[Passage]) -> Traits:
    traits: Traits = {}
    for passage in passages:
        for number, line in enumerate(passage.text.split("\n"), passage.line):
            for sentence in re.split(r"[.!?;]\s", line.casefold()):
                words = re.findall(r"\w+", sentence)
                if len(words) >= _FEWEST_WORDS and not _LIKE_CODE.search(sentence):
                    traits[_trait(" ".join(words), len(words))] = {(passage.source, number)}
    return traits


def _of_code(passages: Sequence[Passage]) -> Traits:
    """Code that does not parse has none."""
    passage_of: dict[ast.stmt, Passage] = {}
    for passage in passages:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            passage_of |= dict.fromkeys(ast.parse(passage.text).body, passage)
    traits: Traits = {}

    def add(kind: int, found: Iterable[tuple[ast.stmt, int, str]]) -> None:
        first_of: dict[str, str] = {}
        for function, line, text in sorted(found, key=lambda each: each[2]):
            # The steps of a loop that was written out differ in their numbers only: one counts.
            if first_of.setdefault(_NUMBER.sub("", text), text) == text:
                passage = passage_of[function]
                places = traits.setdefault(_trait(text, kind), set())
                places.add((passage.source, passage.line + line - 1))

    with suppress(RecursionError):
        passage_of |= statements_of([each for each in passages if is_wgsl(each)])
        add(SPELLING, spellings_in(list(passage_of)))  # Before the plain form changes the tree.
        add(SHAPE, shapes_in(plain_form(list(passage_of))))
    return traits
