"""Predictors of one outcome, from a context and an action. Importing this needs scikit-learn."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor

from phenogym.errors import InputError
from phenogym.search.strategies.search import one_thread

HELD_OUT = 0.2
PENALTIES = (0.03, 0.3, 1.0, 3.0, 10.0)
"""On the default network's weights. Evolution exploits a predictor that has fitted noise."""


@dataclass(frozen=True)
class Predictor:
    regressor: Any
    mean: float
    spread: float
    bounds: tuple[float, float]
    """It predicts no outcome beyond those that were seen."""
    explained: float
    """The share of the outcome's variance, on rows that it was not fitted to."""

    @classmethod
    def fitted(
        cls, name: str, rows: np.ndarray, outcomes: np.ndarray, regressor: Any, rng: np.random.Generator
    ) -> Self:
        """`rows` run from 0 to 1. A regressor is given them from -1 to 1, with standardised outcomes."""
        if regressor is None:
            network = MLPRegressor(hidden_layer_sizes=(32,), activation="tanh", solver="lbfgs")
            regressor = GridSearchCV(network, {"alpha": PENALTIES}, cv=3)
        if isinstance(regressor, type) or not all(
            hasattr(regressor, method) for method in ("fit", "predict", "get_params")
        ):
            raise InputError(f"Bad predictor = {regressor!r:.60}: give a regressor of scikit-learn, such as Ridge().")
        if not np.ptp(outcomes):
            raise InputError(f"The outcome {name!r} never varies, so no action is better than another. Leave it out.")
        regressor, (held, kept) = clone(regressor), np.split(rng.permutation(len(rows)), [round(HELD_OUT * len(rows))])
        unseeded = [
            key for key, value in regressor.get_params().items() if key.endswith("random_state") and value is None
        ]
        regressor.set_params(**dict.fromkeys(unseeded, int(rng.integers(2**31))))
        mean, spread, bounds = float(outcomes.mean()), float(outcomes.std()), (outcomes.min(), outcomes.max())
        with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regressor.fit(2 * rows[kept] - 1, (outcomes[kept] - mean) / spread)
        explained = float(r2_score(outcomes[held], cls(regressor, mean, spread, bounds, 0)(rows[held])))
        if not explained > 0:
            raise InputError(
                f"On rows that it has not seen, the predictor tells {name!r} no better than its mean does, so "
                "prescriptions would be noise. Give more rows, more of the context, or another predictor."
            )
        return cls(regressor, mean, spread, bounds, explained)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        with one_thread():
            return (self.mean + self.spread * np.ravel(self.regressor.predict(2 * rows - 1))).clip(*self.bounds)
