"""The compiled engine, against MuJoCo."""

import copy

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.envs.legged.engines.compiled import CompiledEngine
from phenogym.envs.legged.engines.mujoco import MujocoEngine
from phenogym.envs.legged.robot import robot_of
from phenogym.policies.loading import zoo
from phenogym.tasks.task import Task
from tests.envs.robots import ANT, BIPED, TRIPOD
from tests.helpers import LEGGED, QUADRUPED, config_for

ROBOTS = {"quadruped": "quadruped", "hexapod": "hexapod", "tripod": TRIPOD, "biped": BIPED}
every_robot = pytest.mark.parametrize("source", ROBOTS.values(), ids=ROBOTS)


def flail(engine, lanes, lift=0.0, reach=0.6, steps=15, sweeps=None):
    """The poses of 20 robots, each with its own friction, load and waves of targets. Only `lanes` move."""
    robot, rng = engine.robot, np.random.default_rng(0)
    if sweeps:
        engine.tables = engine.tables._replace(worlds=engine.tables.worlds.copy())
        engine.tables.worlds["sweeps"] = sweeps
    start = np.tile(robot.start + lift * np.eye(len(robot.start))[2], (20, 1))
    engine.reset(np.arange(20), start, rng.uniform(0.3, 1.2, 20), rng.uniform(0, 2, 20))
    phases, poses = rng.uniform(0, 2 * np.pi, engine.targets.shape), []
    for step in range(steps):
        engine.targets[:] = robot.motors["centre"] + robot.motors["reach"] * reach * np.sin(phases + 0.4 * step)
        engine.step(lanes)
        poses.append(engine.poses.copy())
    return np.array(poses)


@every_robot
@pytest.mark.parametrize(("lift", "reach"), [(1, 3), (0, 0.6)], ids=["against its stops in mid-air", "on the floor"])
def test_with_its_forces_converged_it_follows_mujoco_step_by_step(source, lift, reach):
    robot, lanes = robot_of(source), np.arange(20)
    ours = flail(CompiledEngine(robot, 20, None), lanes, lift, reach, sweeps=400)
    theirs = flail(MujocoEngine(robot, 20, None), lanes, lift, reach)
    # Rounding may land one of a box's many corners a step of the physics sooner, and then that robot goes its own way.
    astray = np.abs(ours - theirs).max(axis=(0, 2)) > 2e-5
    assert astray.sum() <= (3 if source is BIPED and not lift else 0) and np.isfinite(ours).all()
    assert np.ptp(theirs[:, 0], axis=0).max() > 0.1
    beyond = np.maximum(theirs[..., 7:] - robot.stops[:, 1], robot.stops[:, 0] - theirs[..., 7:])
    assert beyond.max() > 0 or not lift


@every_robot
def test_with_its_usual_sweeps_it_stays_near(source):
    ours, theirs = (flail(kind(robot_of(source), 20, None), np.arange(20)) for kind in (CompiledEngine, MujocoEngine))
    assert np.median(np.abs(ours - theirs)[-1, :, :3].max(axis=1)) < 0.005


@every_robot
def test_a_robot_moves_the_same_whatever_shares_its_vector(source):
    together = flail(CompiledEngine(robot_of(source), 20, None), np.arange(20), reach=2)
    for lanes in ([17], [19, 3, 8]):
        apart = flail(CompiledEngine(robot_of(source), 20, None), np.array(lanes), reach=2)
        assert (apart[:, lanes] == together[:, lanes]).all() and (apart[:, 0] == apart[0, 0]).all()


def test_a_blow_up_stays_in_its_lane():
    sound, broken = (gym.make_vec(QUADRUPED, 20, engine="compiled") for _ in range(2))
    for envs in (sound, broken):
        envs.reset(seed=0)
    broken.simulation.engine.joint_states["qd"][1] = 1e20
    for step in range(3):
        expected, (seen, _, _, _, info) = (envs.step(np.zeros((20, 12), np.float32)) for envs in (sound, broken))
        assert np.flatnonzero(info["blew_up"]).tolist() == [1] * (step == 0) and np.isfinite(seen).all()
        assert (np.delete(seen, 1, 0) == np.delete(expected[0], 1, 0)).all()


@pytest.mark.parametrize("engine", ["mujoco", "compiled"])
def test_a_copy_goes_on_alike_with_its_own_friction_and_load(engine):
    env, action = gym.make(QUADRUPED, engine=engine, friction=(0.1, 0.2), load=(5, 9)), np.linspace(-1, 1, 12)
    env.reset(seed=0)
    env.step(action)
    twin = copy.deepcopy(env)
    assert all((env.step(action)[0] == twin.step(action)[0]).all() for _ in range(10))


@pytest.mark.parametrize("name", [name for name in zoo() if "quadruped" in name or "hexapod" in name])
def test_the_zoos_gaits_go_as_far_on_it(name):
    policy, score = phenogym.load_policy(name), float(zoo()[name]["score"].partition(" ")[0])
    result = phenogym.evaluate(policy, policy.env_id, 100, env_kwargs=policy.env_kwargs | {"engine": "compiled"})
    assert result.mean == pytest.approx(score, rel=0.1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('armature="0.002"', 'frictionloss="0.1"', "the frictionloss of the joint 'nose_pitch'"),
        ("<default>", '<option viscosity="0.1"/><default>', "the option viscosity"),
        ("<default>", '<option iterations="1"/><default>', "a solver that stops short"),
        ("<default>", '<option integrator="RK4"/><default>', "the integrator RK4"),
        ("<default>", '<option><flag gravity="disable"/></option><default>', "the flag gravity"),
        ("<default>", '<equality><joint joint1="spine"/></equality><default>', "equality constraints"),
        ('friction="0.7"', 'condim="6"', "condim 6 for the geom 'nose_shin'"),
        ('name="port_shin" type="capsule"', 'name="port_shin" type="cylinder"', "a cylinder, as the geom 'port_shin'"),
        ('<geom conaffinity="0"/>', "", "collisions between parts"),
        ('kp="8"', 'kp="8" timeconst="0.1"', "timeconst of actuator 1"),
        ("<freejoint/>", '<joint type="free"/>', "on the free joint"),
    ],
)
def test_what_it_does_not_simulate_is_refused_by_name(old, new, message):
    assert old in TRIPOD
    with pytest.raises(InputError, match=message):
        gym.make(LEGGED, robot=TRIPOD.replace(old, new), engine="compiled")
    with gym.make(LEGGED, robot=TRIPOD.replace(old, new)) as env:
        env.reset()
        assert not env.step(np.zeros(9))[2]


def test_presets_train_on_it_where_they_can_and_mujoco_judges(tmp_path, caplog):
    def engine_for(agent, env_id=LEGGED, **options):
        return config_for(Task.resolve(env_id, options), agent).training.training_env_kwargs.get("engine")

    assert {engine_for(agent, env_id) for agent in ("neat", "ppo") for env_id in (LEGGED, QUADRUPED)} == {"compiled"}
    assert engine_for("dct", engine="mujoco") is None and not caplog.text
    assert engine_for("dct", robot=ANT) is None and "RK4" in caplog.text
    run = phenogym.train(QUADRUPED, "dct", generations=2, settings={"test_episodes": 2}, out=tmp_path, report=False)
    assert (run.test.returns == phenogym.evaluate(run.champion, QUADRUPED, 2).returns).all()
