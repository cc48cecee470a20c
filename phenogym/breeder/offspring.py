"""Making a generation. A `Population` makes spare candidates, so that none that would waste a place need be shown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from phenogym.agents import OURS
from phenogym.agents.picbreeder.variation import Aim, aimed, coloured
from phenogym.breeder.kinds import Kind, aim_for, has_colour_switch, with_settings
from phenogym.errors import InputError
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.translation import knowing_functions_of, translated
from phenogym.populations.population import Population
from phenogym.settings import Settings

SIZE, CANDIDATES, DRIFT_STRENGTH = 15, 60, 6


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
    return [members[place] for place in sorted(_distinct(kind, sketches.__getitem__, order, []))]


def children(
    kind: Kind, parents: Sequence[EvolvedPolicy], controls: Controls, seed: int
) -> tuple[list[EvolvedPolicy], list[int]]:
    """A generation, and the place among `parents` of each child's first parent."""
    if len({type(parent.agent) for parent in parents}) > 1:
        raise InputError("These come from different agents, and cannot be crossed. Choose parents of one family.")
    # Children are all grey or all in colour, as the first parent is, and so are the others taken to be.
    agent = knowing_functions_of(parents[0].agent, [parent.agent for parent in parents])
    genomes = [translated(parent.genome, parent.agent, agent) for parent in parents]
    alike = [EvolvedPolicy.of(replace(parents[0].blueprint, agent=agent), genome) for genome in genomes]
    population = Population(start_from=alike, size=CANDIDATES, seed=seed, settings=kind.growth(parents))
    population.breed(range(len(parents)), controls.strength)
    bred, aim = population.ask(), aim_for(parents[0], controls.aim)
    made: dict[int, EvolvedPolicy] = {}

    def sketch(place: int) -> np.ndarray:
        made[place] = EvolvedPolicy.of(
            bred[place].blueprint, aimed(bred[place].genome, genomes[place % len(parents)], aim)
        )
        return kind.sketch(made[place])

    places = _distinct(kind, sketch, range(CANDIDATES), [kind.sketch(parent) for parent in parents], controls.strength)
    return [made[place] for place in places], [place % len(parents) for place in places]


def recoloured(members: Sequence[EvolvedPolicy], colour: bool, seed: int) -> list[EvolvedPolicy]:
    if not has_colour_switch(members[0]):
        raise InputError("Only Picbreeder's pictures can be switched between grey and colour.")
    blueprint, rng = with_settings(members[0], {"colour": colour}).blueprint, np.random.default_rng(seed)
    return [EvolvedPolicy.of(blueprint, coloured(one.genome, rng) if colour else one.genome) for one in members]


def _distinct(
    kind: Kind, sketch: Callable[[int], np.ndarray], order: Sequence[int], seen: list[np.ndarray], strength: float = 1.0
) -> list[int]:
    """The first that look like something, and like none before them. If those are too few, others fill up."""
    kept: list[int] = []
    least = kind.least_change * min(strength, 1)
    for place in order:
        own = sketch(place)
        if kind.appeal(own) and all(one.shape != own.shape or np.abs(one - own).mean() > least for one in seen):
            kept, seen = [*kept, place], [*seen, own]
        if len(kept) == SIZE:
            break
    return [*kept, *(place for place in order if place not in kept)][:SIZE]
