"""Observations and actions of any size."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import phenogym
from phenogym.networks.scaling import Groups, Scaling, scaled, standardise
from phenogym.plugins import VectorAgent
from tests.agents.test_exports import assert_alike
from tests.helpers import MAZE, plain_loop, small

SINGLE = Groups(np.ones(3, int), np.ones(3, bool))


class Cue(gym.Env):
    """Shows one of three cues as `low` and `high` values, and pays for naming it."""

    action_space = spaces.Discrete(3)

    def __init__(self, low=0, high=1, top=1, dtype="float32", side=0):
        self.low, self.high, self.side = low, high, side
        self.observation_space = spaces.Box(0, top, (3 * side, side, 1) if side else (3,), dtype)

    def show(self):
        self.cue, space = self.np_random.integers(3), self.observation_space
        shown = np.where(np.arange(3) == self.cue, self.high, self.low)
        return np.repeat(shown, np.prod(space.shape) // 3).reshape(space.shape).astype(space.dtype)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.show(), {}

    def step(self, action):
        self.steps, reward = self.steps + 1, float(action == self.cue)
        return self.show(), reward, self.steps == 10, False, {}


class Far(gym.Env):
    observation_space, action_space = spaces.Box(-1, 1, (1,)), spaces.Box(-np.inf, np.inf, (1,))

    def __init__(self, best=50):
        self.best = best

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), -abs(float(action[0]) - self.best), True, False, {}


def train(env, agent, folder, generations=3, **arguments):
    return phenogym.train(env, agent, out=folder, generations=generations, report=False, **arguments)


@given(arrays(np.float32, (30, 3), elements=st.integers(-20, 20)), st.integers(2, 29))
def test_running_statistics_are_those_of_all_the_rows(rows, first):
    rows[:2] = [[-20] * 3, [20] * 3]  # so that none of the rest is beyond the clip
    before, moments = Scaling.of(rows[:first], SINGLE), np.zeros((30, 3, 3))
    table = before.table
    standardise(np.arange(first, 30), rows, table, np.empty_like(rows), moments)
    after = before.updated(moments.sum(axis=0))
    np.testing.assert_allclose([after.mean, after.variance], [rows.mean(0), rows.var(0)], rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(scaled(rows, after.table), (rows - rows.mean(0)) / rows.std(0), atol=1e-4)


def test_values_that_diverge_or_never_change_do_no_harm():
    rows = np.array([[-1, 5, 0], [1, 5, np.nan]] * 500, np.float32)
    scaling, moments = Scaling.of(rows, SINGLE), np.zeros((1, 3, 3))
    table, wild = scaling.table, np.array([[np.inf, 6, np.nan]], np.float32)
    np.testing.assert_allclose(scaled(wild, table), [[10, 0.2, np.nan]])
    standardise(np.arange(1), wild, table, np.empty_like(wild), moments)
    after = scaling.updated(moments[0])
    assert after.variance[0] == 1 and after.count.tolist() == [1000, 1001, 500]
    standardise(np.arange(1), np.full((1, 3), 1e9, np.float32), table, np.empty_like(wild), moments)
    assert scaling.updated(moments[0]).variance[0] < 12


@pytest.mark.parametrize("agent", ["neat", "mlp", "linear", "hyperneat"])
@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "uint8"},
        {"dtype": "uint8", "high": 2, "top": 255},
        {"low": 5000, "high": 5001, "top": 1e4},
        {"high": 1e-4},
    ],
    ids=str,
)
def test_a_cue_is_learned_whatever_its_dtype_or_units(tmp_path, agent, options):
    run = train(Cue, agent, tmp_path, 60, env_kwargs=options, settings={"target": 10, "test_episodes": 10})
    assert run.test.mean == 10


def test_small_codes_in_an_image_are_seen_as_large_ones_are(tmp_path):
    def history(name, high):
        options = {"dtype": "uint8", "high": high, "top": 255, "side": 8}
        return train(Cue, "cnn", tmp_path / name, 15, env_kwargs=options, settings={"target": 10, "test_episodes": 5})

    faint, bright = history("faint", 2), history("bright", 128)
    assert faint.history == bright.history and faint.test.mean > 6  # chance is 3.3


@pytest.mark.parametrize(("agent", "best"), [("mlp", 50), ("linear", 50), ("neat", 50), ("mlp", -3000)])
def test_an_unbounded_action_reaches_far(tmp_path, agent, best):
    run = train(
        Far,
        agent,
        tmp_path,
        250,
        env_kwargs={"best": best},
        settings={"deterministic": True, "target": -abs(best) / 25},
    )
    assert run.solved


@pytest.mark.parametrize("agent", ["ppo", "sac"])
def test_a_baseline_can_act_far_too(tmp_path, agent):
    policy = train(Far, agent, tmp_path, 1, settings=small(agent) | {"hidden": []}).champion
    genes = policy.genes
    genes[-2:] = [np.arcsinh(50) / (1 if agent == "ppo" else 2), 0]
    assert policy.with_genes(genes).act(np.zeros(1)) == pytest.approx([50], rel=1e-3)


@pytest.mark.parametrize("agent", ["neat", "linear", "lstm", "neat-hebbian"])
def test_statistics_follow_training_alike_for_any_workers_and_are_frozen_into_the_champion(tmp_path, agent):
    arguments = {"population": 8, "env_kwargs": {"max_episode_steps": 30}, "settings": {"test_episodes": 3}}
    whole = train("Pendulum-v1", agent, tmp_path / "a", 4, **arguments)
    train("Pendulum-v1", agent, tmp_path / "b", 2, workers=2, **arguments)
    assert phenogym.resume(tmp_path / "b", generations=4, report=False).history == whole.history
    statistics = [phenogym.Population.load(tmp_path / name).ask()[0].agent.scaling for name in "ab"]
    assert statistics[0].count.tolist() == [1000 + 4 * 8 * 30] * 3
    assert statistics[0].variance.tolist() == statistics[1].variance.tolist()
    loaded = phenogym.load_policy(tmp_path / "b")
    assert loaded.agent.scaling.count[0] < statistics[0].count[0]
    assert plain_loop(loaded, "Pendulum-v1", range(3), max_episode_steps=30)[0] == whole.test.returns.tolist()
    if agent != "neat-hebbian":
        assert_alike(loaded, tmp_path)


def test_champions_with_other_statistics_are_not_played_as_one(tmp_path):
    policies = [
        train("Acrobot-v1", "linear", tmp_path / str(seed), 1, seed=seed, settings={"test_episodes": 1}).champion
        for seed in (0, 1)
    ]
    policies = [policy.with_genes(np.sin(np.arange(21))) for policy in policies]
    together = [result.mean for result in phenogym.evaluate_population(policies, "Acrobot-v1")]
    assert together == [phenogym.evaluate(policy, "Acrobot-v1", 1).mean for policy in policies]
    assert together[0] != together[1]


def test_a_run_that_starts_from_a_champion_keeps_its_statistics(tmp_path):
    first = train("Pendulum-v1", "rnn", tmp_path / "a", settings={"test_episodes": 2})
    for name, source in (("b", first.champion), ("c", first.folder)):
        second = train("Pendulum-v1", None, tmp_path / name, 1, start_from=source, settings={"test_episodes": 2})
        assert second.history[0]["champion"] >= first.history[-1]["champion"]
        assert second.population.ask()[0].agent.scaling.count[0] > first.champion.agent.scaling.count[0]


def test_genomes_are_not_put_under_other_statistics():
    one, other = (phenogym.Population("mlp", "Toy-v0", seed=seed).ask()[1] for seed in (0, 1))
    members = phenogym.Population(start_from=[one, other]).ask()
    assert one.scaling.mean.tolist() != other.scaling.mean.tolist()
    for policy, member in zip((one, other), members, strict=False):
        assert (member.genes == policy.genes).all() and member([0.3, 0.1]) == policy([0.3, 0.1])
    with pytest.raises(phenogym.InputError, match="evolved on raw observations"):
        phenogym.Population(env=MAZE, start_from="zoo:maze-neat", settings={"scale_observations": True})


def test_a_population_and_a_search_that_keeps_scores_measure_once(tmp_path):
    population = phenogym.Population("neat", "Pendulum-v1", size=5)
    population.tell(range(len(population.ask())))
    population.save(tmp_path / "population.npz")
    front = train(
        "Pendulum-v1", "neat", tmp_path / "run", population=5, settings={"objectives": "size", "test_episodes": 1}
    ).front
    for policy in (phenogym.Population.load(tmp_path / "population.npz").ask()[0], front[0].policy):
        assert policy.agent.scaling.count.tolist() == [1000] * 3
        assert policy.agent.encode([[0, 0, 200]])[0, 2] > 20  # so it can tell apart places that random play never saw


def test_our_tasks_and_plug_ins_are_scaled_only_on_request(tmp_path):
    class Raw(VectorAgent):
        size = 1

        def network(self, genes):
            return lambda inputs: [0.5]

    for number, (env, agent) in enumerate([(MAZE, "mlp"), ("Toy-v0", Raw)]):
        for asked in (False, True):
            settings = {"scale_observations": True} if asked else {}
            run = train(env, agent, tmp_path / f"{number}{asked}", 2, population=4, settings=settings)
            scaling = run.population.ask()[0].agent.scaling
            assert bool(scaling and scaling.count[0] > 1000) == asked
    with pytest.raises(phenogym.InputError, match="standardise them yourself"):
        phenogym.Population(inputs=1, outputs=1, settings={"scale_observations": True})
