"""Other people's environments that need a word, or some help."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym import InputError, PhenogymError
from phenogym.tasks.task import Task


class Still(gym.Env):
    observation_space = action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 0.0, True, False, {}


@pytest.mark.parametrize(
    ("old", "cause"),
    [
        ({"reset": lambda self: 0}, "takes no seed"), ({"reset": lambda self, **_: 0}, "returns no info"),
        ({"step": lambda self, action: (0, 0.0, True, {})}, "four values"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("agent", ["neat", "ppo"])
def test_the_old_gyms_interface_is_named(tmp_path, old, cause, agent):
    with pytest.raises(PhenogymError, match=f"{cause}.*old Gym.*terminated, truncated"):
        phenogym.train(
            type("Old", (Still,), old), agent, generations=1, out=tmp_path, env_kwargs={"max_episode_steps": 5}
        )


def test_a_game_of_several_agents_is_pointed_to_a_population():
    class Game:
        def __init__(self):
            self.possible_agents = ["player_0", "player_1"]

    for given in (Game, Game(), lambda: Game()):
        with pytest.raises(InputError, match=r"several agents.*Population"):
            phenogym.train(given)


def test_ales_games_need_no_import(tmp_path):
    settings = "settings={'population': 4, 'test_episodes': 1, 'validation_episodes': 1}, report=False, generations=1"
    code = (
        f"import phenogym; phenogym.train('ALE/Breakout-v5', 'cnn', env_kwargs={{'max_episode_steps': 3}}, {settings})"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_walkers_episode_depends_on_its_seed_alone():
    actions = np.random.default_rng(0).uniform(-1, 1, (60, 4)).astype(np.float32)

    def episode(env, seed):
        env.reset(seed=seed)
        return [env.step(action)[0].tolist() for action in actions]

    ours, theirs = Task.resolve("BipedalWalker-v3").make(), episode(gym.make("BipedalWalker-v3"), 1)
    assert episode(ours, 2) != episode(ours, 1) == theirs
