"""The two environments, and the agents that design bodies."""

import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym.envs.softbot import central_piece, simulate, write_vxa
from phenogym.envs.softbot.trial import Trial
from phenogym.reports import video
from phenogym.tasks.task import Task
from tests.envs.test_softbot_physics import extruded
from tests.helpers import DESIGN, WALK, make_agent

STEPPER = extruded("44001 33333")
ALOFT = np.pad(STEPPER, ((0, 1), (1, 2), (3, 1)))


def design(body, **options):
    with gym.make(DESIGN, size=body.shape, **options) as env:
        env.reset()
        _, reward, terminated, _, info = env.step(body)
    assert terminated
    return reward, info


def test_observation_is_each_voxels_place():
    seen = gym.make(DESIGN, size=(3, 5, 2)).reset()[0]
    np.testing.assert_allclose(seen[2, 1, 0], [1, -0.5, -1, 1.5])


def test_only_the_2013_protocol_counts_falling():
    assert design(ALOFT)[0] == np.hypot(*simulate(STEPPER).displacement[:2]) / 6
    fallen = simulate(ALOFT, settle=0).displacement
    assert fallen[2] < -2
    assert design(ALOFT, protocol=2013)[0] == pytest.approx(np.linalg.norm(fallen) / 6, rel=1e-6)


def test_loose_pieces_are_dropped():
    littered = ALOFT.copy()
    littered[5, 5, 0] = 3
    reward, info = design(littered)
    assert reward == design(ALOFT)[0] and (info["body"] == ALOFT).all()
    np.testing.assert_allclose(info["behaviour"], [24 / 216, 21 / 24])


@pytest.mark.parametrize(("cost", "share"), [("voxels", 24 / 216), ("muscles", 21 / 216), ("connections", 40 / 540)])
def test_costs(cost, share):
    reward, info = design(ALOFT, cost=cost, cost_exponent=2)
    assert info["distance"] > 0.5 and reward == pytest.approx(info["distance"] * (1 - share**2))


@pytest.mark.parametrize(
    ("body", "options", "reason"),
    [
        (0 * STEPPER, {}, "empty"),
        (np.full((1, 1, 1), 3), {}, "one voxel"),
        (STEPPER.clip(0, 2), {}, "no muscle"),
        (STEPPER, {"world": {"link_damping": 10}}, "diverged"),
    ],
)
def test_hopeless_bodies_score_nothing_and_say_why(body, options, reason):
    reward, info = design(body, **options)
    assert (reward, info["reason"], info["blew_up"]) == (0, reason, reason == "diverged")


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
def test_a_diverged_body_fails_under_a_wrapper_too(wrappers):
    options = {"size": 3, "world": {"link_damping": 10}}
    assert phenogym.evaluate(lambda _: np.full((3, 3, 3), 3), DESIGN, 1, env_kwargs=options, wrappers=wrappers).failures


def test_a_body_is_simulated_once(monkeypatch):
    runs, run = [], Trial.course
    monkeypatch.setattr(Trial, "course", lambda self, body: runs.append(1) or run(self, body))
    rewards = [design(body, cycles=1.234)[0] for body in (ALOFT, ALOFT, np.roll(ALOFT, 1, axis=1))]
    assert len(runs) == len(set(rewards)) == 1
    assert design(ALOFT, cycles=2.345)[0] != rewards[0]


def test_a_bad_design_is_refused():
    with pytest.raises(phenogym.InputError, match="from 0 to 4"):
        design(STEPPER + 1)
    with pytest.raises(phenogym.InputError, match="less than or equal to 32"):
        gym.make(DESIGN, size=33)


def test_the_replay_shows_the_body_moving_in_its_colours():
    class Designer:
        def reset(self, seed=None): ...

        def act(self, observation):
            return STEPPER

    frames = video.record(Designer(), Task.resolve(DESIGN, {"size": STEPPER.shape, "cycles": 1}), 0, 100).frames
    assert len({frame[40:].tobytes() for frame in frames}) == len(frames) == 12
    red, green, blue = np.moveaxis(frames[0].astype(int), 2, 0)
    assert min((red > 2 * green).sum(), (green > 2 * red).sum(), (blue > 1.5 * red).sum()) > 200


def beat(body, **options):
    with gym.make(WALK, body=body, **options) as env:
        seen, total = [env.reset()[0]], 0
        for _ in range(80):
            observation, reward, *_, info = env.step(env.unwrapped.simulation.groups.phases * seen[-1][-2])
            seen, total = [*seen, observation], total + reward
    return total, info, np.array(seen)


def test_following_the_clock_walks_like_the_open_loop():
    total, info, seen = beat(ALOFT)
    assert total == pytest.approx(info["distance"]) == pytest.approx(4.65 / 5, rel=0.15)
    levels, contacts, speed, up, outward = seen[:, 0], seen[:, 3], seen[:, -10], seen[:, -5], seen[:, -4]
    np.testing.assert_allclose(levels[1:], seen[:-1, -2], atol=1e-6)
    assert set(contacts) == {0, 1} and up.min() > 0.9 and outward[-1] < -0.9
    assert speed.mean() == pytest.approx(-total * 5 / 10, rel=0.3)


def test_muscles_move_no_faster_than_the_sine_wave():
    env = gym.make(WALK)
    env.reset()
    assert [env.step(np.full(8, 9.0))[0][0] for _ in range(2)] == pytest.approx([np.pi / 4, 1])


def test_a_walker_from_a_file_is_stored_with_its_run(tmp_path):
    write_vxa(tmp_path / "body.vxa", STEPPER)
    options = {"body": str(tmp_path / "body.vxa"), "max_episode_steps": 8}
    phenogym.train(WALK, generations=1, population=4, env_kwargs=options, out=tmp_path / "run", report=False)
    (tmp_path / "body.vxa").unlink()
    assert (
        phenogym.resume(tmp_path / "run", generations=2, report=False).champion.env_kwargs["body"] == STEPPER.tolist()
    )


@pytest.mark.parametrize(("body", "message"), [("wrom", "Did you mean 'worm'"), (STEPPER.clip(0, 2), "no muscle")])
def test_a_bad_walker_is_refused(body, message):
    with pytest.raises(phenogym.InputError, match=message):
        gym.make(WALK, body=body)


def test_a_diverging_walker_fails_its_episode():
    assert phenogym.evaluate(lambda _: np.ones(8), WALK, 1, env_kwargs={"world": {"link_damping": 10}}).failures == 1


def test_the_first_output_says_whether_a_voxel_is_there_and_the_largest_other_what_it_is():
    genes = [[-1, 9, 0, 0, 0], [0, 1, 2, 0, 0], [1, -4, -3, -2, -1]]
    policy = phenogym.policy_from_weights(genes, DESIGN, "direct", env_kwargs={"size": (1, 3, 1)})
    assert policy.act(np.zeros((1, 3, 1, 4))).ravel().tolist() == [0, 2, 4]


def test_a_cppn_regrows_the_same_shape_at_another_resolution(tmp_path):
    run = phenogym.train(DESIGN, "cppn", generations=2, env_kwargs={"size": 4, "cycles": 1}, out=tmp_path, report=False)
    small, large = (
        phenogym.requery(run.champion, {"size": size}).act(gym.make(DESIGN, size=size).reset()[0]) for size in (4, 7)
    )
    assert small.any() and (large[::2, ::2, ::2] == small).all()


def test_map_elites_keeps_the_best_of_each_cell():
    search = make_agent("direct", DESIGN, {"size": 2}, map_elites=True, elite_cells=3, population=20).search(0)
    rng, best = np.random.default_rng(0), {}
    for _ in range(5):
        genomes, fitness, behaviours = search.ask(), rng.normal(size=20), rng.random((20, 2))
        fitness[0] = np.nan
        for weights, value, cell in list(zip(genomes.weights, fitness, (3 * behaviours).astype(int), strict=True))[1:]:
            best[tuple(cell)] = max(best.get(tuple(cell), (-np.inf,)), (value, weights.tolist()))
        summary = search.tell(fitness, behaviours)
    kept = zip(search.cells(), search.fitness, search.elites.genomes.weights.tolist(), strict=True)
    assert {tuple(cell): (value, weights) for cell, value, weights in kept} == best
    assert summary == {"elites": len(best), "qd_score": pytest.approx(sum(value for value, _ in best.values()))}


def test_map_elites_has_a_gallery(tmp_path):
    options, settings = {"size": 3, "cycles": 0.3}, {"map_elites": True, "elite_cells": 2}
    phenogym.train(DESIGN, "cppn", generations=2, env_kwargs=options, settings=settings, out=tmp_path)
    assert "The archive of MAP-Elites" in (tmp_path / "report.html").read_text()


def test_soft_robots_and_hyperneat_need_neither_opengl_nor_a_compiler(tmp_path):
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['OpenGL', 'glfw', 'mujoco', 'pygame'])); import phenogym;"
        f"phenogym.train('{WALK}', 'hyperneat', generations=1, population=2, out='r',"
        "env_kwargs=dict(max_episode_steps=2))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"PATH": ""}, check=True)
    assert "data:image/gif" in (tmp_path / "r/report.html").read_text()


def test_a_walker_with_a_loose_piece_is_refused_with_the_way_to_drop_it():
    body = np.array([3, 3, 3, 0, 3]).reshape(5, 1, 1)
    with pytest.raises(phenogym.InputError, match="central_piece"):
        gym.make(WALK, body=body)
    assert gym.make(WALK, body=central_piece(body)).unwrapped.simulation.options.body == (((3,),),) * 3


def test_with_a_random_direction_only_travel_that_way_counts_and_the_body_is_told_the_way():
    envs = gym.make_vec(WALK, 3, random_direction=True)
    ways, total = envs.reset(seed=0)[0][:, -4:-2], np.zeros(3)
    for step in range(24):
        actions = np.tile(np.sin(step * np.pi / 4 + np.arange(8) * 1.3), (3, 1))
        _, rewards, _, _, info = envs.step(actions)
        total += rewards
    assert np.linalg.norm(ways, axis=1) == pytest.approx(1, abs=1e-3) and np.ptp(ways, axis=0).min() > 0.1
    assert np.linalg.norm(info["behaviour"][0]) > 0.03
    assert total == pytest.approx((info["behaviour"] * ways).sum(axis=1), abs=1e-3)
