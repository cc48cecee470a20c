"""Evolved networks as estimators of scikit-learn. The manual page is ``docs/tables.md``."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np

from phenogym.errors import InputError, require
from phenogym.examples import Examples
from phenogym.runs.training import evolve
from phenogym.storage.files import unused_path
from phenogym.tasks.seeds import MAX_SEED

require("sklearn", "phenogym.estimators", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["EvolvedClassifier", "EvolvedRegressor"]


class _Evolved(BaseEstimator):
    def __init__(
        self, agent: Any = "neat", *, generations: int | None = None, population: int | None = None,
        hold_back: float = 0.0, settings: Mapping[str, Any] | None = None, random_state: Any = 0,
        workers: int = 1, out: str | Path | None = None,
    ) -> None:  # fmt: skip
        self.agent, self.generations, self.population, self.hold_back = agent, generations, population, hold_back
        self.settings, self.random_state, self.workers, self.out = settings, random_state, workers, out

    def _evolve(self, inputs: np.ndarray, targets: np.ndarray, labels: bool) -> Self:
        examples = Examples(inputs, targets, labels=labels, hold_back=self.hold_back)
        with ExitStack() as stack:
            if self.out is None:
                out, quiet = Path(stack.enter_context(tempfile.TemporaryDirectory())), {"checkpoint_every": 1e6}
            else:
                out, quiet = unused_path(Path(self.out), "fit"), {}
            run = evolve(
                examples, agent=self.agent, seed=self._seed(), generations=self.generations, population=self.population,
                settings=quiet | dict(self.settings or {}), workers=self.workers, out=out, report=self.out is not None,
                progress=False,
            )  # fmt: skip
        self.champion_, self.history_, self.folder_ = run.champion, run.history, None if self.out is None else out
        return self

    def _seed(self) -> int:
        state: Any = self.random_state
        if isinstance(state, np.random.RandomState):
            return int(state.randint(MAX_SEED))
        if isinstance(state, int | np.integer):
            return int(state) % (MAX_SEED + 1)
        if not (state is None or isinstance(state, np.random.Generator)):
            raise InputError(f"Bad random_state = {state!r:.60}: give a whole number, a generator or None.")
        return int(np.random.default_rng(state).integers(MAX_SEED))

    def _inputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


class EvolvedClassifier(ClassifierMixin, _Evolved):
    """A classifier that is a network from `phenogym.evolve`. It scales its inputs by itself.

    Args:
        agent: An evolved agent's name, or a class of your own.
        generations: The budget; by default the preset's.
        population: Genomes in a generation.
        hold_back: The share of the rows that only choose the champion: see `phenogym.Examples`.
        settings: Any others of the run or the agent, by name.
        random_state: The seed, or a generator to draw one from. None takes a fresh one for each fit.
        workers: Processes to evaluate in.
        out: A folder in which each fit leaves a run's folder, with its report. By default nothing is left.

    Attributes:
        champion_: The policy. It answers with places in ``classes_``.
        history_: A record of each generation.
        folder_: The run's, if one was asked for.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve a network for `X` (rows, features) and the labels `y` (rows,)."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        return self._evolve(X, places, labels=True)

    def predict(self, X: Any) -> np.ndarray:
        """(rows,) labels."""
        places = self.predict_proba(X).argmax(axis=1)
        return self.classes_[places]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of ``classes_``."""
        inputs = self._inputs(X)
        return self.champion_.probabilities(inputs)


class EvolvedRegressor(RegressorMixin, _Evolved):
    """A regressor that is a network from `phenogym.evolve`. It scales its inputs and targets by itself.

    Its arguments and attributes are those of `EvolvedClassifier`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve a network for `X` (rows, features) and `y`: (rows,) or (rows, targets)."""
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        return self._evolve(X, y, labels=False)

    def predict(self, X: Any) -> np.ndarray:
        """In the units and the shape of `y`."""
        inputs = self._inputs(X)
        return self.champion_(inputs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
