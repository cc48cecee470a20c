"""What `robustness` writes: a page, a table, plots and a video of each policy."""

import math
from collections.abc import Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path

from phenogym.errors import PhenogymError
from phenogym.evaluation.results import EvaluationResult
from phenogym.experiments.robustness.api import Robustness
from phenogym.experiments.robustness.perturbations import Condition
from phenogym.policies.fitting import fitted
from phenogym.reports import robustness, video
from phenogym.reports.highlights import seen
from phenogym.reports.page import Document, Picture, Section, Table
from phenogym.storage.files import unused_path, write_bytes, write_csv, write_text

PAGE = "robustness.html"
MOST_TILES, SAMPLE_STEP = 8, 60


def write_files(results: Mapping[str, Robustness], out: Path) -> None:
    first, several = next(iter(results.values())), len(results) > 1
    seeds = range(first.seed, first.seed + len(first.plain.returns))
    columns = {
        f"{name}: {label}" if several else label: result.returns
        for name, own in results.items()
        for label, result in own.items()
    }
    write_csv(out / "returns.csv", ["seed", *columns], zip(seeds, *columns.values(), strict=True))
    document = outline(results)
    for name, plot in zip(
        ("returns", "curves") if first.curves else ("returns",), document.sections[0].pictures, strict=False
    ):
        write_bytes(out / f"{name}.png", plot.data)
    notes = [_write_video(name, own, seeds[0], out) for name, own in results.items()]
    write_text(out / PAGE, document._replace(notes=notes).page())


def outline(results: Mapping[str, Robustness]) -> Document:
    """The page, but for its videos."""
    first = next(iter(results.values()))
    returns = {name: {_short(label): one.returns for label, one in own.items()} for name, own in results.items()}
    plots = [Picture.of_figure("Each episode", robustness.returns(returns))]
    if first.curves:
        curves = {
            name: {label: {at: one.returns for at, one in curve.items()} for label, curve in own.curves.items()}
            for name, own in results.items()
        }
        plain = {name: own.plain.mean for name, own in results.items()}
        plots.append(Picture.of_figure("Return against strength", robustness.curves(curves, plain)))
    lines = [[label, *(_cell(own[label], own.kept[label]) for own in results.values())] for label in first]
    table = Table("Mean return ± standard deviation, and the share of the plain return", ["", *results], lines)
    facts = {"Episodes": f"{len(first.plain.returns):,} of each, from seed {first.seed}"}
    sections = [Section("", [table], [*plots, *_samples(results, first.seed)])]
    return Document(f"Robustness on {first.conditions[0].label}", facts, [], sections)


def _short(label: str) -> str:
    return label.removeprefix("phenogym/")


def _cell(result: EvaluationResult, kept: float) -> str:
    if result.failures:
        return f"{result.failures} episodes failed"
    return f"{result.mean:.4g} ± {result.std:.3g}" + ("" if math.isnan(kept) else f" ({kept:.0%})")


def _strongest(own: Robustness) -> list[Condition]:
    return list({condition.perturbation: condition for condition in own.conditions}.values())[:MOST_TILES]


def _write_video(name: str, own: Robustness, seed: int, out: Path) -> str:
    """Returns a note for the page."""
    try:
        replays = {
            _short(one.label): video.record(
                fitted(own.policy, one.task), one.task, seed, video.MOST_TILED_FRAMES, video.TILE_HEIGHT, True
            )
            for one in _strongest(own)
        }
    except PhenogymError as error:
        return f"There is no video of {name}. {error}"
    write_bytes(path := unused_path(out, "variants", ".mp4"), video.side_by_side(replays).mp4())
    return f"{path.name} shows {name}."


def _samples(results: Mapping[str, Robustness], seed: int) -> list[Picture]:
    """An observation under each perturbation, where those are images."""
    pictures = []
    for name, own in results.items():
        views = {}
        for one in _strongest(own):
            policy = fitted(own.policy, one.task)
            with closing(one.task.make()) as env:
                *_, moment = islice(video.play(policy, env, seed), SAMPLE_STEP)
            if (view := seen(policy, one.task.interface.observation_space, moment.observation, 192)) is not None:
                views[_short(one.label)] = view
        pictures += [Picture.of_figure(f"What {name} sees", robustness.views(views))] if views else []
    return pictures
