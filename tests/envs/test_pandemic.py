import csv
from datetime import date

import gymnasium as gym
import numpy as np
import pytest

from phenogym import InputError
from phenogym.envs.pandemic import epidemic
from phenogym.envs.pandemic.interventions import COSTS, HIGHEST
from phenogym.envs.pandemic.oxford import History, read_histories
from phenogym.envs.pandemic.predictor import INLINE, Predictor
from phenogym.prescription import write_history
from phenogym.prescription.pandemic import latest_cases
from tests.helpers import PANDEMIC

EFFECTS = np.linspace(0, 0.055, 12)


def played(plan, seed=0, **options):
    """The days' cases, the return and the last info."""
    with gym.make(PANDEMIC, days_per_step=1, **options) as env:
        env.reset(seed=seed)
        steps = [env.step(plan) for _ in range(options.get("days", 182))]
    assert [step[2] for step in steps].index(True) == len(steps) - 1
    return np.array([latest_cases(step[0]) for step in steps]), sum(step[1] for step in steps), steps[-1][4]


def lawful(region, rng):
    """A history that follows the predictor's own law, in a region whose own growth goes with its strictness."""
    strictness = rng.uniform(0.3, 0.7)
    levels = rng.binomial(HIGHEST, strictness, (20, 12)).repeat(21, axis=0).astype(np.uint8)
    cases = np.full(len(levels), 5.0)
    for day in range(21, len(levels)):
        growth = (strictness * HIGHEST - levels[day - 20 : day + 1].mean(axis=0)) @ EFFECTS
        cases[day] = (cases[day - 7] + 0.1) * np.exp(growth) - 0.1
    return History(str(region), date(2020, 1, 1), cases.clip(min=0), levels)


@pytest.fixture
def table(tmp_path):
    write_history(tmp_path / "clean.csv", 4)
    return list(csv.reader((tmp_path / "clean.csv").read_text().splitlines()))


def saved(tmp_path, lines, encoding="utf-8"):
    with (tmp_path / "saved.csv").open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows(lines)
    return tmp_path / "saved.csv"


def test_an_unchecked_epidemic_ends_at_the_size_that_kermack_and_mckendrick_give(monkeypatch):
    for name in ("SEASONS", "DRIFT_SPREAD", "IMPORTED"):
        monkeypatch.setattr(epidemic, name, 0.0)
    monkeypatch.setattr(epidemic, "next_normal", lambda *_: 0.0)
    states, cases = np.array([[1e5, 1, 1, 0, 0, 2, 1, 0]], float), np.zeros((1, 900))
    epidemic._advance.py_func([0], [0], [900], states, None, np.zeros((1, 900, 12)), cases)
    share = cases.sum() / epidemic.REPORTED / 1e5
    assert share == pytest.approx(1 - np.exp(-2 * share), abs=0.01) and share > 0.7


def test_each_intervention_lowers_cases_and_the_reward_weighs_both_objectives():
    def cases_under(plan):
        return played(plan, days=30)[2]["cases"]

    assert max(map(cases_under, np.diag(HIGHEST))) < cases_under(0 * HIGHEST)
    cases, total, info = played(HIGHEST, price=0.5)
    assert info["cases"] == pytest.approx(cases.mean(), rel=1e-4) and info["cost"] == pytest.approx(HIGHEST @ COSTS)
    assert total == pytest.approx(-info["cases"] - 0.5 * info["cost"])


def test_a_week_is_seven_days_and_shows_the_last_three_weeks():
    plan, env = np.arange(12) % 3, gym.make(PANDEMIC, days=10)
    before = env.reset(seed=0)[0]
    seen = env.step(plan)[0]
    np.testing.assert_array_equal(seen[:14], before[7:])
    np.testing.assert_allclose(seen[14:, 1:], [plan / HIGHEST] * 7)
    assert env.step(plan)[4]["cases"] == played(plan, days=10)[2]["cases"]


def test_the_predictor_recovers_known_effects_and_rolls_them_out():
    rng = np.random.default_rng(0)
    predictor = Predictor.fitted([lawful(region, rng) for region in range(12)])
    np.testing.assert_allclose(predictor.numbers[:13], [*EFFECTS, 0], atol=1e-3)
    lax, strict = (
        played(plan, data=predictor.as_text(), region="3", days=28)[0] + 0.1
        for plan in (HIGHEST // 2, HIGHEST // 2 + 1)
    )
    assert np.log(lax[-1] / lax[-8] / (strict[-1] / strict[-8])) == pytest.approx(EFFECTS.sum(), abs=0.01)


def test_the_trackers_own_layout_gives_the_same_predictor(tmp_path, table):
    """With marks for the majority, flags, notes, empty cells, a place with no counts, and days in any order."""
    heading, *rows = table
    heading = [
        name.replace("_", "EV_" if name[:2] == "C8" else "M_", name[:2] not in ("H1", "H2", "H3")) for name in heading
    ]
    rows[40][2:14] = [""] * 12
    rows += [[rows[0][0], "20201230", *[""] * 13, "1000000"], ["Nowhere", "20200101", *"0" * 12, "", ""]]
    lines = [["C1M_Flag", "C1M_Notes", "RegionName", "C1V_School closing", *heading]]
    lines += [["1", 'Said "no",\nin Côte d\'Ivoire', "", "9", *row] for row in reversed(rows)]
    clean = gym.make(PANDEMIC, data=tmp_path / "clean.csv").unwrapped.simulation.options.data
    for encoding in ("utf-8-sig", "latin-1"):
        assert gym.make(PANDEMIC, data=saved(tmp_path, lines, encoding)).unwrapped.simulation.options.data == clean


@pytest.mark.parametrize("slip", ["0", "900000"])
def test_a_count_that_is_wrong_for_a_day_makes_no_wave(tmp_path, table, slip):
    clean, table[200][14] = read_histories(saved(tmp_path, table))[0].cases, slip
    assert read_histories(saved(tmp_path, table))[0].cases.sum() == pytest.approx(clean.sum())


def test_daily_counts_and_an_empty_column_are_refused(tmp_path, table):
    for column, cells, message in [
        (14, np.arange(len(table)) % 5, "total so far"),
        (13, ["NA"] * len(table), "nothing in"),
    ]:
        lines = [
            table[0],
            *([*row[:column], cell, *row[column + 1 :]] for row, cell in zip(table[1:], cells[1:], strict=True)),
        ]
        with pytest.raises(InputError, match=message):
            read_histories(saved(tmp_path, lines))


def test_without_populations_each_region_has_the_same_peak(tmp_path, table, caplog):
    histories = read_histories(saved(tmp_path, [row[:-1] for row in table]))
    assert [one.cases.max() for one in histories] == pytest.approx([100] * 4) and "no Population" in caplog.text


@pytest.mark.parametrize(
    ("row", "column", "cell", "message"),
    [
        (0, 13, "Masks", "lacks the column 'H6_Facial Coverings'"),
        (0, 14, "Cases", "lacks the column 'ConfirmedCases'"),
        (5, 1, "01/05/2020", "Line 6 .* Write one as 20200131"),
        (5, 1, "20200101", "Line 6 .* again"),
        (5, 1, "99991231", "limit is 5,000"),
        (5, 2, "7", "7 as its C1_School closing on 2020-01-05"),
        (5, 14, "1,234", "Line 6 .* no number"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, table, row, column, cell, message):
    table[row][column] = cell
    with pytest.raises(InputError, match=message):
        gym.make(PANDEMIC, data=saved(tmp_path, table))


def test_other_bad_options_are_explained(tmp_path, table):
    for options, message in [
        ({"data": saved(tmp_path, table[:50])}, "longer history"),
        ({"data": tmp_path / "clean.csv", "region": "Region1"}, "Did you mean 'Region 1'"),
        ({"region": "Italy"}, "Give data"),
        ({"data": INLINE + "AAAA"}, "damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            gym.make(PANDEMIC, **options)
