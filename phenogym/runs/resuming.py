"""Takes a run up again from its folder, if what it is given now is what it had. A refusal changes nothing."""

import logging
import math
from dataclasses import replace

from phenogym.errors import InputError
from phenogym.evaluation.identity import Identity
from phenogym.policies.starts import Start
from phenogym.runs.budget import seconds_of
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import Checkpoint, Record, RunFolder
from phenogym.storage.archives import explaining

REMEDY = "Give it what it had, or begin a new run with start_from."


def restore(evolution: Evolution, folder: RunFolder, checkpoint: Checkpoint | None) -> None:
    """Load the checkpoint. Once all is known to be in order, bring the other files in line with it."""
    stored = folder.read_identity()
    if stored:
        check_identity(folder, stored, evolution.identity, evolution.start)
    if checkpoint:
        with explaining(folder.checkpoint, "checkpoint"):
            evolution.config.check_continues(checkpoint.config)
            evolution.restore(checkpoint.state)
    history, timings = folder.read_history(evolution.generation), folder.read_timings(evolution.generation)
    _check_budget(evolution, folder, history)
    if checkpoint:
        then = replace(stored[0] if stored else evolution.identity, machine=checkpoint.machine)
        _check_scores(evolution, folder, then)
    evolution.seconds = sum(map(seconds_of, timings))
    folder.rewrite_logs(history, timings)
    if evolution.champion:
        evolution.champion.save(folder.champion)


def check_identity(
    folder: RunFolder, stored: tuple[Identity, str], now: Identity, start: Start | None, remedy: str = REMEDY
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


def _check_scores(evolution: Evolution, folder: RunFolder, then: Identity) -> None:
    """A change may show only to a good network, so the champion is played again.

    If it scores otherwise where rounding is the same, the user's code has changed. If rounding may be the cause, or
    the code is ours and has been corrected, the run goes on, but trusts none of its old scores.
    """
    selection, task = evolution.selection, evolution.objective.problem.task
    if selection.can_be_replayed:
        if selection.replays():
            return
        has_users_code = evolution.config.agent.is_plugin or not (task and task.is_ours)
        if has_users_code and then.rounds_as(evolution.identity):
            raise InputError(
                f"The champion of {folder.path} no longer scores what it did, so the code or the data that score it "
                f"have changed. {REMEDY}"
            )
    logging.getLogger("phenogym").warning(
        "The champion of %s cannot be shown to score here what it did, so it is scored afresh.", folder.path
    )
    evolution.score_afresh()
