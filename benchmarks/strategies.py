"""The evaluations that CMA-ES needs in 20 dimensions, against pycma with its active update off."""

import statistics

from benchmarks.measure import row
from tests.references.strategies import FUNCTIONS, ours, pycma

SIZE, SEEDS = 20, 21


def main() -> None:
    for search, functions in (("cma", FUNCTIONS), ("sep-cma", ("sphere", "ellipsoid"))):
        for function in functions:
            own, peer = (
                statistics.median(side(search, function, SIZE, seed) for seed in range(SEEDS)) for side in (ours, pycma)
            )
            row(f"`{search}` on {function}", f"{own:,} evaluations", f"pycma: {peer:,}", own / peer)
