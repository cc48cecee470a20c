"""Takes a run up again from its folder, if what it is given now is what it had. A refusal changes nothing."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np

from phenogym.config.run import RunConfig
from phenogym.errors import InputError
from phenogym.evaluation.identity import Identity
from phenogym.evaluation.objectives import Objective
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.starts import Start
from phenogym.populations.sources import blueprint_for
from phenogym.runs.budget import seconds_of
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import Record, RunFolder
from phenogym.search.base import rankable
from phenogym.storage.archives import explaining
from phenogym.tasks.problem import Problem

REMEDY = "Give it what it had, or begin a new run with start_from."
LEAST_RETESTED, BY_CHANCE = 100, 1e-4  # episodes; and how often unchanged code that is noisy may be taken for changed


@contextmanager
def restored(folder: RunFolder, config: RunConfig, objective: Objective, remedy: str = REMEDY) -> Iterator[Evolution]:
    """The run as its checkpoint has it, once all is known to be in order. Nothing is written."""
    checkpoint, interface = folder.read_checkpoint(), objective.problem.interface
    start, own = Start.load(folder.start) if config.training.start_from else None, checkpoint and checkpoint.interface
    if own and not own.fits(interface):
        raise InputError(f"This run maps {own}, not {interface}. Give the same env and wrappers as at first.")
    blueprint = config.blueprint(own) if own else blueprint_for(config, interface, start)
    with closing(Evolution(config, blueprint, objective, start)) as evolution:
        if stored := folder.read_identity():
            check_identity(folder, stored, evolution.identity, start, remedy)
        if checkpoint:
            with explaining(folder.checkpoint, "checkpoint"):
                config.check_continues(checkpoint.config)
                evolution.restore(checkpoint.state)
        _check_budget(evolution, folder, folder.read_history(evolution.generation))
        evolution.seconds = sum(map(seconds_of, folder.read_timings(evolution.generation)))
        then = stored[0] if stored else evolution.identity
        if checkpoint and _has_changed(evolution, folder, replace(then, machine=checkpoint.machine)):
            raise InputError(
                f"The champion of {folder.path} no longer scores what it did, so the code or the data that score it "
                f"have changed. {remedy}"
            )
        yield evolution


def bring_in_line(evolution: Evolution, folder: RunFolder) -> None:
    """Drop whatever a kill has left ahead of the checkpoint."""
    folder.rewrite_logs(folder.read_history(evolution.generation), folder.read_timings(evolution.generation))
    if evolution.champion:
        evolution.champion.save(folder.champion)


def check_identity(
    folder: RunFolder, stored: tuple[Identity, str], now: Identity, start: Start | None, remedy: str
) -> None:
    """`stored` is what `RunFolder.read_identity` gave."""
    if difference := stored[0].difference(now):
        raise InputError(f"The run in {folder.path} was scored on another objective: {difference}. {remedy}")
    if stored[1] != (start.digest if start else ""):
        raise InputError(f"The run in {folder.path} started from other genomes than these. {remedy}")


def _check_budget(evolution: Evolution, folder: RunFolder, history: list[Record]) -> None:
    done, budget = evolution.generation, evolution.config.training
    if (budget.generations or done) < done:
        raise InputError(f"The run has done {done} generations. Give generations as the new total, at least that.")
    if len(history) < done:
        raise InputError(f"{folder.history} has fewer lines than the {done} generations run. Restore it from a copy.")
    if done > 1 and history[-2]["steps"] >= (budget.steps or math.inf):
        raise InputError(f"The run has taken {evolution.steps:,} steps. Give steps as the new total, at least that.")


def _has_changed(evolution: Evolution, folder: RunFolder, then: Identity) -> bool:
    """A change in the user's code may show only to a good network, so the champion is played again.

    If it scores otherwise, and rounding or noise may be the cause, or the code is ours and has been corrected, the run
    goes on, but trusts none of its old scores.
    """
    selection = evolution.selection
    if selection.can_be_replayed and selection.replays():
        return False
    if has_users_code(evolution.config, evolution.objective.problem):
        is_exact = selection.can_be_replayed and then.rounds_as(evolution.identity) and selection.is_steady()
        if is_exact or _tests_otherwise(evolution, folder):
            return True
    logging.getLogger("phenogym").warning(
        "The champion of %s cannot be shown to score here what it did, so it is scored afresh.", folder.path
    )
    evolution.score_afresh()
    return False


def _tests_otherwise(evolution: Evolution, folder: RunFolder) -> bool:
    """Whether a finished run's champion now scores otherwise than in its test, by more than chance allows."""
    from scipy import stats  # which is slow to import

    stored = np.array((folder.read_result() or {"test": {}})["test"].get("returns", ()), float)
    if len(stored) < 2:
        return False
    seeds = range(max(len(stored), LEAST_RETESTED))
    fresh = evolution.objectives[-1].score_policy(EvolvedPolicy.load(folder.champion), seeds).returns
    return bool(stats.mannwhitneyu(rankable(stored), rankable(fresh)).pvalue < BY_CHANCE)


def has_users_code(config: RunConfig, problem: Problem) -> bool:
    return config.agent.is_plugin or not (problem.task and problem.task.is_ours)
