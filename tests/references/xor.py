"""XOR as in Stanley and Miikkulainen (2002), straight on the search and the networks."""

import numpy as np

from phenogym.agents.neat.settings import NeatSettings
from phenogym.genomes.graphs.graphs import GraphShape
from phenogym.genomes.graphs.variation import GraphVariation
from phenogym.networks.graphs.networks import GraphNetworks
from phenogym.search.species import SpeciatedSearch

CASES, ANSWERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32), np.array([0, 1, 1, 0])


def evaluations_to_solve(seed, generations=100):
    """Counted in whole generations, until a network is on the right side of 0.5 in all four cases; else None."""
    settings, shape = NeatSettings(), GraphShape(2, 1)
    search = SpeciatedSearch(settings, GraphVariation(settings, shape), seed)
    lanes, inputs = np.arange(4 * settings.population), np.tile(CASES, (settings.population, 1))
    for generation in range(1, generations + 1):
        networks = GraphNetworks(search.ask(), shape)
        networks.reset(lanes // 4)
        errors = np.abs(networks.activate(lanes, inputs).reshape(-1, 4) - ANSWERS)
        if (errors < 0.5).all(axis=1).any():
            return generation * settings.population
        search.tell((4 - errors.sum(axis=1)) ** 2)
    return None
