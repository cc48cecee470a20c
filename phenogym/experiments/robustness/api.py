"""Policies under perturbations that they never trained on."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.evaluation.api import evaluate
from phenogym.evaluation.results import EvaluationResult
from phenogym.experiments.robustness.perturbations import Condition, Perturbations, conditions
from phenogym.policies.adapters import PolicyLike
from phenogym.policies.fitting import fitted
from phenogym.policies.watching import on_its_task
from phenogym.policy import Policy
from phenogym.storage.files import check_vacant
from phenogym.tasks.task import EnvLike, Task, Wrappers

Source = PolicyLike | str | Path


class Robustness(dict[str, EvaluationResult]):
    """One policy's results by the label of each condition. The first is the plain task, under its id."""

    def __init__(self, policy: Policy, played: list[Condition], seed: int) -> None:
        self.policy, self.conditions, self.seed = policy, played, seed

    @property
    def plain(self) -> EvaluationResult:
        return self[self.conditions[0].label]

    @property
    def kept(self) -> dict[str, float]:
        """Each mean return as a share of the plain one. NaN unless that is above zero."""
        return {label: one.mean / self.plain.mean if self.plain.mean > 0 else np.nan for label, one in self.items()}

    @property
    def curves(self) -> dict[str, dict[float, EvaluationResult]]:
        """The results of each perturbation that was swept, by strength."""
        curves: dict[str, dict[float, EvaluationResult]] = {}
        for one in self.conditions:
            if one.strength is not None:
                curves.setdefault(one.perturbation, {})[one.strength] = self[one.label]
        return curves

    def figures(self) -> dict[str, Any]:
        """Every picture of its page as a Matplotlib figure, by caption."""
        from phenogym.experiments.robustness.page import outline  # matplotlib is slow to import

        return outline({"the policy": self}).figures()

    def _repr_html_(self) -> str:
        from phenogym.experiments.robustness.page import outline

        return outline({"the policy": self}).fragment()


def robustness(
    policy: Source | list[Source] | Mapping[str, Source],
    env: EnvLike | Task | None = None,
    *,
    perturbations: Perturbations | None = None,
    strengths: Iterable[float] | None = None,
    episodes: int = 100,
    seed: int = 0,
    workers: int = 1,
    env_kwargs: Mapping[str, Any] | None = None,
    wrappers: Wrappers = (),
    out: str | Path | None = None,
) -> Any:
    """Score a policy on its task and under perturbations, all on the same seeds.

    Args:
        policy: Any policy, a policy file, a run's folder or ``zoo:NAME``. Or several, as a list or a dict by label.
        env: An id, a class or a function that makes the environment. By default, the one that it was evolved on.
        perturbations: A list, or a dict by label. Each is a wrapper, another id, a dict of options, or the name of an
            option to sweep. By default the task's variants; or else `phenogym.wrappers` for images, or faulty joints.
        strengths: Values for each named option, and for the argument ``strength`` of each wrapper that has one.
        episodes: Under each condition.
        seed: The first episode's.
        workers: Processes to play in.
        env_kwargs: Options of the environment, over those that the policy was evolved with.
        wrappers: Classes or functions that wrap every condition, the innermost first, inside any perturbation.
        out: A new or empty folder for ``robustness.html``, ``returns.csv``, plots and videos. By default, none.

    Returns:
        A `Robustness`, which is a dict of results by condition. For several policies, a dict of those by label.

    Raises:
        InputError: There is nothing to perturb, a perturbation cannot be made, or a policy does not fit one.
    """
    folder, sources = None if out is None else Path(out).expanduser(), _by_label(policy)
    if isinstance(perturbations, Iterable) and not isinstance(perturbations, str | Mapping):
        perturbations = list(perturbations)
    strengths = list(strengths) if isinstance(strengths, Iterable) else strengths
    results = {}
    for label, source in sources.items():
        player, task = on_its_task(source, env, env_kwargs, wrappers)
        results[label] = Robustness(player, conditions(task, perturbations, strengths), seed)
        for condition in results[label].conditions:
            fitted(player, condition.task)
    if len(tasks := {own.conditions[0].label for own in results.values()}) > 1:
        raise InputError(f"These policies are for {' and '.join(sorted(tasks))}. Say which to play, with env or --env.")
    if folder:
        check_vacant(folder)
    for own in results.values():
        for one in own.conditions:
            own[one.label] = evaluate(own.policy, one.task, episodes, seed, workers, one.task.kwargs)
    if folder:
        from phenogym.experiments.robustness.page import write_files  # matplotlib is slow to import

        write_files(results, folder)
    return results if isinstance(policy, list | tuple | Mapping) else results.popitem()[1]


def _by_label(policy: Any) -> dict[str, Source]:
    if isinstance(policy, Mapping):
        labelled = {str(label): one for label, one in policy.items()}
    else:
        listed = policy if isinstance(policy, list | tuple) else [policy]
        names = [str(one) if isinstance(one, str | Path) else f"policy {place}" for place, one in enumerate(listed, 1)]
        labelled = dict(zip(names, listed, strict=True))
    if not labelled:
        raise InputError("There is no policy to play. Give at least one.")
    return labelled
