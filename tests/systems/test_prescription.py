import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import phenogym
from phenogym import InputError
from phenogym.prescription import blind_greedy, cases_and_cost, front_figure, hypervolume, write_history
from tests.helpers import PANDEMIC


def harvests(rows=400):
    """The best water is 100 less the rain. Rye suits sand, and wheat clay. Feed helps, at a price."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"rain": rng.uniform(0, 100, rows), "soil": rng.choice(["clay", "sand"], rows)})
    table = table.assign(
        water=rng.uniform(0, 100, rows), seed=rng.choice(["rye", "wheat"], rows), feed=rng.choice([0, 2, 5], rows)
    )
    suits = (table.seed == "rye") == (table.soil == "sand")
    return table.assign(
        crop=3 * suits + 0.4 * table.feed - ((table.rain + table.water - 100) / 40) ** 2, bill=10 * table.feed
    )


ROLES = {"context": ["rain", "soil"], "actions": ["water", "seed", "feed"], "maximise": "crop", "report": False}


def test_a_prescriptor_finds_the_best_action_for_each_context_and_is_there_again(tmp_path):
    found = phenogym.prescribe(harvests(), **ROLES, generations=50, out=tmp_path)
    [best], new = found.front, pd.DataFrame({"soil": ["sand", "clay", "clay"], "rain": [20, 50, 80]})
    assert best(new)["seed"].tolist() == ["rye", "wheat", "wheat"] and best(new)["feed"].tolist() == [5] * 3
    np.testing.assert_allclose(best(new)["water"], [80, 50, 20], atol=20)
    assert best({"rain": 20, "soil": "sand"})["water"] == best(new)["water"][0]
    assert found.explained["crop"] > 0.9 and best.predicted["crop"] == pytest.approx(5, abs=0.5)
    assert phenogym.prescribe(harvests(), **ROLES, generations=50, out=tmp_path).front[0].predicted == best.predicted


def test_a_history_that_followed_a_rule_is_not_left_for_guesses(tmp_path):
    """More rain gave more crop, and always came with less water. A predictor may take that for water's harm."""
    rng = np.random.default_rng(0)
    rain = rng.uniform(0, 100, 200)
    table = {
        "rain": rain,
        "water": 100 - rain + rng.normal(0, 2, 200),
        "crop": rain / 20,
        "hoe": np.where(rain > 50, "no", "yes"),
    }
    arguments = {"maximise": "crop", "predictor": LinearRegression(), "generations": 5, "report": False}
    found = phenogym.prescribe(table, "rain", ["water", "hoe"], **arguments, out=tmp_path)
    actions = found.front[0]({"rain": [10, 90]})
    np.testing.assert_allclose(actions["water"], [90, 10], atol=10)
    assert actions["hoe"].tolist() == ["yes", "no"] and len(found.figure().axes[0].patches) == 2


def test_two_outcomes_give_a_front_of_actions_that_the_history_has(tmp_path):
    table = harvests().assign(crop=lambda table: table.feed + table.rain / 50)
    found = phenogym.prescribe(
        table, **ROLES, minimise="bill", predictor=LinearRegression(), generations=15, out=tmp_path
    )
    crops, bills = np.array([list(one.predicted.values()) for one in found.front]).T
    assert (np.diff(crops) <= 0).all() and (np.diff(bills) <= 0).all() and bills[0] > 45 > 5 > bills[-1]
    assert {level for one in found.front for level in one(table)["feed"]} == {0, 2, 5} and found.figure().axes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="feed"), "lacks the column 'feed'"),
        (lambda table: table.assign(feed=1), "'feed' never varies"),
        (lambda table: table.assign(crop=table.crop.shift()), "Row 0 of the column 'crop'"),
        (lambda table: table.assign(crop=np.random.default_rng(1).normal(size=len(table))), "no better than its mean"),
        (lambda table: table[:10], "at least 30"),
        (lambda table: table.to_numpy(), "DataFrame"),
    ],
)
def test_a_history_that_cannot_guide_a_search_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        phenogym.prescribe(change(harvests(60)), **ROLES, predictor=LinearRegression(), out=tmp_path)


def test_the_hypervolume_is_the_share_of_points_that_are_dominated():
    rng = np.random.default_rng(0)
    points, probes = rng.uniform(0.1, 1.2, (9, 2)) * [5, 40], rng.random((40_000, 1, 2)) * [5, 40]
    assert hypervolume(points, [5, 40]) == pytest.approx((points <= probes).all(axis=2).any(axis=1).mean(), abs=0.01)


def test_blind_greedy_adds_the_cheapest_first():
    plans = [plan(None) for plan in blind_greedy(np.arange(12, 0, -1))]
    assert [plan.sum() for plan in plans[:3]] == [0, 4, 6] and plans[2][-2:].tolist() == [2, 4] and plans[-1].all()


def test_a_run_on_a_history_keeps_a_front_whose_scores_hold_and_needs_the_file_no_more(tmp_path):
    write_history(tmp_path / "past.csv", 5)
    arguments = {
        "env_kwargs": {"data": tmp_path / "past.csv", "days": 28},
        "settings": {"population": 8, "episodes": 2},
    }
    whole = phenogym.train(PANDEMIC, "mlp", generations=4, out=tmp_path / "whole", **arguments)
    phenogym.train(PANDEMIC, "mlp", generations=2, out=tmp_path / "parts", report=False, **arguments)
    with pytest.raises(InputError, match="exists"):
        write_history(tmp_path / "past.csv")
    (tmp_path / "past.csv").unlink()
    assert phenogym.resume(tmp_path / "parts", generations=4, report=False).history == whole.history
    first = phenogym.tasks.seeds.first_seed(0, 1)
    again = cases_and_cost([elite.policy for elite in whole.front], 2, whole.champion.env_kwargs, first)
    np.testing.assert_allclose(-again, [elite.objectives for elite in whole.front])
    assert len(front_figure({"a": again, "b": again}).axes[0].lines) == 2
