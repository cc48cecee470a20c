"""Whether an evaluation is long enough to gain from worker processes."""

import math
from dataclasses import dataclass

from phenogym.workers import pool

WORTH_SENDING = 0.06  # seconds; a shorter evaluation spends more on its way to the workers and back than they save
WORTH_STARTING = 3.0  # seconds of such evaluations; about twice what it takes to start the workers


@dataclass
class Pace:
    """How long an evaluator's episodes have taken in this process. Results do not depend on where they are played."""

    latest: tuple[float, ...] = ()
    """Seconds an episode, in the last two evaluations. The lower one counts, since a first may compile kernels."""
    spent: float = 0.0
    """On evaluations that were worth sending."""

    def stays_here(self, episodes: int, lanes: int) -> bool:
        if len(self.latest) < 2:
            return episodes <= lanes
        seconds = episodes * min(self.latest)
        return seconds < WORTH_SENDING or not (pool.is_running() or self.spent + seconds > WORTH_STARTING)

    def record(self, episodes: int, seconds: float) -> None:
        expected = episodes * min(self.latest, default=-math.inf)
        self.spent += seconds if min(expected, seconds) > WORTH_SENDING else 0
        self.latest = (*self.latest[-1:], seconds / episodes)
