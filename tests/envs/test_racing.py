"""Against the real CarRacing-v3."""

import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest

from phenogym import InputError
from phenogym.envs import variants_of
from phenogym.envs.racing.car import ANGLE, HULL, X, Y
from phenogym.envs.racing.track import make_track
from phenogym.wrappers import Blob, SideBars, TextBox
from tests.helpers import MAZE, RACING

with warnings.catch_warnings(action="ignore"):  # Box2D's bindings warn as they load
    from gymnasium.envs.box2d import CarRacing


def blind(env):
    """The real environment without its slow drawing."""
    env._render = lambda mode: None
    return env


def follow_the_road(simulation, speed):
    car = simulation.cars[0, HULL]
    tiles = simulation.pavings[0, : simulation.races["tiles"][0]]
    ahead = tiles[(np.hypot(tiles["x"] - car[X], tiles["y"] - car[Y]).argmin() + 3) % len(tiles)]
    error = np.angle(complex(ahead["x"] - car[X], ahead["y"] - car[Y]) * np.exp(-1j * car[ANGLE]) / 1j)
    fast = np.hypot(*car[3:5]) > speed
    return np.array([np.clip(-error, -1, 1), 0.15 * (not fast), 0.1 * fast], np.float32)


def test_tracks_and_kerbs_are_identical_on_200_seeds():
    real = blind(CarRacing())
    for seed in range(200):
        real.reset(seed=seed)
        track = make_track(np.random.default_rng(seed))
        np.testing.assert_allclose(track.points, np.array(real.track)[:, 1:], atol=1e-9)
        for is_kerb, ours in ((False, track.tiles), (True, track.kerbs)):
            theirs = [corners for corners, colour in real.road_poly if (colour[0] == 255) == is_kerb]
            np.testing.assert_allclose(ours, np.reshape(theirs, (-1, 4, 2)), atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"continuous": False}, {"domain_randomize": True}], ids=str)
def test_spaces_rewards_poses_and_pictures_agree_under_random_actions(options):
    real, ours = CarRacing(**options), gym.make(RACING, **options)
    assert (real.observation_space, real.action_space) == (ours.observation_space, ours.action_space)
    ours.action_space.seed(0)
    errors = [np.abs(real.reset(seed=3)[0].astype(int) - ours.reset(seed=3)[0]).mean()]
    for step in range(150):
        if step % 10 == 0:
            action = ours.action_space.sample() * ((1, 1, step % 40 == 0) if real.continuous else 1)
            action = np.float32(action) if real.continuous else 3 if step < 70 else action
        expected, result = real.step(action), ours.step(action)
        assert result[1:4] == pytest.approx(expected[1:4], abs=1e-9)
        errors.append(np.abs(expected[0].astype(int) - result[0]).mean())
    car = ours.unwrapped.simulation.cars[0, HULL]
    np.testing.assert_allclose(car[:3], [*real.car.hull.worldCenter, real.car.hull.angle], atol=0.02)
    assert max(errors) < 3 and np.mean(errors) < 1
    for options in (None, {"randomize": False}):  # later resets go on from the same generator state
        assert np.abs(real.reset(options=options)[0].astype(int) - ours.reset(options=options)[0]).mean() < 3


@pytest.mark.parametrize("finishes", [True, False])
def test_a_whole_lap_or_leaving_the_playfield_ends_alike(finishes):
    real, ours = blind(CarRacing()), gym.make(RACING, max_episode_steps=5_000)
    real.reset(seed=1)
    ours.reset(seed=1)
    totals, steps, ended = np.zeros(2), 0, False
    while not ended:
        action = follow_the_road(ours.unwrapped.simulation, 25) if finishes else np.array([0, 0.1, 0], np.float32)
        (_, reward, ended, truncated, info), expected = ours.step(action), real.step(action)
        totals += reward, expected[1]
        steps += 1
        assert ended == expected[2] and not truncated
    assert info["lap_finished"] == expected[4]["lap_finished"] == finishes
    assert totals[0] == pytest.approx(totals[1]) and (reward == -100) != finishes
    assert (steps, totals[0]) == pytest.approx((1914, 808.6) if finishes else (449, -68.4), rel=0.02)


def drive(env):
    results = [env.reset(seed=0)]
    for _ in range(2):
        results += [env.step([0.05, 0.3, 0]) for _ in range(60)]
        env.reset()
    return np.array([result[0] for result in results]), [result[1] for result in results[1:]]


@pytest.mark.parametrize("env_id", variants_of(RACING)[1:])
def test_perturbations_change_only_the_picture_and_grow_with_strength(env_id):
    [option] = gym.spec(env_id).kwargs
    plain, rewards = drive(gym.make(RACING))
    changes = []
    for strength in (0, 0.5, 1):
        frames, own_rewards = drive(gym.make(env_id, **{option: strength}))
        assert own_rewards == rewards
        changes.append(np.abs(frames.astype(int) - plain).mean())
    assert 0 == changes[0] < changes[1] < changes[2]


def test_bars_and_blob_combine_and_lie_where_the_authors_put_them():
    frame = drive(gym.make("phenogym/CarRacingBars-v0", blob=1))[0][60]
    assert not frame[:, :7].any() and not frame[:, 89:].any() and frame[:80, 8].all()
    red = (drive(gym.make("phenogym/CarRacingBlob-v0"))[0][60, :60] == (202, 0, 0)).all(axis=2)
    assert [(axis.min(), axis.max()) for axis in np.nonzero(red)] == [(42, 56), (81, 92)]
    assert (frame[45, 83] == (202, 0, 0)).all()


def test_wrappers_cover_the_same_places_on_any_image():
    plain, rewards = drive(gym.make(RACING))
    wrapped, own_rewards = drive(SideBars(Blob(gym.make(RACING))))
    assert own_rewards == rewards
    assert np.abs(wrapped[60].astype(int) - drive(gym.make(RACING, bars=1, blob=1))[0][60]).mean() < 2
    grey = TextBox(gym.wrappers.GrayscaleObservation(gym.make(RACING)))
    assert grey.observation_space.contains(grey.reset(seed=0)[0])
    changed = (drive(TextBox(gym.make(RACING)))[0] != plain).any(axis=(0, 3))
    assert [(axis.min(), axis.max()) for axis in np.nonzero(changed)] == [(6, 21), (22, 75)]
    with pytest.raises(InputError, match="uint8 images"):
        Blob(gym.make(MAZE))


def test_racing_needs_neither_box2d_nor_pygame():
    code = (
        "import sys; sys.modules['Box2D'] = sys.modules['pygame'] = None; import gymnasium, phenogym;"
        f"env = gymnasium.make('{RACING}', render_mode='rgb_array'); env.reset(); print(env.render().shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "(400, 600, 3)"


@pytest.mark.parametrize("action", [(0, 0, 0), (0, 0.3, 0)], ids=["until time is up", "off the playfield"])
def test_a_step_with_frame_skip_is_that_many_plain_steps(action):
    plain, skipping, action = gym.make(RACING), gym.make(RACING, frame_skip=7), np.float32(action)
    plain.reset(seed=1), skipping.reset(seed=1)
    ended = [False]
    while not any(ended):
        seen, reward, *ended, _ = skipping.step(action)
        steps = [plain.step(action)]
        while len(steps) < 7 and not any(steps[-1][2:4]):
            steps.append(plain.step(action))
        assert (seen == steps[-1][0]).all() and reward == pytest.approx(sum(step[1] for step in steps))
        assert tuple(ended) == steps[-1][2:4]
    assert ended == [action.any(), not action.any()]


def test_a_light_falls_alike_on_road_and_grass_and_changes_nothing_else():
    plain, rewards = drive(gym.make(RACING))
    lit, own_rewards = drive(gym.make(RACING, light=1))
    assert own_rewards == rewards and np.array_equal(lit[:, 85:], plain[:, 85:])
    env, roads = gym.make(RACING, light=1), []
    for seed in range(30):
        env.reset(seed=seed)
        road, grass = (env.unwrapped.simulation.races[0][part] for part in ("road", "grass"))
        assert (road[0], road[2]) == (grass[0], grass[2]) and road[1] < grass[1]  # as they are by default
        roads.append(road.mean())
    assert min(roads) < 80 and max(roads) > 150 and not np.array_equal(lit, plain)
