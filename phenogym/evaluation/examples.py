"""A table of examples as an objective. A whole generation answers all its rows at once."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from phenogym.agents.base import Agent
from phenogym.compiled import kernel
from phenogym.errors import InputError
from phenogym.evaluation.jobs import Episodes, reporting
from phenogym.evaluation.objectives import Objective, Scores
from phenogym.evaluation.results import EvaluationResult
from phenogym.examples import Examples
from phenogym.genomes.base import Genomes
from phenogym.losses import Loss
from phenogym.networks.coding import input_groups
from phenogym.networks.scaling import Scaling
from phenogym.networks.tables import Tables
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.schema import Schema, Targets
from phenogym.tasks.problem import Problem
from phenogym.tasks.random_rollouts import Fingerprint
from phenogym.workers.workers import Workers

MOST_OUTPUTS = 4_000_000  # that are held at once
LEAST_GENOMES = 16  # of a job, before a worker is given several


class _Rows(NamedTuple):
    inputs: np.ndarray
    counted: np.ndarray | slice
    """Those that have `targets`. A network with memory reads the others too, since they are steps of its sequence."""
    targets: np.ndarray


class _Job(NamedTuple):
    agent: Agent
    genomes: Genomes
    rows: _Rows
    kind: Targets
    timeout: float


@dataclass
class ExamplesObjective(Objective):
    examples: Examples
    problem: Problem
    workers: Workers

    def __post_init__(self) -> None:
        schema = self.problem.interface.schema
        assert schema and schema.targets
        self._kind, self._is_held = schema.targets, self.examples.held_back()
        self._inputs, self._targets = self._encoded(schema)
        tables = (self._inputs.astype(float), self._targets.astype(float), self._is_held)
        digest = hashlib.sha256(b"".join(table.tobytes() for table in tables)).hexdigest()[:16]
        self.fingerprint, self.deterministic = Fingerprint(data=digest), True
        self.holds_back = bool(self._is_held.any())

    def _encoded(self, schema: Schema) -> tuple[np.ndarray, np.ndarray]:
        inputs, targets = self.examples.encoded(schema)
        if inputs.shape[1:] != (shape := self.problem.interface.observation_space.shape):
            raise InputError(f"The network takes rows of {shape}, and the table has rows of {inputs.shape[1:]}.")
        return inputs, targets

    @cached_property
    def loss(self) -> Loss:
        return self.examples.take(~self._is_held)

    @cached_property
    def _parts(self) -> dict[tuple[bool, bool], _Rows]:
        """By whether they are for training, and whether the network remembers."""
        parts = {}
        for training in (True, False):
            own = self._is_held if self.holds_back and not training else ~self._is_held
            parts[training, False] = _Rows(self._inputs[own], slice(None), self._targets[own])
            parts[training, True] = _Rows(self._inputs, own, self._targets[own])
        return parts

    def score_alike(self, blueprint: Blueprint, genomes: Genomes, seeds: Sequence[int], training: bool) -> Scores:
        agent, spans = blueprint.agent, self.workers.spans(len(genomes), LEAST_GENOMES)
        parts = [genomes] if len(spans) == 1 else [genomes.take(range(*span)) for span in spans]
        rest = self._parts[training, agent.remembers], self._kind, self.workers.time_limit
        fitness = -np.concatenate(self.workers.map(_losses, [_Job(agent, part, *rest) for part in parts]))
        returns = np.repeat(fitness[:, None], len(seeds), axis=1)
        return Scores(Episodes(returns, np.ones(returns.shape, np.int64), None, None))

    def first_scaling(self, agent: Agent, first_seed: int) -> tuple[Scaling, int]:
        return Scaling.of(agent.observations.exactly(self._inputs), input_groups(agent)).fixed(), 0

    def with_options(self, options: Mapping[str, Any]) -> Objective:
        raise InputError("A curriculum changes an environment's options. For another table, use start_from.")

    def test(self, champion: EvolvedPolicy, validation: EvaluationResult, episodes: int) -> EvaluationResult:
        return validation


def _losses(job: _Job) -> np.ndarray:
    agent, genomes, rows, kind, timeout = job
    width, losses = min(max(MOST_OUTPUTS // (len(rows.inputs) * kind.outputs), 1), agent.batch_limit), []
    for start in range(0, len(genomes), width):
        batch = genomes if width >= len(genomes) else genomes.take(range(start, min(start + width, len(genomes))))
        with reporting("the examples", timeout):
            outputs = np.ascontiguousarray(Tables(agent, agent, batch).call_all(rows.inputs)[:, rows.counted])
        if kind.classes:
            losses.append(_cross_entropies(outputs, rows.targets[:, 0].copy()))
        else:
            outputs = outputs.clip(*(np.array(kind.limits) - kind.mean) / kind.deviation) if kind.limits else outputs
            losses.append(_squared_errors(outputs, rows.targets) * kind.variance)
    return np.concatenate(losses)


@kernel
def _squared_errors(outputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    totals = np.zeros(len(outputs))
    for member in range(len(outputs)):
        for row in range(len(targets)):
            for column in range(targets.shape[1]):
                totals[member] += (outputs[member, row, column] - targets[row, column]) ** 2
    return totals / targets.size


@kernel
def _cross_entropies(log_odds: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A single column is the second class's, against 0 for the first."""
    totals, width = np.zeros(len(log_odds)), log_odds.shape[2]
    for member in range(len(log_odds)):
        for row in range(len(classes)):
            own = log_odds[member, row]
            if width == 1:
                against = -own[0] if classes[row] else own[0]
                totals[member] += max(against, 0.0) + math.log1p(math.exp(-abs(against)))
                continue
            largest, odds = own[0], 0.0
            for column in range(width):
                largest = max(largest, own[column])
            for column in range(width):
                odds += math.exp(own[column] - largest)
            totals[member] += math.log(odds) + largest - own[classes[row]]
    return totals / len(classes)
