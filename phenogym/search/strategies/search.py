"""An evolution strategy as a search: its start, its restarts and its genomes."""

import logging
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from phenogym.errors import InputError
from phenogym.genomes.labelled import LABELS, Labelled, LabelledVariation
from phenogym.genomes.variation import Parents, filled
from phenogym.genomes.vectors import GaussianVariation, Vectors, check_population
from phenogym.search.base import BaseSearch, Page, generator_for, one_each
from phenogym.search.pareto import ParetoSearch
from phenogym.search.strategies.base import Strategy
from phenogym.search.strategies.cma import FullCma, SeparableCma
from phenogym.search.strategies.limited import LimitedMemory
from phenogym.search.strategies.mirrored import Ars, OpenAiEs
from phenogym.search.strategies.settings import StrategySettings
from phenogym.search.strategies.starts import Starts
from phenogym.storage.archives import Arrays, nest, unnest

STRATEGIES: dict[str, type[Strategy]] = {
    "cma": FullCma,
    "sep-cma": SeparableCma,
    "lm-ma": LimitedMemory,
    "openai-es": OpenAiEs,
    "ars": Ars,
}
SETTLED_RATE = 0.25
REFINING = {"parent_share": 0.5, "settle_after": 0}
RECENCY = 4  # the average of the means weights each by about the cube of its generation: one less than this
# A strategy restarts once its largest deviation leaves this range, or is this many times its smallest.
RUNAWAY, COLLAPSE, MOST_ASPECT = 1e3, 1e-12, 1e7


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> Any:
    """Sums depend on how they are split, and a worker has one thread."""
    return _thread_pools().limit(limits=1, user_api="blas")


class StrategySearch(BaseSearch):
    """A generation is the strategy's samples, or is imposed from outside. Then the mean moves to the best of it."""

    can_refine = True

    def __init__(self, settings: StrategySettings, variation: GaussianVariation, seed: int) -> None:
        self._settings, self._space, self._seed = settings, variation.space, seed
        self._given = settings  # refining changes the others
        self._variation = LabelledVariation(variation)
        self._kind, size = STRATEGIES[settings.search], len(self._space.bounds)
        self._kind.check_fits(settings, size)
        check_population(settings.population, size)
        fresh = self._space.fresh(1, settings.initial_scale, generator_for(seed, 0))[0]
        self._origin = np.zeros(size) if self._space.from_zero else fresh  # where it restarts
        self._strategy = self._fresh_strategy()
        self._starts = Starts(settings, self._fresh_strategy)
        self._generation = self._restarts = 0
        self._anchor = np.zeros(0)  # added to all weights, once the mean has been moved to a genome from outside
        self._label = 0  # that genome's, which all samples around it have too
        self._imposed: Labelled | None = None
        self._asked: Vectors | None = None
        self._average, self._averaged = np.zeros(0), 0  # of its means since it began to refine, and their number

    def _fresh_strategy(self) -> Strategy:
        return self._kind(self._settings, self._origin)

    @property
    def _is_scouting(self) -> bool:
        return self._generation < self._settings.scouting and not len(self._anchor)

    def ask(self) -> Vectors:
        if self._asked is None:
            self._asked = self._imposed.genomes if self._imposed else self._genomes(self._sample())
        return self._asked

    @property
    def labels(self) -> np.ndarray:
        return self._imposed.labels if self._imposed else np.full(self._settings.population, self._label)

    def _sample(self) -> np.ndarray:
        strategy, rng = self._strategy, generator_for(self._seed, self._generation + 1)
        if self._is_scouting:
            self._scouts = self._space.fresh(self._settings.population, self._settings.initial_scale, rng)
            self._scouts[0] = strategy.mean  # the best so far must defend its place
            return self._scouts
        self._noise = strategy.noise(rng)
        if len(self._anchor) and not self._generation:
            self._noise[0] = 0  # the genome that it starts from is in the first generation
        with one_thread():
            self._steps = strategy.steps(self._noise)
        return strategy.mean + strategy.sigma * self._steps

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        genomes, strategy = self.ask(), self._strategy
        fitness = one_each(fitness, len(genomes))
        if self._imposed:
            self._move_to(self._imposed, int(fitness.argmax()))
        elif self._is_scouting:
            strategy.mean = self._origin = self._scouts[fitness.argmax()].astype(np.float32).astype(float)
        elif np.isfinite(fitness).any():
            before = strategy.mean
            with one_thread():
                strategy.update(self._noise, self._steps, fitness)
            strategy.sigma *= self._settings.sigma_decay
            if 0 < self._settings.settle_after <= self._generation:
                strategy.mean = before + SETTLED_RATE * (strategy.mean - before)
        if len(self._average):
            strategy.sigma *= self._settings.sigma / strategy.deviations()[1]  # noise would shrink it to a standstill
            self._averaged += 1
            self._average = self._average + (strategy.mean - self._average) * RECENCY / (self._averaged + RECENCY - 1)
        if not (self._is_scouting or len(self._anchor)):
            self._strategy = self._starts.after(self._generation - self._settings.scouting, strategy, fitness)
        self._next(None)
        self._restart_if_lost()
        return {"sigma": float(self._strategy.sigma)} | ({"restarts": self._restarts} if self._restarts else {})

    def _next(self, imposed: Labelled | None) -> None:
        self._generation, self._imposed, self._asked = self._generation + 1, imposed, None

    def _restart_if_lost(self) -> None:
        least, most = self._strategy.deviations()
        if not most <= RUNAWAY * max(self._settings.sigma, 1):
            cause = f"its samples had spread to {most:.2g}, as happens when ever larger weights pay"
        elif most < COLLAPSE * self._settings.sigma or most > MOST_ASPECT * least:
            cause = "it had converged"
        else:
            return
        self._strategy, self._restarts = self._fresh_strategy(), self._restarts + 1
        logging.getLogger("phenogym").warning(
            "%s restarted after generation %d: %s. The champion is kept.",
            self._settings.search,
            self._generation,
            cause,
        )

    def _move_to(self, genomes: Labelled, index: int) -> None:
        self._anchor, self._label = genomes.genomes.weights[index] - self._space.origin, int(genomes.labels[index])
        self._strategy.mean = self._origin = np.zeros(len(self._origin))
        self._average, self._averaged = np.zeros_like(self._average), 0

    def start(self, genomes: Labelled) -> None:
        self._move_to(genomes, 0)
        rng, self._asked = generator_for(self._seed, 0), None
        self._imposed = filled(genomes, self._settings.population, self._variation, rng) if len(genomes) > 1 else None

    def refine(self, genome: Vectors, sigma: float) -> None:
        """Start again from a genome, with `sigma` as the widest deviation. The centre is the means' average."""
        self._narrow(sigma)
        self._move_to(Labelled(genome, np.zeros(1, np.int64)), 0)
        self._imposed = self._asked = None

    def _narrow(self, sigma: float) -> None:
        rate = self._given.learning_rate * sigma / self._given.sigma
        self._settings = self._given.model_copy(update=REFINING | {"sigma": sigma, "learning_rate": rate})
        self._space = self._space.finer or self._space
        self._origin = self._average = np.zeros(len(self._space.bounds))
        self._strategy, self._averaged = self._fresh_strategy(), 0

    def breed(self, chosen: np.ndarray, strength: float) -> None:
        genomes, rng = Labelled(self.ask(), self.labels), generator_for(self._seed, self._generation + 2).spawn(1)[0]
        parents = Parents.among(chosen, len(genomes), self._settings.crossover, rng)
        self._move_to(genomes, chosen[0])
        self._next(self._variation.breed(genomes, parents, rng, strength))

    def inherit(self, genomes: Any) -> None:
        raise InputError(
            "An evolution strategy samples around a mean, so it cannot inherit improved genomes. Leave them out, "
            "or use a search that breeds: NEAT, MAP-Elites or several objectives."
        )

    def by_pareto_rank(self) -> BaseSearch:
        genomes = Labelled(self.ask(), self.labels)
        return ParetoSearch(self._settings, self._variation.inner, self._seed, genomes, self._generation)

    def centre(self) -> Vectors:
        return self._genomes((self._average if len(self._average) else self._strategy.mean)[None])

    def _genomes(self, points: np.ndarray) -> Vectors:
        weights = self._space.expand(points)
        return Vectors((weights + self._anchor if len(self._anchor) else weights).astype(np.float32))

    def report(self, page: Page) -> None:
        if self._restarts:
            page.note(
                f"{self._settings.search} restarted {self._restarts} time{'s' * (self._restarts > 1)}, since it had "
                "converged or its samples had spread without bound. The champion is the best of all its starts."
            )

    def state(self) -> Arrays:
        own = {"generation": self._generation, "restarts": self._restarts, "origin": self._origin}
        own |= {"anchor": self._anchor} | ({"label": self._label} if self._label else {})
        own |= {"imposed": self._imposed.genomes.weights, "imposed_labels": self.labels} if self._imposed else {}
        refined = {"refine": self._settings.sigma, "average": self._average, "averaged": self._averaged}
        own |= refined if len(self._average) else {}
        own |= nest("starts", self._starts.state())
        return self._strategy.state() | {name: np.asarray(value) for name, value in own.items()}

    def restore(self, state: Arrays) -> None:
        if "refine" in state:
            self._narrow(float(state["refine"]))
            self._average, self._averaged = state["average"].reshape(self._origin.shape), int(state["averaged"])
        self._strategy.restore(state)
        self._generation, self._restarts, self._asked = int(state["generation"]), int(state["restarts"]), None
        self._starts.restore(unnest("starts", state))
        self._origin, self._anchor = state["origin"].reshape(self._origin.shape), state["anchor"]
        self._label, self._imposed = int(state.get("label", 0)), None
        if "imposed" in state:
            self._imposed = self._variation.load({"weights": state["imposed"], LABELS: state["imposed_labels"]})
        self._restart_if_lost()
