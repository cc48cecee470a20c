"""`Population`, which every run and every loop of one's own evolves."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import Space
from numpy.typing import ArrayLike

from phenogym.agents import agent_type
from phenogym.agents.base import Agent
from phenogym.agents.blueprint import Blueprint
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.agents.genetics import check_strength, genome_bytes
from phenogym.agents.scaling import Scaling
from phenogym.display import Displayed
from phenogym.errors import InputError
from phenogym.evaluation.api import MAX_SEED
from phenogym.evaluation.objectives import UNSCALED_TABLES, blueprint_on
from phenogym.evaluation.seeds import first_seed
from phenogym.evaluation.survey import first_scaling
from phenogym.evaluation.task import EnvLike, Task, Wrappers
from phenogym.evaluation.workers import Workers, check_count
from phenogym.interface import Interface
from phenogym.populations.lineage import Lineage
from phenogym.populations.neat_python import in_our_words
from phenogym.populations.presets import preset_for
from phenogym.populations.scores import behaviour_table, chosen_indices, fitness_table
from phenogym.populations.starts import Start, agent_name, started_agent
from phenogym.search.base import Genomes, Page, rankable
from phenogym.search.choice import completed
from phenogym.search.settings import SIZE, search_settings
from phenogym.storage import CHAMPION, CHECKPOINT, Arrays, nest, reading_archive, save_archive, unnest


class Elite(NamedTuple):
    """A policy that a search has kept, with what it scored."""

    policy: EvolvedPolicy
    fitness: float
    objectives: tuple[float, ...]
    """The fitness, then any further objectives. Higher is better in all, so a size is negated."""
    behaviour: tuple[float, ...] | None


class Population(Displayed):
    """An encoding and a search, for a loop of your own: `ask` for members, score them, and `tell` their fitness.

    Args:
        agent: The name of an evolved agent, or a class of your own. By default ``neat``, or that of `start_from`.
        env: An id, a class or a function that makes the environment. It gives the spaces and the preset.
        inputs: In place of `env`, a count or a Gymnasium space.
        outputs: Likewise. Outputs that are a count lie from 0 to 1.
        size: Members in every generation.
        seed: Fixes all that the population does.
        settings: The agent's, by name.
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
        size: int | None = None,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
        env_kwargs: Mapping[str, Any] | None = None,
        wrappers: Wrappers = (),
        start_from: Any = None,
    ) -> None:
        from phenogym.populations.sources import read_start  # which reads populations too

        check_count("seed", seed, 0, MAX_SEED)
        start = read_start(start_from)
        name, task = agent_name(agent, start), None if env is None else Task.resolve(env, env_kwargs, wrappers)
        kind, preset = agent_type(name).Settings, preset_for(task, name)
        chosen = (start.settings_for(name) if start else {}) | in_our_words(settings or {}, name, kind.model_fields)
        values = {
            key: value for key, value in (preset.shared | preset.own_under(chosen)).items() if key in kind.model_fields
        }
        values |= chosen
        parsed = kind.parse(values | ({} if size is None else {"population": size}), f"setting of {name}")
        if task and inputs is None and outputs is None:
            blueprint = blueprint_on(task, name, started_agent(name, parsed, task.interface, task.spec.id, start))
        elif not (task or env_kwargs or wrappers or inputs is None or outputs is None):
            made = started_agent(name, parsed, Interface.of_table(inputs, outputs), "fitness", start)
            blueprint = Blueprint(name, made, "fitness", {}, ("fitness",))
        elif start and not (task or env_kwargs or wrappers) and inputs is None and outputs is None:
            old = start.blueprint
            made = started_agent(name, parsed, old.agent.interface, old.env_id, start)
            blueprint = Blueprint(name, made, old.env_id, old.env_kwargs, old.handed)
        else:
            raise InputError("Give a population either env, or both inputs and outputs.")
        self._begin(blueprint, int(seed), start)
        if self.needs_scaling:
            if not task:
                raise InputError(UNSCALED_TABLES)
            self.rescale(first_scaling(task, blueprint.agent, first_seed(self.seed, 0), Workers())[0].fixed())

    @classmethod
    def of(cls, blueprint: Blueprint, seed: int, start: Start | None = None) -> Self:
        population = cls.__new__(cls)
        population._begin(blueprint, seed, start)
        return population

    def _begin(self, blueprint: Blueprint, seed: int, start: Start | None) -> None:
        agent = blueprint.agent
        self.blueprint, self.seed, self._settings = blueprint, seed, search_settings(agent.settings)
        self.generation = 0
        """How many have been told or bred."""
        self.best: EvolvedPolicy | None = None
        """The member with the highest fitness that has been told so far."""
        self.best_fitness = -np.inf
        self.held = False
        """Whether a run is evolving it, so that nobody else may."""
        self._search = completed(self._settings, agent.search(seed))
        if start:
            self._search.start(start.genomes_for(agent))
        self._lineage = Lineage(self.genomes) if agent.keeps_lineage else None
        self._objectives, self._told = 0, False  # how many each member has, once that is known
        self._members: tuple[EvolvedPolicy, ...] | None = None

    def __len__(self) -> int:
        return len(self.genomes)

    def __repr__(self) -> str:
        return f"<population of {len(self)} {self.blueprint.name} policies, generation {self.generation}>"

    def ask(self) -> Sequence[EvolvedPolicy]:
        """The members, which are ordinary policies. They stay the same until `tell` or `breed`."""
        self._told = False
        self._members = self._members or EvolvedPolicy.members(self.blueprint, self.genomes)
        return self._members

    def tell(
        self, fitness: Iterable[ArrayLike], behaviours: ArrayLike | None = None,
        *, improved: Sequence[EvolvedPolicy | None] | None = None,
    ) -> dict[str, Any]:  # fmt: skip
        """Make the next generation from the members' scores.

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
        count = len(self)
        table, behaviours = fitness_table(fitness, count), behaviour_table(behaviours, count)
        learned = None if improved is None else EvolvedPolicy.improved(improved, self.blueprint, self.genomes)
        best = int(rankable(table[:, 0]).argmax())
        summary = self.advance(table, behaviours, learned, best if table[best, 0] > self.best_fitness else None)
        self._told = True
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
        self._search.breed(chosen_indices(chosen, tuple(self.ask())), strength)
        if self._lineage:
            self._lineage.follow(self._search.parents)
        self.generation, self._members, self._told = self.generation + 1, None, True

    def _check_open(self) -> None:
        if self.held:
            raise InputError(
                "A run is evolving this population. For a copy of your own, use Population(start_from=it)."
            )
        if self._told:
            raise InputError("This generation has already been told or bred. Call ask for the members of the next.")

    @property
    def front(self) -> list[Elite]:
        """Under several objectives, the policies that no other beats on all of them, the fittest first."""
        return self._kept() if self._objectives > 1 else []

    @property
    def elites(self) -> list[Elite]:
        """Under MAP-Elites, the best policy of each cell, the fittest first."""
        return self._kept() if self._objectives <= 1 else []

    def _kept(self) -> list[Elite]:
        if not (kept := self._search.kept()):
            return []
        policies = EvolvedPolicy.members(self.blueprint, kept.genomes)
        behaviours = [None] * len(policies) if kept.behaviours is None else map(tuple, kept.behaviours.tolist())
        rows = zip(policies, kept.objectives.tolist(), behaviours, strict=True)
        return [Elite(policy, scores[0], tuple(scores), behaviour) for policy, scores, behaviour in rows]

    def save(self, path: str | Path) -> None:
        """Write all its state to an ``.npz`` file with no pickles. `load` goes on exactly as this would."""
        path = Path(path).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        save_archive(
            path, "population", self.blueprint.header() | {"seed": self.seed, "told": self._told}, self.state()
        )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a file that `save` wrote, or the population in a run's folder. This runs no code.

        Raises:
            InputError: The file is missing or damaged, or the run is a baseline's.
        """
        path = Path(path).expanduser()
        blueprint = EvolvedPolicy.load(path / CHAMPION).blueprint if path.is_dir() else None
        with reading_archive(*((path / CHECKPOINT, "checkpoint") if blueprint else (path, "population"))) as stored:
            header, arrays = stored
            population = cls.of(blueprint or Blueprint.from_header(header), header.get("config", header)["seed"])
            population.restore(arrays)
            population._told = bool(header.get("told"))
            return population

    # The rest is what a run uses. It deals in genomes, and trusts its arguments.

    @property
    def genomes(self) -> Genomes:
        return self._search.ask()

    def centre(self) -> Genomes | None:
        """The genome that the generation is sampled around, if there is one."""
        return self._search.centre()

    def advance(
        self, fitness: np.ndarray, behaviours: np.ndarray | None, improved: Genomes | None, crowned: int | None
    ) -> dict[str, Any]:
        """`tell`, for fitness as (members, objectives). `crowned` is the index of a new champion."""
        genomes, search = improved or self.genomes, self._search
        if SIZE in self._settings.objectives:
            fitness = np.column_stack([fitness, -self.blueprint.agent.genome_sizes(genomes)])
        failed, width = not np.isfinite(fitness[:, 0]).any(), fitness.shape[1]
        if failed:  # which says nothing of how many objectives there are
            width = self._objectives or width
            fitness = np.full((len(fitness), width), np.nan)
        if self._objectives not in (0, width):
            raise InputError(
                f"Each member has {width} objective{'s' * (width > 1)} now, and had {self._objectives} before. "
                "Give the same number throughout."
            )
        search, first = search.by_pareto_rank() if width > 1 else search, rankable(fitness[:, 0])
        if improved:
            search.inherit(improved)
        summary = search.tell(fitness if width > 1 else first, behaviours)

        self._search, self._objectives = search, self._objectives if failed and width == 1 else width
        self.generation, self._members = self.generation + 1, None
        if first.max() > self.best_fitness:
            self.best_fitness = float(first.max())
            self.best = EvolvedPolicy.of(self.blueprint, genomes.take([first.argmax()]))
        if self._lineage:
            self._lineage.record(self.generation, genomes, first, crowned, search.parents)
        return {name: np.asarray(value).tolist() for name, value in (summary or {}).items()}

    @property
    def needs_scaling(self) -> bool:
        """Whether its inputs are to be scaled, and it has no statistics yet."""
        return self._settings.scale_observations is True and not self.blueprint.agent.scaling

    def rescale(self, scaling: Scaling) -> None:
        self.blueprint, self._members = self.blueprint.with_scaling(scaling), None

    def move_to(self, blueprint: Blueprint) -> None:
        """Go on under other options of the environment, where earlier scores no longer hold."""
        self._search.forget_scores()
        self.blueprint = blueprint.with_scaling(self.blueprint.agent.scaling)
        self.best, self.best_fitness, self._members = None, -np.inf, None

    def as_start(self, champion: EvolvedPolicy | None = None) -> Start:
        """Its champion or best, then what its search has kept, then its members. No genome is there twice."""
        leader, kept, kind = champion or self.best, self._search.kept(), type(self.genomes)
        parts = [leader and leader.agent.recoded(leader.genome, kind), kept and kept.genomes, self.genomes]
        genomes = kind.join([part for part in parts if type(part) is kind])
        distinct = {b"".join(genome_bytes(genomes.take([index]))): index for index in range(len(genomes))}
        blueprint = self.blueprint.with_scaling((leader or self.blueprint).agent.scaling)
        return Start(blueprint, genomes.take(list(distinct.values())), whole=True)

    def report(self, page: Page) -> None:
        self._search.report(page)
        if self._lineage and (line := self._lineage.line()):
            page.ancestors(line)

    def state(self) -> Arrays:
        return {
            "population": np.array([self.generation, self._objectives]),
            "best_fitness": np.array(self.best_fitness),
            **self.blueprint.arrays(),
            **nest("best", self.best.arrays() if self.best else {}),
            **nest("search", self._search.state()),
            **nest("lineage", self._lineage.state() if self._lineage else {}),
        }

    def restore(self, state: Arrays) -> None:
        """Format 1 has only the search, the lineage and a run's counters."""
        self.blueprint = self.blueprint.with_arrays(state)
        agent, best = self.blueprint.agent, unnest("best", state)
        counters = state["population"] if "population" in state else np.array([state["counters"][0], 1])
        self.generation, self._objectives = counters.tolist()
        self.best = EvolvedPolicy.from_arrays(self.blueprint, best) if best else None
        self.best_fitness, self._members = float(state.get("best_fitness", -np.inf)), None
        self._search = self._search.by_pareto_rank() if self._objectives > 1 else self._search
        self._search.restore(unnest("search", state))
        if self._lineage and (lineage := unnest("lineage", state)):
            self._lineage.restore(lineage, agent.load)
