"""Machines, terminals and disks that are not as we would like them."""

import errno
import json
import os
import subprocess
import sys

import pytest

import phenogym
from phenogym import EvaluationError, InputError, cli
from tests.helpers import COMMAND, MAZE

BRIEF = {"generations": 3, "population": 4, "early_stop": False, "env_kwargs": {"max_episode_steps": 3}}


def test_kernels_run_where_no_folder_can_hold_their_cache(tmp_path):
    code = "from numba.core import caching; caching.CacheImpl._locator_classes = []\n"
    code += "from phenogym.agents.hyperneat.painting import np, normalise\n"
    code += "normalise(weights := np.ones((2, 1), 'f4'), 1); print(weights.sum())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1.0\n"


def test_output_in_a_narrow_encoding():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"initial_scale" in subprocess.check_output([*COMMAND, "list", "mlp"], env=narrow)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_policy_or_a_fitness_function_that_exits_is_an_error(in_tmp, workers):
    with pytest.raises(EvaluationError, match="SystemExit"):
        phenogym.evaluate(lambda _: sys.exit(0), MAZE, 2, workers=workers)
    with pytest.raises(EvaluationError, match="SystemExit"):
        phenogym.evolve(lambda _: sys.exit(0), 1, 1, workers=workers)


@pytest.mark.parametrize("name", ["patience", "stagnation", "validate_every"])
def test_a_number_too_large_for_a_kernel_is_refused(in_tmp, name):
    with pytest.raises(InputError, match=f"{name}.*too large"):
        phenogym.train(MAZE, settings={name: 10**30})


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_folder_whose_name_is_not_unicode(tmp_path):
    run = phenogym.train(MAZE, out=tmp_path / os.fsdecode("café".encode("latin-1")), **BRIEF)
    phenogym.train(MAZE, start_from=run.folder, out=tmp_path / "next", **BRIEF)
    assert len(phenogym.compare_runs(run.folder, out=tmp_path / "page").runs) == 1


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("history", lambda lines: [lines[0], *lines], "doubled"),
        ("history", lambda lines: [lines[0] | {"steps": "many"}, *lines[1:]], "damaged at line 1"),
        ("timings", lambda lines: [lines[0] | {"breeding": None}, *lines[1:]], "other than a number"),
    ],
    ids=range(3),
)
def test_an_edited_log_is_refused_and_left_as_it_is(tmp_path, name, change, message):
    phenogym.train(MAZE, out=tmp_path, report=False, **BRIEF)
    path = tmp_path / f"{name}.jsonl"
    text = "".join(json.dumps(line) + "\n" for line in change(list(map(json.loads, path.read_text().splitlines()))))
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        phenogym.resume(tmp_path, generations=4)
    assert path.read_text() == text


def test_a_full_disk_names_the_file_and_the_way_on(in_tmp, monkeypatch):
    def fsync(descriptor):
        if (history := in_tmp / "run/history.jsonl").exists() and history.read_text().count("\n") > 1:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(phenogym.PhenogymError, match=r"No space.*history.jsonl.*phenogym resume run"):
        cli.app(["train", MAZE, "--out", "run", "--workers", "1", "--set", "checkpoint_every=0"], standalone_mode=False)


def test_a_bug_of_ours_is_not_called_damage(monkeypatch):
    monkeypatch.setattr("phenogym.interface._rebuild", lambda: None)
    with pytest.raises(InputError, match="bug in phenogym") as raised:
        phenogym.load_policy("zoo:maze-neat")
    assert "damaged" not in str(raised.value)


def test_a_run_records_what_made_it_and_what_resumed_it(tmp_path):
    phenogym.train(MAZE, out=tmp_path, report=False, **BRIEF)
    phenogym.resume(tmp_path, generations=4, report=False)
    first, second = map(json.loads, (tmp_path / "provenance.jsonl").read_text().splitlines())
    assert (first["generation"], second["generation"]) == (0, 3) and sys.orig_argv[0] in first["command"]
    assert first["versions"]["numpy"] == sys.modules["numpy"].__version__ and len(first["cpu"].split()) == 2
