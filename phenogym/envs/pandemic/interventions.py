"""The twelve interventions of the Oxford tracker (Hale et al. 2021), and what both models of an epidemic share."""

from typing import NamedTuple, Protocol

import numpy as np

# Its code, its column's title, our word for it, its highest level, and a cost for each level that we made up.
_TABLE = (
    ("C1", "School closing", "schools", 3, 1.6),
    ("C2", "Workplace closing", "workplaces", 3, 2.4),
    ("C3", "Cancel public events", "events", 2, 0.5),
    ("C4", "Restrictions on gatherings", "gatherings", 4, 0.6),
    ("C5", "Close public transport", "transport", 2, 1.0),
    ("C6", "Stay at home requirements", "staying home", 3, 2.2),
    ("C7", "Restrictions on internal movement", "movement", 2, 1.0),
    ("C8", "International travel controls", "travel", 4, 0.7),
    ("H1", "Public information campaigns", "information", 2, 0.2),
    ("H2", "Testing policy", "testing", 3, 0.7),
    ("H3", "Contact tracing", "tracing", 2, 0.7),
    ("H6", "Facial Coverings", "masks", 4, 0.4),
)
CODES, TITLES, NAMES, _HIGHEST, COSTS = zip(*_TABLE, strict=True)
HIGHEST, COUNT = np.array(_HIGHEST), len(_TABLE)
LOOKBACK, WEEK = 21, 7  # days
PEOPLE = 100_000.0
"""Cases are counted for each day, among this many."""
FEW = 0.1  # cases; it is added before a logarithm is taken


class Start(NamedTuple):
    name: str
    cases: np.ndarray  # (LOOKBACK,)
    levels: np.ndarray  # (LOOKBACK, COUNT)
    state: np.ndarray
    """What the model knows of the region, and a policy does not."""


class Model(Protocol):
    @property
    def state_size(self) -> int: ...

    def start(self, rng: np.random.Generator) -> Start: ...

    def advance(
        self, lanes: np.ndarray, first: np.ndarray, last: np.ndarray, states: np.ndarray, streams: np.ndarray,
        levels: np.ndarray, cases: np.ndarray,
    ) -> None:  # fmt: skip
        """Fill in each lane's `cases` (lanes, days), from its `first` day to before its `last`."""
