import pytest

import phenogym
from phenogym.evaluation import pool
from phenogym.evaluation.pace import Pace
from tests.helpers import MAZE


@pytest.fixture(autouse=True)
def no_workers_yet():
    pool.shut_down()


def places(durations, episodes=100):
    pace, here = Pace(), []
    for seconds in durations:
        here.append(pace.stays_here(episodes, lanes=256))
        if here[-1]:
            pace.record(episodes, seconds)
    return here


def test_short_evaluations_never_leave_and_compiling_does_not_count():
    assert all(places([20] + [0.01] * 1000))


def test_longer_ones_leave_once_they_would_have_paid_for_the_workers():
    assert places([0.5] * 9) == [True] * 7 + [False] * 2


def test_they_leave_sooner_for_workers_that_are_there(monkeypatch):
    monkeypatch.setattr(pool, "is_running", lambda: True)
    assert places([0.5] * 3) == [True, True, False]


def test_more_than_one_batch_leaves_at_once():
    assert places([1], episodes=1000) == [False]


@pytest.mark.parametrize(("own", "timeout", "leaves"), [(False, None, False), (False, 60, True), (True, None, True)])
def test_only_our_networks_stay_and_only_with_no_timeout(own, timeout, leaves):
    policy = (lambda _: [0, 1, 0]) if own else phenogym.load_policy("zoo:maze-neat")
    phenogym.evaluate(policy, MAZE, 4, workers=2, timeout=timeout)
    assert pool.is_running() == leaves
