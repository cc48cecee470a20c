import math
import os
import time
from pathlib import Path

import pytest

import phenogym
from phenogym.workers import pool
from phenogym.workers.pace import Pace
from tests.helpers import MAZE, NOISY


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


def test_a_run_is_the_same_as_it_moves_between_this_process_and_the_workers(tmp_path, monkeypatch):
    def train(name, **arguments):
        settings = {"episodes": 2, "validation_episodes": 3, "test_episodes": 2}
        arguments |= {"generations": 6, "population": 12, "env_kwargs": NOISY, "settings": settings}
        return phenogym.train(MAZE, "neat-recurrent", out=tmp_path / name, report=False, **arguments).folder

    def watch(progress):
        """Two generations here, two in the workers, and two here again."""
        went.append(pool.is_running())
        if (generation := progress.record["generation"]) in (2, 4):
            pool.shut_down()
            monkeypatch.setattr("phenogym.workers.pace.WORTH_SENDING", 0 if generation == 2 else math.inf)

    went, alone = [], train("alone")
    monkeypatch.setattr("phenogym.workers.pace.WORTH_SENDING", math.inf)
    monkeypatch.setattr("phenogym.workers.pace.WORTH_STARTING", 0)
    moved = train("moved", workers=2, callback=watch)
    assert went == [False, False, True, True, False, False]
    for name in ("history.jsonl", "champion.npz", "checkpoint.npz"):
        assert (moved / name).read_bytes() == (alone / name).read_bytes()


def test_the_workers_follow_a_change_of_directory_without_restarting(tmp_path, monkeypatch):
    def where():
        return dict(pool.run_on_pool(lambda _: (os.getpid(), Path.cwd()), [None], 1))[0]

    worker, _ = where()
    monkeypatch.chdir(tmp_path)
    assert where() == (worker, tmp_path)


def test_an_error_stops_the_workers_only_if_other_jobs_go_on():
    def job(seconds):
        time.sleep(seconds)
        raise phenogym.InputError("refused")

    for jobs, stays in (([0], True), ([0, 60], False)):
        with pytest.raises(phenogym.InputError, match="refused"):
            dict(pool.run_on_pool(job, jobs, 2))
        assert pool.is_running() == stays
