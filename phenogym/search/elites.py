"""MAP-Elites (Mouret and Clune 2015): keep the best genome of each kind of behaviour, and breed from them all."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from phenogym.errors import InputError
from phenogym.search.base import generator_for, rankable
from phenogym.search.neat.settings import PopulationSettings
from phenogym.search.neat.variation import Parents, Variation
from phenogym.storage import Arrays, nest, unnest


class EliteSettings(PopulationSettings):
    map_elites: bool = False
    """Search with MAP-Elites in place of species, over two behaviour descriptors that run from 0 to 1."""
    elite_cells: Annotated[int, Field(ge=1, le=20)] = 8
    """Cells of its archive along each descriptor."""

    @model_validator(mode="after")
    def _one_search(self) -> Self:
        if self.map_elites and self.novelty:
            raise ValueError("map_elites and novelty are two different searches. Choose one.")
        return self


class EliteSearch:
    """A `Search`. Genomes may differ in size, so pyribs' archive holds only their places in `elites`."""

    def __init__(self, settings: EliteSettings, variation: Variation, seed: int) -> None:
        from ribs.archives import GridArchive  # slow to import, and not needed by workers

        self._settings, self._variation, self._seed, self._generation = settings, variation, seed, 0
        self._archive = GridArchive(solution_dim=1, dims=[settings.elite_cells] * 2, ranges=[(0, 1)] * 2)
        self._genomes = variation.initial(settings.population, generator_for(seed, 0))
        self.elites, self.fitness, self.behaviours = self._genomes.take([]), np.zeros(0), np.zeros((0, 2))

    def ask(self) -> Any:
        return self._genomes

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        if behaviours is None or behaviours.shape[1] != 2:
            raise InputError(
                'MAP-Elites needs two numbers from 0 to 1 in info["behaviour"] at the end of an episode. '
                "Add them to the environment, or set map_elites=false."
            )
        sound = np.flatnonzero(np.isfinite(rankable(fitness)) & np.isfinite(behaviours).all(axis=1))
        self._keep_best(
            type(self.elites).join([self.elites, self._genomes.take(sound)]),
            np.concatenate([self.fitness, fitness[sound]]),
            np.concatenate([self.behaviours, behaviours[sound]]),
        )
        self._generation += 1
        rng, count = generator_for(self._seed, self._generation), self._settings.population
        if len(self.elites):
            one, other = rng.integers(len(self.elites), size=(2, count))
            other = np.where(rng.random(count) < self._settings.crossover, other, one)
            first, second = np.where(self.fitness[other] > self.fitness[one], (other, one), (one, other))
            self._genomes = self._variation.breed(self.elites, Parents(first, second, np.zeros(count, np.bool_)), rng)
        else:
            self._genomes = self._variation.initial(count, rng)
        return {"elites": len(self.elites), "qd_score": float(self.fitness.sum())}

    def cells(self) -> np.ndarray:
        """(elites, 2): where each lies in the archive."""
        return self._archive.int_to_grid_index(self._archive.index_of(self.behaviours))

    def _keep_best(self, genomes: Any, fitness: np.ndarray, behaviours: np.ndarray) -> None:
        self._archive.clear()
        if len(fitness):
            self._archive.add(np.arange(len(fitness))[:, None], fitness, behaviours)
        kept = np.sort(self._archive.data("solution")[:, 0].astype(np.int64))
        self.elites, self.fitness, self.behaviours = genomes.take(kept), fitness[kept], behaviours[kept]

    def state(self) -> Arrays:
        return {
            "generation": np.array(self._generation),
            "fitness": self.fitness,
            "behaviours": self.behaviours,
            **nest("genomes", self._genomes.arrays()),
            **nest("elites", self.elites.arrays()),
            **nest("variation", self._variation.state()),
        }

    def restore(self, state: Arrays) -> None:
        self._generation, self._genomes = int(state["generation"]), self._variation.load(unnest("genomes", state))
        self._keep_best(self._variation.load(unnest("elites", state)), state["fitness"], state["behaviours"])
        self._variation.restore(unnest("variation", state))
