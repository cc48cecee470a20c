"""Making a generation. There are spare candidates, so that none that would waste a place need be shown."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from phenogym.agents import OURS
from phenogym.agents.picbreeder.variation import Aim, aimed, coloured
from phenogym.breeder.kinds import Kind, aim_for, has_colour_switch, with_settings
from phenogym.errors import InputError
from phenogym.genomes.variation import Parents
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.translation import knowing_functions_of, translated
from phenogym.populations.population import Population
from phenogym.settings import Settings

SIZE, CANDIDATES, DRIFT_STRENGTH, ROUNDS = 15, 60, 6, 5
MOST_UNLIKENESS = 0.9  # that mutation may cause, at the usual strength


class Controls(Settings):
    strength: Annotated[float, Field(ge=0.05, le=10)] = 1.0
    aim: Aim = "all"


def first_generation(kind: Kind, seed: int, colour: bool | None = None) -> list[EvolvedPolicy]:
    population = Population(OURS + kind.agent, kind.env, size=CANDIDATES, seed=seed)
    for _ in range(kind.drift):
        population.breed(range(CANDIDATES), DRIFT_STRENGTH)
        population.ask()
    members = list(population.ask())
    members = members if colour is None else recoloured(members, colour, seed)
    sketches = [kind.sketch(member) for member in members]
    order = sorted(range(len(members)), key=lambda place: -kind.appeal(sketches[place]))
    ranks = _distinct(kind, map(sketches.__getitem__, order), [])
    return [members[place] for place in sorted(order[rank] for rank in ranks)]


class Child(NamedTuple):
    policy: EvolvedPolicy
    first: int
    second: int
    """The places of its parents among those chosen. They are the same unless it is a cross."""


def children(kind: Kind, parents: Sequence[EvolvedPolicy], controls: Controls, seed: int) -> list[Child]:
    """A generation. Where mutation would leave too few that resemble their parent, the rest have less of it."""
    alike, rng = _alike(parents, controls.aim, seed), np.random.default_rng(seed)
    looks, made = [kind.sketch(parent) for parent in alike], list[Child]()

    def candidates() -> Iterator[np.ndarray | None]:
        for halvings in range(ROUNDS):
            for child, unmutated in _bred(kind, alike, controls.aim, controls.strength / 2**halvings, rng):
                made.append(child)
                sketch = kind.sketch(child.policy)
                before = looks[child.first] if child.first == child.second else kind.sketch(unmutated())
                yield sketch if kind.unlikeness(sketch, before) <= MOST_UNLIKENESS * controls.strength else None

    return [made[place] for place in _distinct(kind, candidates(), looks, controls.strength)]


def gains_colour(parent: EvolvedPolicy, aim: Aim) -> bool:
    """A grey parent has no colour to change, so its children are given some."""
    return aim == "colour" and has_colour_switch(parent) and not parent.agent.settings.colour


def _alike(parents: Sequence[EvolvedPolicy], aim: Aim, seed: int) -> list[EvolvedPolicy]:
    """Under one blueprint. Children are all grey or all in colour, as the first parent is."""
    if len({type(parent.agent) for parent in parents}) > 1:
        raise InputError("These come from different agents, and cannot be crossed. Choose parents of one family.")
    if aim != "all" and not has_colour_switch(parents[0]):
        raise InputError("Only Picbreeder's pictures have their shape and colour apart. Set Change to everything.")
    agent = knowing_functions_of(parents[0].agent, [parent.agent for parent in parents])
    blueprint = replace(parents[0].blueprint, agent=agent)
    alike = [EvolvedPolicy.of(blueprint, translated(parent.genome, parent.agent, agent)) for parent in parents]
    return recoloured(alike, True, seed) if aim == "colour" else alike


def _bred(
    kind: Kind, parents: list[EvolvedPolicy], aim: Aim, strength: float, rng: np.random.Generator
) -> Iterator[tuple[Child, Callable[[], EvolvedPolicy]]]:
    """Each child, and a way to get it as it was after crossover alone."""
    blueprint, agent = parents[0].blueprint, parents[0].agent.with_settings(kind.growth(parents))
    variation, places = agent.variation(), np.arange(CANDIDATES // 2)
    pairs = Parents.among(np.arange(len(parents)), len(places), agent.settings.crossover, rng)
    crossed = variation.breed(variation.adopt(EvolvedPolicy.genomes_of(parents)), pairs, rng, 0.0)
    mutated = variation.breed(crossed, Parents(places, places, pairs.elite), rng, strength)

    def policy(genomes: Any, place: int) -> EvolvedPolicy:
        first = parents[pairs.first[place]]
        return EvolvedPolicy.of(blueprint, aimed(genomes.take([place]), first.genome, aim_for(first, aim)))

    for place, first, second in zip(places.tolist(), pairs.first.tolist(), pairs.second.tolist(), strict=True):
        yield Child(policy(mutated, place), first, second), partial(policy, crossed, place)


def recoloured(members: Sequence[EvolvedPolicy], colour: bool, seed: int) -> list[EvolvedPolicy]:
    if not has_colour_switch(members[0]):
        raise InputError("Only Picbreeder's pictures can be switched between grey and colour.")
    blueprint, rng = with_settings(members[0], {"colour": colour}).blueprint, np.random.default_rng(seed)
    return [EvolvedPolicy.of(blueprint, coloured(one.genome, rng) if colour else one.genome) for one in members]


def _distinct(
    kind: Kind, sketches: Iterable[np.ndarray | None], seen: list[np.ndarray], strength: float = 1.0
) -> list[int]:
    """The places of the first that look like something, and like none before them. None stands for one that strays.

    If those are too few, others fill up.
    """
    kept, spare, strays = list[int](), list[int](), list[int]()
    least = kind.least_change * min(strength, 1)
    for place, own in enumerate(sketches):
        if own is None:
            strays.append(place)
        elif kind.appeal(own) and all(one.shape != own.shape or np.abs(one - own).mean() > least for one in seen):
            kept, seen = [*kept, place], [*seen, own]
        else:
            spare.append(place)
        if len(kept) == SIZE:
            break
    return [*kept, *spare, *strays][:SIZE]
