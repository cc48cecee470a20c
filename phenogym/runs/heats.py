"""A generation's episodes in heats: after each, only the best genomes so far play on. This is successive halving.

Who plays on depends on returns alone, so a run is the same for any workers.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from phenogym.agents.base import Agent
from phenogym.errors import InputError
from phenogym.evaluation.api import finite_mean
from phenogym.evaluation.jobs import Episodes
from phenogym.evaluation.objectives import Scores
from phenogym.runs.settings import TrainingSettings
from phenogym.search.base import Genomes, rankable
from phenogym.search.settings import search_settings


class Heats(NamedTuple):
    scores: Scores
    """An episode that was not played has zeros."""
    fitness: np.ndarray
    finishers: np.ndarray
    """The genomes that played every episode."""
    mean: float | None
    """Of the first heat, which all played. The fitness of the dropped is good only for ranking."""


def check_droppable(keep: float, agent: Agent) -> None:
    search = search_settings(agent.settings)
    for name in ("novelty", "map_elites", "objectives"):
        if keep < 1 and getattr(search, name):
            raise InputError(f"keep_playing drops genomes by their return, but {name} wants others too. Choose one.")


def in_heats(
    play: Callable[[Genomes, range], Scores], genomes: Genomes, seeds: range, settings: TrainingSettings
) -> Heats:
    """A dropped genome's fitness moves as that of those who play on does, on average. So a hard seed harms neither."""
    keep = settings.keep_playing
    playing, width = np.arange(len(genomes)), 1 if keep < 1 else len(seeds)
    scores = play(genomes, seeds[:width])
    heats, fitness = [scores.episodes], _fitness(scores.episodes, settings)
    mean = finite_mean(fitness)
    for played in range(width, len(seeds)):
        best_first = playing[np.argsort(-fitness[playing], kind="stable")]
        playing = np.sort(best_first[: math.ceil(keep * len(playing))])
        heat = play(genomes.take(playing), seeds[played : played + 1]).episodes
        heats.append(_spread(heat, playing, len(genomes)))
        with np.errstate(invalid="ignore", over="ignore"):
            changes = (_fitness(heat, settings) - fitness[playing]) / (played + 1)
            own, sound = fitness[playing] + changes, changes[np.isfinite(changes)]
            fitness += sound.mean() if len(sound) else 0
        fitness[playing] = rankable(own)
    return Heats(scores._replace(episodes=Episodes.join(heats, axis=1)), fitness, playing, mean)


def _fitness(episodes: Episodes, settings: TrainingSettings) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        returns = episodes.returns - settings.alive_bonus * episodes.lengths
        if settings.return_cap != "none":
            returns = np.where(np.isfinite(returns), np.minimum(returns, settings.return_cap), returns)
        return rankable(returns.mean(axis=1))


def _spread(heat: Episodes, playing: np.ndarray, count: int) -> Episodes:
    """With a row for every genome."""
    columns: dict[str, Any] = dict(vars(heat))
    for name, rows in vars(heat).items():
        if rows is not None:
            columns[name] = np.zeros((count, *rows.shape[1:]), rows.dtype)
            columns[name][playing] = rows
    return Episodes(**columns)
