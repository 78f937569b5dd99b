"""The jobs on arrays of u32: their inputs, how each side runs them, and the right result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucourse import algorithms
from gpucourse.algorithms.copying import copy

Arrays = tuple[NDArray[Any], ...]  # Of u32.
BINS = 256


@dataclass(frozen=True)
class Job:
    name: str
    inputs: Callable[[int], Arrays]
    output_lengths: Callable[[int], tuple[int, ...]]
    ours: Callable[..., Any]  # Takes the input buffers, the output buffers, and a Scratch.
    cub: str  # The function in cuda/baseline.cu.
    numpy: Callable[..., Arrays]  # Gives what each output starts with.


@lru_cache(maxsize=1)
def _random(n: int) -> NDArray[np.uint32]:
    return np.random.default_rng(n).integers(0, 2**32, n, dtype=np.uint32)


def _one(value: Any) -> NDArray[np.uint32]:
    return np.array([value], np.uint32)


def _histogram(name: str, inputs: Callable[[int], Arrays]) -> Job:
    return Job(
        name,
        inputs,
        lambda n: (BINS,),
        lambda x, out, scratch: algorithms.histogram(x, BINS, out=out, scratch=scratch),
        "histogram",
        lambda x: (np.bincount(x, minlength=BINS).astype(np.uint32),),
    )


def _compacted(x: NDArray[np.uint32], flags: NDArray[np.uint32]) -> Arrays:
    kept = x.compress(flags != 0)
    return kept, _one(len(kept))


def _sorted_pairs(keys: NDArray[np.uint32], positions: NDArray[np.uint32]) -> Arrays:
    """The values are positions, so sorting key and value as one number is a stable sort."""
    joined = np.sort(keys.astype(np.uint64) << np.uint64(32) | positions)
    return (joined >> np.uint64(32)).astype(np.uint32), joined.astype(np.uint32)


JOBS = (
    Job(
        "copy",
        lambda n: (_random(n),),
        lambda n: (n,),
        lambda x, out, scratch: copy(x, out, len(x)),
        "copy",
        lambda x: (x.copy(),),
    ),
    Job(
        "sum",
        lambda n: (_random(n),),
        lambda n: (1,),
        lambda x, out, scratch: algorithms.reduce(x, out=out, scratch=scratch),
        "sum",
        lambda x: (_one(x.sum(dtype=np.uint32)),),
    ),
    Job(
        "exclusive scan",
        lambda n: (_random(n),),
        lambda n: (n,),
        lambda x, out, scratch: algorithms.exclusive_scan(x, out=out, scratch=scratch),
        "scan",
        lambda x: (x.cumsum(dtype=np.uint32) - x,),
    ),
    _histogram("histogram, uniform", lambda n: (_random(n) % BINS,)),
    _histogram("histogram, one bin", lambda n: (np.full(n, 7, np.uint32),)),
    Job(
        "compaction",
        lambda n: (_random(n), _random(n) >> 31),
        lambda n: (n, 1),
        lambda x, flags, out, count, scratch: algorithms.compact_into(
            x, flags, out, count, scratch=scratch
        ),
        "compact",
        _compacted,
    ),
    Job(
        "sort keys",
        lambda n: (_random(n),),
        lambda n: (n,),
        lambda keys, out, scratch: algorithms.sort(keys, out=out, scratch=scratch),
        "sort",
        lambda keys: (np.sort(keys),),
    ),
    Job(
        "sort pairs",
        lambda n: (_random(n), np.arange(n, dtype=np.uint32)),
        lambda n: (n, n),
        lambda keys, values, out_keys, out_values, scratch: algorithms.sort_pairs(
            keys, values, out=(out_keys, out_values), scratch=scratch
        ),
        "sort_pairs",
        _sorted_pairs,
    ),
)
