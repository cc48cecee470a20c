"""Gathers what a run's ``report.html`` shows."""

import json
from pathlib import Path

import tomli_w

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.errors import InputError, PhenogymError
from phenogym.evaluation.api import describe_score
from phenogym.evaluation.task import Task, stored_env_id
from phenogym.runs.folder import Record, RunFolder, read_log
from phenogym.storage import write_text
from phenogym.viz import curves, networks, video
from phenogym.viz.page import Picture, render_page

REPLAY_FRAMES = 120


def write_report(path: str | Path) -> Path:
    """Write the report of a run, finished or not."""
    folder = RunFolder(path)
    config, history = folder.read_config(), read_log(folder.history)
    if not history:
        raise InputError(f"The run in {folder.path} has not finished a generation. Resume it first.")
    champion = EvolvedPolicy.load(folder.champion)
    pictures = [Picture.of_figure("Learning curve", curves.learning_curve(history))]
    if "species" in history[-1]:
        pictures.append(Picture.of_figure("Species", curves.species_sizes(history)))
    notes = []
    try:
        pictures += _episode(champion, Task.resolve(stored_env_id(config.env), config.env_kwargs))
    except PhenogymError as error:
        notes.append(f"There is no replay. {error}")
    pictures += [
        Picture.of_figure(diagram.title, networks.draw(diagram)) for diagram in champion.agent.diagrams(champion.genome)
    ]
    facts = _facts(folder, history) | {"Seed": str(config.training.seed)}
    page = render_page(f"{config.agent} on {config.env}", facts, pictures, notes, tomli_w.dumps(config.table()))
    write_text(folder.report, page)
    return folder.report


def _episode(champion: EvolvedPolicy, task: Task) -> list[Picture]:
    replay = video.record(champion, task, seed=0, most_frames=REPLAY_FRAMES)
    return [
        Picture(f"Replay: return {replay.total:.4g} in {replay.steps:,} steps", "image/gif", replay.gif()),
        Picture.of_frame("The end of that episode, with the path if there is one", replay.frames[-1]),
    ]


def _facts(folder: RunFolder, history: list[Record]) -> dict[str, str]:
    last, timings = history[-1], read_log(folder.timings)
    seconds = {part: sum(timing[part] for timing in timings) for part in ("evaluation", "breeding")}
    facts = {"Outcome": "unfinished"}
    if folder.result.exists():
        try:
            result = json.loads(folder.result.read_bytes())
            facts = {
                "Outcome": "solved" if result["solved"] else "not solved",
                "Test return": describe_score(result["test"]),
            }
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{folder.result} is damaged. Resume the run to write it again.") from None
    return facts | {
        "Generations": f"{last['generation']:,}",
        "Environment steps": f"{last['steps']:,}",
        "Failed evaluations": f"{sum(record['failures'] for record in history):,}",
        "Time": f"{seconds['evaluation']:.2f} s evaluating, {seconds['breeding']:.2f} s breeding",
    }
