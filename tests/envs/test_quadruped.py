import copy
import gc
import math
import sys
from contextlib import closing
from unittest.mock import MagicMock

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.envs.legged.engines.mujoco import MujocoEngine
from phenogym.envs.legged.robot import Robot
from tests.helpers import QUADRUPED

STILL = np.zeros(12, np.float32)
LEAN, TOPPLE = np.tile(np.float32([0.22, 0.35, -0.15]), 4), np.tile(np.float32([1, 0, 1]), 4)
LEANING = np.tile(np.radians([40, 15, 50]), 4) * LEAN


def hop(observation):
    return np.tile(np.float32([0.2, 0, -0.1]), 4) * observation[19]


def play(policy, steps=300, seed=0, **options):
    """The observations, rewards and true joint angles of each step, and the last info."""
    with gym.make(QUADRUPED, start_jitter=0, **options) as env:
        seen, rows = env.reset(seed=seed)[0], []
        for _ in range(steps):
            seen, reward, terminated, _, info = env.step(policy(seen) if callable(policy) else policy)
            rows.append((seen, reward, env.unwrapped.simulation.engine.poses[0, 7:].copy()))
            if terminated:
                break
    return *map(np.array, zip(*rows, strict=True)), info


@pytest.fixture
def weightless(monkeypatch):
    """In mid-air, so that no load keeps a servo from its target."""

    robot = Robot("quadruped")
    robot.model.opt.gravity, robot.start[2] = 0, 0.5
    monkeypatch.setattr("phenogym.envs.legged.simulation.robot_of", lambda _: robot)


def sensed(observations):
    return observations.reshape(-1, 4, 5)[:, :, :3].reshape(-1, 12)


def test_it_stands_and_its_servos_hold_their_targets():
    seen, rewards, angles, info = play(LEAN)
    assert len(seen) == 300 and not info["fell"] and seen[-1, 3::5].all() and not seen[0, 3::5].all()
    assert angles[-1] == pytest.approx(LEANING, abs=0.03)
    assert seen[:, 19] == pytest.approx(math.pi * np.sin(0.4 * np.arange(1, 301)), abs=1e-5)
    assert rewards.sum() < 0.1


def test_rewards_sum_to_distance_and_legs_in_step_are_coordinated():
    walker = phenogym.load_policy("zoo:quadruped-v1-hyperneat")
    walker.reset()
    _, rewards, _, info = play(walker.act)
    assert rewards.sum() == pytest.approx(np.hypot(*info["behaviour"])) == pytest.approx(info["distance"])
    assert info["distance"] > 1 and play(hop)[3]["coordination"] > 0.95
    rates = np.repeat([0.2, 0.35, 0.5, 0.65], 3)
    actions = (np.float32(0.5 * np.sin(rates * step)) for step in range(300))
    assert play(lambda _: next(actions))[3]["coordination"] < 0.2
    assert play(LEAN)[3]["coordination"] == 0


def test_a_fall_ends_the_episode_and_keeps_its_distance():
    seen, rewards, _, info = play(TOPPLE)
    assert info["fell"] and len(seen) < 100 and rewards.sum() == pytest.approx(info["distance"]) and rewards.sum() > 0


def test_jitter_forfeits_the_distance():
    def shaking():
        signs = iter([1, -1] * 150)
        return lambda _: STILL + np.float32(0.5 * next(signs))

    seen, rewards, _, info = play(shaking())
    assert info["jittered"] and len(seen) == 82 and rewards[:-1].sum() > 1e-3 and abs(rewards.sum()) < 1e-12
    assert len(play(shaking(), max_reversals=0)[0]) == 300


def test_a_longer_episode_is_allowed_more_reversals():
    walker, options = phenogym.load_policy("zoo:quadruped-v1-dct"), {"max_episode_steps": 900, "engine": "compiled"}
    assert np.median(phenogym.evaluate(walker, QUADRUPED, 9, env_kwargs=options).returns) > 12
    signs = iter([0] * 310 + [1, -1] * 300)
    seen, _, _, info = play(lambda _: STILL + np.float32(0.5 * next(signs)), 900, **options)
    assert info["jittered"] and len(seen) == 310 + 2 + 2 * 960 // 12


def test_an_offset_moves_its_joint_and_is_hidden_from_the_sensor(weightless):
    seen, _, angles, info = play(STILL, faulty_joints=8, fault_magnitude=5)
    errors = np.degrees(angles[-1])
    assert info["faulty"].sum() == 8 and 2 < np.abs(errors[info["faulty"]]).max() < 5.1
    assert np.abs(errors[~info["faulty"]]).max() < 0.2 and np.degrees(np.abs(sensed(seen)[-1])).max() < 0.2


def test_locked_weak_and_noisy_joints(weightless):
    healthy = play(LEAN, 25)[2]
    locked, weak, noisy = (
        play(LEAN, 25, faulty_joints=["front_left_hip"], fault=kind)[2] for kind in ("locked", "weak", "noise")
    )
    assert np.abs(locked[:, 0]).max() < 0.007 and abs(locked[-1, 0]) < 1e-4  # the other joints' start shakes it
    closed = 1 - math.exp(-0.02 * 25 / 1.5)  # of its error in a control step, by a servo's gain and damping
    for angles, drive in ((healthy, 1), (weak, 0.4)):
        assert angles[9, 0] == pytest.approx(LEANING[0] * (1 - (1 - drive * closed) ** 10), abs=0.004)
    assert np.diff(noisy[:, 0]).std() > 5 * np.diff(healthy[:, 0]).std()
    for angles in (locked, weak, noisy):
        np.testing.assert_allclose(angles[:, 3:], healthy[:, 3:], atol=0.01)
        np.testing.assert_allclose(angles[:, 1:3], healthy[:, 1:3], atol=0.03)  # the same leg, which its hip shakes


def test_faults_can_begin_in_mid_episode(weightless):
    healthy, failing = play(LEAN, 50)[2], play(LEAN, 50, faulty_joints=12, fault="locked", fault_onset=0.06)[2]
    assert (failing[:3] == healthy[:3]).all() and healthy[-1, 0] - healthy[2, 0] > 0.04
    assert failing[-1] == pytest.approx(healthy[2], abs=0.003)


def test_the_fault_seed_fixes_faults_unless_they_are_redrawn():
    def faulty(seed, count=4, **options):
        return set(np.flatnonzero(play(STILL, 1, seed, faulty_joints=count, **options)[3]["faulty"]))

    assert faulty(0) == faulty(1) != faulty(0, fault_seed=1) and faulty(0) < faulty(0, 8)
    assert faulty(0, redraw_faults=True) == faulty(0, redraw_faults=True) != faulty(1, redraw_faults=True)
    assert faulty(0, "back_left_hip, front_right_knee") == {3, 11}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"faulty_joints": 13}, "0 to 12"),
        ({"faulty_joints": ["front_left_kne"]}, "front_left_knee"),
        ({"fault": "weak", "fault_magnitude": 30}, "share"),
        ({"fault": "locked"}, "Set faulty_joints"),
        ({"engine": "ode"}, "bullet"),
        ({"faulty_joints": (2, 13)}, "0 to 12"),
        ({"faulty_joints": (4, 2)}, "lower end first"),
        ({"faulty_joints": 1.5}, "1.5 should be a valid integer"),
        ({"faulty_joints": 1, "fault": ["weak", "lockd"]}, "'lockd' should be 'offset'"),
        ({"faulty_joints": 1, "fault": ["weak", "noise"], "fault_magnitude": 0.5}, "cannot suit both"),
        ({"friction": []}, "a range such as"),
        ({"load": (0, math.nan)}, "nan should be"),
        ({"robot": "hexapod"}, "robot"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gym.make(QUADRUPED, **options)


@pytest.fixture
def second_lane_explodes(monkeypatch, in_tmp):
    step = MujocoEngine.step

    def exploding(self, lanes):
        if len(self.poses) > 1 and 0.09 < self.batch.time[1] < 0.11:
            self.batch.qvel[1] = 1e12
        step(self, lanes)

    monkeypatch.setattr(MujocoEngine, "step", exploding)


def test_a_blow_up_ends_its_own_lane_alone(second_lane_explodes):
    expected = play(LEAN, 8)[0]
    with closing(gym.make_vec(QUADRUPED, 3, start_jitter=0)) as envs:
        envs.reset(seed=0)
        for step in range(8):
            seen, rewards, terminated, _, info = envs.step(np.tile(LEAN, (3, 1)))
            assert terminated.tolist() == info["blew_up"].tolist() == [False, step == 5, False]
            assert (seen[[0, 2]] == expected[step]).all() and np.isfinite(seen).all() and np.isfinite(rewards).all()
    assert (seen[1] == expected[0]).all()


def test_a_blow_up_is_counted(second_lane_explodes):
    run = phenogym.train(
        QUADRUPED,
        "hyperneat",
        generations=1,
        population=5,
        env_kwargs={"start_jitter": 0, "engine": "mujoco"},
        report=False,
    )
    assert run.history[0]["failures"] == 1 and math.isfinite(run.test.mean)


def test_bullet_moves_the_same_robot():
    pytest.importorskip("pybullet")
    ours, theirs = (play(LEAN, 100, engine=engine) for engine in ("mujoco", "bullet"))
    np.testing.assert_allclose(theirs[2], ours[2], atol=0.01)
    np.testing.assert_allclose(theirs[0][-1], ours[0][-1], atol=0.02)
    assert theirs[3]["distance"] == pytest.approx(ours[3]["distance"], abs=0.01)
    assert play(TOPPLE, engine="bullet")[3]["fell"]
    result = phenogym.evaluate(
        hop, QUADRUPED, 2, env_kwargs={"engine": "bullet", "max_episode_steps": 40, "start_jitter": 0}
    )
    assert result.returns[0] == result.returns[1] == pytest.approx(play(hop, 40, engine="bullet")[1].sum())


def test_bullet_reopens_and_leaves_no_world_behind():
    pybullet = pytest.importorskip("pybullet")
    env = gym.make(QUADRUPED, engine="bullet")
    for _ in range(2):
        env.close()
        env.reset()
    with pytest.raises(InputError, match="cannot be copied"):
        copy.deepcopy(env)
    world = env.unwrapped.simulation.engine._worlds[0]
    assert pybullet.isConnected(**world)
    del env
    gc.collect()
    assert not pybullet.isConnected(**world)


def test_pictures_mark_faulty_joints():
    def red(count):
        with gym.make(QUADRUPED, render_mode="rgb_array", faulty_joints=count) as env:
            env.reset()
            frame = env.render().astype(int)
        return (frame[..., 0] > 3 * frame[..., 1]).sum()

    assert red(0) == 0 and red(12) > 500


def test_human_mode_opens_mujocos_viewer_on_a_display(monkeypatch):
    launch = MagicMock()
    monkeypatch.setattr("glfw.init", lambda: True)
    monkeypatch.setattr("mujoco.viewer.launch_passive", launch)
    with gym.make(QUADRUPED, render_mode="human", faulty_joints=3) as env:
        env.reset()
        assert launch.return_value.user_scn.ngeom == 3
    launch.return_value.sync.assert_called_once()
    launch.return_value.close.assert_called_once()


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    with pytest.raises(InputError, match=r'pip install "phenogym\[bullet\]"'):
        gym.make(QUADRUPED, engine="bullet")


@pytest.mark.parametrize("engine", ["mujoco", "compiled"])
def test_with_a_random_direction_the_same_gait_earns_its_part_along_x(engine):
    def walk(seed, **options):
        with gym.make(QUADRUPED, start_jitter=0, engine=engine, **options) as env:
            yaw, total = env.reset(seed=seed)[0][14], 0
            for _ in range(25):
                _, reward, _, _, info = env.step(LEAN)
                total += reward
        return yaw, total, complex(*info["behaviour"])

    _, distance, place = walk(0)
    turned = [walk(seed, random_direction=True) for seed in range(3)]
    assert distance > 0.01 and np.ptp([yaw for yaw, *_ in turned]) > 1
    for yaw, total, _ in turned:
        assert total == pytest.approx((place * np.exp(1j * yaw)).real, abs=0.1 * distance)


def test_a_forfeit_does_not_undo_travel_the_wrong_way():
    returns = []
    with gym.make(QUADRUPED, engine="compiled", random_direction=True, max_reversals=40) as env:
        for seed in range(6):
            env.reset(seed=seed)
            steps = [env.step(LEAN) for _ in range(25)]
            while not steps[-1][2]:
                steps.append(env.step(LEAN + (-1) ** len(steps) * np.float32(0.3)))
            returns += [sum(step[1] for step in steps)] * steps[-1][4]["jittered"]
    assert min(returns) < -0.005 and max(returns) == pytest.approx(0, abs=1e-9)
