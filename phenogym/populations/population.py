"""`Population`: a gene pool as users make, ask, tell and store one. It checks all that they give."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from gymnasium import Space
from numpy.typing import ArrayLike

from phenogym.agents.base import Agent
from phenogym.config.files import SettingsFile
from phenogym.config.resolving import given, resolve
from phenogym.errors import InputError, check_count
from phenogym.genomes.base import Genomes
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.genetics import check_strength
from phenogym.policies.starts import Start
from phenogym.populations.files import load_pool, save_pool
from phenogym.populations.gene_pool import Elite, GenePool
from phenogym.populations.scores import behaviour_table, chosen_indices, fitness_table, improved_genomes
from phenogym.populations.sources import blueprint_for, interface_for, read_start
from phenogym.search.base import rankable
from phenogym.tasks.problem import Problem
from phenogym.tasks.random_rollouts import first_scaling
from phenogym.tasks.seeds import MAX_SEED, first_seed
from phenogym.tasks.task import EnvLike, Task, Wrappers
from phenogym.workers.workers import Workers

MOST_ROWS = 10  # of a table in a notebook


class Population:
    """An encoding and a search, for a loop of your own: `ask` for members, score them, and `tell` their fitness.

    Args:
        agent: The name of an evolved agent, or a class of your own. By default ``neat``, or that of `start_from`.
        env: An id, a class or a function that makes the environment. It gives the spaces and the preset.
        inputs: In place of `env`, a count or a Gymnasium space.
        outputs: Likewise. Outputs that are a count lie from 0 to 1.
        genome: In place of those, the space of plain values that `evolve` takes. Each member has a ``solution``.
        size: Members in every generation.
        seed: Fixes all that the population does.
        settings: The agent's, by name.
        config: A file of such settings, ours or neat-python's.
        env_kwargs: The options of `env`.
        wrappers: Classes or functions that wrap `env`, the innermost first.
        start_from: A policy or a list of them, a policy file, ``zoo:NAME``, a population or its file, or a run.

    Raises:
        InputError: A name or a setting is wrong, or `start_from` does not fit.
    """

    def __init__(
        self,
        agent: str | type[Agent] | None = None,
        env: EnvLike | Task | None = None,
        *,
        inputs: int | Space | None = None,
        outputs: int | Space | None = None,
        genome: int | Space | None = None,
        size: int | None = None,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        config: str | Path | None = None,
        env_kwargs: Mapping[str, Any] | None = None,
        wrappers: Wrappers = (),
        start_from: Any = None,
    ) -> None:
        check_count("seed", seed, 0, MAX_SEED)
        file = SettingsFile.read(config)
        agent = file.agent if agent is None else agent
        start = read_start(start_from, agent)
        layers = [file.without_the_runs(), settings or {}, given(population=size)]
        problem = _problem(
            env, (inputs, outputs, genome), file.env_kwargs | dict(env_kwargs or {}), wrappers, layers, start
        )
        resolved = resolve(problem, agent, layers, start, has_run=False, uses_preset=not file.is_complete)
        pool = GenePool(blueprint_for(resolved, problem.interface, start), int(seed), start)
        if pool.needs_scaling:
            if not problem.task:
                raise InputError(
                    "scale_observations needs inputs to measure. Turn it off, and standardise them yourself."
                )
            scaling, _ = first_scaling(problem.task, pool.blueprint.agent, first_seed(pool.seed, 0), Workers())
            pool.rescale((scaling.fixed(),))
        self._pool, self._is_told, self._is_held = pool, False, False

    @classmethod
    def of(cls, pool: GenePool, is_told: bool = False) -> Self:
        population = cls.__new__(cls)
        population._pool, population._is_told, population._is_held = pool, is_told, False
        return population

    @contextmanager
    def held(self) -> Iterator[None]:
        """While a run evolves its gene pool, nobody else may."""
        self._is_held = True
        try:
            yield
        finally:
            self._is_held = False

    @property
    def generation(self) -> int:
        """How many have been told or bred."""
        return self._pool.generation

    @property
    def best(self) -> EvolvedPolicy | None:
        """The member with the highest fitness that has been told so far."""
        return self._pool.best

    @property
    def best_fitness(self) -> float:
        """Its fitness, or minus infinity before the first `tell`."""
        return self._pool.best_fitness

    def __len__(self) -> int:
        return len(self._pool.ask())

    def __repr__(self) -> str:
        return f"<population of {len(self)} {self._pool.blueprint.name} policies, generation {self.generation}>"

    def ask(self) -> Sequence[EvolvedPolicy]:
        """The members, which are ordinary policies. They stay the same until `tell` or `breed`."""
        self._is_told = False
        return self._pool.ask().policies

    def tell(
        self, fitness: Iterable[ArrayLike] | Mapping[Any, ArrayLike], behaviours: ArrayLike | None = None,
        *, improved: Sequence[EvolvedPolicy | None] | None = None,
    ) -> dict[str, Any]:  # fmt: skip
        """Make the next generation from the members' scores.

        Each argument is in the order of the members, or is a dict by their indices or by the members themselves.

        Args:
            fitness: (members,). Higher is better, and NaN ranks last. (members, objectives) ranks by NSGA-II.
            behaviours: (members, descriptors), for novelty search or MAP-Elites.
            improved: For each member, the changed copy that earned that fitness, or None. Offspring inherit from it.

        Returns:
            What the search says of the generation, such as its species.

        Raises:
            InputError: An array has the wrong shape, or this generation has been told. Nothing has changed.
        """
        self._check_open()
        members = self._pool.ask()
        table, behaviours = fitness_table(fitness, members), behaviour_table(behaviours, members)
        learned = None if improved is None else improved_genomes(improved, members)
        best = int(rankable(table[:, 0]).argmax())
        summary = self._pool.tell(table, behaviours, learned, best if table[best, 0] > self.best_fitness else None)
        self._is_told = True
        return summary

    def breed(self, chosen: Iterable[int], strength: float = 1.0) -> None:
        """In place of `tell`: the next generation is the children of these members, and of no others.

        Args:
            chosen: Indices into what `ask` returned, or those members themselves.
            strength: Scales the size of mutations, and the chance of a change of structure.

        Raises:
            InputError: An index is out of range, or this generation has been told. Nothing has changed.
        """
        self._check_open()
        check_strength(strength)
        self._pool.breed(chosen_indices(chosen, self._pool.ask()), strength)
        self._is_told = True

    def _check_open(self) -> None:
        if self._is_held:
            raise InputError(
                "A run is evolving this population. For a copy of your own, use Population(start_from=it)."
            )
        if self._is_told:
            raise InputError("This generation has already been told or bred. Call ask for the members of the next.")

    @property
    def front(self) -> list[Elite]:
        """Under several objectives, the policies that no other beats on all of them, the fittest first."""
        return self._pool.kept() if self._pool.objectives > 1 else []

    @property
    def elites(self) -> list[Elite]:
        """Under MAP-Elites, the best policy of each cell, the fittest first."""
        return self._pool.kept() if self._pool.objectives <= 1 else []

    def centre(self) -> Genomes | None:
        """The genome that an evolution strategy samples the generation around. None under any other search."""
        policy = self._pool.centre()
        return policy.genome if policy else None

    def save(self, path: str | Path) -> None:
        """Write all its state to an ``.npz`` file with no pickles. `load` goes on exactly as this would."""
        save_pool(self._pool, Path(path).expanduser(), self._is_told)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` wrote, or the population in a run's folder. This runs no code.

        Raises:
            InputError: The file is missing or damaged, or the run is a baseline's.
        """
        return cls.of(*load_pool(Path(path).expanduser()))

    def as_start(self) -> Start:
        """What `start_from` takes of it: its best, then what its search has kept, then its members."""
        return self._pool.as_start()

    def _repr_html_(self) -> str:
        from phenogym.reports.notebook import card  # matplotlib is slow to import

        members, blueprint = self._pool.ask(), self._pool.blueprint
        sizes = [blueprint.agent.parameters(members.genomes.take([place])) for place in range(len(members))]
        facts = {"Members": f"{len(members):,}", "Generation": f"{self.generation:,}"}
        facts["Parameters"] = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        facts |= {"Best fitness": f"{self.best_fitness:.5g}"} if self.best else {}
        kept, shown = self._pool.kept(), self.best or members.policy(0)
        lines = [
            [place, _numbers(one.objectives), _numbers(one.behaviour or ())]
            for place, one in enumerate(kept[:MOST_ROWS])
        ]
        table = (f"The first of the {len(kept):,} that it keeps", ["index", "scores", "behaviour"], lines)
        title, prefix = f"Population of {blueprint.name} policies", "The best: " if self.best else "The first: "
        return card(title, facts, shown.agent.diagrams(shown.genome), [table], prefix)


def _problem(
    env: Any, sizes: tuple[Any, Any, Any], env_kwargs: Any, wrappers: Wrappers, layers: Sequence[Mapping[str, Any]],
    start: Start | None,
) -> Problem:  # fmt: skip
    has_sizes, has_task = any(size is not None for size in sizes), env is not None or env_kwargs or wrappers
    if env is not None and not has_sizes:
        return Problem.of_task(Task.resolve(env, env_kwargs, wrappers))
    if has_task:
        raise InputError("Give a population either env, or both inputs and outputs.")
    if start and not has_sizes:
        old = start.blueprint
        return Problem(old.env_id, old.env_kwargs, old.given_as_code, old.agent.interface)
    return Problem.of_function("fitness", interface_for(*sizes, layers, start))


def _numbers(values: tuple[float, ...]) -> str:
    return ", ".join(f"{value:.4g}" for value in values)
