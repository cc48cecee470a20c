"""The checks that our own agents and environments pass, for yours. Each raises `AssertionError` with the cause."""

import copy
import pickle
import random
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np
from gymnasium.utils import env_checker

from phenogym.agents.base import Agent
from phenogym.envs.simulation import Generators, Simulation
from phenogym.evaluation.api import evaluate
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.policies.adapters import PolicyLike, as_policy
from phenogym.policies.loading import load_policy
from phenogym.runs.training import resume, train
from phenogym.tasks.stepping import moments
from phenogym.tasks.task import EnvLike, Task, Wrappers
from phenogym.workers.workers import DEFAULT_TIMEOUT

__all__ = ["check_agent", "check_env", "check_policy", "check_simulation", "check_variation"]

MOST_STEPS = 200  # of an episode
LANES = 5
GENOMES, GENERATIONS = 24, 12  # that a variation is tried with
_FEW = {"episodes": 2, "validation_episodes": 3, "screening_episodes": 1, "test_episodes": 2, "early_stop": False}


def check_policy(
    policy: PolicyLike, env_id: EnvLike | Task, env_kwargs: Mapping[str, Any] | None = None, *, wrappers: Wrappers = ()
) -> None:
    """Check that a policy's actions are in the space, that `reset` clears it, and that it plays alike in a worker.

    Args:
        policy: An object with `reset` and `act`, or a function of the observation.
        env_id: An id, a class or a function that makes the environment.
        env_kwargs: Its options.
        wrappers: Classes or functions that wrap it, the innermost first.

    Raises:
        AssertionError: A check fails. The message says which.
    """
    policy, task = as_policy(policy), _short(env_id, env_kwargs, wrappers)
    with closing(task.make()) as env:
        episodes = []
        for seed in (0, 1, 0):
            policy.reset(seed)
            episodes.append(_play(env, seed, policy.act))
    _expect(_same(episodes[0], episodes[2]), "The policy acts otherwise the second time. Make reset(seed) clear it.")
    expected = [sum(float(step[2]) for step in episode) for episode in episodes[:2]]
    returns = evaluate(policy, task, 2, 0, 2, task.kwargs).returns.tolist()
    _expect(returns == expected, f"In workers the policy scores {returns}, not {expected}. Keep its state in itself.")


def check_env(env_id: EnvLike, env_kwargs: Mapping[str, Any] | None = None, *, wrappers: Wrappers = ()) -> None:
    """Check that an environment passes Gymnasium's checker, and that a seed fixes an episode, in a worker too.

    Args:
        env_id: An id, a class or a function that makes the environment.
        env_kwargs: Its options.
        wrappers: Classes or functions that wrap it, the innermost first.

    Raises:
        AssertionError: A check fails. The message says which.
    """
    task = _short(env_id, env_kwargs, wrappers)
    with closing(task.make()) as env:
        env_checker.check_env(env.unwrapped, skip_render_check=True)
    with _leaving_global_generators("environment"), closing(task.make()) as fresh, closing(task.make()) as used:
        episodes = []
        for env, seed in ((fresh, 0), (used, 1), (used, 0)):
            actions = copy.deepcopy(env.action_space)
            actions.seed(seed)
            episodes.append(_play(env, seed, lambda _, actions=actions: actions.sample()))
    _expect(
        _same(episodes[0], episodes[2]), "An episode depends on the one before. Make reset(seed) restore all state."
    )
    if task.deterministic:
        with closing(task.make()) as env:
            replayed = iter(step[0] for step in episodes[0])
            again = _play(env, 1, lambda _: next(replayed, episodes[0][0][0]))
        _expect(_same(episodes[0], again), "It declares that it is deterministic, but two seeds give two episodes.")
    action = episodes[0][0][0]
    here, there = (evaluate(lambda _: action, task, 2, 0, workers, task.kwargs).returns for workers in (1, 2))
    _expect(_same(here, there), f"In workers the returns are {there}, not {here}. Keep no state outside the instance.")


def check_simulation(kind: type[Simulation] | str, env_kwargs: Mapping[str, Any] | None = None) -> None:
    """Do `check_env`, and check that a lane's episode depends only on its own seed and actions.

    Args:
        kind: A subclass of `Simulation`.
        env_kwargs: Its options.

    Raises:
        AssertionError: A check fails. The message says which.
    """
    task = _short(kind, env_kwargs, ())
    _expect(task.native is not None, f"{kind!r:.60} is not a subclass of phenogym.plugins.Simulation.")
    with closing(task.make()) as env:
        actions = copy.deepcopy(env.action_space)
        actions.seed(0)
        alone = [_play(env, seed, lambda _: actions.sample()) for seed in range(LANES)]
    with closing(task.open(LANES)) as simulation:
        for order in (alone, alone[::-1]):  # the second time in other lanes, which have been used
            seeds = list(range(LANES))[:: 1 if order is alone else -1]
            _replay_together(simulation, seeds, order, task.max_steps)
    check_env(kind, env_kwargs)


def _replay_together(simulation: Simulation, seeds: list[int], episodes: list[Any], limit: int | None) -> None:
    """Lane ``i`` starts ``i`` steps late, so that lanes are reset, play and wait side by side."""
    generators, filler = Generators(seeds), episodes[0][0][0]
    for time in range(max(lane + len(episode) for lane, episode in enumerate(episodes))):
        if time < LANES:
            simulation.reset(np.array([time]), generators)
        due = {lane: own[time - lane] for lane, own in enumerate(episodes) if 0 <= time - lane < len(own)}
        waiting = [lane for lane in range(LANES) if lane not in due]
        before = copy.deepcopy([simulation.observations[lane] for lane in waiting])
        actions = [due[lane][0] if lane in due else filler for lane in range(LANES)]
        simulation.step(np.array(list(due), np.int64), simulation.as_actions(actions))
        _expect(
            len(simulation.observations) == len(simulation.rewards) == len(simulation.ended) == LANES,
            "observations, rewards and ended must keep a row for every lane. Write into rewards[lanes], and so on.",
        )
        _expect(
            _same(before, [simulation.observations[lane] for lane in waiting]),
            "A step changed a lane that it was not given. Write only into the rows that lanes names.",
        )
        for lane, (_, observation, reward) in due.items():
            _expect(
                _same(observation, simulation.observations[lane]) and reward == simulation.rewards[lane],
                "A lane plays otherwise in a batch than alone. Keep all state by lane, draw only from "
                "generators[lane], and avoid matrix products, whose rounding depends on the number of rows.",
            )
            steps = time - lane + 1
            _expect(
                steps == limit or simulation.ended[lane] == (steps == len(episodes[lane])),
                "A lane ends at another step in a batch than alone. Set ended[lanes] on every step.",
            )


def check_agent(
    agent: str | type[Agent],
    env_id: EnvLike = "CartPole-v1",
    settings: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    *,
    wrappers: Wrappers = (),
) -> None:
    """Check that an agent's seed fixes a run for any workers, that resuming changes nothing, and that it can be saved.

    Args:
        agent: Its class or its name.
        env_id: An id, a class or a function that makes the environment.
        settings: The agent's. Make them small, since it is trained several times.
        env_kwargs: The environment's options.
        wrappers: Classes or functions that wrap the environment.

    Raises:
        AssertionError: A check fails. The message says which.
    """
    task = _short(env_id, env_kwargs, wrappers)
    with tempfile.TemporaryDirectory() as temporary, _leaving_global_generators("agent"):

        def run(name: str, timeout: float | None = None, **arguments: Any) -> Any:
            own = _FEW | ({"timeout": timeout} if timeout else {}) | dict(settings or {})  # which insists on workers
            arguments = {"generations": 3, **arguments, "settings": own, "report": False}
            return train(task, agent, env_kwargs=task.kwargs, out=Path(temporary, name), progress=False, **arguments)

        def outcome(run: Any) -> tuple[Any, ...]:
            return run.history, {name: array.tobytes() for name, array in run.champion.genome.arrays().items()}

        whole = run("whole")
        _expect(outcome(run("other", seed=1)) != outcome(whole), "Two seeds give one run. Use the seed of search().")
        _expect(
            outcome(run("parallel", workers=2, timeout=DEFAULT_TIMEOUT)) == outcome(whole),
            "One seed gives two runs. Draw only from generator_for(seed, generation), and let no lane affect another.",
        )
        resumed = resume(run("parts", generations=1).folder, generations=3, report=False, env=task, progress=False)
        _expect(outcome(resumed) == outcome(whole), "A resumed run goes another way. Put everything in state().")
        loaded = load_policy(whole.folder)
        returns = evaluate(loaded, task, len(whole.test.returns), env_kwargs=task.kwargs).returns
        _expect(_same(returns, whole.test.returns), "The saved champion plays otherwise. Check arrays() and load().")
        check_policy(loaded, task, task.kwargs)


def check_variation(variation: BatchVariation) -> None:
    """Check that a seed alone fixes what a variation makes, that it varies, and that its genomes can be stored.

    Args:
        variation: An instance of your `Variation`, or `Parts`.

    Raises:
        AssertionError: A check fails. The message says which.
        InputError: A method returns nothing, or a genome that no file can hold.
    """
    _expect(isinstance(variation, BatchVariation), f"{variation!r:.60} is not an instance of a Variation.")
    everyone, unused = np.arange(GENOMES), cloudpickle.dumps(variation)
    mutants = Parents(everyone, everyone, np.zeros(GENOMES, bool))
    crosses = mutants._replace(second=np.roll(everyone, 1))

    def line(own: BatchVariation, seed: int, interrupted: bool = False) -> list[Any]:
        """Some generations. An interrupted line goes on from what a checkpoint holds."""
        generations = [own.initial(GENOMES, np.random.default_rng(seed))]
        for number in range(GENERATIONS):
            if interrupted:
                state, own = own.state(), pickle.loads(unused)
                own.restore(state)
            parents = own.load(generations[-1].arrays()) if interrupted else generations[-1]
            rng = np.random.default_rng([seed, number])
            generations.append(own.breed(parents, crosses if number % 2 else mutants, rng))
        return generations

    def stored(generations: list[Any]) -> list[dict[str, bytes]]:
        return [{name: array.tobytes() for name, array in genomes.arrays().items()} for genomes in generations]

    with _leaving_global_generators("variation"):
        first, again, other = (line(pickle.loads(unused), seed) for seed in (0, 0, 1))
    _expect(stored(first) == stored(again), "One seed gives two lines of genomes. Draw only from rng.")
    _expect(stored(first[:1]) != stored(first[1:2]), "Mutation changes no genome. Return the mutant from mutate.")
    _expect(stored(first) != stored(other), "Two seeds give the same genomes. Draw from rng.")
    _expect(
        stored(line(pickle.loads(unused), 0, interrupted=True)) == stored(first),
        "A resumed run would go another way. Keep nothing in the variation between calls: put it in the genome.",
    )
    last = first[-1]
    distances = np.array([variation.distances(last, everyone, last, place) for place in range(GENOMES)])
    _expect(not distances.diagonal().any(), "A genome's distance from itself is not 0. Mend distance.")
    _expect(np.allclose(distances, distances.T), "The distance between two genomes depends on their order. Mend it.")


def _short(env_id: EnvLike | Task, env_kwargs: Mapping[str, Any] | None, wrappers: Wrappers) -> Task:
    return Task.resolve(env_id, {"max_episode_steps": MOST_STEPS} | dict(env_kwargs or {}), wrappers)


def _play(env: gym.Env, seed: int, act: Any) -> tuple[tuple[Any, ...], ...]:
    """Each step's action, observation and reward."""

    def checked(observation: Any) -> Any:
        action, space = act(observation), env.action_space
        as_given = np.asarray(action, space.dtype) if isinstance(space, gym.spaces.Box) else action
        _expect(space.contains(as_given), f"The action {action!r:.80} is not in {space}.")
        return action

    steps = []
    for moment in islice(moments(env, seed, checked), 1, None):
        seen = moment.observation
        _expect(env.observation_space.contains(seen), f"{seen!r:.80} is not in the observation space.")
        steps.append(copy.deepcopy((moment.action, seen, moment.reward)))
    return tuple(steps)


@contextmanager
def _leaving_global_generators(what: str) -> Iterator[None]:
    def states() -> bytes:
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    before = states()
    yield
    _expect(states() == before, f"The {what} uses a global random generator. Give it one of its own, from its seed.")


def _same(one: Any, other: Any) -> bool:
    return env_checker.data_equivalence(one, other, exact=True)


def _expect(holds: bool, message: str) -> None:
    if not holds:
        raise AssertionError(message)
