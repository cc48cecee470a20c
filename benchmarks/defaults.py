"""`mlp` with no preset for its task, against a plain ARS at equal steps, on tasks that took no part in tuning."""

import statistics
import tempfile

import gymnasium as gym
import numpy as np

import phenogym
from benchmarks.measure import row

TASKS = {"InvertedDoublePendulum-v5": 300_000, "Reacher-v5": 300_000, "Walker2d-v5": 600_000}
SEEDS, TEST_EPISODES = range(3), 20
RATE, SIGMA, DIRECTIONS, KEPT = 0.02, 0.03, 8, 4  # in the middle of those that RL Zoo has for MuJoCo


def plain_ars(env_id: str, steps: int, seed: int) -> float:
    """ARS V2-t (Mania, Guy and Recht 2018): a linear policy on standardised observations. Returns its test score."""
    env, rng = gym.make(env_id), np.random.default_rng(seed)
    low, high, size = env.action_space.low, env.action_space.high, env.observation_space.shape[0]
    weights, mean, deviation = np.zeros((len(low), size)), np.zeros(size), np.ones(size)
    count, sums, squares = 0, np.zeros(size), np.zeros(size)

    def play(matrix: np.ndarray, episode_seed: int, seen: list[np.ndarray]) -> float:
        (observation, _), total, terminated, truncated = env.reset(seed=episode_seed), 0.0, False, False
        while not (terminated or truncated):
            seen.append(observation)
            action = np.clip(matrix @ ((observation - mean) / deviation), low, high)
            observation, reward, terminated, truncated, _ = env.step(action)
            total += reward
        return total

    while count < steps:
        noise, seen = rng.standard_normal((DIRECTIONS, *weights.shape)), []
        starts = rng.integers(10**6, 10**9, DIRECTIONS).tolist()  # a pair shares its start
        returns = np.array(
            [
                [play(weights + sign * SIGMA * one, start, seen) for sign in (1, -1)]
                for one, start in zip(noise, starts, strict=True)
            ]
        )
        best = np.argsort(-returns.max(axis=1))[:KEPT]
        step = np.tensordot(returns[best, 0] - returns[best, 1], noise[best], 1)
        weights = weights + RATE / (KEPT * (returns[best].std() or 1)) * step
        count, sums, squares = count + len(seen), sums + np.sum(seen, 0), squares + np.square(seen).sum(0)
        mean = sums / count
        variance = squares / count - mean**2
        deviation = np.sqrt(np.where(variance > 1e-8, variance, np.inf))
    return statistics.mean(play(weights, episode, []) for episode in range(TEST_EPISODES))


def ours(env_id: str, steps: int, seed: int) -> float:
    """Under an id that has no preset. Its steps include validation."""
    spec, env_id = gym.spec(env_id), f"unknown/{env_id}"
    if env_id not in gym.registry:
        gym.register(env_id, spec.entry_point, max_episode_steps=spec.max_episode_steps)
    with tempfile.TemporaryDirectory() as out:
        settings = {"test_episodes": TEST_EPISODES, "early_stop": False}
        run = phenogym.train(env_id, "mlp", seed=seed, steps=steps, settings=settings, out=out, report=False)
    assert run.preset == "general [mlp]"
    return run.test.mean


def main() -> None:
    for env_id, steps in TASKS.items():
        own, peer = (sorted(side(env_id, steps, seed) for seed in SEEDS) for side in (ours, plain_ars))
        shown = (f"{statistics.median(scores):,.1f} ({scores[0]:,.1f} to {scores[-1]:,.1f})" for scores in (own, peer))
        row(f"`{env_id}`, {steps:,} steps", next(shown), f"plain ARS: {next(shown)}")
