import json
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phenogym
from phenogym import InputError
from phenogym.agents import register_agent
from phenogym.interface import Reading
from tests.fixtures import spaces  # which registers what some stored runs need
from tests.helpers import ACTING, QUADRUPED
from tests.runs.test_evolve import xor
from tests.test_variation import Speller

FIXTURES = Path(__file__).parent.parent / "fixtures"
RUN = FIXTURES / "format-1/neat-recurrent"
TABLE = phenogym.Examples([[0.1, 0.9], [0.5, 0.2], [0.8, 0.6], [0.3, 0.4]], [10.5, 20, 35, 15], hold_back=0.25)
CODE = {"function": {"fitness": xor}, "table": {"fitness": TABLE}, "wrapped": {"wrappers": [spaces.Halved]}}


def rewritten(path, change):
    """A copy of the stored champion, after `change(header, arrays)`."""
    with np.load(RUN / "champion.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays.pop("header").tobytes())
    change(header, arrays)
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return path


@pytest.mark.parametrize(
    "stored", sorted(FIXTURES.glob("format-*/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_stored_runs_open_whole(tmp_path, stored):
    register_agent(Speller)
    folder = shutil.copytree(stored, tmp_path / "run")
    policy, expected = phenogym.load_policy(folder), json.loads((folder / "actions.json").read_text())
    actions = [policy.act(np.array(observation, np.float32)) for observation in expected["observations"]]
    np.testing.assert_allclose(actions, expected["actions"], atol=1e-4)
    before = (folder / "history.jsonl").read_text()
    given_as_code = CODE.get(stored.name, {})
    assert len(phenogym.resume(folder, generations=5, report=False, **given_as_code).history) == 5
    assert (folder / "history.jsonl").read_text().startswith(before)


def test_a_stored_population_opens_whole():
    stored = FIXTURES / "format-2/function"
    saved, run = phenogym.Population.load(stored / "population.npz"), phenogym.load_run(stored)
    assert (saved.generation, len(saved), saved.best_fitness) == (3, 6, run.history[-1]["champion"])
    assert list(map(xor, saved.ask())) == list(map(xor, run.population.ask()))


def test_a_run_of_format_1_keeps_its_reading_of_spaces_and_its_defaults(tmp_path):
    for name in ("channels-first", "cartpole"):
        folder = shutil.copytree(FIXTURES / "format-1" / name, tmp_path / name)
        for generations in (4, 5):  # the second time from a file of the present format
            agent = phenogym.resume(folder, generations=generations, report=False).population.ask()[0].agent
            assert (agent.interface.reading, agent.scaling) == (
                Reading(far_actions=False, frame_stacks=False, action_masks=False, origins=False),
                None,
            )
    stored = FIXTURES / "format-1/cartpole"
    again = phenogym.train("CartPole-v1", config=stored / "config.toml", out=tmp_path / "again", report=False)
    assert again.history[0]["steps"] == phenogym.load_run(stored).history[0]["steps"]


def test_a_comparison_of_format_1_grows_under_its_own_defaults(tmp_path):
    out = shutil.copytree(FIXTURES / "comparison-1", tmp_path / "out")
    settings = {"population": 6, "hidden": 2, "test_episodes": 2, "validation_episodes": 2}
    runs = phenogym.compare("mlp", "CartPole-v1", seeds=2, steps=600, settings=settings, out=out).results["runs"]
    old, new = (phenogym.load_run(out / f"CartPole-v1/mlp/seed-{seed}").champion.agent for seed in (0, 1))
    assert len(runs) == 2 and old.settings == new.settings and (new.settings.search, new.scaling) == ("sep-cma", None)


def test_a_run_on_a_retired_id_opens_and_can_be_started_from_but_says_what_to_play(tmp_path):
    folder = shutil.copytree(FIXTURES / "retired-2/quadruped", tmp_path / "old")
    run, expected = phenogym.load_run(folder), json.loads((folder / "actions.json").read_text())
    actions = [run.champion.act(np.array(observation, np.float32)) for observation in expected["observations"]]
    np.testing.assert_allclose(actions, expected["actions"], atol=1e-4)
    assert run.history and len(run.population) and "Learning curve" in run.figures()
    assert phenogym.compare_runs(folder, out=tmp_path / "compared").runs[0]["test_return"] == run.test.mean
    for play in (phenogym.resume, phenogym.watch, lambda _: phenogym.evaluate(run.champion, run.champion.env_id)):
        with pytest.raises(InputError, match="Use phenogym/Quadruped-v1"):
            play(folder)
    arguments = {"env_kwargs": {"max_episode_steps": 5}, "out": tmp_path / "new", "report": False}
    assert phenogym.train(QUADRUPED, start_from=folder, generations=1, **arguments).champion.name == "hyperneat"


def test_a_run_of_format_2_goes_on_under_the_options_that_it_trained_with(tmp_path):
    stored = FIXTURES / "format-2/training-options"
    again = phenogym.train(
        phenogym.load_policy(stored).env_id, config=stored / "config.toml", out=tmp_path, report=False
    )
    assert again.history[0]["mean"] == pytest.approx(phenogym.load_run(stored).history[0]["mean"], rel=0.01)


def test_every_agent_has_a_stored_run():
    assert {path.name for path in FIXTURES.glob("format-*/*")} >= set(ACTING)


@pytest.mark.parametrize("name", ["checkpoint.npz", "history.jsonl", "config.toml"])
@pytest.mark.parametrize("damage", ["cut", "garbage", "missing"])
def test_a_damaged_run_is_named_and_left_alone(tmp_path, name, damage):
    folder = shutil.copytree(RUN, tmp_path / "run")
    data = (folder / name).read_bytes()
    (folder / name).write_bytes(data[: len(data) // 3] if damage == "cut" else b"\xff\x00oops\n" * 9)
    if damage == "missing":
        (folder / name).unlink()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match=name) as caught:
        phenogym.resume(folder, generations=5)
    assert "\n" not in str(caught.value)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(format_version=99), "Upgrade phenogym"),
        (lambda header, _: header.update(kind="checkpoint"), "holds a checkpoint"),
        (lambda header, _: header.update(agent="os:system"), "Unknown agent"),
        (lambda header, _: header["interface"]["observation_space"].update(shape=[10**6] * 2), "over the limit"),
        (lambda _, arrays: arrays["genome.links"]["source"].fill(10**6), "not there"),
        (lambda _, arrays: arrays["genome.links"]["weight"].fill(np.nan), "out of range"),
        (lambda _, arrays: arrays["genome.link_starts"].fill(7), "overlap"),
        (lambda _, arrays: arrays.update(extra=np.array([print], object)), "allow_pickle"),
    ],
)
def test_unsound_policy_files_are_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        phenogym.load_policy(rewritten(tmp_path / "policy.npz", change))


def test_an_oversized_file_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("phenogym.storage.archives.MAX_UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(2**21))
    with pytest.raises(InputError, match="more than the limit"):
        phenogym.load_policy(tmp_path / "big.npz")


def test_a_stored_id_cannot_import_a_module(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run")
    config = folder / "config.toml"
    config.write_text(config.read_text().replace("phenogym/HardMaze-v0", "this:Zen-v0"))
    with pytest.raises(InputError, match="--env MODULE:Zen-v0"):
        phenogym.resume(folder)
    assert "this" not in sys.modules


@given(place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255))
def test_a_changed_byte_is_harmless_or_refused(tmp_path_factory, place, byte):
    data = bytearray((RUN / "champion.npz").read_bytes())
    data[int(place * len(data))] = byte
    path = tmp_path_factory.getbasetemp() / "changed.npz"
    path.write_bytes(data)
    try:
        loaded = phenogym.load_policy(path)
    except InputError as error:
        assert "changed.npz" in str(error)
    else:
        assert loaded.genome.links.tobytes() == phenogym.load_policy(RUN).genome.links.tobytes()
