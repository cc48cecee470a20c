"""Prescriptors that evolve against a predictor. The manual page is ``docs/prescription.md``."""

from phenogym.prescription.pandemic import (
    blind_greedy,
    cases_and_cost,
    fitted_effects,
    front_figure,
    hypervolume,
    write_history,
)
from phenogym.prescription.search import Prescriptions, Prescriptor

__all__ = [
    "Prescriptions",
    "Prescriptor",
    "blind_greedy",
    "cases_and_cost",
    "fitted_effects",
    "front_figure",
    "hypervolume",
    "write_history",
]
