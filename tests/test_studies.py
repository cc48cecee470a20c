import csv
import shutil

import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.evaluation.task import Task
from phenogym.runs.config import RunConfig
from phenogym.studies.declaration import Budget, Claim, Study, load_study, study_names
from phenogym.studies.runner import check_arms, has_runs_of_format_1, run_study
from phenogym.studies.statistics import estimate, judge, judge_kept, values_of
from phenogym.studies.summary import write_summary
from phenogym.viz.comparison import comparison
from phenogym.viz.publishing import as_markdown
from tests.digits.test_data import few_digits
from tests.helpers import MAZE, cli, quick, small
from tests.runs.test_files import FIXTURES

BRIEF = {f"{kind}-convnet": {"epochs": 1} for kind in ("hypernetwork", "direct")} | {
    "dppn-autoencoder": {"generations": 1, "learning_steps": 2},
    "direct-autoencoder": {"steps": 2},
}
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


def tiny(name):
    study = load_study(name)
    trained = {arm.agent for arm in study.arms.values() if arm.trains}
    settings = {"generations": 1 if len(study.arms) > 8 else 3, "validation_episodes": 2, "test_episodes": 2}
    by_agent = {agent: small(agent) for agent in trained}
    budget = Budget(seeds=2, trials=5, control_episodes=1, settings=settings, by_agent=by_agent, by_experiment=BRIEF)
    short = {"max_episode_steps": 10} if len(study.arms) > 6 or study.groups().keys() != {""} else {}
    arms = {
        key: arm.model_copy(
            update={"seeds": None, "env_kwargs": arm.env_kwargs | short | quick(arm.env or study.env or MAZE)}
        )
        for key, arm in study.arms.items()
    }
    probes = {key: probe.model_copy(update={"episodes": 1}) for key, probe in study.probes.items()}
    return study.model_copy(update={"budgets": {"tiny": budget}, "arms": arms, "probes": probes})


def rows_of(metric, **arms):
    return [{"arm": arm, metric: value} for arm, values in arms.items() for value in values]


@pytest.mark.parametrize("name", study_names())
def test_every_study_has_valid_budgets_and_runs_to_a_page(tmp_path, tmp_path_factory, kept_engine, name):
    declared = load_study(name)
    assert len(declared.method) > 100 and list(declared.budgets) == ["quick", "laptop", "paper"]
    for budget in declared.budgets.values():
        for arm in {(arm.env, arm.agent): arm for arm in declared.arms.values() if arm.trains}.values():
            task = Task.resolve(arm.env or declared.env, arm.env_kwargs)
            RunConfig.for_task(task, arm.agent, budget.settings_of(arm))
    digits = str(few_digits(tmp_path_factory.mktemp("digits")))
    rows = run_study(tiny(name).model_copy(update={"data": digits}), "tiny", tmp_path, workers=1)
    assert not [row["failed"] for row in rows if "failed" in row]
    page = write_summary(name, tiny(name), "tiny", rows, tmp_path).read_text()
    assert all(as_markdown(claim.text) in page for claim in declared.claims)
    assert "**reproduced**" not in page  # two seeds cannot show that
    table = list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))
    assert [float(line["return"]) for line in table] == [row["return"] for row in rows]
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


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [(19, 9, "reproduced"), (9, 19, "not reproduced"), (20, 20, "not reproduced"), (16, 10, "inconclusive")],
)
def test_verdicts_on_shares(ours, theirs, verdict):
    rows = rows_of("solved", a=[1] * ours + [0] * (20 - ours), b=[1] * theirs + [0] * (20 - theirs))
    assert judge(Claim(text="", metric="solved", arm="a", beats="b", gap=0.5), rows).verdict == verdict


def test_intervals_match_worked_examples():
    # 56/70 − 48/80, worked from the Wilson intervals (0.6918, 0.8770) and (0.4905, 0.7004).
    rows = rows_of("solved", a=[1] * 56 + [0] * 14, b=[1] * 48 + [0] * 32)
    lead = judge(Claim(text="", metric="solved", arm="a", beats="b"), rows).estimate
    assert lead == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    median = estimate(values_of(rows_of("return", a=range(101)), "a", "return"), "return")
    assert median == pytest.approx((50, 40, 60), abs=1.5)  # the order statistics that bound a median


@pytest.mark.parametrize(("metric", "verdict"), [("return", "reproduced"), ("evaluations", "not reproduced")])
def test_more_return_is_better_and_more_evaluations_worse(metric, verdict):
    rows = rows_of(metric, a=range(20, 30), b=range(10))
    assert judge(Claim(text="", metric=metric, arm="a", beats="b"), rows).verdict == verdict


@pytest.mark.parametrize(("level", "verdict"), [(1, "reproduced"), (10, "inconclusive"), (19, "not reproduced")])
def test_verdicts_on_levels(level, verdict):
    assert judge(Claim(text="", metric="m", arm="a", at_least=level), rows_of("m", a=range(21))).verdict == verdict


def test_a_better_player_is_not_taken_for_a_more_robust_one():
    luck = np.random.default_rng(0).normal(1, 0.1, (4, 100))
    rows = [
        {"arm": arm, "return": score * plain, "bars": kept * barred / luck[place].mean()}
        for arm, score, kept, place in (("strong", 900, 0.6, 0), ("steady", 300, 0.95, 2))
        for plain, barred in luck[place : place + 2].T
    ]
    finding = judge_kept(Claim(text="", metric="bars", arm="strong", beats="steady"), rows)
    assert finding.verdict == "not reproduced" and finding.estimate.low < -0.35 < finding.estimate.high
    levels = [judge_kept(Claim(text="", metric="bars", arm="steady", at_least=bar), rows) for bar in (0.85, 0.95)]
    assert [one.verdict for one in levels] == ["reproduced", "inconclusive"]


def test_a_claim_is_not_tested_where_its_treatment_does_nothing():
    rows = rows_of("return", a=range(20, 30), b=range(10))
    claim = Claim(text="", arm="a", beats="b", needs_effect="faults")
    verdicts = [judge(claim, [*rows, {"arm": "c", "faults": kept}]).verdict for kept in (0.99, 0.5)]
    assert verdicts == ["not tested: a healthy champion keeps 99%", "reproduced"]


@pytest.mark.parametrize(("margin", "verdict"), [(20, "reproduced"), (10, "inconclusive"), (2, "not reproduced")])
def test_verdicts_on_being_no_further_behind_than_a_margin(margin, verdict):
    rows = rows_of("error", a=range(10, 20), b=range(10))
    assert judge(Claim(text="", metric="error", arm="a", beats="b", within=margin), rows).verdict == verdict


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


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('beats = "chance"', 'beats = "chanse"', "Did you mean 'chance'"),
        ('metric = "noisy"', 'metric = "noisey"', "Did you mean 'noisy'"),
        (", at_least = 1", "", "exactly one of beats and at_least"),
        ("arms.small", 'arms."../up"', "names a folder"),
        ("settings.population", "settings.populaton", "The arm small: .*population"),
        ("sensor_noise", "sensor_nose", "The arm small: .*sensor_noise"),
        ('"phenogym/', '"os:phenogym/', "cannot import"),
        ("env_kwargs.sensor_noise = 0.1", 'info = "is_sucess"', "Did you mean 'is_success'"),
        ("seeds = 2", "seeds = 0", "seeds"),
    ],
)
def test_a_mistake_in_such_a_study_is_refused_before_any_run(tmp_path, old, new, message):
    (tmp_path / "own.toml").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=message):
        check_arms(load_study(str(tmp_path / "own.toml")), "only")


@pytest.mark.parametrize("name", ["baselines", "encodings", "regularity"])
def test_a_study_folder_of_the_first_release_keeps_its_robot(tmp_path, name):
    assert not has_runs_of_format_1(tmp_path)
    shutil.copytree(FIXTURES / "format-1/neat", tmp_path / "arm/seed-0")
    old = load_study(name, has_runs_of_format_1(tmp_path))
    was, now = (study.model_dump_json(include={"env", "arms"}) for study in (old, load_study(name)))
    assert "Quadruped-v0" in was and "Quadruped-v0" not in now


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
