import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import phenogym
from phenogym.envs.picture.targets import PATTERNS
from phenogym.policies.exporting import export
from phenogym.reports.progress import gallery
from phenogym.tasks.task import Task
from tests.helpers import PICTURE


def reward(painting, target):
    env = gym.make(PICTURE, target=target, size=len(painting))
    env.reset()
    return env.step(np.float32(painting))[1]


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns_are_symmetric_and_a_perfect_copy_scores_1(name):
    x, y, _ = np.moveaxis(gym.make(PICTURE, size=16).reset()[0], 2, 0)
    pixels = PATTERNS[name](x, y)
    assert reward(pixels, name) == reward(pixels[:, ::-1], name) == 1 > reward(pixels * 0 + pixels.mean(), name) + 0.15


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "grey"),
    [
        ("RGB", (51, 51, 51), "jpg", 0.2),
        ("RGBA", (0, 0, 0, 0), "png", 1),
        ("I;16", 13107, "png", 0.2),
        ("L", 0, "gif", 0),
    ],
)
def test_a_users_file_is_the_target(tmp_path, mode, colour, suffix, grey):
    Image.new(mode, (30, 20), colour).save(tmp_path / f"mine.{suffix}")
    assert reward(np.full((4, 4, 3), 0.5), tmp_path / f"mine.{suffix}") == pytest.approx(1 - abs(grey - 0.5), abs=0.005)


def test_bad_files_are_refused(tmp_path):
    (tmp_path / "text.png").write_text("hello")
    Image.new("1", (8000, 8000)).save(tmp_path / "huge.png")
    for target, message in (("text.png", "not a whole"), ("huge.png", "over the limit"), ("gone.png", "Cannot read")):
        with pytest.raises(phenogym.InputError, match=message):
            gym.make(PICTURE, target=tmp_path / target)


def test_a_champion_needs_no_file_and_paints_at_any_resolution(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "mine.png")
    options = {"target": str(tmp_path / "mine.png"), "size": 5}
    phenogym.train(PICTURE, "cppn", generations=30, env_kwargs=options, out=tmp_path / "run", report=False)
    (tmp_path / "mine.png").unlink()
    policy = phenogym.load_policy(tmp_path / "run")
    export(policy, Task.resolve(PICTURE, policy.env_kwargs | {"size": 256}), tmp_path / "large.png")
    with Image.open(tmp_path / "large.png") as large:
        assert np.abs(np.array(large.convert("L"), float) - np.arange(256)[:, None]).mean() < 30


def test_novelty_search_fills_its_archive(tmp_path):
    arguments = {"generations": 3, "population": 20, "settings": {"novelty": True}, "report": False}
    assert phenogym.train(PICTURE, "cppn", out=tmp_path, **arguments).history[-1]["archive"]


def test_a_gallery_shows_the_painting_without_the_target():
    with gym.make(PICTURE, render_mode="rgb_array") as env:
        env.reset()
        env.step(np.zeros(env.action_space.shape, np.float32))
        edges, kind = [np.linspace(0, 1, 3)] * 2, env.unwrapped.simulation_type
        figure = gallery(edges, np.zeros((1, 2)), np.zeros(1), [env.render()], kind, "return")
    shown = figure.axes[0].images[0].get_array()
    assert shown.shape == (240, 240, 3) and not shown.any()
