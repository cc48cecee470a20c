"""The automatic tuning behind the legged robots' presets: ``python -m benchmarks.tuning FILE.csv``.

Each agent gets the same search: random settings, of which the best go on to longer runs on other robots. All seeds are
from 1,000 up, which no study reports. A second call goes on from the file.
"""

import csv
import json
import sys
import tempfile
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import phenogym

POPULATION, EPISODE_STEPS = 150, 300


class Rung(NamedTuple):
    candidates: int
    steps: int
    faults_by_seed: dict[int, int]


RUNGS = (Rung(24, 2_000_000, {1000: 0}), Rung(8, 5_000_000, {1001: 8}), Rung(3, 12_000_000, {1002: 1, 1003: 12}))
# A list holds choices, and a tuple is a range that is even on a logarithmic scale.
SHARED = {
    "survival": [0.1, 0.2, 0.4], "target_species": [1, 3, 10], "stagnation": [0, 15, 50], "crossover": [0, 0.25, 0.75],
    "weight_mutation_rate": (0.01, 0.5), "weight_power": (0.03, 1), "weight_spread": (0.1, 1),
}  # fmt: skip
GROWTH = {"add_node": (0.03, 0.4), "add_link": (0.1, 0.8)}
SPACES: dict[str, dict[str, Any]] = {
    "hyperneat": SHARED
    | GROWTH
    | {"max_weight": (0.1, 3), "expression_threshold": [0, 0.2, 0.5], "normalise": [False]},
    "ft-neat": SHARED | {"weight_limit": [1, 3, 8]},
    "neat": SHARED | GROWTH | {"weight_limit": [1, 3, 8]},
    "hybrid": {"direct_weight_share": (0.01, 0.5), "direct_weight_power": (0.01, 1), "direct_weight_limit": [1, 3, 8]},
}
"""HybrID has HyperNEAT's winner until it switches, halfway through a run."""
COLUMNS = ("agent", "candidate", "seed", "faults", "steps", "distance", "settings")


def drawn(space: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    return {
        name: own[rng.integers(len(own))]
        if isinstance(own, list)
        else float(f"{np.exp(rng.uniform(*np.log(own))):.2g}")
        for name, own in space.items()
    }


def distance(agent: str, settings: dict[str, Any], seed: int, faults: int, steps: int) -> float:
    """The champion's, on the test seeds."""
    switch = {"switch": steps // (2 * POPULATION * EPISODE_STEPS)} if agent == "hybrid" else {}
    settings = (
        settings | switch | {"steps": steps, "population": POPULATION, "validate_every": 1, "validation_share": 0.01}
    )
    options = {"engine": "compiled", "faulty_joints": faults, "fault_seed": seed}
    with tempfile.TemporaryDirectory() as out:
        return phenogym.train(
            "phenogym/Quadruped-v1", agent, seed=seed, settings=settings, env_kwargs=options, out=out, workers=1,
            report=False, progress=False,
        ).test.mean  # fmt: skip


def tune(agent: str, fixed: dict[str, Any], path: Path, pool: Executor) -> dict[str, Any]:
    """A candidate's merit is the sum of its distances, each weighted by the steps of its run."""
    rng = np.random.default_rng(1000)
    candidates = [fixed | drawn(SPACES[agent], rng) for _ in range(RUNGS[0].candidates)]
    with path.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["agent"] == agent]
    known, merits = (
        {(int(row["candidate"]), int(row["seed"])): float(row["distance"]) for row in rows},
        np.zeros(len(candidates)),
    )
    for rung in RUNGS:
        best = np.argsort(-merits, kind="stable")[: rung.candidates].tolist()
        runs = [(number, seed, faults) for number in best for seed, faults in rung.faults_by_seed.items()]
        due = {
            run: pool.submit(distance, agent, candidates[run[0]], *run[1:], rung.steps)
            for run in runs
            if run[:2] not in known
        }
        for run in runs:
            if run in due:
                known[run[:2]] = round(due[run].result(), 3)
                with path.open("a", newline="") as file:
                    csv.writer(file).writerow([agent, *run, rung.steps, known[run[:2]], json.dumps(candidates[run[0]])])
            merits[run[0]] += rung.steps * known[run[:2]]
    return candidates[merits.argmax()]


def main(path: Path) -> None:
    if not path.exists():
        path.write_text(",".join(COLUMNS) + "\n")
    winners: dict[str, dict[str, Any]] = {}
    with ProcessPoolExecutor() as pool:
        for agent in SPACES:
            winners[agent] = tune(agent, winners["hyperneat"] if agent == "hybrid" else {}, path, pool)
            print(f"[{agent}]", *(f"{name} = {json.dumps(value)}" for name, value in winners[agent].items()), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
