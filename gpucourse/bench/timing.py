"""One way to time everything: ours, CUB's and NumPy's."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

_ROUNDS = 7
_ROUND_SECONDS = 0.02
_MOST_CALLS = 200
_SLOW_SECONDS = 0.5


class Contender(NamedTuple):
    run: Callable[[], object]
    wait: Callable[[], object] = lambda: None

    def one_round(self, calls: int) -> float:
        """Queues calls back to back and then waits once, so the time includes what each call
        costs the host wherever that is the limit."""
        run, start = self.run, time.perf_counter()
        for _ in range(calls):
            run()
        self.wait()
        return (time.perf_counter() - start) / calls

    def rounds(self) -> Callable[[], float]:
        """Warms up, and gives what times one more round."""
        self.one_round(1)  # Compiles. The second call may build a graph, which is not timed either.
        if self.one_round(1) > _SLOW_SECONDS and (once := self.one_round(1)) > _SLOW_SECONDS:
            return lambda: once
        calls = 1
        for _ in range(2):  # The first estimate is mostly the wait, which a round pays only once.
            calls = max(1, min(round(_ROUND_SECONDS / self.one_round(calls)), _MOST_CALLS))
        return lambda: self.one_round(calls)


def seconds_side_by_side(*contenders: Contender) -> list[float]:
    """Each one's median time for a call. They take turns, round by round, because a shared host's
    speed can halve from one second to the next."""
    timers = [contender.rounds() for contender in contenders]
    rounds = [[timer() for timer in timers] for _ in range(_ROUNDS)]
    return [statistics.median(own) for own in zip(*rounds, strict=True)]


def seconds_per_call(run: Callable[[], object], wait: Callable[[], object] = lambda: None) -> float:
    return seconds_side_by_side(Contender(run, wait))[0]
