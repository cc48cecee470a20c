import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from tests.kernel_cache import drop_stale

ROOT = Path(__file__).parent.parent

if "PYTEST_XDIST_WORKER" not in os.environ:
    drop_stale(ROOT / "phenogym", ROOT / ".numba_cache")
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache")
os.environ["SDL_VIDEODRIVER"] = "dummy"
for _name in ("DISPLAY", "WAYLAND_DISPLAY"):  # so that MuJoCo's viewer stays shut as well
    os.environ.pop(_name, None)
os.environ["PYTHONPATH"] = str(ROOT)
# The tests start many processes on few cores: none should spin in idle threads, or parse the package again.
os.environ |= {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}
# Nor should they hand memory back after each large array, and then fault it in again.
os.environ |= {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**27)}
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# As in the command: imports and compiling make many objects and little garbage.
gc.set_threshold(100_000)
# A shell's background job ignores Ctrl-C, and so would the processes that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_wait_for_the_disk(monkeypatch):
    """Only a power cut could tell the difference."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture(autouse=True)
def workers_are_always_used(monkeypatch, request):
    """The tests' evaluations are so short that they would stay in this process, whatever workers they ask for."""
    from phenogym.evaluation.evaluator import Evaluator

    if not request.module.__name__.endswith("test_pace"):
        monkeypatch.setattr(Evaluator, "_may_stay_here", lambda *_: False)


@pytest.fixture
def kept_engine(monkeypatch):
    """Keeps Doom's engine from one evaluation to the next, as a worker does, since it is slow to start."""
    from phenogym.evaluation import rollout
    from phenogym.workers import watchdog

    monkeypatch.setattr(watchdog, "in_worker", lambda: True)
    yield
    rollout.close_kept()


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def plug_ins_are_forgotten():
    from phenogym.agents import REGISTERED

    before = dict(REGISTERED)
    yield
    REGISTERED.clear()
    REGISTERED.update(before)
