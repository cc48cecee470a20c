"""How each kind of result looks in a notebook. It imports nothing of Jupyter's: each is a piece of HTML."""

from functools import singledispatch

import numpy as np

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.comparing.api import Comparison
from phenogym.evaluation.api import EvaluationResult, describe_score
from phenogym.populations.population import Population
from phenogym.runs import report, robustness_files
from phenogym.runs.outcomes import Run
from phenogym.runs.playing import Watched
from phenogym.runs.robustness import Robustness
from phenogym.viz import networks, video
from phenogym.viz.comparison import returns_by_group
from phenogym.viz.page import Document, Picture, Section, Table

MOST_ROWS = 10


@singledispatch
def html_of(_: object) -> str | None:
    return None


@html_of.register
def _run(run: Run) -> str:
    return report.outline(run.folder).fragment()


@html_of.register
def _comparison(comparison: Comparison) -> str | None:
    return comparison.document and comparison.document.fragment()


@html_of.register
def _robustness(results: Robustness) -> str:
    return robustness_files.outline({"the policy": results}).fragment()


@html_of.register
def _watched(watched: Watched) -> str | None:
    if not watched.video:
        return None
    picture = Picture(video.outcome(watched).capitalize(), watched.media_type, watched.video)
    return Document("", {}, [], [Section("", [], [picture])]).fragment()


@html_of.register
def _result(result: EvaluationResult) -> str | None:
    if not len(result.returns):
        return None
    facts = {"Return": describe_score(result.summary()), "Mean length": f"{result.lengths.mean():.5g}"}
    finite = result.returns[np.isfinite(result.returns)]
    pictures = [Picture.of_figure("Episodes", returns_by_group({"": finite}))] if len(set(finite)) > 1 else []
    return Document("", facts, [], [Section("", [], pictures)]).fragment()


@html_of.register
def _policy(policy: EvolvedPolicy) -> str:
    facts = {"Maps": str(policy.agent.interface), "Parameters": f"{policy.agent.parameters(policy.genome):,}"}
    return Document(
        f"{policy.name} policy for {policy.env_id}", facts, [], [Section("", [], _diagrams(policy))]
    ).fragment()


@html_of.register
def _population(population: Population) -> str:
    blueprint, genomes, best = population.blueprint, population.genomes, population.best
    sizes = [blueprint.agent.parameters(genomes.take([place])) for place in range(len(genomes))]
    facts = {"Members": f"{len(genomes):,}", "Generation": f"{population.generation:,}"}
    facts["Parameters"] = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
    facts |= {"Best fitness": f"{population.best_fitness:.5g}"} if best else {}
    kept = population.front or population.elites
    lines = [
        [place, _numbers(one.objectives), _numbers(one.behaviour or ())] for place, one in enumerate(kept[:MOST_ROWS])
    ]
    table = Table(f"The first of the {len(kept):,} that it keeps", ["index", "scores", "behaviour"], lines)
    pictures = (
        _diagrams(best, "The best: ")
        if best
        else _diagrams(EvolvedPolicy.of(blueprint, genomes.take([0])), "The first: ")
    )
    return Document(f"Population of {blueprint.name} policies", facts, [], [Section("", [table], pictures)]).fragment()


def _diagrams(policy: EvolvedPolicy, prefix: str = "") -> list[Picture]:
    return [Picture.of_figure(prefix + one.title, networks.draw(one)) for one in policy.agent.diagrams(policy.genome)]


def _numbers(values: tuple[float, ...]) -> str:
    return ", ".join(f"{value:.4g}" for value in values)
