import gymnasium as gym
import numpy as np
import pytest

from tests.helpers import SWINGUP


def trace(inputs, seed, steps=40):
    with gym.make(SWINGUP, inputs=inputs) as env:
        return np.array([env.reset(seed=seed)[0], *(env.step([0.3])[0] for _ in range(steps))])


@pytest.mark.parametrize("seed", range(5))
def test_follows_the_published_equations(seed):
    """As Tang and Ha's code has them, with its constants multiplied out."""
    env, rng = gym.make(SWINGUP), np.random.default_rng(seed)
    x, v, c, s, w = env.reset(seed=seed)[0].astype(float)
    angle = np.arctan2(s, c)
    for action in rng.uniform(-1.5, 1.5, 60).astype(np.float32):
        force, s, c = 10 * float(np.clip(action, -1, 1)), np.sin(angle), np.cos(angle)
        dv = (-0.6 * w * w * s + 14.73 * s * c + 4 * force - 0.4 * v) / (4 - 1.5 * c * c)
        dw = (-0.9 * w * w * s * c + 58.92 * s + 6 * (force - 0.1 * v) * c) / (2.4 - 0.9 * c * c)
        x, angle, v, w = x + 0.01 * v, angle + 0.01 * w, v + 0.01 * dv, w + 0.01 * dw
        seen, reward, ended, _, _ = env.step([action])
        np.testing.assert_allclose(seen, [x, v, np.cos(angle), np.sin(angle), w], atol=1e-4)
        assert reward == pytest.approx((np.cos(angle) + 1) / 2 * np.cos(np.pi * x / 4.8), abs=1e-4)
        assert ended == (abs(x) > 2.4)
        if ended:
            break


def test_starts_fill_the_published_ranges():
    x, v, c, _, w = gym.make_vec(SWINGUP, 2_000).reset(seed=0)[0].T
    np.testing.assert_allclose(
        [x.min(), x.max(), v.min(), v.max(), w.min(), w.max()], [-2.4, 2.4, -10, 10, -10, 10], rtol=0.01
    )
    assert -0.01 < c.max() <= 0


def test_gentle_starts_are_mostly_near_the_top():
    x, _, c, s, _ = gym.make_vec(SWINGUP, 500, gentle_starts=1).reset(seed=0)[0].T
    assert np.median(c) > 0.7 and abs(s.mean()) < 0.1 and np.median(abs(x)) < 0.4


def test_each_kind_of_input_shows_the_same_episode():
    plain, noisy = trace("plain", 3), trace("noisy", 3, 400)
    np.testing.assert_array_equal(trace("duplicated", 3), np.hstack([plain, plain]))
    np.testing.assert_array_equal(noisy[:41, :5], plain)
    assert noisy[:, 5:].std() == pytest.approx(0.1, rel=0.06)
    orders = set()
    for seed in range(8):
        plain, shuffled = trace("plain", seed), trace("shuffled", seed)
        orders.add(order := tuple(plain[0].tolist().index(value) for value in shuffled[0]))
        np.testing.assert_array_equal(shuffled, plain[:, order])
    assert len(orders) > 5
