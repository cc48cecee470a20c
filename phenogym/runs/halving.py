"""Successive halving: after each of a generation's episodes, only the best genomes so far play the next.

Who plays on depends on returns alone, so a run is the same for any workers.
"""

import math
from typing import NamedTuple

import numpy as np

from phenogym.agents.base import Agent
from phenogym.config.training import TrainingSettings
from phenogym.errors import InputError
from phenogym.evaluation.jobs import Episodes
from phenogym.evaluation.objectives import Objective, Scores
from phenogym.evaluation.results import finite_mean
from phenogym.policies.members import Members
from phenogym.search.base import rankable
from phenogym.search.settings import beyond_fitness


class Halved(NamedTuple):
    scores: Scores
    """An episode that was not played has no steps, and NaN for its return."""
    fitness: np.ndarray
    finishers: np.ndarray
    """The genomes that played every episode."""
    mean: float | None
    """Of the first round, which all played. The fitness of the dropped is good only for ranking."""


def check_droppable(keep: float, agent: Agent) -> None:
    if keep < 1 and (name := beyond_fitness(agent.settings)):
        raise _wants_all(name)


def successive_halving(objective: Objective, members: Members, seeds: range, settings: TrainingSettings) -> Halved:
    """A dropped genome's fitness moves as that of those who play on does, on average. So a hard seed harms neither."""
    keep = settings.keep_playing
    playing, width = np.arange(len(members)), 1 if keep < 1 else len(seeds)
    scores = objective.score(members, seeds[:width], training=True)
    if keep < 1 and scores.episodes.objectives is not None:
        raise _wants_all("a fitness with several objectives")
    rounds, fitness = [scores.episodes], _fitness(scores.episodes, settings)
    mean = finite_mean(fitness)
    for played in range(width, len(seeds)):
        best_first = playing[np.argsort(-fitness[playing], kind="stable")]
        playing = np.sort(best_first[: math.ceil(keep * len(playing))])
        latest = objective.score(members.take(playing), seeds[played : played + 1], training=True).episodes
        rounds.append(Episodes.placed(len(members), [(playing, latest)]))
        with np.errstate(invalid="ignore", over="ignore"):
            changes = (_fitness(latest, settings) - fitness[playing]) / (played + 1)
            own, sound = fitness[playing] + changes, changes[np.isfinite(changes)]
            fitness += sound.mean() if len(sound) else 0
        fitness[playing] = rankable(own)
    return Halved(scores._replace(episodes=Episodes.join(rounds, axis=1)), fitness, playing, mean)


def _fitness(episodes: Episodes, settings: TrainingSettings) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):
        returns = episodes.returns - settings.alive_bonus * episodes.lengths
        if settings.return_cap != "none":
            returns = np.where(np.isfinite(returns), np.minimum(returns, settings.return_cap), returns)
        return rankable(returns.mean(axis=1))


def _wants_all(what: str) -> InputError:
    return InputError(f"keep_playing drops genomes by their return, but {what} wants others too. Choose one.")
