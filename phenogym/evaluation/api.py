"""`evaluate` and `evaluate_population`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from phenogym.agents.abilities import anatomy_of
from phenogym.agents.base import Agent
from phenogym.errors import check_count
from phenogym.evaluation.candidates import Candidates, GenomeCandidates, PolicyCandidates
from phenogym.evaluation.evaluator import MAX_EPISODES, Evaluator
from phenogym.evaluation.results import EvaluationResult, result_of
from phenogym.networks.scaling import scaling_key
from phenogym.policies.adapters import PolicyLike, as_policy
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.fitting import fitted
from phenogym.policy import Policy
from phenogym.tasks.seeds import MAX_SEED
from phenogym.tasks.task import EnvLike, Task, Wrappers
from phenogym.workers.cluster import executing
from phenogym.workers.workers import Workers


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


def _batchable(policies: list[Policy]) -> Iterable[list[int]]:
    """The places of the policies, grouped so that each group can be decoded as one batch."""
    groups, agents = defaultdict(list), {id(one.agent): one.agent for one in policies if type(one) is EvolvedPolicy}
    kinds = {key: _kind_of(agent) for key, agent in agents.items()}
    for number, policy in enumerate(policies):
        groups[(kinds[id(policy.agent)], policy.genome_type) if type(policy) is EvolvedPolicy else None].append(number)
    return groups.values()


def _kind_of(agent: Agent) -> tuple[Any, ...]:
    """Equal for agents that decode alike. A name will not do: two classes, or two functions, may share one."""
    functions = (anatomy := anatomy_of(agent)) and anatomy.functions.codes().tobytes()
    spaces = json.dumps(agent.interface.to_json())
    return type(agent), repr(agent.settings.model_dump()), spaces, functions, scaling_key(agent.scaling)


def _candidates(group: list[Any]) -> Candidates:
    if type(group[0]) is EvolvedPolicy:
        return GenomeCandidates(group[0].agent, EvolvedPolicy.genomes_of(group))
    return PolicyCandidates(group)
