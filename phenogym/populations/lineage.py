"""The champion's ancestors, along the line of fitter parents. Only those that beat all before them are kept."""

import numpy as np

from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.members import Members
from phenogym.storage.archives import Arrays

MILESTONE = np.dtype([("generation", "<i8"), ("fitness", "<f8"), ("previous", "<i8")])
NONE = -1


class Lineage:
    def __init__(self, first: Members) -> None:
        self._ancestors = Members.join([first.take([])])
        self._milestones = np.zeros(0, MILESTONE)
        self._latest = np.full(len(first), NONE)  # the last milestone in the line of each member of the population
        self._champion = NONE

    def record(
        self, generation: int, members: Members, fitness: np.ndarray, champion: int | None, parents: np.ndarray | None
    ) -> None:
        """Note a generation, the index of its new champion if any, and the parents of the next if they are known."""
        if parents is None:
            return
        if type(members.genomes) is type(self._ancestors.genomes):  # a hybrid's line of CPPNs ends at its switch
            to_beat = np.append(self._milestones["fitness"], -np.inf)[self._latest]
            improved = np.flatnonzero(fitness > to_beat)
            new = np.zeros(len(improved), MILESTONE)
            new["generation"], new["fitness"], new["previous"] = generation, fitness[improved], self._latest[improved]
            self._latest[improved] = len(self._milestones) + np.arange(len(new))
            self._milestones = np.concatenate([self._milestones, new])
            self._ancestors = Members.join([self._ancestors, members.take(improved)])
        if champion is not None:
            self._champion = int(self._latest[champion])
        self.follow(parents)

    def follow(self, parents: np.ndarray | None) -> None:
        if parents is not None:
            self._latest = self._latest[parents]
            self._forget_dead_lines()

    def _forget_dead_lines(self) -> None:
        alive: set[int] = set()
        previous = self._milestones["previous"].tolist()
        for place in {*self._latest.tolist(), self._champion}:
            while place != NONE and place not in alive:
                alive.add(place)
                place = previous[place]
        kept = sorted(alive)
        renumbered = np.full(len(previous) + 1, NONE)  # the extra entry maps NONE to itself
        renumbered[kept] = np.arange(len(kept))
        self._ancestors, self._milestones = self._ancestors.take(kept), self._milestones[kept]
        self._milestones["previous"] = renumbered[self._milestones["previous"]]
        self._latest, self._champion = renumbered[self._latest], int(renumbered[self._champion])

    def line(self) -> list[tuple[int, float, EvolvedPolicy]]:
        """The champion's milestones, oldest first: generation, fitness and policy."""
        line, place = [], self._champion
        while place != NONE:
            generation, fitness, previous = self._milestones[place].tolist()
            line.append((generation, fitness, self._ancestors.policy(place)))
            place = previous
        return line[::-1]

    def state(self) -> Arrays:
        own = {"milestones": self._milestones, "latest": self._latest, "champion": np.array(self._champion)}
        return own | self._ancestors.arrays()

    def restore(self, state: Arrays, blueprint: Blueprint) -> None:
        self._milestones, self._latest = state["milestones"].astype(MILESTONE), state["latest"].copy()
        self._champion, self._ancestors = int(state["champion"]), Members.from_arrays(blueprint, state)
        if (self._milestones["previous"] >= np.arange(len(self._milestones))).any():
            raise ValueError("the lineage has a cycle")
