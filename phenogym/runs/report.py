"""Gathers what a run's ``report.html`` shows."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
import tomli_w

from phenogym.config.run import RunConfig
from phenogym.envs.simulation import Timeline
from phenogym.errors import InputError, PhenogymError, raise_if_interrupted
from phenogym.evaluation.results import describe_score
from phenogym.networks.diagrams import Diagram, NetworkDiagram
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.reports import curves, networks, timelines, video
from phenogym.reports.page import Document, Picture, Section
from phenogym.runs.folder import Record, RunFolder
from phenogym.runs.search_pictures import SearchPictures
from phenogym.runs.trainers import trainer_type
from phenogym.storage.files import write_text
from phenogym.tasks.task import EnvLike, Task, Wrappers, stored_task

REPLAY_FRAMES = 120
MOST_WEIGHTS = 2_000  # that are followed through a lifetime


def write_report(path: str | Path, env: EnvLike | Task | None = None, wrappers: Wrappers = ()) -> list[str]:
    """Write the report of a run, finished or not. Returns its notes, such as on what it could not show."""
    document = gather(path, env, wrappers)
    write_text(RunFolder(path).report, document.page())
    return list(document.notes)


def outline(path: str | Path, task: Task | None = None) -> Document:
    """The part that is quick to make, since it plays no episode. A `task` names the network's inputs and outputs."""
    folder = RunFolder(path)
    config, history, champion = folder.read_config(), folder.read_begun_history(), EvolvedPolicy.load(folder.champion)
    score, trainer = "return" if config.has_environment else "fitness", trainer_type(champion.agent)
    pictures = [
        Picture.of_figure(
            "Learning curve", curves.learning_curve(history, trainer.axis, trainer.mean, trainer.best, score)
        )
    ]
    pictures += [Picture.of_figure(one.title, networks.draw(one)) for one in _diagrams(champion, task)]
    facts, settings = _facts(folder, config, history, champion, score), tomli_w.dumps(config.table())
    title, notes = f"{config.agent.name} on {config.env}", _score_notes(config, history)
    return Document(title, facts, notes, [Section("", [], pictures)], settings)


def gather(path: str | Path, env: EnvLike | Task | None = None, wrappers: Wrappers = ()) -> Document:
    folder = RunFolder(path)
    config, history = folder.read_config(), folder.read_begun_history()
    champion, score = EvolvedPolicy.load(folder.champion), "return" if config.has_environment else "fitness"
    agent, task, notes, replays, charts = champion.agent, None, _score_notes(config, history), [], []
    try:
        if config.has_environment:
            task = stored_task(config.env, champion.env_kwargs, config.provenance.given_as_code, env, wrappers)
    except PhenogymError as error:
        notes.append(f"Only what needs no environment is shown. {error}")
    if task:
        try:
            charts = _timelines(champion, task)
            replays = _episode(champion, task)
        except Exception as error:  # a user's environment that cannot draw must not cost them the rest
            raise_if_interrupted(error)
            notes.append(f"There is no replay. {error}")
    pictures, tables = [], []
    try:
        if pool := trainer_type(agent).stored_pool(folder.path):
            search = SearchPictures(pool, history, score, task, bool(replays), notes)
            pool.report(search)
            search.ancestors(pool.ancestors())
            pictures, tables = search.pictures, search.tables
    except InputError as error:
        notes.append(f"The course of the search is not shown. {error}")

    brief = outline(path, task)
    curve, *diagrams = brief.sections[0].pictures
    narrow, wide = ([picture for picture in pictures if picture.wide == side] for side in (False, True))
    pictures = [curve, *narrow, *replays, *charts, *diagrams, *wide]
    return brief._replace(notes=notes, sections=[Section("", [], pictures), Section("", tables, [])])


def _diagrams(champion: EvolvedPolicy, task: Task | None) -> list[Diagram]:
    diagrams = champion.agent.diagrams(champion.genome)
    if not (task and task.native and diagrams):
        return diagrams
    with closing(task.open(1)) as simulation:
        names = simulation.observation_names, simulation.action_names
    return [one.named(*names) if isinstance(one, NetworkDiagram) else one for one in diagrams]


def _score_notes(config: RunConfig, history: list[Record]) -> list[str]:
    if (config.provenance.spaces.get("schema") or {}).get("targets"):
        loss = "cross-entropy" if config.provenance.spaces["schema"]["targets"]["classes"] else "mean squared error"
        return [
            f"The fitness is the {loss}, negated. The test is on the rows that chose the champion, which are those "
            "held back, or else all. Rows that it has never met may score less."
        ]
    if not config.has_environment:
        return ["The test is by the fitness function that chose the champion. On other data it may score less."]
    stage, stages = history[-1].get("stage", 1), len(config.training.curriculum) + 1
    note = f"The run has reached stage {stage} of {stages}. Its curves are of those so far, and its test of the last."
    return [note] * (stage < stages)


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
    declared: Mapping[str, Timeline] = {}
    if task.native:
        with closing(task.open(1)) as simulation:
            declared = simulation.timelines
    plastic = champion.plastic_weights()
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
    pictures = []
    for key, line in declared.items():
        event = next(
            ((step, line.event_name) for step, m in enumerate(moments) if np.any(m.info.get(line.event))), None
        )
        figure = timelines.switches(line.labels, np.array([m.info[key] for m in moments]), event)
        pictures.append(Picture.of_figure(line.title, figure))
    if weights:
        figure = timelines.weights(np.array(weights), np.array([moment.total for moment in moments]))
        pictures.append(Picture.of_figure("Weights over that lifetime", figure))
    return pictures


def _facts(
    folder: RunFolder, config: RunConfig, history: list[Record], champion: EvolvedPolicy, score: str
) -> dict[str, str]:
    last, timings = history[-1], folder.read_timings()
    seconds = {part: sum(timing[part] for timing in timings) for part in ("evaluation", "breeding")}
    facts = {"Outcome": "unfinished"}
    if result := folder.read_result():
        facts = {
            "Outcome": "solved" if result["solved"] else "finished",
            f"Test {score}": describe_score(result["test"]),
        }
    work, origin = trainer_type(champion.agent).work, {"Preset": config.provenance.preset or "none"}
    origin |= {"Started from": config.training.start_from} if config.training.start_from else {}
    return facts | {
        "Generations": f"{last['generation']:,}",
        "Environment steps" if config.has_environment else "Calls": f"{last['steps']:,}",
        "Failed evaluations": f"{sum(record['failures'] for record in history):,}",
        "Time on the clock": f"{seconds['evaluation']:.2f} s evaluating, {seconds['breeding']:.2f} s {work}",
        "Parameters": f"{champion.agent.parameters(champion.genome):,}",
        "Seed": str(config.training.seed),
        **origin,
    }
