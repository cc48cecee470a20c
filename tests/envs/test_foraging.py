import math

import gymnasium as gym
import numpy as np
import pytest

import phenogym
from tests.helpers import FORAGING
from tests.references.foraging import Taster, eat_all, eat_none, sectors


def scores(policy, **options):
    return phenogym.evaluate(policy, FORAGING, episodes=40, env_kwargs=options)


def test_only_tasting_and_remembering_pays():
    greedy, fasting, tasting = scores(eat_all), scores(eat_none), scores(Taster())
    assert greedy.returns.tolist() == [8, -8] * 20 and not fasting.returns.any()
    assert tasting.returns.tolist() == [8, -1] * 20
    assert [result.successes.mean() for result in (greedy, fasting, tasting)] == [0.5, 0.5, 1]


def test_reflexes_without_memory_gain_nothing():
    for reflex in ([0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]):
        assert scores(lambda seen, reflex=reflex: reflex if seen[11] else eat_all(seen)).mean < 0.2


def test_any_four_seeds_in_a_row_are_balanced_and_nothing_shows_poison_before_a_taste():
    env = gym.make(FORAGING)
    kinds = []
    for seed in range(7, 11):
        seen, reward = env.reset(seed=seed)[0], 0
        while not reward:
            assert not seen[10:].any()
            seen, reward, *_ = env.step(eat_all(seen))
        assert seen[10:].tolist() == [reward > 0, reward < 0]
        kinds.append((env.unwrapped.simulation.states["type"][0], reward))
        assert not env.step(eat_none(seen))[0][10:].any()
    assert sorted(kinds) == [(0, -1), (0, 1), (1, -1), (1, 1)]


def test_unseeded_resets_draw_every_kind():
    env = gym.make(FORAGING)
    env.reset(seed=0)
    kinds = []
    for _ in range(200):
        env.reset()
        kinds.append(env.unwrapped.simulation.states[["type", "poison"]][0].item())
    assert min(kinds.count(kind) for kind in [(0, False), (0, True), (1, False), (1, True)]) > 30


@pytest.mark.parametrize("seed", range(4))
def test_motion_meals_and_senses_match_the_reference(seed):
    env, rng = gym.make(FORAGING), np.random.default_rng(seed)
    seen, _ = env.reset(seed=seed)
    state = env.unwrapped.simulation.states[0]
    x, y, heading, items = state["x"], state["y"], state["heading"], state["items"].tolist()
    for _ in range(200):
        action = (0.7 * eat_all(seen) + 0.3 * rng.random(3)).astype(np.float32)
        seen, reward, terminated, _, _ = env.step(action)
        left, forward, right = action.tolist()
        heading += 0.24 * (right - left)
        x, y = np.clip([x + 2.5 * forward * math.cos(heading), y + 2.5 * forward * math.sin(heading)], 0, 200)
        before, items = len(items), [item for item in items if math.dist(item, (x, y)) >= 10]
        assert (reward, terminated) == ((before - len(items)) * (-1) ** seed, not items)
        own, other = (seen[5:10], seen[:5]) if seed >= 2 else (seen[:5], seen[5:10])
        assert own == pytest.approx(sectors(x, y, heading, items), abs=1e-5) and not other.any()
    assert len(items) < 5


def test_a_signal_lasts_as_long_as_asked():
    env = gym.make(FORAGING, signal_steps=5)
    seen = env.reset(seed=0)[0]
    while not seen[10]:
        seen = env.step(eat_all(seen))[0]
    assert [env.step(eat_none(seen))[0][10] for _ in range(6)] == [1, 1, 1, 1, 0, 0]
