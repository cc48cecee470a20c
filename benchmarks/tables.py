"""The estimators with their defaults, on raw tables that took no part in tuning, against linear models."""

import statistics
import time
from functools import partial

from sklearn import datasets
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import row
from phenogym.estimators import EvolvedClassifier, EvolvedRegressor

SEEDS, UNSEEN = 6, 0.3
TABLES = {
    "Iris": (partial(datasets.load_iris, return_X_y=True), True),
    "Wine": (partial(datasets.load_wine, return_X_y=True), True),
    "Breast cancer": (partial(datasets.load_breast_cancer, return_X_y=True), True),
    "Diabetes": (partial(datasets.load_diabetes, return_X_y=True, scaled=False), False),
    "Friedman's first problem, 500 rows": (partial(datasets.make_friedman1, 500, noise=1, random_state=0), False),
}


def main() -> None:
    EvolvedClassifier(generations=2).fit([[0], [1]], [0, 1])
    EvolvedRegressor(generations=2).fit([[0], [1]], [0, 1])
    for name, (load, has_labels) in TABLES.items():
        (table, targets), results = load(), []
        for seed in range(SEEDS):
            seen, unseen, known, wanted = train_test_split(
                table, targets, test_size=UNSEEN, random_state=seed, stratify=targets if has_labels else None
            )
            peer = make_pipeline(StandardScaler(), LogisticRegression() if has_labels else LinearRegression())
            started = time.process_time()
            ours = (EvolvedClassifier if has_labels else EvolvedRegressor)(random_state=seed).fit(seen, known)
            seconds = time.process_time() - started
            results.append((ours.score(unseen, wanted), peer.fit(seen, known).score(unseen, wanted), seconds))
        score, theirs, seconds = map(statistics.median, zip(*results, strict=True))
        unit, model = ("{:.1%} right", "logistic") if has_labels else ("R² {:.3f}", "linear")
        row(name, f"{unit.format(score)}, in {seconds:.1f} s", f"{model} regression: {unit.format(theirs)}")
