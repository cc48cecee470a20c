"""One policy's episodes, as users get them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phenogym.evaluation.jobs import Episodes


@dataclass(frozen=True, eq=False)
class EvaluationResult:
    """One policy's episodes, in the order of their seeds."""

    returns: np.ndarray
    lengths: np.ndarray
    successes: np.ndarray | None = None
    """Each episode's last ``info["is_success"]``, if the environment reports it."""
    behaviours: np.ndarray | None = None
    """Each episode's last ``info["behaviour"]``, if the environment reports it."""

    @property
    def failures(self) -> int:
        """Episodes whose return is NaN or infinite."""
        return len(self.returns) - int(np.count_nonzero(np.isfinite(self.returns)))

    @property
    def mean(self) -> float:
        """The mean return; NaN if any episode failed."""
        return np.nan if self.failures or not len(self.returns) else float(self.returns.sum() / len(self.returns))

    @property
    def std(self) -> float:
        return np.nan if self.failures or not len(self.returns) else float(self.returns.std())

    @property
    def fitness(self) -> float:
        """The mean for sorting by: minus infinity if any episode failed."""
        return -np.inf if self.failures else self.mean

    def summary(self) -> dict[str, Any]:
        """Values fit for strict JSON, with None in place of NaN."""
        return {
            "episodes": len(self.returns),
            "mean": finite_or_none(self.mean),
            "std": finite_or_none(self.std),
            "success_rate": None if self.successes is None else float(self.successes.mean()),
            "failures": self.failures,
            "returns": [finite_or_none(value) for value in self.returns],
            "lengths": self.lengths.tolist(),
        }

    def _repr_html_(self) -> str | None:
        from phenogym.reports import notebook  # matplotlib is slow to import

        if not len(self.returns):
            return None
        facts = {"Return": describe_score(self.summary()), "Mean length": f"{self.lengths.mean():.5g}"}
        return notebook.episodes(facts, self.returns)


def describe_score(summary: dict[str, Any]) -> str:
    """An `EvaluationResult.summary` in words."""
    episodes = summary["episodes"]
    if summary["failures"]:
        return f"undefined: {summary['failures']} of {episodes} episodes returned NaN or infinity"
    text = f"{summary['mean']:.5g}" + (f" ± {summary['std']:.3g} over {episodes} episodes" if episodes > 1 else "")
    return text if summary["success_rate"] is None else f"{text} ({summary['success_rate']:.0%} successful)"


def finite_or_none(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def finite_mean(values: np.ndarray) -> float | None:
    finite = values[np.isfinite(values)]
    return finite_or_none(finite.mean()) if len(finite) else None


def result_of(played: Episodes, candidate: int) -> EvaluationResult:
    columns: Any = (
        rows if rows is None else rows[candidate]
        for rows in (played.returns, played.lengths, played.successes, played.behaviours)
    )
    return EvaluationResult(*columns)
