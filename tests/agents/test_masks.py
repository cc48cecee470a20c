"""Every agent obeys an action mask, wherever the environment keeps it."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import phenogym
from phenogym import InputError
from phenogym.plugins import Simulation
from tests.agents.test_contract import FEW, NEED_GRIDS, NEED_IMAGES
from tests.helpers import ACTING, small


class Cards(gym.Env):
    """Each of nine cards may be played once. A card that is gone raises."""

    action_space = spaces.Discrete(9, start=1)

    def __init__(self, where="info", image=False):
        self.where, self.seen = where, spaces.Box(0, 255, (40, 40, 3), np.uint8) if image else spaces.Box(0, 1, (1,))
        both = spaces.Dict(observation=self.seen, action_mask=spaces.MultiBinary(9))
        self.observation_space = both if where == "observation" else self.seen
        if where == "method":
            self.action_masks = lambda: self.left.tolist()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = np.ones(9, np.int8)
        return self.shown()

    def shown(self):
        seen, mask = self.seen.high.copy(), {"action_mask": self.left.copy()}
        return {
            "observation": seen
        } | mask if self.where == "observation" else seen, mask if self.where == "info" else {}

    def step(self, action):
        assert self.left[action - 1], "illegal"
        self.left[action - 1] = 0
        observation, info = self.shown()
        return observation, 1.0, not self.left.any(), False, info


CHOOSERS = [agent for agent in ACTING if agent not in (*NEED_GRIDS, "sac")]
CASES = [(agent, ("info", "method", "observation")[number % 3]) for number, agent in enumerate(CHOOSERS)]


@pytest.mark.parametrize(("agent", "where"), [*CASES, ("neat", "method"), ("neat", "observation")])
def test_no_agent_plays_an_illegal_action(tmp_path, agent, where):
    settings = FEW | small(agent) | ({"repeat": 2} if agent in (*NEED_IMAGES, "ppo", "dqn") else {})
    options = {"where": where, "image": agent in NEED_IMAGES, "max_episode_steps": 20}
    run = phenogym.train(Cards, agent, generations=1, settings=settings, env_kwargs=options, out=tmp_path, report=False)
    assert run.test.mean == 9


def test_a_policy_is_given_the_mask_if_it_asks(tmp_path):
    def lowest(observation, action_mask=None):
        return np.argmax(action_mask) + 1

    assert phenogym.evaluate(lowest, Cards, 2).mean == 9
    policy = phenogym.Population("mlp", Cards).ask()[0]
    assert [policy.act(np.ones(1), np.arange(9) == card) for card in range(9)] == list(range(1, 10))
    with pytest.raises(InputError, match="one for each of 9"):
        policy.act(np.ones(1), [1, 0])


def test_each_part_of_several_choices_has_its_own_mask():
    policy = phenogym.Population("neat", inputs=1, outputs=spaces.MultiDiscrete([2, 3])).ask()[0]
    for first, second in np.ndindex(2, 3):
        parts = (np.arange(2) == first, np.arange(3) == second)
        assert policy.act([1], parts).tolist() == policy.act([1], np.concatenate(parts)).tolist() == [first, second]


def test_a_signed_choice_obeys_too():
    policy = phenogym.Population("mlp", inputs=1, outputs=spaces.Discrete(3), settings={"signed_choice": True}).ask()[0]
    assert [policy.act([1], mask) for mask in np.eye(3)] == [0, 1, 2] and policy.act([1], [1] * 3) == policy.act([1])


class Decks(Simulation):
    observation_space, action_space, max_steps = spaces.Box(0, 1, (1,)), spaces.Discrete(9), 9

    def __init__(self, options, lanes, watched=False):
        super().__init__(options, lanes, watched)
        self.observations, self.left = np.ones((lanes, 1), np.float32), np.ones((lanes, 9), bool)

    def reset(self, lanes, generators):
        self.left[lanes] = True

    def step(self, lanes, actions):
        self.rewards[lanes], self.ended[lanes] = self.left[lanes, actions[lanes]], False
        self.left[lanes, actions[lanes]] = False

    def info(self):
        return {"action_mask": self.left}


def test_a_batched_simulations_mask_is_obeyed():
    results = phenogym.evaluate_population(phenogym.Population("neat", Decks, size=5).ask(), Decks, 2)
    assert [result.mean for result in results] == [9] * 5


@pytest.mark.parametrize(
    "wrapper", [gym.wrappers.FlattenObservation, lambda env: gym.wrappers.FrameStackObservation(env, 2)]
)
def test_a_mask_survives_a_wrapper_that_changes_the_observations(wrapper):
    def make():
        return wrapper(Cards("observation"))

    assert phenogym.evaluate(phenogym.Population("mlp", make).ask()[0], make, 2).mean == 9


def test_a_mask_that_cannot_be_trusted_is_refused():
    class Late(Cards):
        def reset(self, **arguments):
            return super().reset(**arguments)[0], {}

        def step(self, action):
            return super().step(action)[0], 0.0, True, False, self.shown()[1]

    def mirrored():
        return gym.wrappers.TransformAction(Cards(), lambda action: 10 - action, Cards.action_space)

    for make, cause in ((Late, "from reset and from every step"), (mirrored, "changes its actions")):
        with pytest.raises(phenogym.PhenogymError, match=cause):
            phenogym.evaluate(phenogym.Population("mlp", Cards).ask()[0], make, 1)
