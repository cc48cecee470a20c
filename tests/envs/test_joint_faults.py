"""Faults for Gymnasium's MuJoCo tasks."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.wrappers import JointFaults

HIP, ITS_MOTOR = 7, 2  # of Ant's hip_1, in its pose and in its action


def ant(**faults):
    env = gym.make("Ant-v5", terminate_when_unhealthy=False)
    return JointFaults(env, **faults) if faults else env


def play(env, seed=0, change=lambda action: action):
    env.reset(seed=seed)
    poses, infos = [], []
    for step in range(40):
        infos.append(env.step(change(0.3 * np.sin(np.arange(8) + 0.5 * step)))[4])
        poses.append(env.unwrapped.data.qpos.copy())
    return np.array(poses), infos


def test_weak_and_offset_motors_give_the_torque_of_another_action_at_the_cost_of_this_one():
    own, (sound, costs) = np.eye(8)[ITS_MOTOR], play(ant())
    weak, infos = play(ant(faulty_joints=["hip_1"], fault="weak"))
    np.testing.assert_allclose(
        weak[:10], play(ant(), change=lambda action: action * (1 - 0.6 * own))[0][:10], atol=1e-9
    )
    assert [info["reward_ctrl"] for info in infos] == [info["reward_ctrl"] for info in costs]
    offset = play(env := ant(faulty_joints="hip_1"))[0]
    error = env._faults.sizes[ITS_MOTOR]
    np.testing.assert_allclose(offset[:10], play(ant(), change=lambda action: action + error * own)[0][:10], atol=1e-9)
    assert 0 < abs(error) <= 0.5 and min(np.abs(one - sound)[:10].max() for one in (weak, offset)) > 0.01


def test_a_joint_locks_at_the_onset_and_is_mended_by_reset():
    sound, env = play(ant())[0], ant(faulty_joints=["hip_1"], fault="locked", fault_onset=0.5)
    locked, infos = play(env)
    assert (locked[:10] == sound[:10]).all() and np.ptp(locked[10:, HIP]) < 0.02 < 0.3 < np.ptp(sound[9:, HIP])
    assert [info["faulty"].sum() for info in infos] == [0] * 9 + [1] * 31 and (play(env)[0] == locked).all()


def test_one_seed_gives_one_episode_of_drawn_faults_and_the_spec_remakes_it():
    env = ant(faulty_joints=(1, 4), fault=["noise", "weak"])
    first, others = play(env)[0], [play(env, seed)[1][0]["faulty"].sum() for seed in range(1, 5)]
    assert (play(env)[0] == first).all() and (play(gym.make(env.spec))[0] == first).all() and len(set(others)) > 1
    assert (play(ant(faulty_joints=1, fault="noise"))[0][0] != play(ant())[0][0]).any()


def test_robustness_uses_it_by_default_and_sweeps_its_strength():
    def policy(_):
        return np.full(8, 0.3)

    options = {"episodes": 1, "env_kwargs": {"max_episode_steps": 5}}
    results = phenogym.robustness(policy, "Ant-v5", **options)
    assert list(results)[1:] == ["offset joints", "noise joints", "locked joints", "weak joints"]
    assert len({result.mean for result in results.values()}) == 5
    swept = phenogym.robustness(
        policy, "Ant-v5", perturbations=[partial(JointFaults, fault="weak")], strengths=[0, 4], **options
    )
    assert swept.curves["JointFaults"][0].mean == swept.plain.mean != swept.curves["JointFaults"][4].mean


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("CartPole-v1", {}, "MuJoCo tasks"),
        ("phenogym/Quadruped-v1", {}, "an option of their own"),
        ("Ant-v5", {"faulty_joints": 9}, "0 to 8"),
        ("Ant-v5", {"faulty_joints": ["hip1"]}, "hip_1"),
        ("Ant-v5", {"fault_magnitude": 20}, "is a share"),
        ("Ant-v5", {"fault_onsett": 1}, "fault_onset"),
    ],
)
def test_mistakes_are_named(env_id, options, message):
    with pytest.raises(InputError, match=message):
        JointFaults(gym.make(env_id), **options)


def test_a_joint_is_locked_within_its_stops_and_the_robot_is_left_sound():
    inner = gym.make("Ant-v5")
    model, env = (
        inner.unwrapped.model,
        JointFaults(JointFaults(inner, ["ankle_1"], fault="locked"), ["hip_2"], fault="weak"),
    )
    before = model.actuator_gear.copy(), model.jnt_range.copy()
    env.reset(seed=0)
    infos = [env.step(np.zeros(8, np.float32))[4] for _ in range(40)]
    assert np.degrees(inner.unwrapped.data.joint("ankle_1").qpos[0]) == pytest.approx(30, abs=1)
    assert infos[-1]["faulty"].sum() == 2 and all(map(np.array_equal, before, (model.actuator_gear, model.jnt_range)))


def test_the_onset_follows_the_tasks_own_clock():
    env = JointFaults(gym.wrappers.Autoreset(gym.make("Ant-v5", max_episode_steps=4)), 1, fault_onset=0.1)
    env.reset(seed=0)
    assert [env.step(np.zeros(8, np.float32))[4]["faulty"].any() for _ in range(7)] == [0, 1, 1, 1, 0, 0, 1]
