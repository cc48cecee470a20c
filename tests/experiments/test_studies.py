import csv
import shutil

import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.config.presets import Preset
from phenogym.experiments.declaration import Budget, Study, load_study, study_names
from phenogym.experiments.folder import StudyFile
from phenogym.experiments.runner import check_arms, run_study
from phenogym.experiments.study_page import write_summary
from phenogym.reports.comparison import comparison
from phenogym.reports.publishing import as_markdown
from phenogym.tasks.task import Task
from tests.digits.test_data import few_digits
from tests.helpers import MAZE, cli, config_for, quick, small
from tests.runs.test_files import FIXTURES
from tests.systems.test_architectures import made_up_table

BRIEF = (
    {f"{kind}-convnet": {"epochs": 1} for kind in ("hypernetwork", "direct")}
    | {
        "dppn-autoencoder": {"generations": 1, "learning_steps": 2},
        "direct-autoencoder": {"steps": 2},
        "cells-for-digits": {"evaluations": 3, "population": 2, "training": {"updates": 1}},
        "merged-specialists": {"evaluations": 4, "updates": 4},
        "hidden-velocities": {"generations": 1, "population": 4, "validation_episodes": 2, "test_episodes": 2},
        "prescriptors": {"regions": 6, "generations": 1, "test_regions": 2},
    }
    | {
        f"cell-for-{task}": {"generations": 1, "population": 2, "training": {"updates": 1, "units": 2}}
        for task in ("text", "copying")
    }
)
OWN = f"""
title = "Mine | <i>"
env = "{MAZE}"
metrics = ["return", "noisy"]
arms.small = {{ agent = "neat", settings.population = 4, env_kwargs.max_episode_steps = 9 }}
arms.chance = {{ agent = "random", env_kwargs.max_episode_steps = 9 }}
budgets.only = {{ seeds = 2, settings.generations = 1 }}
probes.noisy = {{ env_kwargs.sensor_noise = 0.1 }}
claims = [
    {{ text = "It | wins", arm = "small", beats = "chance" }},
    {{ text = "Even so", metric = "noisy", arm = "chance", at_least = 1 }},
]
"""


def short_text(folder):
    (folder / "text.txt").write_text(" ".join(map(str, range(400))))
    return folder / "text.txt"


def tiny(name):
    study = load_study(name)
    trained = {arm.agent_name for arm in study.arms.values() if arm.trains}
    settings = {"generations": 1 if len(study.arms) > 8 else 3, "validation_episodes": 2, "test_episodes": 2}
    by_agent = {agent: small(agent) for agent in trained}
    budget = Budget(seeds=2, trials=5, control_episodes=1, settings=settings, by_agent=by_agent, by_experiment=BRIEF)
    short = {"max_episode_steps": 10} if len(study.arms) > 6 or study.groups().keys() != {""} else {}
    arms = {}
    for key, arm in study.arms.items():
        cheap = short | quick(arm.env or study.env or MAZE)
        if "body" in arm.env_kwargs:  # which needs the whole grid
            cheap.pop("size", None)
        arms[key] = arm.model_copy(update={"seeds": None, "env_kwargs": arm.env_kwargs | cheap})
    probes = {key: probe.model_copy(update={"episodes": 1}) for key, probe in study.probes.items()}
    return study.model_copy(update={"budgets": {"tiny": budget}, "arms": arms, "probes": probes})


@pytest.mark.parametrize("name", study_names())
def test_every_study_has_valid_budgets_and_runs_to_a_page(tmp_path, tmp_path_factory, kept_engine, name):
    declared = load_study(name)
    assert len(declared.method) > 100 and list(declared.budgets) == ["quick", "laptop", "paper"]
    for budget in declared.budgets.values():
        for arm in {(arm.env, arm.agent): arm for arm in declared.arms.values() if arm.trains}.values():
            task = Task.resolve(arm.env or declared.env, arm.env_kwargs)
            config_for(task, arm.agent, budget.settings_of(arm))
    data = {"nasbench": made_up_table, "cells": short_text}.get(name, few_digits)(tmp_path_factory.mktemp("data"))
    rows = run_study(tiny(name).model_copy(update={"data": str(data)}), "tiny", tmp_path, workers=1)
    assert not [row["failed"] for row in rows if "failed" in row]
    page = write_summary(name, tiny(name), "tiny", rows, tmp_path).read_text()
    assert all(as_markdown(claim.text) in page for claim in declared.claims)
    assert "**reproduced**" not in page  # two seeds cannot show that
    table = list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))
    measure = "return" if "return" in rows[0] else declared.metrics[0]
    assert [float(line[measure]) for line in table] == [row[measure] for row in rows]
    assert len(table) == 2 * len(declared.arms) and (tmp_path / f"{name}.png").exists()


def test_an_interrupted_parallel_study_resumes_to_the_same_rows(tmp_path):
    def stop(done, total, row):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(tiny("maze"), "tiny", tmp_path / "cut", 2, stop)
    finished = {path: path.stat().st_mtime_ns for path in (tmp_path / "cut").glob("*/*/result.json")}
    checkpoints = {
        path.with_name("checkpoint.npz"): path.with_name("checkpoint.npz").stat().st_mtime_ns for path in finished
    }
    resumed, whole = (run_study(tiny("maze"), "tiny", tmp_path / out, n) for out, n in (("cut", 2), ("whole", 1)))
    assert resumed == whole
    assert checkpoints and all(path.stat().st_mtime_ns == time for path, time in checkpoints.items())
    with pytest.raises(InputError, match="another study"):
        run_study(tiny("novelty"), "tiny", tmp_path / "cut", 1)


def test_a_study_that_is_under_way_cannot_be_begun_again(tmp_path):
    def again(done, total, row):
        with pytest.raises(InputError, match="Another process is working"):
            run_study(tiny("novelty"), "tiny", tmp_path, workers=1)

    rows = run_study(tiny("novelty"), "tiny", tmp_path, 1, again)
    assert rows and run_study(tiny("novelty"), "tiny", tmp_path, 1) == rows


def test_recovery_is_measured_on_the_damaged_robot(tmp_path):
    study = tiny("damage")
    arms = {name: arm for name, arm in study.arms.items() if "champion" in (name, arm.after)}
    rows = {row["arm"]: row for row in run_study(study.model_copy(update={"arms": arms}), "tiny", tmp_path, 1)}
    options = arms["unchanged"].env_kwargs | {"fault_seed": 1}
    damaged = phenogym.evaluate(phenogym.load_policy(tmp_path / "champion/seed-1"), study.env, 2, env_kwargs=options)
    assert rows["unchanged"]["return"] == damaged.mean != rows["champion"]["return"]
    assert rows["start-from"]["curve"][0] == [1, 2, 5]


def test_a_users_own_study_gets_verdicts(tmp_path):
    (tmp_path / "my study.toml").write_text(OWN.replace("\n", "\r\n"), "utf-8-sig")
    cli("study", "my study.toml", "--workers", 1, "--out", "out", cwd=tmp_path)
    page = (tmp_path / "out/my study.md").read_text()
    assert r"| It \| wins |" in page and "**inconclusive**" in page and "**not tested" in page and "<i>" not in page
    assert all((tmp_path / f"out/my study{end}").exists() for end in (".svg", ".pdf", ".tex", "-curves.csv"))
    (tmp_path / "my study.toml").unlink()
    (tmp_path / "out/my study.md").unlink()
    cli("study", "out", "--workers", 1, cwd=tmp_path)
    assert (tmp_path / "out/my study.md").read_text() == page


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('beats = "chance"', 'beats = "chanse"', "Did you mean 'chance'"),
        ('metric = "noisy"', 'metric = "noisey"', "Did you mean 'noisy'"),
        (", at_least = 1", "", "exactly one of beats, at_least and at_most"),
        ("arms.small", 'arms."../up"', "names a folder"),
        ("settings.population", "settings.populaton", "The arm small: .*population"),
        ("sensor_noise", "sensor_nose", "The arm small: .*sensor_noise"),
        ('"phenogym/', '"os:phenogym/', "cannot import"),
        ("env_kwargs.sensor_noise = 0.1", 'info = "is_sucess"', "Did you mean 'is_success'"),
        ("seeds = 2", "seeds = 0", "seeds"),
        ("at_least = 1", "at_least = 1, within = 1", "Give it beats"),
        ('beats = "chance"', 'beats = "chance", needs_effect = "noisy"', "kept = true"),
    ],
)
def test_a_mistake_in_such_a_study_is_refused_before_any_run(tmp_path, old, new, message):
    (tmp_path / "own.toml").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=message):
        check_arms(load_study(str(tmp_path / "own.toml")), "only")


def test_a_changed_probe_of_a_pretrained_policy_is_measured_again(tmp_path):
    def probed(noise):
        probes = {"noisy": {"env_kwargs": {"sensor_noise": noise}, "kept": True}}
        table = {"arms": {"zoo": {"agent": "zoo:maze-neat"}}, "budgets": {"one": {"seeds": 1}}, "probes": probes}
        return run_study(Study.parse(table | {"title": ""}), "one", tmp_path, 1)[0]["noisy"]

    assert probed(0) == 1 > probed(1)


@pytest.mark.parametrize(("count", "panels_by_row"), [(2, [3]), (6, [1, 6])])
def test_many_shares_get_a_row_of_the_figure_to_themselves(count, panels_by_row):
    shares = [f"kept {number}" for number in range(count)]
    panels = {metric: {"arm": np.array([0.4, 0.6])} for metric in ["return", *shares]}
    figure = comparison({"group": ("steps", {}, panels)}, alike=(), shares=shares)
    assert [len(row.axes) for row in figure.subfigs] == panels_by_row


def test_a_race_between_runs_that_never_stop_is_refused(tmp_path):
    text = OWN.replace('beats = "chance"', 'beats = "chance", metric = "steps"')
    (tmp_path / "own.toml").write_text(text.replace("settings.generations = 1", "settings.early_stop = false"))
    with pytest.raises(InputError, match="Leave out early_stop"):
        check_arms(load_study(str(tmp_path / "own.toml")), "only")


def test_an_arm_keeps_its_settings_when_our_defaults_change(tmp_path, monkeypatch):
    (tmp_path / "own.toml").write_text(OWN)
    study, out = load_study(str(tmp_path / "own.toml")), tmp_path / "out"
    before = run_study(study, "only", out, 1, name="own.toml")
    assert StudyFile.read(out).study(out) == study
    monkeypatch.setattr("phenogym.config.resolving.preset_for", lambda *_: Preset("later", {"add_node": 0.9}, {}))
    more = study.model_copy(update={"budgets": {"only": Budget(seeds=3, settings={"generations": 1})}})
    assert run_study(more, "only", out, 1)[:4] == before
    assert len({phenogym.load_policy(run).agent.settings for run in out.glob("small/*")}) == 1


def test_a_study_of_format_2_opens_and_grows(tmp_path):
    out = shutil.copytree(FIXTURES / "study-2", tmp_path / "out")
    arm = {
        "agent": "neat",
        "settings": {"population": 4, "weight_mutation_rate": 0.5},
        "env_kwargs": {"max_episode_steps": 9},
    }
    table = {"title": "Mine", "env": MAZE, "budgets": {"only": {"seeds": 2, "settings": {"generations": 1}}}}
    with pytest.raises(InputError, match=r"weight_mutation_rate = 0\.5"):
        run_study(Study.parse(table | {"arms": {"small": arm | {"settings": {"population": 4}}}}), "only", out, 1)
    old, new = run_study(Study.parse(table | {"arms": {"small": arm}}), "only", out, 1)
    assert (
        old["return"] == pytest.approx(phenogym.load_run(FIXTURES / "study-2/small/seed-0").test.mean)
        and new["seed"] == 1
    )


def test_a_study_from_before_atari_pooled_frames_grows_under_the_frames_that_it_had(tmp_path):
    out = shutil.copytree(FIXTURES / "study-atari-2", tmp_path / "out")
    settings = {"generations": 1, "population": 2, "validation_episodes": 1, "test_episodes": 1}
    arms = {"neat": {"agent": "neat", "env_kwargs": {"game": "freeway", "max_frames": 80}}}
    for seeds in (1, 2):
        budgets = {"quick": {"seeds": seeds, "settings": settings}}
        study = Study.parse({"title": "Freeway", "env": "phenogym/Atari-v0", "arms": arms, "budgets": budgets})
        assert [row["generations"] for row in run_study(study, "quick", out, 1)] == [1] * seeds
    assert [phenogym.load_policy(run).env_kwargs["pooled_frames"] for run in out.glob("neat/*")] == [1, 1]


def test_other_test_labels_are_measured_again(tmp_path):
    rng = np.random.default_rng(0)
    images, labels = rng.integers(256, size=(60, 28, 28), dtype=np.uint8), np.zeros(60, int)
    table = {"title": "", "data": str(tmp_path / "digits.npz"), "budgets": {"one": {"seeds": 1}}}
    study = Study.parse(table | {"arms": {"net": {"experiment": "direct-convnet", "settings": {"epochs": 3}}}})
    accuracies = []
    for test_labels in (labels, labels + 1):
        np.savez(study.data, x_train=images, y_train=labels, x_test=images, y_test=test_labels)
        accuracies.append(run_study(study, "one", tmp_path / "out", 1)[0]["accuracy"])
    assert accuracies == [1, 0]
