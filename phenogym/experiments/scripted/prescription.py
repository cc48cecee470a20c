"""Ways to find a front of prescriptors, each scored on regions of the true model that it has not seen."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import gymnasium as gym
import numpy as np
from pydantic import Field

from phenogym.agents import OURS
from phenogym.envs.pandemic.interventions import COSTS, COUNT, FEW, HIGHEST, LOOKBACK, NAMES, WEEK
from phenogym.envs.pandemic.oxford import History, write_histories
from phenogym.experiments.replicates import PICTURE
from phenogym.policies.adapters import as_policy
from phenogym.prescription.pandemic import (
    HISTORY_DAYS,
    PANDEMIC,
    PLAN_DAYS,
    blind_greedy,
    cases_and_cost,
    constant,
    front_figure,
    hypervolume,
    latest_cases,
    simulated_histories,
)
from phenogym.prescription.search import Prescriptor, prescribe
from phenogym.runs.folder import RunFolder
from phenogym.runs.training import resume, train
from phenogym.settings import Settings

PLANS = COUNT + 1  # of every arm, since more points would cover more
EPISODE_DAYS = 182
Policies = list[Any]


class PrescriptionExperiment(Settings):
    method: Literal["predictor", "table", "direct", "blind greedy", "random"]
    regions: Annotated[int, Field(ge=1)] = 40
    generations: Annotated[int, Field(ge=1)] = 200
    test_regions: Annotated[int, Field(ge=1, le=1_000)] = 200


def front(_: None, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    own = PrescriptionExperiment.parse(settings)
    policies, days = _found(own, seed, folder)
    test = {"regions": own.test_regions, "seed": seed * own.test_regions}
    points, greedy = cases_and_cost(policies, **test), cases_and_cost(blind_greedy(), **test)  # type: ignore[arg-type]
    if own.method == "predictor":
        _draw(policies[len(policies) // 2], {"prescriptors": points, "blind greedy": greedy}, folder / PICTURE)
    return {"hypervolume": hypervolume(points, greedy.max(axis=0)), "true episodes": days / EPISODE_DAYS}


def _found(own: PrescriptionExperiment, seed: int, folder: Path) -> tuple[Policies, int]:
    """With the days of the true model that it took."""
    if own.method == "blind greedy":
        return blind_greedy(), 0
    if own.method == "random":
        rng = np.random.default_rng(seed)
        return [constant(rng.binomial(HIGHEST, strictness)) for strictness in np.linspace(0, 1, PLANS)], 0
    if own.method == "direct":
        policies, steps = _evolved(own, seed, folder, {})
        return policies, steps * WEEK
    histories, days = simulated_histories(own.regions, seed), own.regions * HISTORY_DAYS
    if own.method == "table":
        return _prescribed(histories, own, seed, folder), days
    write_histories(folder / "history.csv", histories)
    return _evolved(own, seed, folder, {"data": folder / "history.csv"})[0], days


def _evolved(own: PrescriptionExperiment, seed: int, folder: Path, options: dict[str, Any]) -> tuple[Policies, int]:
    if RunFolder(out := folder / "run").config.exists():
        run = resume(out, report=False)
    else:
        run = train(
            PANDEMIC, OURS + "mlp", seed=seed, generations=own.generations, env_kwargs=options, out=out, report=False
        )
    return _spread([elite.policy for elite in run.front]), run.history[-1]["steps"]


def _prescribed(histories: list[History], own: PrescriptionExperiment, seed: int, folder: Path) -> Policies:
    """A row for each plan. Its outcomes are its cost, and the root of the cases in its last week."""
    cases, levels = (np.array([getattr(one, name) for one in histories]) for name in ("cases", "levels"))
    days = np.arange(PLAN_DAYS, HISTORY_DAYS, PLAN_DAYS)
    plans = levels[:, days].reshape(-1, COUNT)
    table = _context(
        cases[:, days - 1].ravel(), cases[:, days - LOOKBACK].ravel(), levels[:, days - 1].reshape(-1, COUNT)
    )
    context = list(table)
    table |= dict(zip(NAMES, plans.T, strict=True))
    table |= {"cases": np.sqrt(cases[:, days + PLAN_DAYS - 1].ravel()), "cost": plans @ COSTS}
    found = prescribe(
        table, context, NAMES, minimise=["cases", "cost"], generations=own.generations, seed=seed, out=folder / "run",
        report=False,
    )  # fmt: skip
    return list(map(_playing, _spread(found.front)))


def _context(now: np.ndarray, before: np.ndarray, levels: np.ndarray) -> dict[str, Any]:
    return {
        "level": np.log(now + FEW),
        "growth": np.log((now + FEW) / (before + FEW)),
        "strictness": levels.sum(axis=-1, dtype=float),
    }


def _playing(prescriptor: Prescriptor) -> Callable[[np.ndarray], np.ndarray]:
    def act(seen: np.ndarray) -> np.ndarray:
        context = _context(latest_cases(seen), latest_cases(seen, LOOKBACK - 1), seen[-1, 1:] * HIGHEST)
        return np.array(list(prescriptor(context).values()), np.int64)

    return act


def _spread(front: Policies) -> Policies:
    return [front[place] for place in np.linspace(0, len(front) - 1, PLANS).round().astype(int)]


def _draw(chosen: Any, fronts: Mapping[str, np.ndarray], path: Path) -> None:
    """The fronts, above the chosen prescriptor's schedule in one region."""
    policy, figure = as_policy(chosen), front_figure(fronts)
    with closing(gym.make(PANDEMIC, render_mode="rgb_array")) as env:
        seen, ended = env.reset(seed=0)[0], False
        policy.reset(0)
        while not ended:
            seen, _, ended, _, _ = env.step(policy.act(seen))
        figure.set_figheight(7.8)
        figure.axes[0].set_subplotspec((grid := figure.add_gridspec(2, height_ratios=(3, 4)))[0])
        figure.add_subplot(grid[1]).imshow(env.render())  # type: ignore[arg-type]
    figure.axes[1].set_axis_off()
    figure.savefig(path, dpi=120)
