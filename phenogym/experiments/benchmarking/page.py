"""Writes a card: its page, its data, and its table and figures for a paper."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from phenogym.errors import raise_if_interrupted
from phenogym.experiments.benchmarking import figures
from phenogym.experiments.benchmarking.protocol import protocol
from phenogym.experiments.benchmarking.results import AgentResult
from phenogym.experiments.records import RunRecord
from phenogym.experiments.replicates import folder_of
from phenogym.experiments.statistics import Estimate
from phenogym.reports import video
from phenogym.reports.page import Document, Picture, Section, Table
from phenogym.reports.publishing import as_markdown, latex_table, markdown_table, save_for_print
from phenogym.storage.files import write_csv, write_text
from phenogym.tasks.task import Task

PAGE, REPLAY_FRAMES, REPLAY_HEIGHT = "card.html", 60, 240
TUNED, UNFIT = "*", "does not fit"
LEGEND = (
    "0 is random play, and 1 the task's reference. A figure is the mean of the seeds, with Student's 95% interval "
    f"if they differ. {TUNED} marks an agent that had settings for that task. Agents are in order of their mean, which "
    "on a whole card leaves out the tasks with pictures."
)
Replays = tuple[list[Picture], list[str]]
"""With a note on each that is missing."""


def write_card(
    budget: str, featured: Sequence[AgentResult], references: Sequence[AgentResult], replays: Replays, out: Path
) -> Document:
    """The `featured` agents stand out, and only the tasks of the first are shown."""
    featured = _told_apart(featured, references)
    agents = [*featured, *references]
    tasks = [name for name in protocol().tasks if any(name in agent.tasks for agent in featured[:1] or agents)]
    scores = score_table(agents, tasks)
    drawn = {
        "profile": ("Profile by capability", figures.profile(featured, references, tasks)),
        "curves": ("Learning curves", figures.curves(featured, references, tasks, budget)),
    }
    sections = [
        Section(
            "",
            [*[score_table(featured, tasks)._replace(caption="This card")] * bool(featured), scores],
            [Picture.of_figure(*shown) for shown in drawn.values()],
        ),
        *[Section("Replays of the median runs", [], replays[0])] * bool(replays[0]),
        Section("Costs and tasks", [_time_table(agents, tasks), task_table(tasks, [budget])], []),
    ]
    notes = [LEGEND, *(note for agent in featured or agents for note in _notes(agent)), *replays[1]]
    notes += [f"No reference results ship for the budget {budget}."] * (not references)
    facts = {"Protocol": f"version {protocol().version}", "Budget": budget}
    document = Document(f"Benchmark of {featured[0].label}" if featured else "Benchmark", facts, notes, sections)
    write_text(out / PAGE, document.page())
    legend = f"Version {protocol().version} of phenogym's benchmark, at the budget {budget}. {LEGEND}"
    write_text(out / "card.md", f"{markdown(scores)}\n\n{as_markdown(legend)}\n")
    write_text(out / "card.tex", latex_table(scores.headings, scores.lines, f"{legend} It needs the package booktabs."))
    runs = (
        (agent.label, name, run.seed, round(score, 6), run.measure, run.steps, run.seconds, agent.tasks[name].tuned)
        for agent in agents
        for name in tasks
        if name in agent.tasks
        for run, score in zip(agent.tasks[name].runs, agent.scores(name).tolist(), strict=True)
    )
    headings = ["agent", "task", "seed", "score", "measure", "steps", "seconds", "tuned", "protocol", "budget"]
    write_csv(out / "card.csv", headings, ((*run, protocol().version, budget) for run in runs))
    for stem, (_, figure) in drawn.items():
        save_for_print(figure, out / stem)
    return document


def markdown(table: Table) -> str:
    return markdown_table(list(map(as_markdown, table.headings)), [list(map(as_markdown, n)) for n in table.lines])


def score_table(agents: Sequence[AgentResult], tasks: Sequence[str], intervals: bool = True) -> Table:
    """The best mean comes first."""
    has_mean = all(name in tasks for name, task in protocol().tasks.items() if task.in_mean)

    def rank(agent: AgentResult) -> float:
        if has_mean:
            return -mean.value if (mean := agent.mean()) else np.inf
        return -float(np.mean([score.value if (score := agent.score(name)) else -1e9 for name in tasks]))

    def seeds(agent: AgentResult) -> str:
        counts = {len(own.runs) for name, own in agent.tasks.items() if name in tasks and own.runs} or {0}
        return " to ".join(map(str, sorted({min(counts), max(counts)})))

    def cell(agent: AgentResult, name: str) -> str:
        own = agent.tasks[name]
        failed = f" ({len(own.failures)} failed)" * bool(own.failures)
        return (_shown(agent.score(name), intervals) + TUNED * (own.tuned and bool(own.runs)) + failed).strip()

    lines = [
        [agent.label, seeds(agent), *[_shown(agent.mean(), intervals)] * has_mean, *_cells(agent, tasks, cell)]
        for agent in sorted(agents, key=rank)
        if agent.tasks.keys() & tasks
    ]
    return Table("Scores", ["agent", "seeds", *["mean"] * has_mean, *tasks], lines)


def task_table(tasks: Sequence[str], budgets: Sequence[str]) -> Table:
    lines = []
    for name, task in protocol().chosen(tasks).items():
        unit = " solved" * (task.measure == "success")
        ends = (f"{end:.0%}{unit}" if unit else f"{end:g}" for end in (task.random, task.top))
        steps = (f"{task.steps[budget]:,}" for budget in budgets)
        lines.append(
            [name, task.tests, task.env.rpartition("/")[2], *steps, next(ends), f"{next(ends)}: {task.top_is}"]
        )
    headings = ["task", "tests", "environment", *(f"steps, {budget}" for budget in budgets), "0 is", "1 is"]
    return Table("The tasks", headings, lines)


def replays_of(agent: AgentResult, out: Path) -> Replays:
    pictures, notes = [], []
    for name, own in agent.tasks.items():
        if own.runs:
            middle, task = (
                sorted(own.runs, key=lambda run: run.measure)[(len(own.runs) - 1) // 2],
                protocol().tasks[name],
            )
            try:
                champion = RunRecord.read(folder_of(out, name, middle.seed)).champion
                played = Task.resolve(next(iter(task.tested_on), task.env), task.env_kwargs)
                replay = video.record(champion, played, 0, REPLAY_FRAMES, REPLAY_HEIGHT)
                pictures.append(Picture(f"{name}: this episode returns {replay.total:.4g}", "image/gif", replay.gif()))
            except Exception as error:  # it must not cost the card
                raise_if_interrupted(error)
                notes.append(f"There is no replay of {name}. {error}")
    return pictures, notes


def _told_apart(featured: Sequence[AgentResult], references: Sequence[AgentResult]) -> list[AgentResult]:
    taken, named = {agent.label for agent in references}, []
    for place, agent in enumerate(featured):
        label = agent.label
        if label in taken:
            label += f" (card {place + 1})" if place else " (this card)"
        named.append(agent.model_copy(update={"label": label}))
        taken.add(label)
    return named


def _time_table(agents: Sequence[AgentResult], tasks: Sequence[str]) -> Table:
    def seconds(agent: AgentResult, name: str) -> str:
        runs = agent.tasks[name].runs
        return f"{np.median([run.seconds for run in runs]):,.1f}" if runs else ""

    lines = [[agent.label, *_cells(agent, tasks, seconds)] for agent in agents if agent.tasks.keys() & tasks]
    return Table("CPU seconds of the median run, each on the machine that made its card", ["agent", *tasks], lines)


def _cells(agent: AgentResult, tasks: Sequence[str], cell: Callable[[AgentResult, str], str]) -> list[str]:
    return ["" if n not in agent.tasks else UNFIT if agent.tasks[n].unfit else cell(agent, n) for n in tasks]


def _notes(agent: AgentResult) -> list[str]:
    unfit = [f"{agent.label} does not fit {name}. {own.unfit}" for name, own in agent.tasks.items() if own.unfit]
    return unfit + [f"Left out: {failure}" for failure in agent.failures]


def _shown(score: Estimate | None, interval: bool) -> str:
    if score is None:
        return ""
    margin = score.high - score.value
    return f"{score.value:z.2f}" + f" ± {margin:.2f}" * bool(interval and 0 < margin < np.inf)
