"""Gathers what a run's ``report.html`` shows."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.envs.simulation import Simulation
from phenogym.errors import InputError, PhenogymError
from phenogym.evaluation.api import describe_score
from phenogym.evaluation.evaluator import Evaluator
from phenogym.evaluation.learning import LearningAgent
from phenogym.evaluation.task import Task, stored_env_id
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import Record, RunFolder
from phenogym.search.elites import EliteSearch
from phenogym.search.novelty import NoveltySearch
from phenogym.storage import write_text
from phenogym.viz import curves, networks, progress, timelines, video
from phenogym.viz.page import Picture, Section, render_page

REPLAY_FRAMES = 120
MILESTONES = 4
MOST_WEIGHTS = 2_000  # that are followed through a lifetime


def write_report(path: str | Path) -> list[str]:
    """Write the report of a run, finished or not. Returns its notes on what it could not show."""
    folder = RunFolder(path)
    config, history = folder.read_config(), folder.read_history()
    if not history:
        raise InputError(f"The run in {folder.path} has not finished a generation. Resume it first.")
    champion = EvolvedPolicy.load(folder.champion)
    learns = isinstance(champion.agent, LearningAgent)
    pictures = [Picture.of_figure("Learning curve", curves.learning_curve(history, learns))]
    if "species" in history[-1]:
        pictures.append(Picture.of_figure("Species", curves.species_sizes(history)))
    notes, replays, charts, searched = [], [], [], []
    try:
        task = Task.resolve(stored_env_id(config.env), config.env_kwargs)
    except PhenogymError as error:
        notes.append(f"Only what needs no environment is shown. {error}")
    else:
        try:
            charts = _timelines(champion, task)
            replays = _episode(champion, task)
        except Exception as error:  # a user's environment that cannot draw must not cost them the rest
            notes.append(f"There is no replay. {error}")
        if champion.agent.keeps_lineage or any(getattr(config.settings, name, 0) for name in ("novelty", "map_elites")):
            evolution = Evolution(config, Evaluator(task))
            try:
                folder.read_checkpoint(evolution)
                searched = _novelty(evolution) + _elites(evolution, bool(replays)) + _lineage(evolution, bool(replays))
            except InputError as error:
                notes.append(f"The course of the search is not shown. {error}")
    diagrams = champion.agent.diagrams(champion.genome)
    pictures += replays + charts
    pictures += [Picture.of_figure(diagram.title, networks.draw(diagram)) for diagram in diagrams] + searched
    facts = _facts(folder, history, learns)
    facts |= {"Parameters": f"{champion.agent.parameters(champion.genome):,}", "Seed": str(config.training.seed)}
    page = render_page(
        f"{config.agent} on {config.env}", facts, notes, [Section("", [], pictures)], tomli_w.dumps(config.table())
    )
    write_text(folder.report, page)
    return notes


def _episode(champion: EvolvedPolicy, task: Task) -> list[Picture]:
    replay = video.record(champion, task, 0, REPLAY_FRAMES)
    if len(replay.frames) <= 2:
        return [Picture.of_frame(f"The outcome: {video.outcome(replay)}", replay.frames[-1])]
    return [
        Picture(f"Replay: {video.outcome(replay)}", "image/gif", replay.gif()),
        Picture.of_frame("The end of that episode", replay.frames[-1]),
    ]


def _timelines(champion: EvolvedPolicy, task: Task) -> list[Picture]:
    """What the environment charts of the replayed episode, and the weights of a network that learns."""
    declared, plastic = task.native[0].timelines if task.native else {}, champion.plastic_weights()
    if not declared and plastic is None:
        return []
    shown = (
        None
        if plastic is None
        else np.unique(np.linspace(0, len(plastic) - 1, min(len(plastic), MOST_WEIGHTS), dtype=int))
    )
    moments, weights = [], []
    with closing(task.make()) as env:
        for moment in video.play(champion, env, 0):
            moments.append(moment._replace(observation=None))
            if (now := champion.plastic_weights()) is not None:
                weights.append(now[shown])
    pictures = [
        Picture.of_figure(line.title, timelines.switches(line.labels, np.array([m.info[key] for m in moments])))
        for key, line in declared.items()
    ]
    if weights:
        figure = timelines.weights(np.array(weights), np.array([moment.total for moment in moments]))
        pictures.append(Picture.of_figure("Weights over that lifetime", figure))
    return pictures


def _novelty(evolution: Evolution) -> list[Picture]:
    search = evolution.search
    if not isinstance(search, NoveltySearch):
        return []
    with closing(evolution.task.open(1)) as simulation:
        figure = progress.novelty_map(search.visits, search.archive, simulation.backdrop())
    return [Picture.of_figure("Where novelty search has been", figure)]


def _elites(evolution: Evolution, drawable: bool) -> list[Picture]:
    search, task = evolution.search, evolution.task
    if not (isinstance(search, EliteSearch) and len(search.elites)):
        return []
    policies = (evolution.policy(search.elites.take([place])) for place in range(len(search.elites)))
    frames = [video.last_frame(policy, task) for policy in policies] if drawable else []
    kind: Any = task.native[0] if task.native else Simulation
    figure = progress.gallery(evolution.agent.settings.elite_cells, search.cells(), search.fitness, frames, kind)
    return [Picture.of_figure("The archive of MAP-Elites", figure)]


def _lineage(evolution: Evolution, drawable: bool) -> list[Picture]:
    """The champion's first and last milestones, and those between that differ most from them in fitness."""
    line = evolution.lineage.line() if evolution.lineage else []
    if not line or not (drawable or evolution.agent.diagrams(line[0][2])):
        return []
    scores = np.array([fitness for _, fitness, _ in line])
    chosen = {0, len(line) - 1}
    while len(chosen) < min(MILESTONES, len(line)):
        chosen.add(int(np.abs(scores[:, None] - scores[list(chosen)]).min(axis=1).argmax()))
    columns = []
    for generation, fitness, genome in (line[place] for place in sorted(chosen)):
        frame = video.last_frame(evolution.policy(genome), evolution.task) if drawable else None
        title = f"generation {generation}, return {fitness:.5g}"
        columns.append(progress.Milestone(title, evolution.agent.diagrams(genome)[:2], frame))
    return [Picture.of_figure("Milestones among the champion's ancestors", progress.lineage(columns))]


def _facts(folder: RunFolder, history: list[Record], learns: bool) -> dict[str, str]:
    last, timings = history[-1], folder.read_timings()
    seconds = {part: sum(timing[part] for timing in timings) for part in ("evaluation", "breeding")}
    facts = {"Outcome": "unfinished"}
    if result := folder.read_result():
        facts = {
            "Outcome": "solved" if result["solved"] else "finished",
            "Test return": describe_score(result["test"]),
        }
    second = "learning" if learns else "breeding"
    return facts | {
        "Generations": f"{last['generation']:,}",
        "Environment steps": f"{last['steps']:,}",
        "Failed evaluations": f"{sum(record['failures'] for record in history):,}",
        "Time": f"{seconds['evaluation']:.2f} s evaluating, {seconds['breeding']:.2f} s {second}",
    }
