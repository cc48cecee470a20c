"""The steps that `keep_playing` saves on racing. It counts steps, so the machine need not be idle."""

import tempfile

import numpy as np

import phenogym
from benchmarks.measure import row

RACING, SEEDS, SCORE, MOST_STEPS = "phenogym/CarRacing-v0", range(4), 600, 2_000_000
# The preset, with one start and frequent validation.
SETTINGS = {"starts": 1, "validate_every": 3, "validation_episodes": 10, "test_episodes": 1, "steps": MOST_STEPS}


def steps_to_score(seed: int, keep: float) -> float:
    def stop_once_there(progress: phenogym.Progress) -> None:
        if progress.record["champion"] >= SCORE:
            progress.stop()

    with tempfile.TemporaryDirectory() as out:
        settings = SETTINGS | {"keep_playing": keep}
        run = phenogym.train(
            RACING, "attention", seed=seed, settings=settings, out=out, report=False, callback=stop_once_there
        )
    return run.history[-1]["steps"] if run.history[-1]["champion"] >= SCORE else np.inf


def main() -> None:
    dropping, plain = ([steps_to_score(seed, keep) for seed in SEEDS] for keep in (0.6, 1.0))
    ours, peer = (
        f"{np.median(steps) / 1e6:.2f} million ({', '.join(f'{one / 1e6:.2f}' for one in steps)})"
        for steps in (dropping, plain)
    )
    row(
        f"Steps to a validation return of {SCORE}",
        ours,
        f"all play all: {peer}",
        np.median(plain) / np.median(dropping),
    )
