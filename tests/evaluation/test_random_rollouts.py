"""Other people's environments: the plain loop, and what is said of them before training."""

import os
import subprocess
import sys
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym import EvaluationError, InputError
from phenogym.evaluation import serial
from tests.helpers import COMMAND, Toy, drift, plain_loop

QUICK = {"generations": 1, "population": 4, "report": False, "settings": {"test_episodes": 1}}


class Shared(Toy):
    """All its instances count steps in one place, and it keeps the actions that it is given."""

    taken: ClassVar[list] = []

    def reset(self, *, seed=None, options=None):
        self.taken.clear()
        return super().reset(seed=seed)

    def step(self, action):
        self.taken.append(action)
        observation, _, *rest = super().step(action)
        return observation, np.float32(np.sum(self.taken)), *rest


class Unseeded(Toy):
    def observe(self):
        return np.random.default_rng().uniform(-1, 1, 2).astype(np.float32)


gym.register("Shared-v0", Shared, disable_env_checker=True)


@pytest.mark.parametrize("agent", ["neat-recurrent", "mlp", "lstm", "linear", "hyperneat", "hyper-rnn"])
@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", "Blackjack-v1", "Shared-v0"])
def test_returns_are_those_of_a_plain_loop(env_id, agent):
    population = phenogym.Population(agent, env_id, size=6, env_kwargs={"max_episode_steps": 25})
    drift(population._pool._search, 3)
    results = phenogym.evaluate_population(population.ask(), env_id, 3, env_kwargs={"max_episode_steps": 25})
    for member, result in zip(population.ask(), results, strict=True):
        expected = plain_loop(member, env_id, range(3), max_episode_steps=25)
        assert (result.returns.tolist(), result.lengths.tolist()) == expected


@pytest.mark.parametrize(
    ("env", "wrappers", "said"),
    [
        (Unseeded, [], ["One seed gives two different episodes", "self.np_random"]),
        ("CartPole-v1", [gym.wrappers.RecordEpisodeStatistics], []),
        ("Shared-v0", [], []),
    ],
)
def test_episodes_that_a_seed_does_not_fix_are_named_before_training(tmp_path, caplog, env, wrappers, said):
    seen = []
    phenogym.train(env, wrappers=wrappers, out=tmp_path, callback=lambda _: seen.append(caplog.text), **QUICK)
    assert all(words in seen[0] for words in said) and bool(seen[0]) == bool(said)


class Centring(gym.ObservationWrapper):
    last = 0

    def observation(self, observation):
        change, self.last = observation - self.last, observation
        return change


def test_episodes_that_depend_on_each_other_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"depend on each other.*scale_observations"):
        phenogym.train("CartPole-v1", wrappers=[Centring], out=tmp_path / "run", **QUICK)
    assert not (tmp_path / "run").exists()


def test_a_missing_time_limit_is_named(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(serial, "NOTICE_AFTER", 0)
    monkeypatch.setattr(serial, "_noticed", set())
    with pytest.raises(EvaluationError, match=r"after 200,000 steps.*no time limit.*max_episode_steps=500"):
        phenogym.train("CliffWalking-v1", "linear", out=tmp_path, **QUICK)
    assert caplog.text.count("no time limit") == 1
    phenogym.train("CliffWalking-v1", "linear", out=tmp_path, env_kwargs={"max_episode_steps": 9}, **QUICK)


@pytest.mark.parametrize(("env_id", "module"), [("Hopper-v5", "imageio"), ("LunarLander-v3", "Box2D")])
def test_a_missing_module_comes_with_the_command(env_id, module):
    code = f"import sys, phenogym; sys.modules[{module!r}] = None; phenogym.evaluate(print, {env_id!r})"
    errors = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert errors.rstrip().endswith('-m pip install "phenogym[classics]"')


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Hopper-v5"])
def test_training_with_no_display_is_quiet(tmp_path, env_id):
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("SDL_", "XDG_"))}
    flags = [
        "neat",
        "--generations",
        "1",
        "--population",
        "4",
        "--workers",
        "1",
        "--set",
        "test_episodes=1",
        "--out",
        "run",
    ]
    done = subprocess.run([*COMMAND, "train", env_id, *flags], cwd=tmp_path, env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and (tmp_path / "run/report.html").exists()


def test_validation_keeps_to_its_share_and_the_alive_bonus_counts_only_in_training(tmp_path):
    settings = {"alive_bonus": 0.25, "validation_share": 0.2, "scale_observations": False}
    arguments = {"env_kwargs": {"reward": "constant"}, "settings": settings, "population": 10, "generations": 40}
    history = phenogym.train("Toy-v0", out=tmp_path, report=False, **arguments).history
    assert (history[-1]["best"], history[-1]["champion"]) == (2.25, 3)
    assert 0.15 < 1 - 40 * 10 * 3 / history[-1]["steps"] < 0.25


def test_a_wrong_id_still_says_so():
    with pytest.raises(InputError, match="no module 'nowhere'"):
        phenogym.evaluate(print, "nowhere:Task-v0")
