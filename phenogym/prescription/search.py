"""Evolutionary surrogate-assisted prescription (Francon et al. 2020), on any table of past decisions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.spaces import Box

from phenogym.agents import OURS, named_agent
from phenogym.agents.base import Agent
from phenogym.columns import numbers
from phenogym.errors import InputError, check_count, require
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.prescription.history import Decisions, split_columns
from phenogym.runs.continuing import SearchFolder
from phenogym.runs.outcomes import Run
from phenogym.search.settings import MAX_OBJECTIVES
from phenogym.search.strategies.settings import StrategySettings
from phenogym.tasks.seeds import MAX_SEED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEAST_ROWS, MOST_CONTEXTS = 30, 500
SIGMA = 0.3  # with smaller steps, a front is slow to reach the ends of the actions' ranges
Names = str | Sequence[str]


@dataclass(frozen=True)
class Prescriptor:
    """Call it on a table of contexts, or on a dict with one, for a dict of the actions that it prescribes."""

    predicted: dict[str, float]
    """The mean of each outcome that the predictor expects of it, over the history's contexts."""
    network: EvolvedPolicy = field(repr=False)
    decisions: Decisions = field(repr=False)

    def __call__(self, contexts: Any) -> dict[str, np.ndarray]:
        rows = self.decisions.context(contexts)
        return self.decisions.decoded(_outputs(self.network, rows), self.decisions.ranges(rows))[0]


@dataclass(frozen=True)
class Prescriptions:
    """What `prescribe` returns: the `front` of prescriptors, how much the predictors `explained`, and the `run`."""

    front: list[Prescriptor] = field(repr=False)
    """Those that no other beats on every outcome, from the best on the first. With one outcome, there is one."""
    explained: dict[str, float]
    """For each outcome, the share of its variance that is predicted, on a fifth of the rows that was held out."""
    past: dict[str, float]
    """Each outcome's mean in the history."""
    run: Run = field(repr=False)

    def figure(self) -> "Figure":
        """The first outcome against the last, for the front and for the history. One outcome has two bars."""
        from phenogym.reports import style  # matplotlib is slow to import

        first, last = next(iter(self.past)), next(reversed(self.past))
        if first == last:
            figure, axes = style.new_plot("", style.literal(first))
            heights = self.past[first], self.front[0].predicted[first]
            axes.bar(["the history", "the prescriptor, as predicted"], heights, color=[style.ORANGE, style.BLUE])
            return figure
        figure, axes = style.new_plot(style.literal(last), style.literal(first))
        points = np.array([(one.predicted[last], one.predicted[first]) for one in self.front])
        axes.scatter(points[:, 0], points[:, 1], s=14, color=style.BLUE, label="prescriptors, as predicted")
        axes.scatter(self.past[last], self.past[first], color=style.ORANGE, marker="x", label="the history")
        axes.legend(frameon=False)
        return figure


def prescribe(
    history: Any, context: Names, actions: Names, *, maximise: Names = (), minimise: Names = (), predictor: Any = None,
    agent: str | type[Agent] = OURS + "mlp", generations: int = 150, seed: int = 0, workers: int = 1,
    out: str | Path | None = None, settings: Mapping[str, Any] | None = None, report: bool = True,
) -> Prescriptions:  # fmt: skip
    """Learn from past decisions what follows an action, and evolve networks that choose actions against that predictor.

    Args:
        history: A DataFrame or a dict of columns, with a row for each decision.
        context: The columns that were known when it was made: numbers or categories.
        actions: Those that were decided. A prescription stays within what was decided in similar contexts.
        maximise: Outcomes that should be high.
        minimise: Outcomes that should be low. With several in all, NSGA-II finds their trade-offs.
        predictor: A regressor of scikit-learn, of which a copy is fitted to each outcome. By default a small network.
        agent: The prescriptors' encoding.
        generations: Of the search.
        seed: Of the predictors and the search.
        workers: Processes to score in.
        out: A folder for the run. If it holds this run, that goes on. So the same call gives its prescriptors again.
        settings: Others of the run, or of the agent.
        report: Whether to write ``report.html``.

    Raises:
        InputError: A column or a value is missing, an outcome cannot be predicted, or scikit-learn is missing.
    """
    require("sklearn", "A predictor", "sklearn")
    from phenogym.prescription.predictors import Predictor

    check_count("seed", seed, 0, MAX_SEED)
    columns = split_columns(history, context=context, actions=actions, maximise=maximise, minimise=minimise)
    outcomes = {
        name: numbers(own, f"column {name!r}").astype(float)
        for name, own in (columns["maximise"] | columns["minimise"]).items()
    }
    if not (columns["context"] and columns["actions"] and 0 < len(outcomes) <= MAX_OBJECTIVES):
        raise InputError(f"Name a context, an action, and 1 to {MAX_OBJECTIVES} outcomes to maximise or minimise.")
    if (count := len(next(iter(outcomes.values())))) < LEAST_ROWS:
        raise InputError(f"The history has {count} rows. Give at least {LEAST_ROWS}.")
    decisions, rng = Decisions(columns["context"], columns["actions"]), np.random.default_rng(seed)
    named, settings = named_agent(agent), dict(settings or {})
    folder = SearchFolder(
        out, "prescribe", **{role: list(own) for role, own in columns.items()}, predictor=predictor,
        agent=named.full_name, generations=generations, seed=seed, settings=settings,
    )  # fmt: skip
    past = np.hstack([decisions.contexts, decisions.taken])
    predictors = {name: Predictor.fitted(name, past, own, predictor, rng) for name, own in outcomes.items()}
    contexts = rng.permutation(decisions.contexts)[:MOST_CONTEXTS]
    ranges, signs = decisions.ranges(contexts), [-1 if name in columns["minimise"] else 1 for name in outcomes]

    def predicted(network: Any) -> dict[str, float]:
        rows = np.hstack([contexts, decisions.decoded(_outputs(network, contexts), ranges)[1]])
        return {name: float(one(rows).mean()) for name, one in predictors.items()}

    def predicted_outcomes(network: Any) -> tuple[float, ...]:
        return tuple(np.multiply(signs, list(predicted(network).values())))

    defaults = {"sigma": SIGMA} if issubclass(named.kind.Settings, StrategySettings) else {}
    spaces = {"inputs": contexts.shape[1], "outputs": Box(0, 1, decisions.taken.shape[1:])}
    run = folder.evolved("run", predicted_outcomes, defaults, workers, report, agent=agent, **spaces)
    networks = [elite.policy for elite in run.front] or [run.champion]
    return Prescriptions(
        [Prescriptor(predicted(network), network, decisions) for network in networks],
        {name: one.explained for name, one in predictors.items()},
        {name: float(own.mean()) for name, own in outcomes.items()},
        run,
    )


def _outputs(network: Callable[[np.ndarray], np.ndarray], contexts: np.ndarray) -> np.ndarray:
    """Each row is a sequence of its own, so that a network with memory carries nothing from one to the next."""
    rows = 2 * contexts.reshape(-1, 1, contexts.shape[-1]) - 1
    return network(rows).reshape(*contexts.shape[:-1], -1)
