import math

import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

import phenogym
from phenogym import InputError
from phenogym.envs.simulation import VALIDATION_SEEDS
from tests.envs.test_maze import ROOM, compare
from tests.helpers import RANDOM_MAZE
from tests.references import maze as reference

SPACING = 2.5


def layout_of(env, seed):
    env.reset(seed=seed)
    return env.unwrapped.simulation.layout_of()


def mazes_of(seeds, **options):
    with gym.make(RANDOM_MAZE, **options) as env:
        return {int(env.reset(seed=seed)[1]["maze"]) for seed in seeds}


def reached(layout, blocked=()):
    """Whether the robot can come to the goal, and not within reach of the `blocked` points. It is a flood fill."""
    walls = np.array(layout.walls)
    x, y = np.mgrid[0 : walls[:, ::2].max() : SPACING, 0 : walls[:, 1::2].max() : SPACING]
    free = np.all([np.hypot(x - x.clip(x1, x2), y - y.clip(y1, y2)) >= 10.5 for x1, y1, x2, y2 in walls], axis=0)
    for point in blocked:
        free &= np.hypot(x - point[0], y - point[1]) >= 20
    parts = ndimage.label(free)[0]
    own = parts == parts[tuple(round(value / SPACING) for value in layout.start)]
    return bool((own & free & (np.hypot(x - layout.goal[0], y - layout.goal[1]) < 35)).any())


@pytest.mark.parametrize("difficulty", [1, 2, 6])
def test_each_seed_has_a_new_maze_whose_only_solution_passes_every_waypoint(difficulty):
    env = gym.make(RANDOM_MAZE, difficulty=difficulty)
    layouts = [layout_of(env, seed) for seed in range(6)]
    assert len({layout.walls for layout in layouts}) == 6
    for layout in layouts:
        assert reached(layout) and len(layout.waypoints) == min(2 * difficulty + 3, 7)
        assert not any(reached(layout, [waypoint]) for waypoint in layout.waypoints)


@pytest.mark.parametrize("seed", range(3))
def test_random_driving_is_the_hard_mazes_in_the_same_layout(seed):
    env = gym.make(RANDOM_MAZE, mazes=1, maze_seed=seed)
    layout, actions = layout_of(env, 0), np.random.default_rng(seed).random((40, 3), np.float32).repeat(5, axis=0)
    compare(env, reference.risi(layout, actions.tolist(), layout.scale), actions)


def test_a_run_that_is_held_to_a_few_mazes_is_judged_on_others(tmp_path):
    held = mazes_of(range(60), mazes=3)
    assert len(held) == 3 and not held & mazes_of(range(60), mazes=3, maze_seed=1)
    brief = {"population": 8, "generations": 1, "validation_episodes": 2, "test_episodes": 4}
    run = phenogym.train(RANDOM_MAZE, "neat", env_kwargs={"mazes": 3}, settings=brief, out=tmp_path, report=False)
    judged = mazes_of(range(60), **run.champion.env_kwargs)
    assert len(judged) == 60 and not judged & held
    config = phenogym.settings.read_toml(tmp_path / "config.toml")
    assert mazes_of(range(60), **config["env_kwargs"] | config["training_env_kwargs"]) == held
    again = phenogym.evaluate(run.champion, RANDOM_MAZE, episodes=4, env_kwargs=run.champion.env_kwargs)
    assert again.returns.tolist() == run.test.returns.tolist()
    assert len(phenogym.resume(tmp_path, generations=2, report=False).history) == 2


def test_a_comparison_trains_on_the_few_mazes_too(tmp_path):
    brief = {"population": 4, "validation_episodes": 2, "test_episodes": 2}
    phenogym.compare(
        ["neat"], [RANDOM_MAZE], seeds=1, generations=1, settings=brief, sweep={"mazes": [3]}, out=tmp_path
    )
    config = phenogym.settings.read_toml(next(tmp_path.rglob("config.toml")))
    assert len(mazes_of(range(60), **config["env_kwargs"] | config["training_env_kwargs"])) == 3
    assert len(mazes_of(range(60), **config["env_kwargs"])) == 60


def test_a_folder_or_a_list_of_the_users_own_mazes_is_drawn_from(tmp_path):
    for place in range(3):
        (tmp_path / f"room {place}.toml").write_text(ROOM.replace("[170, 50]", f"[170, {30 + 20 * place}]"))
    (tmp_path / "notes.md").write_text("Three rooms.")
    env = gym.make(RANDOM_MAZE, layout=tmp_path)
    assert {layout_of(env, seed).goal[1] for seed in range(20)} == {30, 50, 70}
    assert mazes_of(range(20), layout=tmp_path, mazes=1) == {0}
    judged = {"layout": tmp_path, "mazes": 1, "unseen": True}
    assert (mazes_of(VALIDATION_SEEDS[:20], **judged), mazes_of(range(20), **judged)) == ({1}, {2})

    mixed = {"layout": ["risi", str(tmp_path / "room 0.toml")]}  # of different numbers of walls
    together, apart = (gym.make_vec(RANDOM_MAZE, 5, vectorization_mode=mode, **mixed) for mode in (None, "sync"))
    assert (together.reset(seed=0)[0] == apart.reset(seed=0)[0]).all()
    for actions in np.random.default_rng(0).random((60, 5, 3), np.float32):
        assert all((a == b).all() for a, b in zip(together.step(actions)[:2], apart.step(actions)[:2], strict=True))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": []}, "has 0 mazes"),
        ({"layout": "."}, "has no mazes"),
        ({"layout": ["risi", "hard"], "mazes": 1}, "must leave two"),
        ({"layout": ["risi"], "difficulty": 3}, "Leave one of them out"),
        ({"layout": ["risi", "hard"], "unseen": True}, "none is unseen"),
        ({"maze_seed": 3}, "needs mazes"),
        ({"start_jitter": 30}, "start_jitter"),
    ],
)
def test_options_that_cannot_hold_are_refused(options, message, in_tmp):
    with pytest.raises(InputError, match=message):
        gym.make(RANDOM_MAZE, **options)


def solved_by_driving_toward_the_goal(**options):
    envs = gym.make_vec(RANDOM_MAZE, 200, autoreset_mode="SameStep", **options)
    envs.reset(seed=0)
    own, solved, playing = envs.unwrapped.simulation, np.zeros(200, bool), np.ones(200, bool)
    while playing.any():
        gap = own.goals - own.state[:, :2]
        error = (np.arctan2(gap[:, 1], gap[:, 0]) - own.state[:, 2] + math.pi) % math.tau - math.pi
        _, _, ended, truncated, _ = envs.step(np.stack([-2 * error, abs(error) < 0.5, 2 * error], axis=1).clip(0, 1))
        solved |= ended & playing
        playing &= ~(ended | truncated)
    return solved.mean()


def test_the_zoos_policy_solves_unseen_mazes_where_driving_toward_the_goal_fails(tmp_path):
    (tmp_path / "room.toml").write_text(ROOM)
    assert solved_by_driving_toward_the_goal() < 0.2 < solved_by_driving_toward_the_goal(layout=tmp_path)
    assert phenogym.evaluate(phenogym.load_policy("zoo:random-maze"), RANDOM_MAZE, 200).summary()["success_rate"] >= 0.8
