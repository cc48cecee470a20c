"""Saves a run's generations: each at once, or quick ones several at a time."""

import time
from typing import NamedTuple

from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import Record, RunFolder
from phenogym.storage.archives import Arrays


class _Unsaved(NamedTuple):
    records: tuple[Record, ...] = ()
    timings: tuple[Record, ...] = ()
    champion: EvolvedPolicy | None = None
    blueprint: Blueprint | None = None
    state: Arrays | None = None


class Journal:
    """Holds on to the state after the last whole generation, so that an error or Ctrl-C in the next loses nothing."""

    def __init__(self, evolution: Evolution, folder: RunFolder) -> None:
        self._evolution, self._folder = evolution, folder
        self._unsaved, self._saved_champion, self._saved_at = _Unsaved(), evolution.champion, -float("inf")

    def add(self, record: Record, timing: Record) -> None:
        evolution, held = self._evolution, self._unsaved
        due = time.monotonic() - self._saved_at >= evolution.config.training.checkpoint_every
        state = evolution.state() if due else {name: array.copy() for name, array in evolution.state().items()}
        self._unsaved = _Unsaved(
            (*held.records, record), (*held.timings, timing), evolution.champion, evolution.blueprint, state
        )
        if due:
            self.flush()

    def flush(self) -> None:
        (records, timings, champion, blueprint, state), self._unsaved = self._unsaved, _Unsaved()
        if blueprint and state:
            new_champion = None if champion is self._saved_champion else champion
            self._folder.save_generations(self._evolution.config, blueprint, records, timings, new_champion, state)
            self._saved_champion, self._saved_at = champion, time.monotonic()
