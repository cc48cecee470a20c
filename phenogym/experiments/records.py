"""What an experiment reads from a finished run's folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from phenogym.config.run import RunConfig
from phenogym.errors import InputError
from phenogym.evaluation.identity import Identity
from phenogym.experiments.declaration import GENES, SOLVED
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.starts import Start
from phenogym.runs.budget import seconds_of
from phenogym.runs.folder import RunFolder

CPU_SECONDS = "CPU seconds"


@dataclass(frozen=True)
class RunRecord:
    folder: Path
    config: RunConfig
    identity: Identity
    """Of what it was tested on."""
    start: str
    """The digest of the genomes that it started from, if it had any."""
    champion: EvolvedPolicy
    score: float
    """The champion's mean test return. Minus infinity if an episode gave NaN or infinity."""
    returns: np.ndarray
    """Of each test episode."""
    success: float | None
    """The share of them that succeeded, where the environment says."""
    solved: bool
    history: list[dict[str, Any]]
    seconds: np.ndarray
    """Those used by the end of each generation."""
    cpu: bool
    """Whether the seconds are the CPU's, not the clock's."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises `InputError` if the run is unfinished, or a file is damaged."""
        folder = RunFolder(path)
        config, result, history = folder.read_config(), folder.read_result(), folder.read_history()
        if not (result and history):
            raise InputError(f"{folder.path} is unfinished. Resume it.")
        champion, test = EvolvedPolicy.load(folder.champion), result["test"]
        untried = Identity(config.env, champion.env_kwargs, config.provenance.given_as_code, None)
        identity, start = folder.read_identity() or (
            untried,
            Start.load(folder.start).digest if folder.start.exists() else "",
        )
        timings = {timing["generation"]: timing for timing in folder.read_timings()}
        return cls(
            path, config, identity, start, champion,
            score=-np.inf if test["mean"] is None or test.get("failures") else test["mean"],
            returns=np.array(test["returns"], float),
            success=float(np.mean(result["successes"])) if result["successes"] else None,
            solved=result["solved"],
            history=history,
            seconds=np.cumsum([seconds_of(timings[n]) if n in timings else 0 for n in range(1, len(history) + 1)]),
            cpu=all("cpu" in timing for timing in timings.values()),
        )  # fmt: skip

    def column(self, key: str) -> list[Any]:
        """One value of the history, for each generation."""
        return [line[key] for line in self.history]

    def measures(self) -> dict[str, Any]:
        """By the names that a study's metrics have."""
        last, genes = self.history[-1], self.champion.agent.parameters(self.champion.genome)
        costs = {"generations": len(self.history), "evaluations": last["evaluations"], "steps": last["steps"]}
        return {SOLVED: int(self.solved), **costs, GENES: genes, "return": self.score}
