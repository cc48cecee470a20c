"""The quadruped's servos, floor and stops, in every engine."""

from itertools import combinations, product

import gymnasium as gym
import mujoco
import numpy as np
import pytest

from phenogym import InputError
from phenogym.envs.legged.mjcf import load_model
from phenogym.envs.legged.robot import CONTROL_STEP

ID = "phenogym/Quadruped-v1"
ENGINES = ["mujoco", "compiled", "bullet"]


def trot(step):
    phases = 0.4 * step + np.array([0, np.pi, 0, np.pi])
    return np.float32(np.stack([0.7 * np.sin(phases), 0 * phases, 0.9 * np.maximum(-np.cos(phases), 0)], 1).ravel())


def play(act, steps, seed=0, lift=0.0, **options):
    """The poses, and the last info."""
    if options.get("engine") == "bullet":
        pytest.importorskip("pybullet")
    with gym.make(ID, **options) as env:
        env.reset(seed=seed)
        engine, poses = env.unwrapped.simulation.engine, []
        if lift:
            engine.reset(np.arange(1), engine.poses + lift * np.eye(19)[2], None, None)
        for step in range(steps):
            info = env.step(act(step))[4]
            poses.append(engine.poses[0].copy())
    return np.array(poses), info


@pytest.mark.parametrize("engine", ENGINES)
def test_a_servo_with_no_load_turns_at_its_stall_torque_over_its_damping(engine):
    poses, _ = play(lambda _: np.eye(12, dtype=np.float32)[2], 20, lift=0.9, engine=engine, start_jitter=0)
    assert np.diff(poses[:, 9]).max() / CONTROL_STEP == pytest.approx(12 / 1.5, rel=0.03)
    assert poses[-1, 9] == pytest.approx(np.radians(50), abs=0.01)


def test_both_engines_walk_alike_and_so_does_a_short_step():
    distances = [
        play(trot, 150, **options)[1]["distance"] for options in ({}, {"time_step": 5e-4}, {"engine": "bullet"})
    ]
    assert distances[0] > 0.6 and distances[1:] == pytest.approx([distances[0]] * 2, rel=0.2)


def test_bullet_gives_each_part_its_own_inertia_and_friction():
    pybullet = pytest.importorskip("pybullet")
    with gym.make(ID, engine="bullet") as env:
        env.reset()
        engine, model = env.unwrapped.simulation.engine, load_model("quadruped")
        for link in range(-1, 12):
            _, friction, inertia, *_ = pybullet.getDynamicsInfo(engine._bodies[0][0], link, **engine._worlds[0])
            assert sorted(inertia) == pytest.approx(sorted(model.body_inertia[link + 2]))
            assert link < 0 or link % 3 < 2 or friction == pytest.approx(0.8)
    with pytest.raises(InputError, match="unstable at that time_step"):
        gym.make(ID, engine="bullet", time_step=0.004)


def test_the_floor_is_firm():
    model, deepest = load_model("quadruped"), 0.0
    data = mujoco.MjData(model)
    for data.qpos in play(trot, 100)[0]:
        mujoco.mj_forward(model, data)
        deepest = min(deepest, data.contact.dist.min(initial=0))
    assert -0.003 < deepest < 0


@pytest.mark.parametrize("robot", ["quadruped", "hexapod"])
def test_within_the_stops_no_limb_can_reach_another_part(robot):
    model = load_model(robot)
    data, legs = mujoco.MjData(model), np.arange(2, model.ngeom).reshape(-1, 3)[:, 1:]
    pairs = [*product([1], legs.ravel()), *(pair for a, b in combinations(legs, 2) for pair in product(a, b))]
    rng, (low, high) = np.random.default_rng(0), model.jnt_range[1:].T
    for _ in range(500):
        data.qpos[7:] = low + (high - low) * rng.choice(np.linspace(0, 1, 5), len(low))
        mujoco.mj_kinematics(model, data)
        assert min(mujoco.mj_geomDistance(model, data, a, b, 0.1, None) for a, b in pairs) > 0


def test_starts_vary_and_the_duty_of_a_trot_is_about_a_half():
    assert (play(trot, 1, seed=0)[0] != play(trot, 1, seed=1)[0]).any()
    assert play(trot, 100, behaviour="duty")[1]["behaviour"] == pytest.approx([0.5] * 4, abs=0.2)
    assert play(lambda _: np.zeros(12, np.float32), 100, behaviour="duty")[1]["behaviour"].min() > 0.9
