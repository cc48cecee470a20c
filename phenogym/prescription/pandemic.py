"""Histories, controls and scores for prescriptors on ``phenogym/Pandemic-v0``."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from phenogym.envs.pandemic.interventions import COSTS, COUNT, FEW, HIGHEST, NAMES, WEEK
from phenogym.envs.pandemic.oxford import MOST_REGIONS, History, read_histories, write_histories
from phenogym.envs.pandemic.predictor import Predictor
from phenogym.envs.pandemic.simulation import DECADES, PandemicOptions
from phenogym.errors import InputError, check_count
from phenogym.evaluation.api import evaluate_population
from phenogym.tasks.seeds import MAX_SEED, first_seed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANDEMIC = "phenogym/Pandemic-v0"
HISTORY_DAYS, PLAN_DAYS = 52 * WEEK, 4 * WEEK
ALARM, WHIM = 0.25, 0.2  # how much stricter a government is for ten times the cases; and the spread of its choice
FIRST_DAY = date(2020, 1, 1)


def simulated_histories(regions: int, seed: int) -> list[History]:
    check_count("regions", regions, 1, MOST_REGIONS)
    check_count("seed", seed, 0, MAX_SEED)
    rng, cases, levels = np.random.default_rng(seed), [], []
    with closing(gym.make_vec(PANDEMIC, regions, days=HISTORY_DAYS, days_per_step=1)) as env:
        seen, _ = env.reset(seed=first_seed(seed, 0))  # which no test plays
        for day in range(HISTORY_DAYS):
            if day % PLAN_DAYS == 0:
                strictness = 0.3 + ALARM * DECADES * seen[:, -1, 0] + WHIM * rng.standard_normal(regions)
                plans = rng.binomial(HIGHEST, strictness.clip(0, 1)[:, None])
            seen = env.step(plans)[0]
            cases.append(latest_cases(seen))
            levels.append(plans)
    rows = zip(np.stack(cases, 1), np.stack(levels, 1), strict=True)
    return [History(f"Region {number + 1}", FIRST_DAY, *own) for number, own in enumerate(rows)]


def latest_cases(observations: np.ndarray, days_ago: int = 0) -> np.ndarray:
    return (10.0 ** (DECADES * observations[..., -1 - days_ago, 0].astype(float)) - FEW).clip(min=0)


def write_history(path: str | Path, regions: int = 40, seed: int = 0) -> None:
    """Write a year of our own epidemic in the Oxford tracker's format, to give as ``data``.

    Every four weeks each region draws a new plan, which tends to be stricter the more cases it has.

    Args:
        path: Of a new CSV file.
        regions: How many. None is a region of the test seeds.
        seed: Draws them, and their plans.

    Raises:
        InputError: The file exists.
    """
    if (path := Path(path).expanduser()).exists():
        raise InputError(f"{path} exists. Choose another name, so that nothing is overwritten.")
    write_histories(path, simulated_histories(regions, seed))


def fitted_effects(path: str | Path) -> dict[str, float]:
    """The share by which each intervention, at its highest level, cuts a week's growth in the environment's predictor.

    Args:
        path: Of the CSV file that would be its ``data``.
    """
    effects = Predictor.fitted(read_histories(path)).numbers[:COUNT] * HIGHEST
    return dict(zip(NAMES, (1 - np.exp(-effects)).tolist(), strict=True))


def blind_greedy(costs: ArrayLike = COSTS) -> list[Callable[[Any], np.ndarray]]:
    """The 13 plans that hold the cheapest interventions at their highest levels: none of them, one, and so on.

    Args:
        costs: Those of the environment.
    """
    ranks = np.argsort(PandemicOptions.parse({"costs": np.ravel(costs).tolist()}).costs, stable=True).argsort()
    return [constant(HIGHEST * (ranks < count)) for count in range(COUNT + 1)]


def constant(levels: np.ndarray) -> Callable[[Any], np.ndarray]:
    return lambda _: levels


def cases_and_cost(
    policies: Iterable[Any], regions: int = 100, env_kwargs: Mapping[str, Any] | None = None, seed: int = 0
) -> np.ndarray:
    """(policies, 2): the mean daily cases and cost of each.

    Args:
        policies: Any, such as those of a run's front.
        regions: The episodes that each plays.
        env_kwargs: The environment's options. By default it is our own model, whatever the policies evolved on.
        seed: The first episode's.
    """
    if not isinstance(policies, Iterable):
        raise InputError("Give a list of policies, even of one.")
    results = evaluate_population(policies, PANDEMIC, regions, seed, env_kwargs=env_kwargs)
    return np.array([np.mean(result.behaviours, axis=0) for result in results])  # type: ignore[arg-type]


def hypervolume(points: ArrayLike, worst: ArrayLike) -> float:
    """The share of the rectangle from (0, 0) to `worst` in which some point is at least as low on both measures.

    Args:
        points: (points, 2), such as `cases_and_cost` gives.
        worst: The highest value of each measure that counts.
    """
    scaled = (np.reshape(points, (-1, 2)) / np.asarray(worst)).clip(0, 1)
    first, second = scaled[np.argsort(scaled[:, 0])].T
    return float(np.diff(first, append=1) @ (1 - np.minimum.accumulate(second)))


def front_figure(fronts: Mapping[str, ArrayLike]) -> "Figure":
    """Cases against cost.

    Args:
        fronts: What `cases_and_cost` gave for each set of policies, by its name.
    """
    from phenogym.reports import style  # matplotlib is slow to import

    figure, axes = style.new_plot("mean daily cost", "mean daily cases among 100,000")
    for (name, points), colour in zip(fronts.items(), style.colours(len(fronts)), strict=True):
        cases, cost = np.array(sorted(np.reshape(points, (-1, 2)).tolist(), key=lambda point: point[1])).T
        axes.plot(cost, cases, "o-", color=colour, markersize=4, linewidth=0.8, label=style.literal(name))
    axes.legend(frameon=False)
    return figure
