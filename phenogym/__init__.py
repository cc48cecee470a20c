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
    from phenogym.agents.neat.functions import register_activation
    from phenogym.comparing.api import Comparison, compare, compare_runs
    from phenogym.evaluation.api import EvaluationResult, evaluate, evaluate_population, requery
    from phenogym.evaluation.functions import Score
    from phenogym.geometry import Geometry, Layer
    from phenogym.losses import Examples, Loss
    from phenogym.populations.adaptation import trial_and_error
    from phenogym.populations.population import Population
    from phenogym.populations.sources import load_policy
    from phenogym.runs.outcomes import Progress, Run, load_run
    from phenogym.runs.playing import watch
    from phenogym.runs.robustness import Robustness, robustness
    from phenogym.runs.training import evolve, resume, train
    from phenogym.runs.weights import policy_from_weights

_MODULES = {
    "agents.neat.functions": ("register_activation",),
    "comparing.api": ("Comparison", "compare", "compare_runs"),
    "evaluation.api": ("EvaluationResult", "evaluate", "evaluate_population", "requery"),
    "evaluation.functions": ("Score",),
    "geometry": ("Geometry", "Layer"),
    "losses": ("Examples", "Loss"),
    "populations.adaptation": ("trial_and_error",),
    "populations.population": ("Population",),
    "populations.sources": ("load_policy",),
    "runs.outcomes": ("Progress", "Run", "load_run"),
    "runs.playing": ("watch",),
    "runs.robustness": ("Robustness", "robustness"),
    "runs.training": ("evolve", "resume", "train"),
    "runs.weights": ("policy_from_weights",),
}
_LAZY = {name: module for module, names in _MODULES.items() for name in names}

__all__ = [
    "Comparison",
    "EvaluationError",
    "EvaluationResult",
    "EvaluationTimeout",
    "Examples",
    "Geometry",
    "InputError",
    "Layer",
    "Loss",
    "PhenogymError",
    "Policy",
    "Population",
    "Progress",
    "Robustness",
    "Run",
    "Score",
    "__version__",
    "compare",
    "compare_runs",
    "evaluate",
    "evaluate_population",
    "evolve",
    "load_policy",
    "load_run",
    "policy_from_weights",
    "register_activation",
    "requery",
    "resume",
    "robustness",
    "train",
    "trial_and_error",
    "watch",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'phenogym' has no attribute {name!r}")
    return getattr(import_module(f"phenogym.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register_environments()
