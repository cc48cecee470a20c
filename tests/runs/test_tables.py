"""Users' tables: as `Examples`, within a fitness function, and through scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Box, Discrete
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

import phenogym
from phenogym import EvaluationError, Examples, InputError
from phenogym.estimators import EvolvedClassifier, EvolvedRegressor

RNG = np.random.default_rng(0)
Z = RNG.standard_normal((300, 3))
PEOPLE = pd.DataFrame({"age": 45 + 12 * Z[:, 0], "income": 5e4 + 2e4 * Z[:, 1], "rate": 0.03 + 0.005 * Z[:, 2]})
SUM = Z @ [1, -1, 1]
YES = (SUM > 0).astype(int)


@pytest.fixture
def evolve(tmp_path):
    folders = (tmp_path / str(number) for number in range(99))
    return lambda *given, **more: phenogym.evolve(
        *given, **{"generations": 60, "report": False, "out": next(folders)} | more
    )


@pytest.mark.parametrize("agent", ["neat", "mlp", "linear", "hyperneat", "dppn", "cppn"])
def test_raw_columns_are_learned_as_standardised_ones_are(evolve, agent):
    budget = {"generations": 3 if agent == "dppn" else 40}
    raw, plain = (evolve(Examples(table, YES), agent=agent, **budget).champion(table) for table in (PEOPLE, Z))
    assert (raw == plain).mean() > 0.9 and (raw == YES).mean() > (0.7 if agent in ("hyperneat", "cppn") else 0.93)


@pytest.mark.parametrize("sizes", [(), (3, 1), (3, Box(0, 1e6, (1,)))], ids=["no sizes", "counts", "a Box"])
def test_prices_are_answered_in_their_own_units(evolve, sizes):
    prices = 3e5 + 2e4 * SUM
    run = evolve(Examples(PEOPLE, prices), *sizes)
    answers = phenogym.load_policy(run.folder)(PEOPLE)
    assert answers.shape == ((300, 1) if sizes else (300,)) and r2_score(prices, answers) > 0.98
    assert run.test.mean == pytest.approx(-np.mean((answers.ravel() - prices) ** 2), rel=1e-3)


def test_each_column_of_targets_counts_alike(evolve):
    targets = np.column_stack([1e6 * Z[:, 0], 1e-3 * Z[:, 1]])
    assert r2_score(targets, evolve(Examples(Z, targets)).champion(Z), multioutput="raw_values").min() > 0.95


@pytest.mark.parametrize("sizes", [(), (3, 3), (3, Discrete(3))], ids=["no sizes", "counts", "a Discrete"])
@pytest.mark.parametrize("names", [[0, 1, 2], [2.0, 4.0, 7.0], ["low", "mid", "top"]], ids=str)
def test_labels_are_answered_as_labels(evolve, names, sizes):
    labels = np.array(names)[np.digitize(SUM, [-1, 1])]
    run = evolve(Examples(PEOPLE, labels), *sizes)
    net = phenogym.load_policy(run.folder)
    assert net.classes == tuple(names) and (net(PEOPLE) == labels).mean() > 0.85
    assert run.test.mean == pytest.approx(-log_loss(labels, net.probabilities(PEOPLE)), rel=1e-4)
    assert Examples(PEOPLE, labels)(net) == pytest.approx(run.test.mean, rel=1e-4)
    assert net.act(PEOPLE.iloc[5]) == net(PEOPLE.iloc[5].to_dict()) == net(PEOPLE.to_numpy()[5]) == net(PEOPLE)[5]


def test_labels_says_what_whole_numbers_are(evolve):
    ratings = np.digitize(SUM, [-1, 0, 1])
    assert not evolve(Examples(Z, ratings, labels=False), generations=1).champion.classes
    assert len(evolve(Examples(Z, np.arange(300) % 26, labels=True), generations=1).champion.classes) == 26


def test_text_and_dates_are_columns_too(evolve):
    colours, seconds = np.array(["red", "green", "blue"])[np.arange(300) % 3], pd.to_timedelta(Z[:, 0] * 20, "s")
    table = pd.DataFrame(
        {"colour": colours, "when": pd.Timestamp("2024-01-01") + seconds, "typed": Z[:, 1].astype(str)}
    )
    targets = Z[:, 0] + Z[:, 1] + 2 * (colours == "green")
    net = evolve(Examples(table, targets), generations=100).champion
    assert r2_score(targets, net(table)) > 0.97 and "colour=green" in [node.name for node in net.nodes]
    with pytest.raises(InputError, match="'pink', which training never met"):
        net(table.assign(colour="pink"))


def accuracy_on(table):
    return lambda net: -np.mean((net(table)[:, 0] - YES) ** 2)


@pytest.mark.parametrize("fitness", [Examples(PEOPLE, YES), accuracy_on(PEOPLE)], ids=["examples", "a function"])
def test_columns_are_scaled_and_matched_by_name(evolve, fitness):
    net = phenogym.load_policy(evolve(fitness, 3, 1).folder)
    assert (net(PEOPLE).round()[:, 0] == YES).mean() > 0.95
    assert np.array_equal(net(PEOPLE[["rate", "age", "income"]].assign(other="x")), net(PEOPLE))
    with pytest.raises(InputError, match="lacks the column 'age'"):
        net(PEOPLE.rename(columns={"age": "years"}))


def test_a_column_far_from_zero_keeps_its_digits(evolve):
    times = Z * 10 + 1.7e9
    for fitness in (Examples(times, YES), accuracy_on(times)):
        net = phenogym.load_policy(evolve(fitness, 3, 1).folder)
        assert (net(times).round()[:, 0] == YES).mean() > 0.95
        assert net.scaling.mean == pytest.approx(times.mean(axis=0), abs=1e-3)


def test_a_function_with_a_box_of_outputs_nears_linear_regression(evolve):
    table, targets = (own / own.std(axis=0) for own in datasets.load_diabetes(return_X_y=True))
    targets = (targets - targets.mean())[:, None]
    net = evolve(
        lambda net: -np.mean((net(table) - targets) ** 2), 10, Box(-np.inf, np.inf, (1,)), generations=100
    ).champion
    assert r2_score(targets, net(table)) > LinearRegression().fit(table, targets).score(table, targets) - 0.08


MISSING = [
    [[1, 2, np.nan]], [[1, None, 3]], [[1, pd.NA, 3]], [["1", "nan", "3"]], [[1, "", 3]], [[1, "?", 3]],
    np.ma.masked_equal([[1, -999, 3]], -999), pd.DataFrame([[1, None, 3]], dtype="Int64"),
    np.array([["NaT"] * 3], "datetime64[s]"),
]  # fmt: skip


def test_nothing_missing_passes_for_a_number(evolve):
    nets = [evolve(Examples(Z, YES), generations=1).champion, phenogym.Population(inputs=3, outputs=1).ask()[0]]
    for table in MISSING:
        row = table.iloc[0] if isinstance(table, pd.DataFrame) else table[0]
        for door in (*(lambda net=net: net(table) for net in nets), *(lambda net=net: net.act(row) for net in nets)):  # noqa: B023
            with pytest.raises(InputError, match="Fill it in"):
                door()
    for bad in (np.nan, None, pd.NA, "", "N/A"):
        for inputs, targets in (
            ([[1], [bad]], [1, 2]),
            ([1, 2], [0.5, bad]),
            (pd.DataFrame({"a": ["1.5", bad]}), [1, 2]),
        ):
            with pytest.raises(InputError, match="Row 1 of"):
                Examples(inputs, targets)
    with pytest.raises(InputError, match="Row 1 of the targets"):
        Examples([1, 2, 3], ["cat", None, "dog"])


@pytest.mark.parametrize("targets", [YES, pd.Series(YES), YES.tolist()], ids=["array", "series", "list"])
def test_outputs_that_would_meet_every_target_are_refused(evolve, targets):
    with pytest.raises(InputError, match=r"as \(300, 1\) with \(300,\)"):
        evolve(lambda net: -np.mean((2 * net(Z) - targets) ** 2), 3, 1)


def test_pairs_of_outputs_are_no_such_mistake(evolve):
    assert evolve(lambda net: np.abs(net(Z) - net(Z).ravel()).mean(), 3, 1, generations=2).test.mean > 0


def test_a_forgotten_mean_is_not_several_objectives(evolve):
    with pytest.raises(EvaluationError, match=r"array of \(4,\).*its mean"):
        evolve(lambda net: -((net(Z[:4])[:, 0] - YES[:4]) ** 2), 3, 1)


def test_rows_that_are_held_back_choose_the_champion_and_nothing_else(evolve):
    examples = Examples(Z, YES, hold_back=0.25)
    held, run = examples.held_back(), evolve(examples)
    assert held.sum() == 75 and abs(YES[held].mean() - YES.mean()) < 0.01
    assert run.test.mean == pytest.approx(-log_loss(YES[held], run.champion.probabilities(Z[held])), rel=1e-4)
    last = run.population.best
    assert run.history[-1]["best"] == pytest.approx(-log_loss(YES[~held], last.probabilities(Z[~held])), rel=1e-4)


def test_a_run_on_a_table_is_the_same_for_any_workers_and_knows_its_table(evolve):
    examples = Examples(PEOPLE, SUM, hold_back=0.2)
    whole, part = evolve(examples, generations=6), evolve(examples, generations=3, workers=2)
    with pytest.raises(InputError, match="table of examples has changed"):
        phenogym.resume(part.folder, fitness=Examples(PEOPLE, SUM + (np.arange(300) == 7), hold_back=0.2))
    assert phenogym.resume(part.folder, fitness=examples, generations=6, report=False).history == whole.history


def test_a_start_keeps_its_units_on_another_table(evolve):
    net = evolve(Examples(PEOPLE, 100 * SUM)).champion
    other = Examples(PEOPLE[SUM > 0][["rate", "income", "age"]], 100 * SUM[SUM > 0])
    assert evolve(other, start_from=net, generations=1).test.mean >= other(net) * 1.001 > -200


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: phenogym.evolve(Examples(Z, SUM), 2), r"rows of \(2,\)"),
        (lambda: phenogym.evolve(Examples(Z, ["a", "b", "c"] * 100), 3, 2), "3 classes"),
        (lambda: phenogym.evolve(Examples(Z, ["a"] * 300)), "one class"),
        (lambda: phenogym.evolve(Examples(Z, SUM), 3, Box(-1, 1, (1,))), "beyond"),
        (lambda: phenogym.evolve(lambda net: 0), "inputs and outputs"),
        (lambda: Examples([f"row-{n}" for n in range(300)], SUM), "names the rows"),
        (lambda: Examples(PEOPLE[["age", "age"]], SUM), "one name"),
        (lambda: Examples(Z, SUM, hold_back=20), "share"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [EvolvedClassifier, EvolvedRegressor])
def test_scikit_learns_own_checks(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_estimator(kind(generations=25, population=50))
    assert not list(tmp_path.iterdir())


def test_an_estimator_works_in_a_pipeline_and_a_grid_search(tmp_path):
    pipeline = make_pipeline(PolynomialFeatures(), EvolvedClassifier(population=50))
    labels = np.where(YES, "yes", "no")
    search = GridSearchCV(pipeline, {"evolvedclassifier__generations": [1, 40]}, cv=2).fit(PEOPLE, labels)
    assert search.best_params_ == {"evolvedclassifier__generations": 40} and search.best_score_ > 0.8
    kept = EvolvedRegressor(generations=2, out=tmp_path).fit(Z, SUM)
    assert (kept.folder_ / "report.html").exists() and np.array_equal(
        phenogym.load_policy(kept.folder_)(Z), kept.predict(Z)
    )


@pytest.mark.parametrize(
    "outputs",
    [lambda net: np.array([net.act(row) for row in Z]), lambda net: np.where(net(Z) > 0.5, 1, 0)],
    ids=["a row at a time", "through where"],
)
def test_outputs_that_meet_every_target_are_refused_however_they_were_gathered(evolve, outputs):
    with pytest.raises(InputError, match=r"as \(300, 1\) with \(300,\)"):
        evolve(lambda net: -np.mean((outputs(net) - YES) ** 2), 3, 1)
    assert evolve(lambda net: -np.mean((outputs(net)[:, 0] - YES) ** 2), 3, 1, generations=1, population=4).history
    with pytest.raises(EvaluationError, match="its mean"):
        evolve(lambda net: outputs(net)[:4, 0].tolist(), 3, 1)


def test_codes_stay_text_and_target_columns_are_matched_by_name(evolve):
    assert evolve(Examples(Z, np.where(YES, "007", "12")), generations=1).champion.classes == ("007", "12")
    targets = pd.DataFrame({"p": 100 * Z[:, 0], "q": Z[:, 1]})
    net = evolve(Examples(Z, targets), generations=3).champion
    assert Examples(Z, targets[["q", "p"]])(net) == Examples(Z, targets)(net)
    with pytest.raises(InputError, match="missing label"):
        Examples([1, 2, 3], ["yes", "?", "no"])


def test_each_of_very_many_columns_has_its_own_scale(evolve):
    table = np.hstack([PEOPLE, np.zeros((300, 1100))])
    net = evolve(Examples(table, SUM), agent="linear", generations=1).champion
    assert net.scaling.deviation[:3] == pytest.approx(table[:, :3].std(axis=0), rel=1e-4)


def test_rows_of_a_frame_keep_their_names_and_dates(evolve):
    few = PEOPLE[:5]
    net = evolve(
        lambda net: sum(net.act(row)[0] for _, row in few.iterrows()), 3, 1, generations=1, population=4
    ).champion
    assert np.array_equal(net(few[few.columns[::-1]]), net(few))
    dated = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300), 7: Z[:, 0]})
    net = evolve(Examples(dated, SUM), generations=1).champion
    assert net.act(dated.iloc[9]) == net(dated)[9] == net(dated.assign(day=dated.day.dt.date))[9]
