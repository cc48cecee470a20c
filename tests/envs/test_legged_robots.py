"""Any robot, with faults, friction and load that vary."""

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import phenogym
from phenogym import InputError
from phenogym.envs.legged.engines.bullet import BulletEngine
from phenogym.envs.legged.engines.mujoco import MujocoEngine
from phenogym.envs.legged.robot import robot_of
from phenogym.envs.legged.tree import posed
from phenogym.envs.simulation import Generators
from phenogym.settings import ASSETS
from phenogym.tasks.task import Task
from tests.envs.robots import ANT, BIPED, TRIPOD
from tests.envs.test_legged_engine import every_robot, flail
from tests.helpers import LEGGED, QUADRUPED


def seen_in(steps, env_id=LEGGED, **options):
    with gym.make(env_id, **options) as env:
        env.reset(seed=0)
        waves = np.linspace(0, 5, env.action_space.shape[0])
        return np.array([env.step(0.4 * np.sin(waves + 0.4 * step))[0] for step in range(steps)])


@every_robot
def test_senses_match_mujocos_kinematics_and_scipy(source):
    simulation, rng = gym.make(LEGGED, robot=source).unwrapped.simulation, np.random.default_rng(0)
    robot, model, lanes = simulation.robot, simulation.robot.model, np.arange(1)
    floor = int(np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)[0])
    margin = 0.002 * (source is BIPED)  # the foot's and the floor's
    for _ in range(20):
        simulation.reset(lanes, Generators([0]))
        turn, angles = Rotation.random(rng=rng), rng.uniform(-3, 3, model.nq - 7)
        simulation.engine.poses[0] = pose = np.array([0, 0, 2, *turn.as_quat(scalar_first=True), *angles])
        for code, arguments in simulation._calls[1:]:
            code(lanes, *arguments)
        data, seen = posed(model, pose), simulation.observations[0]
        assert seen[robot.senses.angles] == pytest.approx(angles)
        assert seen[robot.senses.shared[:3]] == pytest.approx(turn.as_euler("xyz"))
        lowest = min(mujoco.mj_geomDistance(model, data, floor, geom, 9, None) for geom in robot.points["geom"])
        assert simulation._parts[0]["height"].min() == pytest.approx(
            lowest - margin, abs=0.01 if source is TRIPOD else 1e-9
        )
        tips = robot._placed(pose)[[leg.tip for leg in robot.legs]]
        assert simulation._parts[0, :-1]["ahead"] == pytest.approx(turn.inv().apply(tips - pose[:3])[:, 0], abs=1e-9)


def test_our_quadruped_is_the_same_by_either_id_or_as_a_file(tmp_path):
    text = (ASSETS / "robots/quadruped-v1.xml").read_text(encoding="utf-8")
    (tmp_path / "my robot.xml").write_text(f'<?xml version="1.0"?>\n{text}'.replace("\n", "\r\n"), "utf-8-sig")
    expected = seen_in(20, QUADRUPED, faulty_joints=3)
    assert all(
        (seen_in(20, robot=one, faulty_joints=3) == expected).all() for one in ("quadruped", tmp_path / "my robot.xml")
    )


def test_legs_and_the_substrate_follow_from_the_body():
    hexapod, tripod = robot_of("hexapod"), robot_of(TRIPOD)
    assert [leg.name for leg in hexapod.legs][:3] == ["front left", "middle left", "back left"]
    assert [(leg.name, len(leg.hinges)) for leg in tripod.legs] == [("nose", 3), ("port", 3), ("starboard", 3)]
    assert (hexapod.sense_count, tripod.sense_count, tripod.joint_names[0]) == (28, 17, "port_knee")
    places = dict(zip(hexapod.joint_names, hexapod.geometry.outputs.points, strict=True))
    assert places["front_left_hip"] == (1, 1, -1) and places["middle_right_knee"] == pytest.approx((0, -1, 1 / 3))
    assert all(len(set(robot.geometry.inputs.points)) == robot.sense_count for robot in (hexapod, tripod))


@pytest.mark.parametrize("source", ["hexapod", TRIPOD, BIPED, ANT], ids=["hexapod", "tripod", "biped", "ant"])
def test_a_robot_stands_on_its_feet_and_is_drawn(source):
    with gym.make(LEGGED, robot=source, faulty_joints=1, fault="weak", render_mode="rgb_array") as env:
        env.reset(seed=0)
        steps = [env.step(np.zeros(env.action_space.shape)) for _ in range(50)]
        frame = env.render().astype(int)
    assert not any(step[2] for step in steps) and steps[-1][4]["footfall"].all()
    assert (frame[..., 2] > 2 * frame[..., 0]).sum() > 500


@pytest.mark.parametrize("source", ["hexapod", TRIPOD.replace('armature="0.002"', "")], ids=["hexapod", "tripod"])
def test_pybullet_builds_other_robots_too(source):
    """In mid-air, since its floor is harder than MuJoCo's usual one."""
    pytest.importorskip("pybullet")
    engines = (kind(robot_of(source), 20, 2e-4) for kind in (BulletEngine, MujocoEngine))
    ours, theirs = (flail(engine, np.array([7]), lift=1, reach=0.3, steps=5)[:, 7] for engine in engines)
    assert np.abs(ours - theirs).max() < 0.003 < 0.03 < np.ptp(theirs[:, 7:], axis=0).max()
    with pytest.raises(InputError, match="armature of the joint 'nose_pitch'"):
        gym.make(LEGGED, robot=TRIPOD, engine="bullet")


def test_a_run_keeps_its_robot_and_its_ranges_when_the_files_are_gone(tmp_path):
    head, _, rest = TRIPOD.partition("<actuator>")
    (tmp_path / "servos.xml").write_text(f"<mujoco><actuator>{rest}")
    (tmp_path / "robot.xml").write_text(f'{head}<include file="servos.xml"/></mujoco>')
    options = {
        "robot": tmp_path / "robot.xml",
        "max_episode_steps": 30,
        "faulty_joints": (1, 4),
        "fault_onset": [0.2, 0.4],
    }
    settings = {"population": 6, "validation_episodes": 2, "test_episodes": 3}
    run = phenogym.train(
        LEGGED, "hyperneat", generations=1, env_kwargs=options, settings=settings, out=tmp_path / "run"
    )
    for file in tmp_path.glob("*.xml"):
        file.unlink()
    policy = phenogym.load_policy(run.folder)
    assert (policy.env_kwargs["faulty_joints"], policy.env_kwargs["fault_onset"]) == ("(1, 4)", [0.2, 0.4])
    assert (phenogym.evaluate(policy, LEGGED, 3, env_kwargs=policy.env_kwargs).returns == run.test.returns).all()
    assert len(phenogym.resume(run.folder, generations=2, report=False).history) == 2
    [footfall] = run.figures()["Footfall"].axes
    assert [label.get_text() for label in footfall.get_yticklabels()] == ["nose", "port", "starboard"]
    assert footfall.lines[0].get_xdata()[0] in (10, 20)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (TRIPOD, "hexpod", "hexapod"),
        (TRIPOD, "missing.xml", "Cannot read missing.xml"),
        ("</mujoco>", "", "MuJoCo cannot read"),
        ("<freejoint/>", "", "freejoint"),
        ('name="spine"', 'name="spine" type="slide"', "the joint 'spine' is a slide joint"),
        (
            "<worldbody>",
            '<worldbody><geom name="step" type="box" size="1 1 1" conaffinity="1"/>',
            "remove the geom 'step'",
        ),
        ('friction="0.7"', 'euler="5 0 0"', "not level"),
        ('conaffinity="1"', 'conaffinity="0"', "has no foot"),
        (
            '<motor joint="port_yaw"',
            '<velocity name="wheel" joint="port_yaw"',
            "make the actuator 'wheel' a <position>",
        ),
        ('gear="2" ctrlrange="-1 1"', "", "Give it a ctrlrange"),
        ("<default>", '<include file="other.xml"/><default>', "needs the file 'other.xml'"),
    ],
    ids=range(11),
)
def test_a_robot_that_does_not_fit_is_refused_with_the_remedy(old, new, message, in_tmp):
    assert old in TRIPOD
    with pytest.raises(InputError, match=message):
        gym.make(LEGGED, robot=TRIPOD.replace(old, new))


def drawn(env_id=QUADRUPED, **options):
    """The simulation of 200 episodes at their start, with the options as a file would give them back."""
    envs = gym.make_vec(env_id, 200, engine="compiled", **Task.resolve(env_id, options).kwargs)
    envs.reset(seed=0)
    return envs.simulation


@pytest.mark.parametrize("env_id", [QUADRUPED, LEGGED])
def test_a_tuple_is_a_range_and_a_list_holds_choices(env_id):
    options = {"fault": ["offset", "noise"], "fault_magnitude": (10, 20), "fault_onset": (1, 4), "load": [0, 2]}
    ranged = drawn(env_id, faulty_joints=(0, 4), friction="(0.5, 1)", **options)
    states, joints, engine = ranged._states, ranged._joints, ranged.engine
    assert set(joints["faulty"].sum(axis=1)) == {0, 1, 2, 3, 4} and joints["faulty"].any(axis=0).all()
    assert set(states["fault"]) == {0, 1} and 50 <= states["onset"].min() < 60 and 190 < states["onset"].max() <= 200
    noise = np.degrees(joints["size"][joints["faulty"] & (states["fault"] == 1)[:, None]])
    assert 10 <= noise.min() < 11 and 19 < noise.max() <= 20
    assert set(engine.torso_states["load"]) == {0, 2} and 0.45 < np.ptp(engine.foot_states["mu"]) < 0.5
    listed = drawn(env_id, faulty_joints=[0, 4], fault_seed=1)._joints["faulty"]
    assert set(listed.sum(axis=1)) == {0, 4} and listed.any(axis=0).sum() == 4


def test_ice_and_a_load_slow_a_gait():
    walker = phenogym.load_policy("zoo:quadruped-v1-dct")
    plain, *harder = (
        phenogym.evaluate(walker, QUADRUPED, 16, env_kwargs={"engine": "compiled"} | options).mean
        for options in ({}, {"friction": 0.05}, {"load": 30})
    )
    assert max(harder) < 0.7 * plain


def test_robustness_breaks_a_legged_robots_joints_by_default():
    options = {"episodes": 8, "env_kwargs": {"engine": "compiled"}}
    assert phenogym.robustness("zoo:quadruped-v1-dct", **options).kept["locked joints"] < 0.8
    curve = phenogym.robustness("zoo:quadruped-v1-dct", strengths=[1, 12], **options).curves["faulty_joints"]
    assert curve[12].mean < curve[1].mean


def test_a_texture_file_takes_no_part_with_it(tmp_path):
    text = (ASSETS / "robots/hexapod.xml").read_text()
    Image.new("RGB", (4, 4)).save(tmp_path / "t.png")
    (tmp_path / "robot.xml").write_text(text.replace('builtin="checker" width="64" height="64"', 'file="t.png"'))
    ours, theirs = (
        gym.make(LEGGED, robot=one).unwrapped.simulation.robot for one in ("hexapod", tmp_path / "robot.xml")
    )
    assert "checker" not in theirs.source and np.array_equal(ours.model.geom_contype, theirs.model.geom_contype)


def test_a_heel_is_part_of_its_foot_with_its_own_friction_and_a_fallen_start_is_refused():
    source = BIPED.replace('pos="0 0 -0.02"', 'pos="0.08 0 -0.02" friction="0.2"')
    with gym.make(LEGGED, robot=source) as env:
        env.reset(seed=0)
        assert not any(env.step(np.zeros(4, np.float32))[2] for _ in range(5))
        robot = env.unwrapped.simulation.robot
    assert {robot.floor_contacts[geom].friction[0] for geom in robot.feet["geom"]} == {0.2}
    with pytest.raises(InputError, match="begins fallen: the geom 'keel'"):
        gym.make(
            LEGGED, robot=BIPED.replace("<freejoint/>", '<freejoint/><geom name="keel" size="0.01" pos="0 0 -0.19"/>')
        )


def test_lists_are_read_as_a_shell_leaves_them():
    options = gym.make(
        LEGGED, fault="[locked,weak]", faulty_joints="[front_left_hip, back_left_hip]"
    ).unwrapped.simulation.options
    assert (options.fault.values, options.faulty_joints) == (("locked", "weak"), ("front_left_hip", "back_left_hip"))
    with pytest.raises(InputError, match=r"range as \(0,4\), or choices as \[0,4\]"):
        gym.make(LEGGED, faulty_joints="0,4")


def test_robustness_begins_from_a_healthy_robot():
    options = {"faulty_joints": 12, "fault": "weak", "fault_magnitude": 0.5, "max_episode_steps": 20}
    faulty, healthy = (
        [one.mean for one in phenogym.robustness("zoo:quadruped-v1-dct", episodes=1, env_kwargs=own).values()]
        for own in (options, {"max_episode_steps": 20})
    )
    assert faulty == healthy and len(set(healthy)) == 5
