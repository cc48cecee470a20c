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
    from phenogym.architectures.search import search_architectures
    from phenogym.cells.search import evolve_cell
    from phenogym.evaluation.api import evaluate, evaluate_population
    from phenogym.evaluation.functions import Score
    from phenogym.evaluation.results import EvaluationResult
    from phenogym.examples import Examples
    from phenogym.experiments.benchmarking.api import Card, benchmark
    from phenogym.experiments.comparing.api import Comparison, compare, compare_runs
    from phenogym.experiments.robustness.api import Robustness, robustness
    from phenogym.genomes.graphs.functions import register_activation
    from phenogym.geometry import Geometry, Layer
    from phenogym.losses import Loss
    from phenogym.merging.search import merge_models
    from phenogym.policies.fitting import requery
    from phenogym.policies.loading import load_policy
    from phenogym.policies.watching import watch
    from phenogym.populations.adaptation import trial_and_error
    from phenogym.populations.population import Population
    from phenogym.populations.weights import policy_from_weights
    from phenogym.prescription.search import prescribe
    from phenogym.runs.outcomes import Progress, Run, load_run
    from phenogym.runs.training import evolve, resume, train

_MODULES = {
    "genomes.graphs.functions": ("register_activation",),
    "experiments.benchmarking.api": ("Card", "benchmark"),
    "experiments.comparing.api": ("Comparison", "compare", "compare_runs"),
    "evaluation.api": ("evaluate", "evaluate_population"),
    "evaluation.results": ("EvaluationResult",),
    "evaluation.functions": ("Score",),
    "geometry": ("Geometry", "Layer"),
    "examples": ("Examples",),
    "losses": ("Loss",),
    "policies.fitting": ("requery",),
    "policies.loading": ("load_policy",),
    "policies.watching": ("watch",),
    "populations.adaptation": ("trial_and_error",),
    "populations.population": ("Population",),
    "runs.outcomes": ("Progress", "Run", "load_run"),
    "experiments.robustness.api": ("Robustness", "robustness"),
    "runs.training": ("evolve", "resume", "train"),
    "populations.weights": ("policy_from_weights",),
    "architectures.search": ("search_architectures",),
    "cells.search": ("evolve_cell",),
    "merging.search": ("merge_models",),
    "prescription.search": ("prescribe",),
}
_LAZY = {name: module for module, names in _MODULES.items() for name in names}

__all__ = [
    "Card",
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
    "benchmark",
    "compare",
    "compare_runs",
    "evaluate",
    "evaluate_population",
    "evolve",
    "evolve_cell",
    "load_policy",
    "load_run",
    "merge_models",
    "policy_from_weights",
    "prescribe",
    "register_activation",
    "requery",
    "resume",
    "robustness",
    "search_architectures",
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
