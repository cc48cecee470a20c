import warnings
from contextlib import closing
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from phenogym import InputError
from phenogym.baselines import make_vec_env
from phenogym.baselines.vec_env import NativeVecEnv
from phenogym.envs import environment_ids
from phenogym.tasks.task import Task
from tests.helpers import DESIGN, FORAGING, MAZE, NOISY, QUADRUPED, RACING, FirstSteps, quick


@pytest.mark.parametrize("env_id", environment_ids())
def test_sb3_checker_passes(env_id):
    with gym.make(env_id, **quick(env_id)) as env, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # its advice on the shapes and ranges of spaces
        check_env(env)


@pytest.mark.parametrize(
    ("env_id", "options"),
    [(MAZE, NOISY), (FORAGING, {}), (QUADRUPED, {"max_reversals": 60}), (RACING, {}), (DESIGN, quick(DESIGN))],
)
def test_gives_what_a_dummy_vec_env_gives(env_id, options):
    options = options | {"max_episode_steps": 14}
    ours = make_vec_env(env_id, 5, seed=3, env_kwargs=options)
    theirs = DummyVecEnv([lambda: Monitor(gym.make(env_id, **options))] * 5)
    theirs.seed(3)
    ours.action_space.seed(0)
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    timeouts = []
    for _ in range(45):
        actions = np.array([ours.action_space.sample() for _ in range(5)])
        steps = [envs.step(actions) for envs in (ours, theirs)]
        for info in (*steps[0][3], *steps[1][3]):
            timeouts += [info["TimeLimit.truncated"]] if info.get("episode", {}).pop("t", 0) else []
        assert data_equivalence(*((*step[:3], *step[3]) for step in steps), exact=True)
        assert data_equivalence(tuple(ours.reset_infos), tuple(theirs.reset_infos), exact=True)
    assert len(timeouts) >= 30 and all(timeouts) == (env_id not in (QUADRUPED, DESIGN))


def test_a_held_action_stops_at_the_end_of_its_episode():
    task, forward = Task.resolve(MAZE, {"max_episode_steps": 10}), np.array([[0, 1, 0]], np.float32)
    held, plain = NativeVecEnv(task, 1, repeat=4), NativeVecEnv(task, 1)
    held.reset(), plain.reset()
    steps = [plain.step(forward) for _ in range(10)]
    for first, last in ((0, 4), (4, 8), (8, 10)):
        observation, reward, done, _ = held.step(forward)
        assert (observation == steps[last - 1][0]).all() and done == (last == 10)
        assert reward == pytest.approx(sum(step[1] for step in steps[first:last]), abs=1e-6)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_every_id_works_in_sb3s_subprocesses(method):
    """One process makes them all, since starting it costs far more."""
    ids = [*environment_ids(), "tests.helpers:Toy-v0"]
    with closing(SubprocVecEnv([partial(FirstSteps, ids)], method)) as envs:
        assert data_equivalence(envs.env_method("first_steps")[0], FirstSteps(ids).first_steps(), exact=True)


def test_other_environments_are_sent_to_sb3():
    with pytest.raises(InputError, match="SB3's own make_vec_env"):
        make_vec_env("CartPole-v1")
