"""A user's batched task."""

import runpy

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym.plugins import register_simulation
from phenogym.tasks.task import Task
from phenogym.testing import check_simulation
from tests.conftest import ROOT

EXAMPLE = runpy.run_path(str(ROOT / "examples/batched_task.py"))
Docking, DockingEnv = EXAMPLE["Docking"], EXAMPLE["DockingEnv"]


class StepsAll(Docking):
    def step(self, lanes, actions):
        super().step(np.arange(len(self.rewards)), actions)


class SharesAClock(Docking):
    def reset(self, lanes, generators):
        super().reset(lanes, generators)
        self.clock = 0

    def step(self, lanes, actions):
        super().step(lanes, actions)
        self.clock += 1
        self.rewards[lanes] += self.clock


class Shrinks(Docking):
    def step(self, lanes, actions):
        self.rewards = np.zeros(len(self.ended))
        super().step(lanes, actions)
        self.rewards = self.rewards[lanes]


def test_it_takes_the_fast_path_to_the_run_of_its_twin(tmp_path):
    arguments = {"generations": 2, "population": 6, "settings": {"test_episodes": 2}}
    batched = phenogym.train(Docking, out=tmp_path / "a", workers=2, **arguments)
    assert batched.history == phenogym.train(DockingEnv, out=tmp_path / "b", report=False, **arguments).history
    assert Task.resolve(Docking).max_lanes > 1
    assert len(phenogym.resume(tmp_path / "a", env=Docking, generations=3, report=False).history) == 3


def test_it_can_be_registered_with_gymnasium():
    register_simulation("Docking-v0", Docking, reward_threshold=-20)
    try:
        single, vector = gym.make("Docking-v0"), gym.make_vec("Docking-v0", 3)
        assert (vector.reset(seed=0)[0][2] == single.reset(seed=2)[0]).all() and hasattr(vector, "simulation")
        assert Task.resolve("Docking-v0").max_steps == 200
    finally:
        del gym.registry["Docking-v0"]


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (StepsAll, "a lane that it was not given"),
        (SharesAClock, "plays otherwise in a batch"),
        (Shrinks, "a row for every lane"),
        (DockingEnv, "not a subclass"),
    ],
)
def test_the_check_finds_each_fault(kind, message):
    with pytest.raises(AssertionError, match=message):
        check_simulation(kind)
