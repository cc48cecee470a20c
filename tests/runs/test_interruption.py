import ctypes
import errno
import os
import signal
import subprocess

import numba
import numpy as np
import psutil
import pytest

import phenogym
from tests.helpers import COMMAND, MAZE, is_gone, wait_until

GENERATIONS = 120
KEPT = ("history.jsonl", "champion.npz")


def assert_same_run(a, b):
    for name in KEPT:
        assert (a / name).read_bytes() == (b / name).read_bytes()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    arguments = {"generations": GENERATIONS, "population": 30, "early_stop": False, "report": False}
    return phenogym.train(MAZE, "neat-recurrent", out=tmp_path_factory.mktemp("whole"), **arguments).folder


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_no_process_and_resumes_exactly(tmp_path, whole, sent):
    flags = f"--generations {GENERATIONS} --population 30 --workers 2 --no-early-stop --out cut".split()
    flags += [
        "--set",
        "timeout=600",
        "--set",
        "checkpoint_every=0",
    ]  # a timeout sends even short generations to workers
    process = subprocess.Popen(
        [*COMMAND, "train", MAZE, "neat-recurrent", *flags],
        cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True,
    )  # fmt: skip
    history = tmp_path / "cut/history.jsonl"
    with process:
        wait_until(lambda: history.exists() and history.read_bytes().count(b"\n") >= 20)
        children = psutil.Process(process.pid).children(recursive=True)
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)  # a terminal signals the whole group
        errors = process.communicate(timeout=60)[1]
    assert len(children) >= 2 and history.read_bytes().count(b"\n") < GENERATIONS
    wait_until(lambda: all(map(is_gone, children)), 20)
    if sent != signal.SIGKILL:
        assert (process.returncode, errors) == (130, "Interrupted. Go on with: phenogym resume cut\n")

    phenogym.resume(tmp_path / "cut", workers=2, report=False)
    assert_same_run(tmp_path / "cut", whole)


@pytest.fixture(scope="module")
def interrupted_kernel():
    send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))
    number = int(signal.SIGINT)
    kernel = numba.njit(lambda: (np.zeros(1), send(number)))
    return lambda *_, **__: kernel()


def test_ctrl_c_within_a_kernel_is_no_failure_of_a_policy_or_a_fitness_function(interrupted_kernel, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        phenogym.evaluate(interrupted_kernel, MAZE, 1)
    with pytest.raises(KeyboardInterrupt):
        phenogym.evolve(lambda net: interrupted_kernel(), inputs=1, outputs=1, workers=1, out=tmp_path)


@pytest.mark.parametrize("method", ["envs.maze.risi.WaypointSimulation._advance", "search.genetic.GeneticSearch.ask"])
def test_ctrl_c_within_a_kernel_stops_a_comparison_and_fails_no_run(interrupted_kernel, tmp_path, monkeypatch, method):
    monkeypatch.setattr(f"phenogym.{method}", interrupted_kernel)
    with pytest.raises(KeyboardInterrupt):
        phenogym.compare(["neat"], [MAZE], seeds=2, generations=1, workers=1, out=tmp_path)


def test_a_stop_at_any_write_resumes_exactly(tmp_path, monkeypatch):
    """The disk fills at each write in turn, and leaves that write half done."""
    arguments = {"generations": 3, "population": 20, "report": False, "settings": {"checkpoint_every": 0}}
    phenogym.train(MAZE, out=tmp_path / "whole", **arguments)
    for fatal in range(1, 100):
        writes = iter(range(1, 100))

        def fsync(descriptor, fatal=fatal, writes=writes):
            if next(writes) == fatal:
                os.ftruncate(descriptor, os.fstat(descriptor).st_size - 9)
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            try:
                phenogym.train(MAZE, out=tmp_path / str(fatal), **arguments)
                break
            except OSError:
                pass
        if fatal > 2:
            phenogym.resume(tmp_path / str(fatal), report=False)
        else:  # it had not begun, so its folder is free
            phenogym.train(MAZE, out=tmp_path / str(fatal), **arguments)
        assert_same_run(tmp_path / str(fatal), tmp_path / "whole")
    assert fatal > 10
