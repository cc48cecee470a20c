"""Images in any layout or container, and parts of observations that no network can read."""

import gymnasium as gym
import minigrid  # noqa: F401 (it registers its ids)
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import FrameStackObservation, TimeLimit

import phenogym
from phenogym import Geometry, Layer
from phenogym.agents import agent_type
from phenogym.interface import Interface
from phenogym.networks.images import ImageLayout
from phenogym.tasks.task import Task
from tests.helpers import MAZE, Strict, plain_loop, small

SCREEN = spaces.Box(0, 255, (40, 44, 3), np.uint8)
VARIABLES = spaces.Box(0, 200, (2,))
FEW = {"validation_episodes": 2, "test_episodes": 2}


def strict(observation_space):
    return lambda: TimeLimit(Strict(observation_space, spaces.Box(-1, 1, (2,))), 4)


def train(env, agent, folder, generations=2, **arguments):
    settings = small(agent) | FEW
    return phenogym.train(env, agent, out=folder, generations=generations, settings=settings, report=False, **arguments)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [((9, 8), "yx"), ((9, 8, 3), "yxc"), ((4, 9, 8), "cyx"), ((2, 9, 8, 3), "tyxc"), ((2, 3, 9, 8), "tcyx")],
)
def test_all_agents_read_an_image_alike(shape, axes):
    interface = Interface(spaces.Box(0, 1, shape), spaces.Discrete(2))
    rows, columns = (np.indices(shape)[axes.index(axis)] for axis in "yx")
    hyperneat, cnn = (agent_type(name)(agent_type(name).Settings(), interface) for name in ("hyperneat", "cnn"))
    x, y, *_ = points = hyperneat.coordinates()[0]
    np.testing.assert_allclose([x, y], [columns.ravel() / 3.5 - 1, rows.ravel() / 4 - 1], atol=1e-6)
    assert np.unique(points, axis=1).shape[1] == rows.size
    assert cnn.image == ImageLayout.of(interface.observation_space).shape == (9, 8, rows.size // 72)
    assert (cnn.encode([10 * rows + columns])[0] == np.add.outer(10 * np.arange(9), np.arange(8))[..., None]).all()


@pytest.mark.parametrize("agent", ["cnn", "attention", "ppo", "recurrent-ppo", "sac"])
def test_an_image_beside_other_values_trains_resumes_and_uses_both(tmp_path, agent):
    space = spaces.Dict(screen=SCREEN, gamevariables=VARIABLES)
    whole = train(strict(space), agent, tmp_path / "a")
    train(strict(space), agent, tmp_path / "b", 1)
    assert phenogym.resume(tmp_path / "b", generations=2, env=strict(space), report=False).history == whole.history
    space.seed(0)
    policy, one, other = phenogym.load_policy(tmp_path / "b"), space.sample(), space.sample()
    actions = set()
    for changed in ({}, {"screen": other["screen"]}, {"gamevariables": other["gamevariables"]}):
        policy.reset()
        actions.add(policy.act(one | changed).tobytes())
    assert len(actions) == 3


@pytest.mark.parametrize("agent", ["ppo", "sac"])
def test_such_a_baseline_acts_as_sb3s_network_does(agent):
    task, kind = Task.resolve(strict(spaces.Dict(screen=SCREEN, gamevariables=VARIABLES))), agent_type(agent)
    made = kind(kind.Settings.parse(small(agent)), task.interface)
    learner = made.learner(task, 0)
    learner.learn(1, 0)
    observation, policies = task.make().reset(seed=0)[0], made.policies(learner.genome())
    seen = learner.model.get_vec_normalize_env().normalize_obs(made.to_training(observation))
    policies.reset(np.arange(1), [0])
    expected = learner.model.predict(seen, deterministic=True)[0]
    np.testing.assert_allclose(policies.act(np.arange(1), [observation])[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("space", "named"),
    [
        (spaces.Tuple([spaces.Text(5), VARIABLES]), r"[0] (Text)"),
        (spaces.Dict(a=spaces.Dict(b=spaces.Sequence(VARIABLES)), c=spaces.Discrete(2)), "['a']['b'] (Sequence)"),
    ],
)
def test_what_cannot_be_read_is_left_out_and_named(tmp_path, caplog, space, named):
    run = train(strict(space), "neat", tmp_path)
    assert named in caplog.text and phenogym.load_policy(tmp_path).agent.observations.size == 2
    assert phenogym.evaluate(phenogym.load_policy(tmp_path), strict(space), 2).mean == run.test.mean


@pytest.mark.parametrize("agent", ["neat", "hyperneat", "cnn", "ppo"])
def test_minigrid_trains_without_its_mission(tmp_path, caplog, agent):
    env_id, options = "MiniGrid-Empty-5x5-v0", {"max_steps": 8}
    run = train(env_id, agent, tmp_path, env_kwargs=options)
    assert "['mission']" in caplog.text and len(caplog.records) == 1
    assert plain_loop(phenogym.load_policy(tmp_path), env_id, range(2), **options)[0] == run.test.returns.tolist()


@pytest.mark.parametrize("agent", ["cnn", "ppo"])
def test_vizdooms_own_id_trains(in_tmp, agent):
    run = train("vizdoom.gymnasium_wrapper:VizdoomBasic-v1", agent, "run", 1, env_kwargs={"max_episode_steps": 3})
    assert run.champion.agent.sight.rest_size == 1 and np.isfinite(run.test.mean)


def test_a_geometry_follows_the_wrappers(tmp_path):
    class Own(gym.Wrapper):
        geometry = Geometry(inputs=Layer.row(9, -1), outputs=Layer.row(3, 1))

    def stacked(env):
        return FrameStackObservation(env, 4)

    def cut(env):
        return gym.wrappers.TransformObservation(env, lambda seen: seen[:5], spaces.Box(0, 1, (5,)))

    plain = Task.resolve(MAZE).interface.geometry
    own, stack, fewer = (
        train(
            MAZE, "hyperneat", tmp_path / str(place), 1, wrappers=[wrapper], env_kwargs={"max_episode_steps": 5}
        ).champion.agent.geometry
        for place, wrapper in enumerate([Own, stacked, cut])
    )
    assert own == Own.geometry and fewer.inputs.size == 5 and stack.hidden == plain.hidden
    x, y, z = stack.inputs.coordinates(3).reshape(3, 4, 9)
    assert (np.stack([x, y], axis=1) == plain.inputs.coordinates(2)).all() and len(np.unique(z)) == 4
