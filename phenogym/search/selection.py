"""Who breeds: fitness sharing, offspring quotas, elites and the choice of parents."""

import numpy as np

from phenogym.genomes.variation import Parents
from phenogym.search.settings import SpeciesSettings


def offspring_quotas(fitness: np.ndarray, species: np.ndarray, fertile: np.ndarray) -> np.ndarray:
    """Children for each species, in proportion to its shared fitness. They add up to the population's size.

    Sharing divides a genome's fitness by the size of its species, so a species' total is its mean. Fitness is
    measured from the generation's worst, which makes its sign and offset irrelevant.
    """
    finite = np.isfinite(fitness)
    merit = np.zeros(len(fitness))
    if finite.any():
        scaled = fitness[finite] / max(np.abs(fitness[finite]).max(), 1e-300)  # so that no sum overflows
        merit[finite] = scaled - scaled.min() + 1e-12
    shares = fertile * np.bincount(species, merit) / np.bincount(species)
    if not shares.any():
        shares = fertile.astype(float)
    exact = shares / shares.sum() * (len(fitness) - 1)
    quotas = exact.astype(np.int64)
    quotas[np.argsort(quotas - exact, kind="stable")[: len(fitness) - 1 - quotas.sum()]] += 1
    quotas[species[fitness.argmax()]] += 1  # the place of the best genome
    return quotas


def choose_parents(
    fitness: np.ndarray,
    species: np.ndarray,
    quotas: np.ndarray,
    settings: SpeciesSettings,
    rng: np.random.Generator,
) -> Parents:
    count = len(fitness)
    # Shuffling the ties lets a species drift over a plateau, where the elite would otherwise always rank first.
    ranked = np.lexsort((rng.random(count), -fitness, species))
    sizes = np.bincount(species)
    leaders = sizes.cumsum() - sizes
    breeders = np.ceil(sizes * settings.survival).astype(np.int64)

    def draw(groups: np.ndarray) -> np.ndarray:
        return ranked[leaders[groups] + rng.integers(breeders[groups])]

    home = np.arange(len(sizes)).repeat(quotas)
    away = np.where(rng.random(count) < settings.interspecies, rng.permutation(home), home)
    one = draw(home)
    other = np.where(rng.random(count) < settings.crossover, draw(away), one)
    swap = fitness[other] > fitness[one]
    first, second = np.where(swap, other, one), np.where(swap, one, other)

    keeps_elite = (sizes > settings.elite_species_size) & (quotas > 0)
    keeps_elite[species[fitness.argmax()]] = True
    places = (quotas.cumsum() - quotas)[keeps_elite]
    first[places] = second[places] = ranked[leaders[keeps_elite]]
    elite = np.zeros(count, np.bool_)
    elite[places] = True
    return Parents(first, second, elite)
