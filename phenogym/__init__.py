"""Gymnasium environments and evolved agents for neuroevolution.

Importing this package registers the ``phenogym/...`` ids. Everything heavy loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phenogym.envs import register_environments
from phenogym.errors import EvaluationError, EvaluationTimeout, InputError, PhenogymError
from phenogym.policy import Policy
from phenogym.version import __version__

if TYPE_CHECKING:
    from phenogym.comparing.api import Comparison, compare, compare_runs
    from phenogym.evaluation.api import EvaluationResult, evaluate, evaluate_population, requery
    from phenogym.geometry import Geometry, Layer
    from phenogym.runs.loading import load_policy, policy_from_weights
    from phenogym.runs.training import Run, resume, train

_LAZY = {
    "Comparison": "comparing.api",
    "compare": "comparing.api",
    "compare_runs": "comparing.api",
    "EvaluationResult": "evaluation.api",
    "evaluate": "evaluation.api",
    "evaluate_population": "evaluation.api",
    "requery": "evaluation.api",
    "Geometry": "geometry",
    "Layer": "geometry",
    "load_policy": "runs.loading",
    "policy_from_weights": "runs.loading",
    "Run": "runs.training",
    "resume": "runs.training",
    "train": "runs.training",
}

__all__ = [
    "Comparison",
    "EvaluationError",
    "EvaluationResult",
    "EvaluationTimeout",
    "Geometry",
    "InputError",
    "Layer",
    "PhenogymError",
    "Policy",
    "Run",
    "__version__",
    "compare",
    "compare_runs",
    "evaluate",
    "evaluate_population",
    "load_policy",
    "policy_from_weights",
    "requery",
    "resume",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'phenogym' has no attribute {name!r}")
    return getattr(import_module(f"phenogym.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register_environments()
