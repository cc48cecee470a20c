"""An encoding and a search, with all their state. It knows nothing of environments, workers or folders."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from phenogym.agents.abilities import Recoding
from phenogym.errors import InputError
from phenogym.genomes.base import Genomes, editable, genome_bytes
from phenogym.genomes.labelled import Labelled
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.members import Members, Scalings, scaling_arrays, scalings_from
from phenogym.policies.starts import Start
from phenogym.populations.lineage import Lineage
from phenogym.search.base import Kept, Page, rankable
from phenogym.search.choice import completed
from phenogym.search.settings import SIZE, search_settings
from phenogym.storage.archives import Arrays, nest, unnest


class Elite(NamedTuple):
    """A policy that a search has kept, with what it scored."""

    policy: EvolvedPolicy
    fitness: float
    objectives: tuple[float, ...]
    """The fitness, then any further objectives. Higher is better in all, so a size is negated."""
    behaviour: tuple[float, ...] | None


class GenePool:
    """What a run evolves, and what a user's `Population` holds. It trusts its arguments."""

    def __init__(self, blueprint: Blueprint, seed: int, start: Start | None = None) -> None:
        agent = blueprint.agent
        self.blueprint, self.seed, self.generation = blueprint.with_scaling(None), seed, 0
        self.scalings: Scalings = (agent.scaling,)
        """The observation statistics of each label. There are several only after a start from policies that differ."""
        self.best: EvolvedPolicy | None = None
        self.best_fitness = -np.inf
        self.objectives = 0
        """How many each member has, once that is known."""
        self._settings = search_settings(agent.settings)
        self._search = completed(self._settings, agent.search(seed))
        self._asked: Members | None = None
        if start:
            self._start(start.members_for(blueprint), start.whole)
        self._lineage = Lineage(self.ask()) if agent.keeps_lineage else None

    def _start(self, members: Members, is_whole: bool) -> None:
        if self._search.labels is not None:
            self.scalings = members.scalings
            self._search.start(Labelled(members.genomes, members.labels))
            return
        usual = int(np.bincount(members.labels).argmax())
        if (members.labels != usual).any() and not is_whole:  # a run's champion still reigns, without being a member
            raise InputError(
                "These policies scale their observations differently, and this agent's own search cannot keep them "
                "apart. Start from one of them."
            )
        self.scalings = (members.scalings[usual],)
        self._search.start(members.genomes.take(np.flatnonzero(members.labels == usual)))

    def ask(self) -> Members:
        """The generation to score. It stays the same until `tell` or `breed`."""
        if self._asked is None:
            self._asked = self._members(self._search.ask(), self._search.labels)
        return self._asked

    def _members(self, genomes: Genomes, labels: np.ndarray | None) -> Members:
        return Members(
            self.blueprint, self.scalings, genomes, np.zeros(len(genomes), np.int64) if labels is None else labels
        )

    def centre(self) -> EvolvedPolicy | None:
        """What the generation is sampled around, if there is such a thing."""
        genome = self._search.centre()
        return self._members(genome, self.ask().labels[:1]).policy(0) if genome else None

    def tell(
        self, fitness: np.ndarray, behaviours: np.ndarray | None, improved: Genomes | None, champion: int | None
    ) -> dict[str, Any]:
        """Make the next generation, and return what the search says of this one.

        Args:
            fitness: (members, objectives).
            behaviours: (members, descriptors).
            improved: The genomes that earned that fitness, if learning has changed them.
            champion: The index of a member that has become the champion.
        """
        members, search = replace(self.ask(), genomes=improved) if improved else self.ask(), self._search
        if SIZE in self._settings.objectives:
            fitness = np.column_stack([fitness, -editable(members.genomes).sizes()])
        failed, width = not np.isfinite(fitness[:, 0]).any(), fitness.shape[1]
        if failed:  # which says nothing of how many objectives there are
            width = self.objectives or width
            fitness = np.full((len(fitness), width), np.nan)
        if self.objectives not in (0, width):
            raise InputError(
                f"Each member has {width} objective{'s' * (width > 1)} now, and had {self.objectives} before. "
                "Give the same number throughout."
            )
        search, first = search.by_pareto_rank() if width > 1 else search, rankable(fitness[:, 0])
        if improved:
            search.inherit(improved)
        summary = search.tell(fitness if width > 1 else first, behaviours)

        self._search, self.objectives = search, self.objectives if failed and width == 1 else width
        self.generation, self._asked = self.generation + 1, None
        if first.max() > self.best_fitness:
            self.best, self.best_fitness = members.policy(int(first.argmax())), float(first.max())
        if self._lineage:
            self._lineage.record(self.generation, members, first, champion, search.parents)
        return {name: np.asarray(value).tolist() for name, value in (summary or {}).items()}

    def breed(self, chosen: np.ndarray, strength: float) -> None:
        self._search.breed(chosen, strength)
        if self._lineage:
            self._lineage.follow(self._search.parents)
        self.generation, self._asked = self.generation + 1, None

    def kept(self) -> list[Elite]:
        """An archive's elites or a Pareto front, the fittest first."""
        if not ((kept := self._search.kept()) and len(kept.genomes)):
            return []
        policies = self.members_of(kept).policies
        behaviours = [None] * len(policies) if kept.behaviours is None else map(tuple, kept.behaviours.tolist())
        rows = zip(policies, kept.objectives.tolist(), behaviours, strict=True)
        return [Elite(policy, scores[0], tuple(scores), behaviour) for policy, scores, behaviour in rows]

    def members_of(self, kept: Kept) -> Members:
        return self._members(kept.genomes, kept.labels)

    @property
    def needs_scaling(self) -> bool:
        """Whether its inputs are to be scaled, and it has no statistics yet."""
        return self._settings.scale_observations is True and not any(self.scalings)

    def rescale(self, scalings: Scalings) -> None:
        self.scalings, self._asked = scalings, None

    def move_to(self, options: dict[str, Any]) -> None:
        """Go on under those options of the environment, where earlier scores no longer hold."""
        self._search.forget_scores()
        self.blueprint = replace(self.blueprint, env_kwargs=options)
        self.best, self.best_fitness, self._asked = None, -np.inf, None

    @property
    def can_refine(self) -> bool:
        return self._search.can_refine and not self._settings.objectives

    def refine(self, policy: EvolvedPolicy, sigma: float) -> None:
        """Search closely around one of its own policies from now on."""
        self._search.refine(policy.genome, sigma)
        self.rescale((policy.agent.scaling,))

    def as_start(self, champion: EvolvedPolicy | None = None) -> Start:
        """Its champion or best, then what its search has kept, then its members. None is there twice."""
        parts, kind = [self.ask()], type(self.ask().genomes)
        if kept := self._search.kept():
            parts.insert(0, self.members_of(kept))
        if leader := champion or self.best:
            agent = leader.agent
            genome = agent.recoded(leader.genome, kind) if isinstance(agent, Recoding) else leader.genome
            parts[:0] = [Members.of(leader.blueprint, genome)] if type(genome) is kind else []
        joined = replace(Members.join(parts), blueprint=self.blueprint)
        keys = (
            (label, *genome_bytes(joined.genomes.take([index]))) for index, label in enumerate(joined.labels.tolist())
        )
        distinct = {key: index for index, key in enumerate(keys)}
        return Start(joined.take(list(distinct.values())), whole=True)

    def report(self, page: Page) -> None:
        self._search.report(page)

    def ancestors(self) -> list[tuple[int, float, EvolvedPolicy]]:
        """Milestones in the champion's line, oldest first: generation, fitness and policy."""
        return self._lineage.line() if self._lineage else []

    def state(self) -> Arrays:
        return {
            "population": np.array([self.generation, self.objectives]),
            "best_fitness": np.array(self.best_fitness),
            **scaling_arrays(self.scalings),
            **nest("best", self.best.arrays() if self.best else {}),
            **nest("search", self._search.state()),
            **nest("lineage", self._lineage.state() if self._lineage else {}),
        }

    def restore(self, state: Arrays) -> None:
        best, self.scalings = unnest("best", state), scalings_from(state, self.blueprint.agent)
        self.generation, self.objectives = state["population"].tolist()
        self.best = EvolvedPolicy.from_arrays(self.blueprint, best) if best else None
        self.best_fitness, self._asked = float(state["best_fitness"]), None
        self._search = self._search.by_pareto_rank() if self.objectives > 1 else self._search
        self._search.restore(unnest("search", state))
        if self._lineage and (lineage := unnest("lineage", state)):
            self._lineage.restore(lineage, self.blueprint)
