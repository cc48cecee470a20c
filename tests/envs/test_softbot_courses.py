"""The five courses, the agent that gives them a body and a brain, and giving up on slow bodies."""

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.agents.codesign import brain
from phenogym.envs.softbot import World, design, read_vxa
from phenogym.envs.softbot.cells import OFFSET
from phenogym.envs.softbot.courses import senses
from phenogym.policies.exporting import export
from phenogym.tasks.task import Task
from tests.envs.test_softbot_physics import extruded
from tests.helpers import COURSES, DESIGN, RUN, make_agent

RUNNER = extruded("10044 33333", 4)
CARRY, SWIM = COURSES[3:]


def beating(env, seed=0, first=None):
    """The rewards and the last step of an episode in which each muscle follows the beat."""
    seen, rewards = env.reset(seed=seed)[0], []
    if first is not None:
        seen = env.step(first)[0]
    while True:
        seen, reward, *ended, info = env.step(seen[..., senses.BEAT])
        rewards.append(reward)
        if any(ended):
            return rewards, seen, ended, info


def test_all_five_have_the_same_spaces_with_any_body():
    made = [gym.make(env_id, **options) for env_id in COURSES for options in ({}, {"body": "biped"})]
    assert all(
        (env.observation_space, env.action_space) == (made[0].observation_space, made[0].action_space) for env in made
    )


@pytest.mark.parametrize("env_id", COURSES)
def test_a_first_action_builds_the_body_that_the_option_gives(env_id):
    body = np.pad(RUNNER, ((0, 0), (0, 0), (0, 2)))
    designed = beating(gym.make(env_id, cycles=2), first=np.float32(body / 2 - 1))
    given = beating(gym.make(env_id, cycles=2, body=RUNNER))
    assert designed[0] == given[0] and (designed[1] == given[1]).all() and (designed[3]["body"] == body).all()
    assert len(given[0]) == 16 and given[2] == [False, True] and abs(sum(given[0])) > 1e-4


def test_one_motion_reaches_only_the_goals_that_lie_ahead_and_is_paid_by_its_time():
    env, outcomes = gym.make(RUN, body=RUNNER, distance=6, cycles=12), []
    for seed in range(8):
        rewards, _, ended, info = beating(env, seed)
        outcomes.append(info["is_success"])
        assert ended == [info["is_success"], not info["is_success"]]
        assert sum(rewards) == pytest.approx(2 - len(rewards) / 96 / 2) if info["is_success"] else sum(rewards) < 1
    assert 0 < sum(outcomes) < 8


def test_voxels_feel_the_ground_the_goal_and_the_box():
    step = np.where(np.arange(21)[:, None] > 13, 2.0, 0)
    env = gym.make(CARRY, body=np.full((5, 4, 2), 3), terrain=step, size=[5, 4, 2])
    env.reset(seed=0)
    for _ in range(4):
        seen = env.step(np.zeros((5, 4, 2), np.float32))[0]
    goal = env.unwrapped.simulation._courses[0].goal
    assert (
        seen[..., 0, senses.TOUCH].all() and seen[1:4, 1:3, 1, senses.TOUCH].any() and not seen[0, 0, 1, senses.TOUCH]
    )
    assert seen[0, 0, 0, senses.GOAL : senses.BEAT] == pytest.approx(goal / np.linalg.norm(goal), abs=0.06)
    assert seen[0, 0, :, senses.AHEAD] == pytest.approx([0, -0.5], abs=0.01) and seen[4, 0, 0, senses.AHEAD] > 0.4


def test_a_box_that_falls_ends_the_episode():
    post = np.zeros((5, 4, 3), int)
    post[:, 0, 0] = post[0, :, 0] = post[:, 3, 0] = post[4, :, 0] = 3  # a ring, with nothing under the box
    rewards, _, ended, info = beating(gym.make(CARRY, body=post))
    assert (info["reason"], ended) == ("dropped", [True, False]) and len(rewards) < 80


@pytest.mark.parametrize("first", ["box", "robot"])
def test_neither_a_box_nor_its_robot_gets_nearer_the_goal_without_the_other(first):
    env = gym.make(CARRY, body=np.full((5, 4, 2), 3), size=[5, 4, 2])
    env.reset(seed=0)
    creature, goal = env.unwrapped.simulation._creatures[0], env.unwrapped.simulation._courses[0].goal
    is_first, distances = (creature.places < 0) == (first == "box"), []
    for moved in (is_first, ~is_first):
        creature.lattice.cells[OFFSET : OFFSET + 3, creature.lattice.columns[moved]] += goal[:, None]
        distances.append(creature.feel(np.zeros((40, senses.SENSES), np.float32))[0])
    assert distances == pytest.approx([np.linalg.norm(goal), 0], abs=1.3)


def test_a_body_with_no_muscle_ends_its_episode():
    env = gym.make(RUN)
    env.reset(seed=0)
    assert env.step(np.full((5, 4, 4), -0.5, np.float32))[1:4] == (0, True, False)


def test_changing_one_thing_in_the_world_leaves_the_water_in_it():
    for world in ({"step_fraction": 0.45}, World(step_fraction=0.45)):
        own = gym.make(SWIM, world=world).unwrapped.simulation.options.world
        assert (own.step_fraction, own.fluid_density, own.gravity) == (0.45, 1e6, 0)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (RUN, {"body": "worm"}, r"Set size = \[8, 4, 4\]"),
        (RUN, {"terrain": [[0, 1], [2]]}, "table of heights"),
        (RUN, {"terrain": np.zeros((40, 2)), "terrain_spacing": 8}, "span 256"),
        (RUN, {"terrain_spacing": 2}, "Give a terrain too"),
        (CARRY, {"self_collision": False}, "fall through"),
    ],
)
def test_options_that_cannot_hold_are_refused(env_id, options, message):
    with pytest.raises(InputError, match=message):
        gym.make(env_id, **options)


def test_a_grid_may_be_an_array():
    assert gym.make(RUN, size=np.array([3, 2, 2])).observation_space == gym.make(RUN, size=[3, 2, 2]).observation_space


def test_the_brain_is_the_plain_network_in_every_muscle():
    assert (brain.PRESENT, brain.IS_MUSCLE) == (senses.PRESENT, senses.IS_MUSCLE)
    assert (brain.COURSE_SENSES, brain.COURSE_SENSES + brain.SINE) == (senses.SENSES, senses.BEAT)
    agent = make_agent("codesign", RUN, {"size": [3, 2, 2]}, hidden=13, brain_spread=0.5, bilateral=False)
    rng = np.random.default_rng(0)
    genomes = agent.variation().initial(2, rng)
    into, direct, out = np.split(genomes.parts["brain"].weights[1], [22 * 13, 22 * 16])
    networks, signals = agent.networks(genomes), np.zeros((5, 4, 4))
    networks.reset(np.array([0, 1]))
    for _ in range(3):
        seen, heard = rng.uniform(-1, 1, (2, 3, 2, 2, 14)).astype(np.float32), signals.copy()
        seen[..., 0], seen[..., 1] = 1, rng.random((2, 3, 2, 2)) < 0.7
        found, expected = networks.activate(np.arange(2), seen.reshape(2, -1))[1], np.zeros((3, 2, 2))
        for place in np.ndindex(3, 2, 2):
            near = [heard[tuple(np.add(place, 1) + side * way)] for way in np.eye(3, dtype=int) for side in (-1, 1)]
            inputs = np.concatenate([seen[1][place][2:], near, 2 * np.divide(place, (2, 1, 1)) - 1, [1]])
            action, signal = out.reshape(2, 13) @ np.tanh(inputs @ into.reshape(22, 13))
            rhythm = (inputs @ direct.reshape(22, 3) + [0, 1.5, 0]) @ [1, *seen[1][place][-2:]]
            expected[place] = np.tanh(action + rhythm) * seen[1][place][1]
            signals[tuple(np.add(place, 1))] = np.tanh(signal) * seen[1][place][1]
        assert 2 * found - 1 == pytest.approx(expected.ravel(), abs=1e-4)


@pytest.mark.parametrize("bilateral", [True, False])
def test_a_bilateral_robot_is_its_own_mirror_image_in_body_and_in_what_it_does(bilateral):
    agent, rng = make_agent("codesign", RUN, bilateral=bilateral), np.random.default_rng(0)
    genomes = agent.variation().initial(8, rng)
    bodies, networks = agent.bodies(genomes.parts["body"]).reshape(8, 5, 4, 4), agent.networks(genomes)
    assert np.array_equal(bodies, bodies[:, :, ::-1]) == bilateral
    networks.reset(np.array([0, 0]))
    for _ in range(3):
        seen = rng.uniform(-1, 1, (5, 4, 4, 14)).astype(np.float32)
        seen[..., :2] = 1
        mirrored = seen[:, ::-1].copy()
        mirrored[..., [senses.VELOCITY + 1, senses.GOAL + 1]] *= -1
        one, other = networks.activate(np.arange(2), np.stack([seen, mirrored]).reshape(2, -1)).reshape(2, 5, 4, 4)
        assert np.array_equal(one, other[:, ::-1]) == bilateral


def test_a_run_exports_its_body_and_starts_another_on_other_ground(tmp_path):
    brief = {"population": 8, "validation_episodes": 2, "test_episodes": 2}
    arguments = {"generations": 2, "env_kwargs": {"cycles": 1, "size": 3}, "report": False}
    run = phenogym.train(RUN, "codesign", settings=brief, out=tmp_path / "a", **arguments)
    export(run.champion, task := Task.resolve(RUN, arguments["env_kwargs"]), tmp_path / "body.vxa")
    with task.make() as env:
        run.champion.reset(0)
        body = env.step(run.champion.act(env.reset(seed=0)[0]))[4]["body"]
    assert np.array_equal(read_vxa(tmp_path / "body.vxa").body, body)
    settings = brief | {"map_elites": True}
    swims = phenogym.train(SWIM, start_from=run.champion, settings=settings, out=tmp_path / "b", **arguments)
    assert swims.champion.name == "codesign" and len(swims.history) == 2
    with pytest.raises(InputError, match="numbered differently"):
        phenogym.train(RUN, start_from=run.champion, settings={"functions": ["step"]}, out=tmp_path / "c", **arguments)


def test_a_brain_acts_as_it_did_when_its_own_body_is_given_back(tmp_path):
    policy, options = phenogym.load_policy("zoo:softbot-run"), {"cycles": 2}
    export(policy, Task.resolve(RUN, options), file := tmp_path / "body.vxa")
    assert not read_vxa(file).body[..., 0].any()  # it does not reach the grid's floor
    own, given = (
        phenogym.evaluate(policy, RUN, episodes=2, env_kwargs=options | more) for more in ({}, {"body": file})
    )
    assert list(own.returns) == list(given.returns) and own.mean > 0.05


def test_a_robot_grows_in_a_larger_grid(tmp_path):
    policy = phenogym.load_policy("zoo:softbot-run")
    export(policy, Task.resolve(RUN, {"cycles": 1, "size": [7, 6, 5]}), tmp_path / "body.vxa")
    body = read_vxa(tmp_path / "body.vxa").body
    assert body.shape == (7, 6, 5) and (body > 0).mean() > 0.5 and (body == body[:, ::-1]).all()


@pytest.mark.parametrize("env_id", COURSES)
def test_standing_still_earns_nothing_however_near_the_goal_is(env_id):
    env = gym.make(env_id, body="quadruped", distance=5)
    for seed in range(10):
        env.reset(seed=seed)
        assert abs(env.step(np.zeros(env.action_space.shape, np.float32))[1]) < 0.1
    with pytest.raises(InputError, match="distance"):
        gym.make(env_id, distance=4.9)


def test_noise_on_the_senses_changes_no_body_and_each_episode_begins_with_it():
    policy, empty = phenogym.Population("codesign", RUN).ask()[3], np.zeros((5, 4, 4, 14), np.float32)
    body = policy.act(empty)
    assert (
        len(np.unique(body)) > 1 and (policy.act(empty + 0.1) == body).all() and (policy.act(empty + 1) != body).any()
    )


def test_giving_up_simulates_less_and_gives_one_run_whatever_was_simulated_before(tmp_path, monkeypatch):
    beats, beat = [], design.Trial.course

    def counted(trial, body):
        for lattice in beat(trial, body):
            beats.append(1)
            yield lattice

    def train(name, give_up, **more):
        beats.clear()
        settings = {"population": 10, "give_up": give_up}
        run = phenogym.train(
            DESIGN, "cppn", generations=4, settings=settings, env_kwargs={"size": 3}, out=tmp_path / name,
            report=False, **more,
        )  # fmt: skip
        return run, len(beats)

    monkeypatch.setattr(design.Trial, "course", counted)
    design._known_centres.cache_clear()
    hasty, few = train("hasty", 1)
    design._known_centres.cache_clear()
    _, many = train("patient", 0)
    assert few < 0.8 * many
    assert train("again", 1)[0].history == train("apart", 1, workers=2)[0].history == hasty.history
    assert hasty.history[-1]["champion"] == hasty.test.mean


def test_a_course_gives_up_only_a_body_that_is_behind_the_pace():
    def reason(body, hope):
        env = gym.make(RUN, body=body, cycles=8, distance=8)
        env.unwrapped.simulation.hope = hope
        rewards, *_, info = beating(env, 1)
        return info["reason"], len(rewards)

    assert [reason("quadruped", 0), reason("quadruped", 0.3), reason(RUNNER, 0.3)] == [
        ("late", 64),
        ("given up", 24),
        reason(RUNNER, 0),
    ]


def test_least_fill_only_adds_voxels_to_bodies_that_have_too_few():
    free, full = (make_agent("codesign", RUN, least_fill=share) for share in (0, 0.5))
    genomes = free.variation().initial(30, np.random.default_rng(0)).parts["body"]
    before, after = free.bodies(genomes), full.bodies(genomes)
    counts = (before > 0).sum(axis=1)
    assert counts.min() < 20 and (after > 0).sum(axis=1).min() == 40 and (after == before)[before > 0].all()
    assert (after == before)[counts >= 40].all()


def test_without_passive_tissue_a_body_has_the_same_shape_and_is_all_muscle():
    mixed, lean = (make_agent("codesign", RUN, passive=passive) for passive in (True, False))
    genomes = mixed.variation().initial(30, np.random.default_rng(0)).parts["body"]
    before, after = mixed.bodies(genomes), lean.bodies(genomes)
    assert set(np.unique(before)) == {0, 1, 2, 3, 4} and set(np.unique(after)) == {0, 3, 4}
    assert (after == before)[(before == 0) | (before >= 3)].all() and after[before > 0].all()
