import json
import re
import tomllib

import numpy as np
import pytest

import phenogym
from phenogym import InputError, resume, train
from phenogym.runs.folder import RunFolder
from phenogym.runs.report import write_report
from phenogym.tasks.seeds import FIRST_VALIDATION_SEED
from tests.envs.test_maze import ROOM
from tests.helpers import MAZE, Toy

SMALL = {"population": 10, "generations": 3, "report": False}


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_hard_maze_is_solved_and_reported(tmp_path):
    run = train(MAZE, "neat-recurrent", out=tmp_path)
    assert run.solved and run.test.returns.tolist() == [10]
    assert [record["generation"] for record in run.history] == list(range(1, len(run.history) + 1))
    assert run.history[0]["steps"] == 150 * 455
    assert all(timing["evaluation"] > 0 < timing["breeding"] for timing in RunFolder(tmp_path).read_timings())
    page = (tmp_path / "report.html").read_text()
    assert [source[:14] for source in re.findall(r'(?:src|href)="(.*?)"', page)].count("data:image/png") == 4
    assert "data:image/gif" in page and "http" not in re.sub(r'src=".*?"', "", page)


def test_cartpole_is_solved_with_defaults(tmp_path):
    run = train("CartPole-v1", workers=2, out=tmp_path, report=False)
    assert run.solved and run.test.mean >= 475


def test_training_validation_and_test_seeds_are_apart(tmp_path):
    run = train("Toy-v0", env_kwargs={"reward": "seed"}, out=tmp_path, **SMALL)
    assert (run.test.returns / 3).tolist() == list(range(100))
    assert {record["champion"] / 3 for record in run.history} == {FIRST_VALIDATION_SEED + 9.5}
    assert len({record["best"] for record in run.history if record["best"] / 3 > FIRST_VALIDATION_SEED + 100}) == 3


def test_the_champion_is_the_one_that_was_validated(tmp_path):
    run = train("Toy-v0", settings={"validation_share": 1}, out=tmp_path, **SMALL)
    assert phenogym.evaluate(run.champion, "Toy-v0", 20, FIRST_VALIDATION_SEED).mean == run.history[-1]["champion"]


def test_patience_cuts_off_training_episodes_only(tmp_path):
    settings = {"patience": 2, "episodes": 1, "validation_episodes": 1, "validate_every": 5}
    run = train("Toy-v0", env_kwargs={"reward": "inaction"}, settings=settings, out=tmp_path, **SMALL)
    assert [record["steps"] for record in run.history] == [1000 + 10 * 2 + 3, 1043, 1063]  # after the random play
    assert set(run.test.lengths) == {3}


def test_the_last_generation_challenges_without_changing_a_longer_run(tmp_path):
    arguments = {"settings": {"validate_every": 10, "validation_episodes": 3, "test_episodes": 3}, "report": False}
    short = train("Toy-v0", "mlp", generations=9, population=10, out=tmp_path / "a", **arguments)
    assert short.test.mean > short.history[-1]["champion"] + 0.3
    assert resume(tmp_path / "a", report=False).test.mean == short.test.mean
    whole = train("Toy-v0", "mlp", generations=12, population=10, out=tmp_path / "b", **arguments)
    assert resume(tmp_path / "a", generations=12, report=False).history == whole.history
    assert (tmp_path / "a/champion.npz").read_bytes() == (tmp_path / "b/champion.npz").read_bytes()


def test_a_report_survives_a_failed_replay_and_damaged_extras(tmp_path, monkeypatch):
    monkeypatch.setattr(Toy, "metadata", {"render_modes": ["rgb_array"]})  # but it takes no render_mode
    train("Toy-v0", "hyperneat", generations=2, population=6, out=tmp_path)
    (tmp_path / "timings.jsonl").write_text("oops\n")
    resume(tmp_path, generations=3, report=False)
    (tmp_path / "checkpoint.npz").write_text("oops")
    write_report(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "There is no replay" in page and "checkpoint.npz is damaged" in page and "Learning curve" in page


def test_constant_fitness_uses_its_budget_and_saves_a_champion(tmp_path):
    run = train("Toy-v0", env_kwargs={"reward": "constant"}, out=tmp_path, **SMALL | {"generations": 40})
    assert len(run.history) == 40 and phenogym.load_policy(tmp_path).act([0, 0]).shape == (1,)


def test_nan_fitness_is_counted_and_the_log_stays_strict_json(tmp_path):
    run = train("Toy-v0", env_kwargs={"reward": "nan-if-high"}, out=tmp_path, generations=8, population=40)
    assert run.history[0]["failures"] > 0 and np.isfinite(run.history[-1]["best"])
    assert "NaN" not in (tmp_path / "history.jsonl").read_text() + (tmp_path / "result.json").read_text()


def test_settings_override_each_other_in_order(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("population = 7\nadd_node = 0.5\nadd_link = 0.5\nseed = 3\n[env_kwargs]\nsensor_noise = 0.1\n")
    first = train(MAZE, config=config, settings={"add_link": 0.25, "population": 8}, out=tmp_path / "a", **SMALL)
    stored = tomllib.loads((tmp_path / "a/config.toml").read_text())
    assert [stored[key] for key in ("population", "add_node", "add_link", "seed")] == [10, 0.5, 0.25, 3]
    assert stored["env_kwargs"] == {"sensor_noise": 0.1}
    assert train(MAZE, config=tmp_path / "a/config.toml", out=tmp_path / "b", report=False).history == first.history


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": "neet"}, "Did you mean 'neat'"),
        ({"settings": {"populaton": 5}}, "Did you mean 'population'"),
        ({"settings": {"add_node": 1.5}}, "add_node = 1.5: should be less than or equal to 1"),
        ({"settings": {"episodes": True}}, "not a switch"),
        ({"settings": {"target": True}}, "not a switch"),
        ({"settings": {"neat": {"add_node": 0.1}}}, "top of the file"),
        ({"settings": {"layout": "hard"}}, "--env-set"),
        ({"population": 1}, "greater than or equal to 2"),
        ({"seed": -1}, "seed"),
        ({"workers": 0}, "workers"),
        ({"config": "absent.toml"}, "absent.toml"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        train(MAZE, out=tmp_path / "run", **arguments)
    assert not (tmp_path / "run").exists()


def test_occupied_folders_are_left_alone(tmp_path):
    train(MAZE, out=tmp_path / "run", **SMALL)
    before = snapshot(tmp_path / "run")
    for out, message in ((tmp_path / "run", "already holds a run"), (tmp_path, "not an empty folder")):
        with pytest.raises(InputError, match=message):
            train(MAZE, out=out, **SMALL)
    with RunFolder(tmp_path / "run").locked(), pytest.raises(InputError, match="Another process"):
        resume(tmp_path / "run", generations=5)
    assert snapshot(tmp_path / "run") == before


def test_default_folders_never_collide(in_tmp):
    assert [train(MAZE, **SMALL).folder.name for _ in range(2)] == ["HardMaze-neat-seed0", "HardMaze-neat-seed0-2"]


def test_resume_refuses_by_name_what_would_invalidate_the_state(tmp_path):
    train(MAZE, out=tmp_path, **SMALL)
    before = snapshot(tmp_path)
    with pytest.raises(InputError, match="another population: it was 10"):
        resume(tmp_path, settings={"population": 11})
    with pytest.raises(InputError, match="has done 3 generations"):
        resume(tmp_path, generations=2)
    assert snapshot(tmp_path) == before
    (tmp_path / "config.toml").write_bytes(before["config.toml"].replace(b"seed = 0", b"seed = 1"))
    with pytest.raises(InputError, match="another seed"):
        resume(tmp_path, generations=4)


def test_a_solved_run_stays_finished_unless_asked(tmp_path):
    assert len(train(MAZE, settings={"target": 0}, out=tmp_path, **SMALL).history) == 1
    assert len(resume(tmp_path, generations=5, report=False).history) == 1
    assert len(resume(tmp_path, early_stop=False, report=False).history) == 5


def test_a_run_outlives_its_maze_file_and_users_text_stays_text(tmp_path):
    (tmp_path / "room.toml").write_text(ROOM)
    train(MAZE, env_kwargs={"layout": tmp_path / "room.toml"}, early_stop=False, out=tmp_path / "run", **SMALL)
    (tmp_path / "room.toml").unlink()
    assert len(resume(tmp_path / "run", generations=4, report=False).history) == 4
    config = tmp_path / "run/config.toml"
    config.write_text(config.read_text().replace(MAZE, "<script>alert(1)</script>"))
    write_report(tmp_path / "run")
    page = (tmp_path / "run/report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert json.loads((tmp_path / "run/result.json").read_text())["generations"] == 4
