import gymnasium as gym
import numpy as np
import pytest

import phenogym
from tests.helpers import CONDITIONING


class Learner:
    """Tries each lever in turn, and keeps the one that is rewarded."""

    def reset(self, seed=None):
        self.levers = np.zeros(4, int)

    def act(self, observation):
        stimulus = observation[:4].argmax()
        self.levers[stimulus] += int(observation[5])
        return self.levers[stimulus] % 4


def mappings(count, **options):
    with gym.make(CONDITIONING, **options) as env:
        return [env.reset(seed=seed)[1]["mapping"] for seed in range(count)]


def test_a_scripted_learner_solves_all_256_mappings():
    result = phenogym.evaluate(Learner(), CONDITIONING, 256)
    assert sorted(mappings(256)) == list(range(256))
    assert result.successes.all() and (result.returns == 1).all() and (result.lengths == 96).all()


def test_the_seen_and_the_unseen_make_up_all():
    seen, unseen = (
        mappings(count, mappings=kind, seen=7, split_seed=3) for kind, count in (("seen", 7), ("unseen", 249))
    )
    assert sorted(seen + unseen) == list(range(256)) and seen != mappings(7, mappings="seen", seen=7)


def test_a_network_with_no_memory_or_plasticity_stays_at_chance_on_unseen_mappings(tmp_path):
    options = {"mappings": "seen", "seen": 1}
    run = phenogym.train(CONDITIONING, "neat", generations=15, env_kwargs=options, out=tmp_path, report=False)
    unseen = phenogym.evaluate(run.champion, CONDITIONING, 255, env_kwargs=options | {"mappings": "unseen"})
    assert run.test.mean == 1 and unseen.mean == pytest.approx(63 / 255) and not unseen.successes.any()


def test_each_round_asks_about_every_stimulus_and_then_answers():
    with gym.make(CONDITIONING) as env:
        first, info = env.reset(seed=5)
        seen = np.array([first, *(env.step(2)[0] for _ in range(95))])
    questions, verdicts = seen[::2], seen[1::2]
    orders = questions[:, :4].argmax(axis=1).reshape(12, 4)
    assert (np.sort(orders) == np.arange(4)).all() and len(np.unique(orders, axis=0)) > 5 and not questions[:, 4:].any()
    is_right = info["mapping"] // 4 ** orders.ravel() % 4 == 2
    assert (verdicts == np.column_stack([questions[:, :4], is_right, ~is_right])).all()
