import csv
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import phenogym
from phenogym import InputError
from phenogym.wrappers import Blob, SideBars
from tests.helpers import MAZE, RACING, Strict

SHORT = {"episodes": 2, "env_kwargs": {"max_episode_steps": 40}}


class Lamp(gym.Env):
    """A white picture. The reward is the action."""

    observation_space = spaces.Box(0, 255, (20, 40, 3), np.uint8)
    action_space = spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        return np.full((20, 40, 3), 255, np.uint8), {}

    def step(self, action):
        return self.reset()[0], float(action[0]), True, False, {}


def brightness(observation):
    return [observation.mean() / 255]


def dimmed(env, strength=0.5):
    return gym.wrappers.TransformObservation(env, lambda image: np.uint8(image * (1 - strength)), None)


def test_wrappers_are_swept_on_any_environment_with_images():
    results = phenogym.robustness(
        brightness, Lamp, perturbations=[dimmed, SideBars, gym.Wrapper], strengths=(s for s in (1, 0)), episodes=1
    )
    expected = {"Lamp": 1, "dimmed at 0": 1, "dimmed at 1": 0, "SideBars at 0": 1, "SideBars at 1": 0.85, "Wrapper": 1}
    assert results.kept == pytest.approx(expected) and list(results) == list(expected)
    assert results.curves["SideBars"] == {0: results["SideBars at 0"], 1: results["SideBars at 1"]}
    assert list(phenogym.robustness(brightness, Lamp, episodes=1)) == ["Lamp", "SideBars", "Blob", "TextBox"]


def test_ids_options_and_swept_variants_give_the_same_episodes():
    run = partial(phenogym.robustness, "zoo:racing-cnn", episodes=2, env_kwargs={"max_episode_steps": 250})
    named = run(perturbations={"id": "phenogym/CarRacingBars-v0", "options": {"bars": 1}})
    swept = run(strengths=[1, 0])
    assert list(swept.curves) == ["color", "bars", "blob", "noise"]
    assert named["id"].mean == named["options"].mean == swept["bars at 1"].mean != swept.plain.mean
    assert swept["bars at 0"].mean == swept.plain.mean


def test_several_policies_share_a_page_on_which_labels_stay_text(tmp_path):
    policies = {"=<b>$x^{$": brightness, "_blind": lambda _: [0.0]}
    results = phenogym.robustness(policies, Lamp, perturbations=[dimmed], strengths=[0.2], episodes=2, out=tmp_path)
    assert results["=<b>$x^{$"].kept["dimmed at 0.2"] == pytest.approx(0.8)
    assert np.isnan(results["_blind"].kept["dimmed at 0.2"])
    page = (tmp_path / "robustness.html").read_text()
    assert "&lt;b&gt;" in page and "<b>" not in page and "(80%)" in page and "There is no video" in page
    headings, first, _ = csv.reader((tmp_path / "returns.csv").read_text().splitlines())
    assert headings[1] == "'=<b>$x^{$: Lamp" and list(map(float, first)) == pytest.approx([0, 1, 0.8, 0, 0])
    assert (tmp_path / "curves.png").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"policy": "zoo:maze-neat"}, "no images to cover"),
        ({"policy": []}, "no policy"),
        ({"policy": ["zoo:racing-cnn", "zoo:maze-neat"], "perturbations": [gym.Wrapper]}, "Say which to play"),
        ({"perturbations": ["bars"]}, "Say how strong"),
        ({"perturbations": ["barz"], "strengths": [1]}, "Did you mean 'bars'"),
        ({"perturbations": {"bars": 2}}, "Bad perturbation 2"),
        ({"perturbations": [Blob, Blob]}, "Two conditions"),
        ({"perturbations": [gym.Wrapper], "strengths": [1]}, "No perturbation has a strength"),
        ({"perturbations": [MAZE]}, "This policy was evolved on"),
        ({"strengths": "1,2"}, "Bad strengths"),
        ({"strengths": range(100)}, "over 200"),
    ],
)
def test_mistakes_are_refused_before_any_episode(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        phenogym.robustness(**{"policy": "zoo:racing-cnn"} | arguments, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("shape", [(20, 40), (20, 40, 3), (4, 20, 40), (2, 20, 40, 3)])
def test_wrappers_cover_stacks_and_the_images_of_a_dict(shape):
    space = spaces.Dict(screen=spaces.Box(1, 255, shape, np.uint8), health=spaces.Box(1, 2, (1,)))
    observation, _ = SideBars(Strict(space, spaces.Discrete(2))).reset(seed=0)
    by_column = np.moveaxis(observation["screen"], shape.index(40), 0).reshape(40, -1)
    assert np.flatnonzero(~by_column.any(axis=1)).tolist() == [0, 1, 2, 37, 38, 39] and by_column[3:37].all()
    assert observation["health"] >= 1


def test_the_variants_of_a_variant_start_from_the_plain_task():
    assert next(iter(phenogym.robustness("zoo:racing-cnn", "phenogym/CarRacingBlob-v0", **SHORT))) == RACING
