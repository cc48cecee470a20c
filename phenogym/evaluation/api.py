"""`evaluate` and `evaluate_population`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.agents.base import Agent
from phenogym.agents.evolved import EvolvedPolicy
from phenogym.display import Displayed
from phenogym.errors import InputError
from phenogym.evaluation.adapters import PolicyLike, as_policy
from phenogym.evaluation.candidates import Candidates, GenomeCandidates, PolicyCandidates
from phenogym.evaluation.cluster import executing
from phenogym.evaluation.evaluator import MAX_EPISODES, Evaluator
from phenogym.evaluation.jobs import Episodes
from phenogym.evaluation.task import EnvLike, Task, Wrappers, stored_task
from phenogym.evaluation.workers import Workers, check_count
from phenogym.geometry import Geometry
from phenogym.policy import Policy

MAX_SEED = 2**63 - 1


@dataclass(frozen=True, eq=False)
class EvaluationResult(Displayed):
    """One policy's episodes, in the order of their seeds."""

    returns: np.ndarray
    lengths: np.ndarray
    successes: np.ndarray | None = None
    """Each episode's last ``info["is_success"]``, if the environment reports it."""
    behaviours: np.ndarray | None = None
    """Each episode's last ``info["behaviour"]``, if the environment reports it."""

    @property
    def failures(self) -> int:
        """Episodes whose return is NaN or infinite."""
        return len(self.returns) - int(np.count_nonzero(np.isfinite(self.returns)))

    @property
    def mean(self) -> float:
        """The mean return; NaN if any episode failed."""
        return np.nan if self.failures or not len(self.returns) else float(self.returns.sum() / len(self.returns))

    @property
    def std(self) -> float:
        return np.nan if self.failures or not len(self.returns) else float(self.returns.std())

    @property
    def fitness(self) -> float:
        """The mean for sorting by: minus infinity if any episode failed."""
        return -np.inf if self.failures else self.mean

    def summary(self) -> dict[str, Any]:
        """Values fit for strict JSON, with None in place of NaN."""
        return {
            "episodes": len(self.returns),
            "mean": finite_or_none(self.mean),
            "std": finite_or_none(self.std),
            "success_rate": None if self.successes is None else float(self.successes.mean()),
            "failures": self.failures,
            "returns": [finite_or_none(value) for value in self.returns],
            "lengths": self.lengths.tolist(),
        }


def describe_score(summary: dict[str, Any]) -> str:
    """An `EvaluationResult.summary` in words."""
    episodes = summary["episodes"]
    if summary["failures"]:
        return f"undefined: {summary['failures']} of {episodes} episodes returned NaN or infinity"
    text = f"{summary['mean']:.5g}" + (f" ± {summary['std']:.3g} over {episodes} episodes" if episodes > 1 else "")
    return text if summary["success_rate"] is None else f"{text} ({summary['success_rate']:.0%} successful)"


def finite_or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def finite_mean(values: np.ndarray) -> float | None:
    finite = values[np.isfinite(values)]
    return finite_or_none(finite.mean()) if len(finite) else None


def evaluate(
    policy: PolicyLike,
    env_id: EnvLike | Task,
    episodes: int = 100,
    seed: int = 0,
    workers: int = 1,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    wrappers: Wrappers = (),
    executor: Executor | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> EvaluationResult:
    """Play a policy for some episodes, with the same results as a plain reset and step loop.

    Args:
        policy: An object with ``reset`` and ``act``, or a function from observation to action.
        env_id: A registered Gymnasium id, a class of environment, or a function that makes one.
        episodes: How many to play. Episode ``i`` resets both environment and policy with ``seed + i``.
        seed: The first episode's seed.
        workers: Processes to play in; 1 stays in this one. With `executor`, how many workers that has.
        env_kwargs: Arguments for `gymnasium.make`, or for the class or function.
        wrappers: Classes or functions that wrap the environment, the innermost first.
        executor: Runs the jobs in place of the local pool.
        scheduler: The address of a Dask scheduler, whose workers then run them.
        timeout: Seconds that an episode may take; 600 if not given. Giving it moves even ``workers=1`` to a
            separate process, where a call that never returns can be stopped.

    Raises:
        EvaluationError: An episode raised an exception or timed out. The message names its seed.
    """
    return evaluate_population(
        [policy], env_id, episodes, seed, workers, env_kwargs,
        wrappers=wrappers, executor=executor, scheduler=scheduler, timeout=timeout,
    )[0]  # fmt: skip


def evaluate_population(
    policies: Iterable[PolicyLike],
    env_id: EnvLike | Task,
    episodes: int = 1,
    seed: int = 0,
    workers: int = 1,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    wrappers: Wrappers = (),
    executor: Executor | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> list[EvaluationResult]:
    """Play several policies on the same seeds. Those of one evolved agent play as a batch, which is far faster.

    The other arguments are those of `evaluate`.

    Args:
        policies: Any policies, such as what `Population.ask` returns.
        env_id: An id, a class or a function that makes the environment.
        episodes: For each policy.
        seed: The first episode's. The others count up from it.

    Returns:
        A result for each policy, in their order.

    Raises:
        InputError: A policy does not fit the environment.
        EvaluationError: An episode raised an exception or timed out.
    """
    check_count("episodes", episodes, 1, MAX_EPISODES)
    check_count("seed", seed, 0, MAX_SEED)
    task = Task.resolve(env_id, env_kwargs, wrappers)
    checked = _all_fitted(policies, task)
    results: dict[int, EvaluationResult] = {}
    with executing(scheduler, executor, workers) as (executor, workers):
        evaluator = Evaluator(task, Workers(workers, executor, timeout))
        for numbers in _batchable(checked):
            played = evaluator.run(_candidates([checked[n] for n in numbers]), range(seed, seed + episodes), numbers)
            results |= {number: result_of(played, row) for row, number in enumerate(numbers)}
    return [results[number] for number in range(len(checked))]


def _all_fitted(policies: Iterable[PolicyLike], task: Task) -> list[Policy]:
    """A population's members share their agent, which need be looked at only once."""
    checked: list[Policy] = []
    fitting: set[int] = set()
    for policy in policies:
        if type(policy) is EvolvedPolicy and id(policy.agent) in fitting:
            checked.append(policy)
            continue
        checked.append(fitted(as_policy(policy), task))
        if type(policy) is EvolvedPolicy and checked[-1] is policy:
            fitting.add(id(policy.agent))
    return checked


def result_of(played: Episodes, candidate: int) -> EvaluationResult:
    columns: Any = (
        rows if rows is None else rows[candidate]
        for rows in (played.returns, played.lengths, played.successes, played.behaviours)
    )
    return EvaluationResult(*columns)


def fitted(policy: Policy, task: Task) -> Policy:
    """An evolved policy for the task's spaces: as it is, queried at another resolution, or refused."""
    if not isinstance(policy, EvolvedPolicy):
        return policy
    own, other = policy.agent.interface, task.interface
    if own.fits(other):
        return policy
    if task.spec.id == policy.env_id and own.observation_space.shape != other.observation_space.shape:
        return _requeried(policy, task)
    which = f"with {task.kwargs!r:.100} it" if task.spec.id == policy.env_id else task.spec.id
    raise InputError(
        f"This policy was evolved on {policy.env_id} to map {own}, but {which} needs {other}. "
        + ("Give the wrappers that it was evolved with." if "wrappers" in policy.handed else "Use one that matches.")
    )


def requery(
    policy: EvolvedPolicy,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    substrate: Geometry | str | Path | None = None,
    env: EnvLike | None = None,
    wrappers: Wrappers = (),
) -> EvolvedPolicy:
    """Query a trained CPPN again, for its environment with other options or for another substrate.

    `evaluate` does this by itself when `env_kwargs` change the resolution.

    Args:
        policy: Of an agent whose genome is a CPPN.
        env_kwargs: Options of its environment, over those that it was evolved with.
        substrate: A `Geometry`, or the path of its TOML file.
        env: For a policy that was evolved on a class or a function: that one again.
        wrappers: Likewise, its wrappers.

    Returns:
        A new policy with the same genome.

    Raises:
        InputError: The genome is no CPPN, or the new substrate needs other inputs or outputs of it.
    """
    task = stored_task(policy.env_id, policy.env_kwargs | dict(env_kwargs or {}), policy.handed, env, wrappers)
    return _requeried(policy, task, substrate)


def _requeried(policy: EvolvedPolicy, task: Task, substrate: Any = None) -> EvolvedPolicy:
    agent = policy.agent.requeried(policy.genome, policy.agent.interface.applied_to(task.interface), substrate)
    agent = agent.with_scaling(policy.agent.scaling)
    return EvolvedPolicy(policy.name, agent, policy.genome, policy.env_id, task.kwargs, task.handed)


def _batchable(policies: list[Policy]) -> Iterable[list[int]]:
    """The places of the policies, grouped so that each group can be decoded as one batch."""
    groups, agents = defaultdict(list), {id(one.agent): one.agent for one in policies if type(one) is EvolvedPolicy}
    kinds = {key: _kind_of(agent) for key, agent in agents.items()}
    for number, policy in enumerate(policies):
        groups[(kinds[id(policy.agent)], policy.genome_type) if type(policy) is EvolvedPolicy else None].append(number)
    return groups.values()


def _kind_of(agent: Agent) -> tuple[Any, ...]:
    """Equal for agents that decode alike. A name will not do: two classes, or two functions, may share one."""
    functions = agent.anatomy and agent.anatomy.functions.codes().tobytes()
    spaces = json.dumps(agent.interface.to_json())
    return type(agent), repr(agent.settings.model_dump()), spaces, functions, agent.scaling_key


def _candidates(group: list[Any]) -> Candidates:
    if type(group[0]) is EvolvedPolicy:
        return GenomeCandidates(group[0].agent, EvolvedPolicy.genomes_of(group))
    return PolicyCandidates(group)
