"""Tune NEAT's mutation with Optuna: ``pip install optuna``, then ``python examples/tune_with_optuna.py``.

Tuning uses seeds from 1,000 and the validation score, so that seeds from 0 and the test stay unseen for the report.
"""

import argparse
import tempfile

import numpy as np
import optuna

import phenogym

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=20)
parser.add_argument("--steps", type=int, default=500_000)
arguments = parser.parse_args()


def objective(trial: optuna.Trial) -> float:
    settings = {
        "add_node": trial.suggest_float("add_node", 0.01, 0.5, log=True),
        "weight_power": trial.suggest_float("weight_power", 0.1, 3, log=True),
    }
    scores = []
    for seed in (1_000, 1_001, 1_002):
        with tempfile.TemporaryDirectory() as out:
            run = phenogym.train(
                "phenogym/HardMaze-v0", "neat-recurrent", seed=seed, steps=arguments.steps, settings=settings,
                out=out, report=False,
            )  # fmt: skip
        scores.append(run.history[-1]["champion"])
    return float(np.mean(scores))


study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(objective, n_trials=arguments.trials)
print(study.best_params)
