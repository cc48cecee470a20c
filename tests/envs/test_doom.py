import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
from PIL import Image

import phenogym
from phenogym.envs import variants_of
from phenogym.envs.doom.engine import Engine
from phenogym.envs.doom.resize import Resizer
from phenogym.tasks.seeds import FIRST_VALIDATION_SEED
from phenogym.workers.pool import shut_down
from tests.helpers import DOOM, is_gone, quick, wait_until

OWNER = f"""
import gymnasium, phenogym, time
env = gymnasium.make("{DOOM}", resolution="160x120")
env.reset()
print("started", flush=True)
time.sleep(100)
"""


def engines_under(process):
    """Each engine's process, and the files that it has made."""
    found = {}
    for child in process.children(recursive=True):
        if not is_gone(child) and "+viz_instance_id" in (arguments := child.cmdline()):
            instance = arguments[arguments.index("+viz_instance_id") + 1]
            found[child] = [Path(child.cwd()), *Path("/dev/shm").glob(f"*{instance}")]
    return found


def assert_cleared(engines):
    assert engines and all(len(files) == 4 for files in engines.values())
    wait_until(
        lambda: all(map(is_gone, engines)) and not any(f.exists() for files in engines.values() for f in files), 20
    )


def episode(env_id, action=0, **options):
    with gym.make(env_id, **quick(env_id) | options) as env:
        results = [env.reset(seed=0)[0], env.step(action)]
        while not any(results[-1][2:4]):
            results.append(env.step(action))
    return np.array([result[0] for result in results[1:]]), sum(result[1] for result in results[1:]), results[-1][2:4]


@pytest.mark.parametrize("size", [(160, 120), (320, 240), (640, 480)])
def test_resizing_matches_pillow(size):
    screen, ours = (
        np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8),
        np.zeros((96, 96, 3), np.uint8),
    )
    Resizer(*size, 96)(screen, ours)
    np.testing.assert_allclose(ours, Image.fromarray(screen).resize((96, 96), Image.Resampling.BILINEAR), atol=1)


def test_variants_change_their_part_of_the_picture_and_not_the_outcome():
    plain, total, ending = episode(DOOM)
    assert total == len(plain) > 50 and ending == (True, False)
    for env_id, rows in zip(variants_of(DOOM)[1:], (range(50), range(40, 84), range(5, 24)), strict=True):
        frames, own_total, _ = episode(env_id)
        changed = np.flatnonzero((frames[5] != plain[5]).any(axis=(1, 2)))
        assert own_total == total and len(changed) > 10 and set(changed) <= set(rows)


def test_left_is_left():
    """Near a side wall, that side of the screen is all wall."""
    above_horizon = [episode(DOOM, action)[0][60, 10:25].astype(int) for action in (1, 2)]
    brown = [(view[..., 0] - view[..., 2]) for view in above_horizon]
    assert (
        brown[0][:, :20].mean() > brown[0][:, -20:].mean() + 10
        and brown[1][:, :20].mean() < brown[1][:, -20:].mean() - 10
    )


def test_frame_skip_still_counts_tics_and_the_time_limit_truncates(monkeypatch):
    frames, total, _ = episode(DOOM, frame_skip=4)
    assert total == episode(DOOM)[1] and len(frames) == -(-total // 4)
    monkeypatch.setattr("phenogym.envs.doom.simulation.TICS", 30)
    assert episode(DOOM, frame_skip=4)[1:] == (30, (False, True))


def test_closing_or_stopping_workers_leaves_nothing(in_tmp, monkeypatch):
    """Nor is a file made in the working or home folder for a moment, so both may be read-only."""
    shut_down()
    monkeypatch.setenv("HOME", str(in_tmp))
    changed = in_tmp.stat().st_mtime_ns
    with gym.make(DOOM, **quick(DOOM)) as env:
        env.reset()
        engines = engines_under(psutil.Process())
    assert_cleared(engines)
    returns = [phenogym.evaluate(lambda _: 0, DOOM, 4, workers=n, env_kwargs=quick(DOOM)).returns for n in (1, 2, 2)]
    assert returns[0].tolist() == returns[1].tolist() == returns[2].tolist()
    engines = engines_under(psutil.Process())
    assert len(engines) <= 2
    shut_down()
    assert_cleared(engines)
    assert in_tmp.stat().st_mtime_ns == changed


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_nothing_outlives_a_killed_owner(tmp_path, kill):
    environment = os.environ | {"HOME": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", OWNER], cwd=tmp_path, env=environment, stdout=subprocess.PIPE, start_new_session=True
    ) as owner:
        assert owner.stdout.readline().strip() == b"started"
        engines = engines_under(psutil.Process(owner.pid))
        kill(owner.pid, signal.SIGKILL)
    assert_cleared(engines)
    assert not list(tmp_path.iterdir())


def test_nothing_outlives_an_owner_killed_while_its_engine_starts(tmp_path):
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=tmp_path, start_new_session=True) as owner:
        engines = {}
        wait_until(lambda: engines.update(engines_under(psutil.Process(owner.pid))) or engines)
        os.killpg(owner.pid, signal.SIGKILL)
    [files] = engines.values()
    assert len(files) >= 3
    wait_until(lambda: not any(path.exists() for path in files), 20)


def test_a_crashed_engine_is_replaced_and_leaves_nothing():
    killed = {}

    def sabotage(observation):
        if not killed:
            killed.update(engines_under(psutil.Process()))
            for engine in killed:
                engine.kill()
        return 0

    shut_down()
    assert phenogym.evaluate(sabotage, DOOM, 1, env_kwargs=quick(DOOM)).mean == episode(DOOM)[1]
    assert_cleared(killed)


def test_a_call_that_waits_for_a_dead_engine_is_left_behind(monkeypatch):
    """As when the engine is killed while it holds the lock of a queue."""
    killed, act, never = {}, Engine.act, threading.Event()

    def act_or_hang(engine, *arguments):
        if not killed:
            killed.update(engines_under(psutil.Process()))
            engine._call(lambda: [process.kill() for process in killed] and never.wait())
        return act(engine, *arguments)

    shut_down()
    expected = episode(DOOM)[1]
    monkeypatch.setattr(Engine, "act", act_or_hang)
    monkeypatch.setattr("phenogym.envs.doom.caller.PATIENCE", 0.5)
    assert phenogym.evaluate(lambda _: 0, DOOM, 1, env_kwargs=quick(DOOM)).mean == expected
    assert_cleared(killed)


def test_nothing_outlives_a_sigterm_to_every_process_of_a_job(tmp_path):
    script = f"import phenogym; phenogym.evaluate(lambda _: 0, '{DOOM}', 10_000, workers=2, env_kwargs={quick(DOOM)})"
    environment = os.environ | {"TMPDIR": str(tmp_path)}

    def job():  # the guardians are no longer among the owner's descendants
        named = [
            one for one in psutil.process_iter(["cmdline"]) if str(tmp_path) in " ".join(one.info["cmdline"] or ())
        ]
        return {psutil.Process(owner.pid), *psutil.Process(owner.pid).children(recursive=True), *named}

    def has_started():
        engines.update(engines_under(psutil.Process(owner.pid)))
        return sum(len(files) == 4 for files in engines.values()) == 2

    with subprocess.Popen([sys.executable, "-c", script], env=environment, stderr=subprocess.DEVNULL) as owner:
        engines = {}
        wait_until(has_started)
        processes = job()
        assert sum("guardian.py" in " ".join(one.cmdline()) for one in processes if not is_gone(one)) == 2
        for process in processes:
            process.terminate()
    assert_cleared(engines)
    wait_until(lambda: all(map(is_gone, processes)) and not list(tmp_path.iterdir()), 20)


@pytest.mark.parametrize("options", [{}, {"frame_skip": 2}, {"max_episode_steps": 50}])
def test_a_run_draws_only_the_tics_that_its_agent_sees_and_tests_on_all(options, monkeypatch, kept_engine, tmp_path):
    calls, act, options = [], Engine.act, {"resolution": "160x120"} | options
    monkeypatch.setattr(Engine, "act", lambda *arguments: calls.append(0) or act(*arguments))
    weights = np.zeros(3633)
    weights[-17] = 1  # always right, since what it sees of its face depends on the tics that are drawn
    policy = phenogym.policy_from_weights(weights, DOOM, "attention", settings={"repeat": 3})
    settings = {"sigma": 1e-6, "episodes": 1, "validation_episodes": 2, "test_episodes": 1, "validate_every": 1}
    run = phenogym.train(
        DOOM, start_from=policy, generations=1, population=4, settings=settings, env_kwargs=options,
        out=tmp_path / "run", report=False,
    )  # fmt: skip
    tested, [record] = run.test.lengths.sum(), run.history
    assert record["steps"] / 3 <= len(calls) - tested < record["steps"] / 3 + 8
    plain = phenogym.evaluate(policy, DOOM, 2, FIRST_VALIDATION_SEED, env_kwargs=options)
    assert record["champion"] == plain.mean


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "vizdoom", None)
    with pytest.raises(phenogym.InputError, match=r'pip install "phenogym\[doom\]"'):
        gym.make(DOOM)
