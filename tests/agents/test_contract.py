"""What holds for every agent."""

import copy
import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import phenogym
from phenogym.agents import agent_type
from phenogym.networks.actions import ActionCodec
from phenogym.networks.codec import ObservationCodec
from phenogym.workers.pool import run_on_pool
from tests.helpers import (
    ACTING,
    BOXES,
    DESIGN,
    MAZE,
    NOISY,
    PICTURE,
    QUADRUPED,
    RACING,
    RUN,
    Strict,
    plain_loop,
    quick,
    small,
    without_examples,
)

every_agent = pytest.mark.parametrize("agent", ACTING)
NEED_IMAGES = ("attention", "cnn")
NEED_GRIDS = ("cppn", "direct", "picbreeder", "dppn", "cppn-es", "codesign")
CHOOSE = ("dqn", "choices")
LEARNERS = ("ppo", "recurrent-ppo", "sac", "dqn")
REPORTED_AS_KIN = ("rnn", "lstm", "sac", "recurrent-ppo")
NEAT_FAMILY = [agent for agent in ACTING if "target_species" in agent_type(agent).Settings.model_fields]
NEAT_FAMILY.remove("codesign")  # none of its tasks is deterministic
FEW = {"episodes": 2, "validation_episodes": 3, "screening_episodes": 1, "test_episodes": 2, "validate_every": 2}
LARGEST = np.finfo(np.float32).max
SPACES = [
    spaces.Box(-2, 3, (2, 2)),
    spaces.Box(np.array([-np.inf, 0.1, -np.inf, 1]), np.array([np.inf, np.inf, -0.3, 1]), dtype=np.float64),
    spaces.Box(-LARGEST, LARGEST, (2,)),
    spaces.Box(-0.3, 0.1, ()),
    spaces.Box(-3, 3, (2,), np.int64),
    spaces.Box(0, 255, (6, 5, 3), np.uint8),
    spaces.Discrete(4, start=-2),
    spaces.MultiDiscrete([[2, 3], [4, 1]], start=[[1, 0], [-1, 5]]),
    spaces.MultiBinary([2, 3]),
    spaces.Dict([("z", spaces.Discrete(3)), ("a", spaces.Tuple([spaces.Box(0, 1, (2,)), spaces.MultiBinary(2)]))]),
]


def small_run(agent, out, generations=4, env=None, **arguments):
    env = env or home_of(agent)
    settings = FEW | small(agent) | (without_examples(agent) if env != PICTURE else {}) | arguments.pop("settings", {})
    options = {MAZE: NOISY, RACING: {"max_episode_steps": 30}}.get(env, quick(env))
    arguments = {"env_kwargs": options, "report": False, "early_stop": False} | arguments
    return phenogym.train(env, agent, generations=generations, settings=settings, out=out, **arguments)


def home_of(agent):
    if agent in ("picbreeder", "dppn", "cppn-es"):
        return PICTURE
    if agent == "codesign":
        return RUN
    return RACING if agent in NEED_IMAGES else DESIGN if agent in NEED_GRIDS else BOXES if agent in CHOOSE else MAZE


def toy_for(agent):
    return {
        "image": agent in NEED_IMAGES,
        "grid": (agent in NEED_GRIDS) * {"picbreeder": 3, "codesign": 4}.get(agent, 1),
        "choice": agent in CHOOSE,
    }


@pytest.mark.parametrize(
    ("agent", "env_id"),
    [(agent, None) for agent in ACTING if agent not in REPORTED_AS_KIN] + [("hyperneat", BOXES), ("neat", QUADRUPED)],
)
def test_has_a_report_with_no_outside_program(tmp_path, monkeypatch, agent, env_id):
    monkeypatch.setenv("PATH", "")
    options = quick(env_id or home_of(agent)) | {"max_episode_steps": 30}
    small_run(agent, tmp_path, 3, env_id, report=True, env_kwargs=options)
    page = (tmp_path / "report.html").read_text()
    assert ("data:image/gif" in page) == ((env_id or home_of(agent)) != PICTURE)  # which is still
    assert ("Milestones" in page) == ("hyperneat" in agent or agent in {"hybrid", *NEED_GRIDS} - {"cppn-es"})
    assert "<figcaption>Substrate" in page or "hyperneat" not in agent
    assert ("Footfall" in page) == (env_id == QUADRUPED)


@pytest.mark.parametrize(
    ("agent", "settings"),
    [(agent, {}) for agent in ACTING]
    + [(agent, {"novelty": True}) for agent in ("neat", "hyperneat", "hybrid", "direct")]
    + [(agent, {"aging": True, "aging_children": 2}) for agent in ("neat", "hybrid", "mlp", "codesign")]
    + [("dppn", {"inheritance": "baldwinian"}), ("neat-hebbian", {"modulated": True})]
    + [("mlp", {"search": "cma", "hidden": 0}), ("rnn", {"search": "lm-ma", "scouting": 2})]
    + [("lstm", {"search": "openai-es", "settle_after": 3}), *((agent, {"map_elites": True}) for agent in NEED_GRIDS)],
    ids=str,
)
def test_resumes_exactly_at_every_generation(tmp_path, agent, settings):
    whole = small_run(agent, tmp_path / "whole", generations=5, settings=settings)
    champions = [record["champion"] for record in whole.history]
    assert champions == sorted(champions)
    # Begun in another process, so that nothing can carry over but the files.
    dict(run_on_pool(lambda out: small_run(agent, out, 1, settings=settings).solved, [tmp_path / "parts"], 2))
    for generations in range(2, 6):
        phenogym.resume(tmp_path / "parts", generations=generations, report=False)
    for name in ("history.jsonl", "champion.npz", "checkpoint.npz"):
        assert (tmp_path / "parts" / name).read_bytes() == (whole.folder / name).read_bytes()


@every_agent
def test_one_seed_fixes_the_run_for_any_workers_without_global_state(tmp_path, agent):
    def global_state():
        return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002

    def run_another(progress):
        if progress.record["generation"] == 2:
            others.append(small_run(agent, tmp_path / "other", 3, seed=1).history)

    before, others = global_state(), []
    interleaved = small_run(agent, tmp_path / "one", 3, callback=run_another).history
    assert small_run(agent, tmp_path / "two", 3, workers=2).history == interleaved != others[0]
    assert before == global_state()


@pytest.mark.parametrize(
    ("agent", "settings"),
    [(agent, {}) for agent in ACTING]
    + [("mlp", {"search": s}) for s in ("cma", "lm-ma")]
    + [("mlp", {"search": "openai-es", "learning_rate": 0.1})],
    ids=str,
)
def test_higher_is_better(tmp_path, agent, settings):
    """Opposite rewards add up to 0 without learning, and to less with the sign flipped."""
    means = []
    settings = settings | ({"scale_observations": False} if agent == "es-hyperneat" else {})
    for reward in ("action", "inaction"):
        options = {"reward": reward} | toy_for(agent)
        run = small_run(
            agent,
            tmp_path / reward,
            40 if agent == "es-hyperneat" else 15,
            "Toy-v0",
            env_kwargs=options,
            settings=settings | ({"learning_rate": 0.02} if agent in LEARNERS else {"population": 30}),
        )
        means.append(run.test.mean if agent in CHOOSE else np.mean([record["mean"] for record in run.history[-5:]]))
    assert sum(means) > 0.5


@pytest.mark.parametrize("agent", NEAT_FAMILY)
def test_best_never_falls_on_a_deterministic_task(tmp_path, agent):
    best = [
        record["best"]
        for record in small_run(agent, tmp_path, generations=25, env_kwargs=quick(home_of(agent))).history
    ]
    assert best == sorted(best) and best[-1] > best[0]


@pytest.mark.parametrize("agent", ["neat-recurrent", "hyperneat", "ppo"])
@pytest.mark.parametrize("space", SPACES, ids=range(len(SPACES)))
def test_trains_on_any_spaces(tmp_path, agent, space, monkeypatch):
    seen = SPACES[0] if agent == "ppo" and space is SPACES[2] else space  # SB3's statistics overflow on those
    spec = gym.envs.registration.EnvSpec(
        "Any-v0", lambda: Strict(seen, space), max_episode_steps=2, disable_env_checker=True
    )
    monkeypatch.setitem(gym.registry, spec.id, spec)
    run = small_run(agent, tmp_path, env=spec.id, generations=2)
    loaded = phenogym.load_policy(tmp_path)
    assert loaded.agent.interface.action_space == space
    assert plain_loop(loaded, spec.id, range(2))[0] == run.test.returns.tolist()


@pytest.mark.parametrize("space", SPACES, ids=range(len(SPACES)))
def test_extreme_outputs_give_valid_actions(space):
    codec = ActionCodec(space)
    outputs = np.random.default_rng(0).choice(np.array([0, 1e-30, 0.5, 1], np.float32), (50, codec.size))
    for action in codec.decode(outputs):
        assert space.contains(np.asarray(action) if isinstance(space, spaces.Box) else action)
        assert np.isfinite(spaces.flatten(space, action)).all()


def test_observations_are_flattened_as_gymnasium_does_and_images_scaled():
    nested, image = SPACES[-1], SPACES[5]
    sample = nested.sample()
    np.testing.assert_allclose(ObservationCodec(nested).encode([sample])[0], spaces.flatten(nested, sample))
    assert ObservationCodec(image).encode([image.high]).max() == 1


@every_agent
def test_wild_observations_give_finite_actions(tmp_path, agent):
    policy = small_run(agent, tmp_path, env="Toy-v0", env_kwargs=toy_for(agent)).champion
    interface = policy.agent.interface
    for value in (np.nan, np.inf, -np.inf, 3e38, 0):
        assert interface.action_space.contains(
            policy.act(np.full(interface.observation_space.shape, value, np.float32))
        )


@every_agent
def test_a_copy_of_a_policy_goes_on_alike(tmp_path, agent):
    policy = small_run(agent, tmp_path, 1, "Toy-v0", env_kwargs=toy_for(agent)).champion
    seen = np.random.default_rng(0).random((20, *policy.agent.interface.observation_space.shape), np.float32)
    policy.reset()
    policy.act(seen[0])
    twin = copy.deepcopy(policy)
    np.testing.assert_array_equal([policy.act(row) for row in seen], [twin.act(row) for row in seen])


def test_unsupported_spaces_are_refused():
    with pytest.raises(phenogym.InputError, match="Wrap the environment"):
        ObservationCodec(spaces.Dict({"name": spaces.Text(5)}))
    with pytest.raises(phenogym.InputError, match="is empty"):
        ActionCodec(spaces.Box(0, 1, (0,)))
