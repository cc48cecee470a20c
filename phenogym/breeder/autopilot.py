"""Letting evolution run: some generations of NEAT for distance, in a thread, from the robots that were chosen."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from phenogym.breeder.offspring import SIZE
from phenogym.breeder.robots import Robots
from phenogym.breeder.studio import Studio
from phenogym.errors import InputError
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.populations.population import Population


class Autopilot:
    """The best so far go on the page after each generation, and before a record is announced, so a kill loses none."""

    def __init__(self, studio: Studio) -> None:
        self._studio, self._stopping = studio, threading.Event()
        self._thread: threading.Thread | None = None
        self.progress: dict[str, Any] | None = None
        """None unless it is running."""
        self.error = ""
        """Why the last run broke off, if it did."""

    def start(self, chosen: Sequence[str], generations: int) -> None:
        robots = self._studio.kind
        if not isinstance(robots, Robots):
            raise InputError("Pictures have no fitness but your eye, so evolution cannot run by itself.")
        parents = [*map(self._studio.store.member, chosen)]
        population = Population(start_from=parents, size=SIZE, seed=self._studio.next_seed())
        self.progress, self.error = {"done": 0, "total": generations * SIZE, "best": 0.0}, ""
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, args=(robots, population, chosen, generations), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Waits for the body that is being simulated. The caller must not hold the studio's lock."""
        self._stopping.set()
        if self._thread:
            self._thread.join()

    def _run(self, robots: Robots, population: Population, chosen: Sequence[str], generations: int) -> None:
        try:
            self._evolve(robots, population, chosen, generations)
        except Exception as error:  # such as a full disk, which the page must hear of
            self.error = f"Evolution stopped: {error}"
        finally:
            self.progress = None

    def _evolve(self, robots: Robots, population: Population, chosen: Sequence[str], generations: int) -> None:
        studio = self._studio
        began_at, founders = studio.state.shown, [robots.sketch(studio.store.member(member)) for member in chosen]
        tried: dict[bytes, tuple[float, EvolvedPolicy, list[str]]] = {}  # by body
        for generation in range(1, generations + 1):
            fitness = []
            for count, member in enumerate(population.ask(), 1):
                if self._stopping.is_set():
                    return
                fitness.append(distance := robots.distance(member))
                sketch = robots.sketch(member)
                nearest = chosen[int(np.argmin([robots.unlikeness(sketch, founder) for founder in founders]))]
                tried.setdefault(sketch.astype(bool).tobytes(), (distance, member, [nearest]))
                assert self.progress
                if distance > (best := self.progress["best"]) or count == SIZE:
                    tried = dict(sorted(tried.items(), key=lambda item: -item[1][0])[:SIZE])
                    _, members, parents = zip(*tried.values(), strict=True)
                    with studio.lock:
                        studio.show(members, chosen, parents, generations=generation, previous=began_at)
                self.progress = self.progress | {"done": self.progress["done"] + 1, "best": max(best, distance)}
            population.tell(fitness)
