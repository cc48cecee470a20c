import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phenogym
from phenogym import InputError
from phenogym.envs.maze.layout import load_layout
from tests.helpers import DECEPTIVE, MAZE
from tests.references import maze as reference

ROOM = """
start = [30, 50]
goal = [170, 50]
walls = [[0, 0, 200, 0], [200, 0, 200, 100], [200, 100, 0, 100], [0, 100, 0, 0]]
"""
ROUTE = [(297, 337), (376, 388), (379, 318), (279, 248), (328, 200), (343, 140), (260, 148), (190, 151)]


def drive(env, route):
    """Steer along a route, and return the actions that did it."""
    env.reset(seed=0)
    actions = []
    for x, y in route:
        while len(actions) < 2_000:
            own_x, own_y, heading = env.unwrapped.simulation.state[0, :3]
            if math.hypot(x - own_x, y - own_y) < 4:
                break
            error = (math.atan2(y - own_y, x - own_x) - heading + math.pi) % math.tau - math.pi
            actions.append(np.array([-2 * error, abs(error) < 0.3, 2 * error], np.float32).clip(0, 1))
            if env.step(actions[-1])[2]:
                return actions
    return actions


def compare(env, expected, actions):
    env.reset(seed=0)
    total = 0.0
    for action, (observation, fitness, reached) in zip(actions, expected, strict=True):
        ours, reward, terminated, _, info = env.step(action)
        total += reward
        np.testing.assert_allclose(ours, observation, atol=1e-6)
        assert total == pytest.approx(fitness, abs=1e-7)
        assert terminated == info["is_success"] == reached
    return total


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("env_id", "layout", "model"),
    [(MAZE, "risi", reference.risi), (DECEPTIVE, "hard", reference.lehman), (DECEPTIVE, "medium", reference.lehman)],
)
def test_random_driving_matches_the_reference(env_id, layout, model, seed):
    env = gym.make(env_id, layout=layout)
    actions = np.random.default_rng(seed).random((80, *env.action_space.shape), np.float32).repeat(5, axis=0)
    compare(env, model(load_layout(layout), actions.tolist()), actions)


def test_a_tour_of_the_waypoints_matches_the_reference_and_scores_exactly_ten():
    env = gym.make(MAZE, max_episode_steps=2_000)
    actions = drive(env, [(260, 375), *ROUTE[:1], (330, 365), *ROUTE[1:2], (385, 330), (240 + 35, 245), *ROUTE[4:]])
    expected = list(reference.risi(load_layout("risi"), np.array(actions).tolist()))
    assert {int(fitness) for _, fitness, _ in expected} >= {0, 1, 2, 3, 4, 5, 6, 10}
    assert compare(env, expected, actions) == 10.0


@pytest.mark.parametrize("env_id", [MAZE, "phenogym/RandomMaze-v0"])
@pytest.mark.parametrize(("end", "least", "most"), [(100, 0, 1), (30, 10, 10)])
def test_neither_the_goal_nor_a_waypoint_is_reached_through_a_wall(tmp_path, env_id, end, least, most):
    text = ROOM.replace("[0, 100, 0, 0]", f"[0, 100, 0, 0], [160, 0, 160, {end}]") + "waypoints = [[162, 50]]"
    (path := tmp_path / "hidden.toml").write_text(text)
    options = {"layout": str(path) if env_id == MAZE else [str(path)] * 2, "max_episode_steps": 100}
    assert least <= phenogym.evaluate(lambda _: [0, 1, 0], env_id, 1, env_kwargs=options).mean <= most


@pytest.mark.parametrize(("heading", "lit"), [(0, 0), (-90, 1), (180, 2), (90, 3), (40, 0), (50, 3), (720, 0)])
def test_radar_is_a_true_compass(heading, lit):
    layout = {"start": [0, 0], "goal": [500, 0], "walls": [], "heading": heading}
    observation, _ = gym.make(MAZE, layout=layout).reset()
    assert observation[5:].tolist() == np.eye(4)[lit].tolist()


@pytest.mark.parametrize(("env_id", "steps"), [(MAZE, 455), (DECEPTIVE, 400)])
def test_episodes_have_the_published_length(env_id, steps):
    env = gym.make(env_id)
    env.reset()
    assert [env.step(np.full(env.action_space.shape, 0.5))[3] for _ in range(steps)] == [False] * (steps - 1) + [True]


def test_jitter_and_noise_have_the_stated_size():
    envs = gym.make_vec(DECEPTIVE, 2_000, start_jitter=5)
    distances = np.linalg.norm(envs.reset(seed=0)[1]["behaviour"] - (36, 184), axis=1)
    assert 4.9 < distances.max() <= 5
    assert distances.mean() == pytest.approx(10 / 3, abs=0.1)
    observations = gym.make_vec(DECEPTIVE, 2_000, sensor_noise=0.02).reset(seed=0)[0]
    assert observations[:, 4].std() == pytest.approx(0.02, rel=0.1)
    assert not observations[:, 6:].std(axis=0).any()


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize(("env_id", "action"), [(MAZE, [0, 1, 0]), (DECEPTIVE, [0.5, 1])])
def test_own_maze_can_be_solved(tmp_path, env_id, action, encode):
    (tmp_path / "room.toml").write_bytes(encode(ROOM))
    env = gym.make(env_id, layout=str(tmp_path / "room.toml"))
    env.reset()
    assert any(env.step(action)[4]["is_success"] for _ in range(80))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROOM.replace("walls", "wall"), "Did you mean 'walls'"),
        (ROOM.replace("goal = [170, 50]", ""), "'goal' is missing"),
        (ROOM.replace("[30, 50]", "[5, 50]"), "starts in a wall"),
        (ROOM.replace("[30, 50]", "[nan, 50]"), "finite"),
        (ROOM.replace("[200, 0, 200, 100]", "[200, 0, 200]"), r"walls\[1\]"),
        (ROOM + "waypoints = [", "not valid TOML"),
        (ROOM + "#" * 1_000_000, "over the limit"),
    ],
    ids=range(7),
)
def test_bad_maze_files_name_the_cause(tmp_path, text, message):
    (tmp_path / "room.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        gym.make(MAZE, layout=tmp_path / "room.toml")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": "medum"}, "Did you mean 'medium'"),
        ({"start_jitter": 50}, "at most"),
        ({"layout": "no.toml"}, "no.toml"),
    ],
)
def test_bad_options_name_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(DECEPTIVE, **options)


numbers = st.floats(-300, 300) | st.sampled_from([0, 1e6, -1e6])
points = st.tuples(numbers, numbers)


@given(start=points, goal=points, walls=st.lists(st.tuples(numbers, numbers, numbers, numbers), max_size=4))
def test_any_layout_runs_and_draws_or_is_refused(start, goal, walls):
    try:
        env = gym.make(MAZE, layout={"start": start, "goal": goal, "walls": walls}, render_mode="rgb_array")
    except InputError as error:
        assert "starts in a wall" in str(error)
        return
    env.reset()
    observation, reward, *_ = env.step([0.2, 1, 0])
    assert env.observation_space.contains(observation) and math.isfinite(reward)
    assert max(env.render().shape) == 448


@pytest.mark.parametrize("name", ["neat", "es-hyperneat", "novelty"])
def test_the_zoos_champions_survive_a_start_that_moves_a_little(name):
    policy = phenogym.load_policy(f"zoo:maze-{name}")
    assert phenogym.evaluate(policy, policy.env_id, 200, env_kwargs={"start_jitter": 0.001}).successes.mean() >= 0.95
