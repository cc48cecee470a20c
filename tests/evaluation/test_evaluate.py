import importlib
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import psutil
import pytest

import phenogym
from phenogym import EvaluationError, EvaluationTimeout, InputError, evaluate, evaluate_population
from phenogym.envs.maze.env import HardMazeEnv
from phenogym.policies.evolved import EvolvedPolicy
from tests.helpers import MAZE, NOISY, Toy, drift, is_gone, make_agent, plain_loop, wait_until


class Wanderer:
    """Has memory and randomness, and keeps an observation that the simulation must not overwrite."""

    def __init__(self, discrete=False):
        self.discrete = discrete

    def reset(self, seed=None):
        self.rng, self.last = np.random.default_rng(seed), 0

    def act(self, observation):
        change, self.last = np.abs(observation - self.last).sum(), observation
        return (
            int(self.rng.random() < 0.4 + change / 5)
            if self.discrete
            else self.rng.random(3) + np.array([change, 0, 0])
        )


class Trouble:
    def __init__(self, seed, trouble):
        self.seed, self.trouble = seed, trouble

    def reset(self, seed=None):
        self.due = seed == self.seed

    def act(self, observation):
        if self.due:
            self.trouble()
        return [abs(observation[0])]


def evolved(name, count, env_id=MAZE):
    agent = make_agent(name, env_id, population=count)
    genomes = drift(agent.search(0), 6)
    return [EvolvedPolicy(name, agent, genomes.take([index]), env_id, {}) for index in range(count)]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("env_id", "options"), [(MAZE, NOISY | {"max_episode_steps": 60}), ("CartPole-v1", {})])
def test_a_mixed_population_equals_a_plain_loop(env_id, options, workers):
    own = Wanderer(discrete=env_id != MAZE)
    policies = [*evolved("neat-recurrent", 3, env_id), own, *evolved("es-hyperneat", 4, env_id), own]
    results = evaluate_population(policies, env_id, episodes=5, seed=7, workers=workers, env_kwargs=options)
    for policy, result in zip(policies, results, strict=True):
        assert (result.returns.tolist(), result.lengths.tolist()) == plain_loop(policy, env_id, range(7, 12), **options)


def test_more_episodes_than_lanes_and_an_outside_executor():
    policy, options = evolved("neat-recurrent", 2)[0], NOISY | {"max_episode_steps": 20}
    expected = plain_loop(policy, MAZE, range(600), **options)[0]
    assert evaluate(policy, MAZE, 600, env_kwargs=options).returns.tolist() == expected
    with ThreadPoolExecutor(3) as executor:
        assert (
            evaluate(policy, MAZE, 600, workers=3, env_kwargs=options, executor=executor).returns.tolist() == expected
        )


def test_a_subclass_of_our_environment_keeps_its_changes(monkeypatch):
    class Paid(HardMazeEnv):
        def step(self, action):
            observation, _, *rest = super().step(action)
            return observation, 2.0, *rest

    monkeypatch.setitem(gym.registry, "Paid-v0", gym.envs.registration.EnvSpec("Paid-v0", Paid, max_episode_steps=5))
    assert evaluate(lambda _: [0, 1, 0], "Paid-v0", 2, workers=2).mean == 10


SCRIPT = """
import gymnasium as gym, phenogym

class Count(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(9), gym.spaces.Discrete(9)
    def reset(self, *, seed=None, options=None):
        self.n = seed
        return seed, {}
    def step(self, action):
        return 0, float(action), True, False, {}

gym.register("Count-v0", "__main__:Count")
print(phenogym.evaluate(lambda n: 2 * n, "Count-v0", episodes=4, workers=2).returns)
"""


@pytest.mark.parametrize("as_file", [True, False], ids=["script", "interactive"])
def test_definitions_in_main_reach_workers(tmp_path, as_file):
    (tmp_path / "script.py").write_text(SCRIPT)
    output = subprocess.check_output([sys.executable, *(["script.py"] if as_file else ["-c", SCRIPT])], cwd=tmp_path)
    assert output.strip() == b"[0. 2. 4. 6.]"


def test_workers_persist_and_have_one_thread_each():
    def pid(_):
        import threadpoolctl

        assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info()} == {1}
        return [os.getpid()]

    pids = {value for _ in range(4) for value in evaluate(pid, "Toy-v0", 8, workers=2).returns / 3}
    assert len(pids) <= 2 and os.getpid() not in pids


def test_a_killed_workers_job_is_retried(tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    policy = Trouble(5, die_once)
    returns = evaluate(policy, "Toy-v0", 8, workers=2).returns.tolist()
    assert (tmp_path / "died").exists()
    assert returns == plain_loop(policy, "Toy-v0", range(8))[0]


def test_a_job_that_always_kills_its_worker_is_reported():
    with pytest.raises(EvaluationError, match=r"Workers died 4 times.*seed 0"):
        evaluate(Trouble(0, lambda: os._exit(3)), "Toy-v0", 1, workers=2)


@pytest.mark.parametrize(("workers", "hang"), [(1, lambda: time.sleep(600)), (2, lambda: 9 ** (9**12))])
def test_a_hung_policy_times_out_and_the_pool_recovers(workers, hang):
    pids = evaluate(lambda _: [os.getpid()], "Toy-v0", 6, workers=workers, timeout=60).returns / 3
    processes = [psutil.Process(int(pid)) for pid in pids]
    with pytest.raises(EvaluationTimeout, match=r"(?s)seed 3 timed out.*in act"):
        evaluate(Trouble(3, hang), "Toy-v0", 6, workers=workers, timeout=1)
    wait_until(lambda: all(map(is_gone, processes)), 20)
    assert evaluate(lambda _: [1.0], "Toy-v0", 2, workers=2).mean == 3


def test_an_endless_episode_times_out_in_this_process(monkeypatch):
    monkeypatch.setattr("phenogym.workers.workers.DEFAULT_TIMEOUT", 0.1)
    with pytest.raises(EvaluationTimeout, match="max_episode_steps"):
        evaluate(lambda _: 0, "CliffWalking-v1", 1)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_exception_arrives_with_traceback_candidate_and_seed(workers):
    def explode():
        raise KeyError(threading.Lock())  # which cannot be pickled

    with pytest.raises(EvaluationError, match=r"(?s)candidate 1 on Toy-v0 with seed 12:.*in explode.*KeyError"):
        evaluate_population([lambda _: [0], Trouble(12, explode)], "Toy-v0", episodes=4, seed=10, workers=workers)


def test_nan_ranks_last_and_is_counted():
    broken, idle = evaluate_population([lambda _: [np.nan] * 3, lambda _: [0, 0, 0]], MAZE, episodes=2)
    assert (broken.failures, idle.failures) == (2, 0)
    assert np.isnan(broken.mean) and broken.fitness < idle.fitness
    assert broken.summary()["returns"] == [None, None]


def test_what_cannot_reach_a_worker_is_explained():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to a worker"):
        evaluate(lambda _: [lock.locked()], "Toy-v0", 2, workers=2)

    class Unloadable(Wanderer):
        def __reduce__(self):
            return __import__, ("no_such_module",)

    with pytest.raises(EvaluationError, match=r"cannot load.*no_such_module"):
        evaluate(Unloadable(), "Toy-v0", 2, workers=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"env_id": "phenogym/HardMase-v0"}, "Did you mean 'phenogym/HardMaze-v0'"),
        ({"env_id": "cartpole"}, "Did you mean 'CartPole-v"),
        ({"episodes": 0}, "episodes"),
        ({"workers": 0}, "workers"),
        ({"seed": -1}, "seed"),
        ({"timeout": 0}, "timeout"),
        ({"policy": 3}, "not a policy"),
        ({"policy": Wanderer}, "is a class"),
        ({"env_kwargs": {"sensor_nois": 1}}, "Did you mean 'sensor_noise'"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"policy": Wanderer(), "env_id": MAZE} | arguments)


def test_a_policy_for_other_spaces_is_refused():
    with pytest.raises(phenogym.PhenogymError, match="evolved on phenogym/HardMaze-v0"):
        evaluate(evolved("neat", 2)[0], "CartPole-v1")
    with pytest.raises(EvaluationError, match=r"shape \(3,\)"):
        evaluate(lambda _: [0.5], MAZE)


def test_a_policy_for_another_number_of_states_is_refused():
    with pytest.raises(InputError, match=r"Discrete\(64"):
        evaluate(evolved("neat", 2, "FrozenLake8x8-v1")[0], "FrozenLake-v1")


def test_workers_see_a_reloaded_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for value in ("0.5", "0.25"):
        (tmp_path / "live.py").write_text(f"def act(observation): return [{value}]")
        live = importlib.reload(importlib.import_module("live"))
        assert evaluate(live.act, "Toy-v0", 4, workers=2).mean == 3 * float(value)


def test_a_callable_object_is_reset():
    class Seeded:
        def reset(self, seed=None):
            self.seed = seed

        def __call__(self, observation):
            return [self.seed]

    assert evaluate(Seeded(), "Toy-v0", 3).returns.tolist() == [0, 3, 6]


@pytest.mark.parametrize("workers", [1, 2])
def test_success_that_is_mentioned_only_when_it_comes(monkeypatch, workers):
    class Terse(Toy):
        def step(self, action):
            return *super().step(action)[:4], {"is_success": True} if self.seed == 2 else {}

    monkeypatch.setitem(gym.registry, "Terse-v0", gym.envs.registration.EnvSpec("Terse-v0", Terse))
    assert evaluate(lambda _: [0], "Terse-v0", 4, workers=workers).successes.tolist() == [False, False, True, False]
