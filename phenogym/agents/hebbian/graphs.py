"""The agent ``neat-hebbian``."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from phenogym.agents.hebbian.rule import learned
from phenogym.agents.neat.agent import Neat, NetworkSettings
from phenogym.agents.neat.functions import NodeFunctions, apply
from phenogym.agents.neat.programs import Programs
from phenogym.compiled import kernel
from phenogym.compiled.linear import copy_rows
from phenogym.compiled.simd import muladd
from phenogym.search.neat.graphs import Graphs, GraphShape
from phenogym.search.neat.plastic import PLASTIC_LINK, PlasticSettings, PlasticVariation


class HebbianSettings(PlasticSettings, NetworkSettings):
    pass


class HebbianNeat(Neat):
    """NEAT with a Hebbian learning rate and decay evolved for each link."""

    Settings = HebbianSettings
    remembers = True

    @cached_property
    def shape(self) -> GraphShape:
        return replace(super().shape, recurrent=self.settings.recurrent, link=PLASTIC_LINK)

    def variation(self, genomes: Any = None) -> PlasticVariation:
        return PlasticVariation(self.settings, self.shape)

    def networks(self, genomes: Graphs) -> "HebbianNetworks":
        return HebbianNetworks(genomes, self.shape, self.functions, self.settings.weight_limit)


class HebbianNetworks:
    """Timed as NEAT's networks are. A node's links learn as soon as it is computed, from the values that it read."""

    def __init__(self, graphs: Graphs, shape: GraphShape, functions: NodeFunctions, limit: float) -> None:
        self._shape, self._programs = shape, Programs(graphs, shape, functions)
        starts, operations = self._programs.starts, self._programs.operations
        self._firsts, self._ends = operations["start"][starts[:-1]], operations["end"][starts[1:] - 1]
        self._born = self._programs.terms["weight"]
        self._rule = (*(_by_term(graphs, shape, functions, gene) for gene in ("rate", "decay")), limit)

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self._values = np.zeros((len(members), self._programs.slots), np.float32)
        self._values[:, self._shape.inputs] = 1
        self._outputs = np.zeros((len(members), self._shape.outputs), np.float32)
        self._counts = (self._ends - self._firsts)[members]
        self._weights = self._born.take(self._firsts[members, None] + np.arange(self._counts.max()), mode="clip")

    def _arguments(self, inputs: np.ndarray) -> tuple[Any, ...]:
        own, state = self._programs, (self._weights, self._values, self._outputs)
        return self._members, own.starts, own.operations, own.terms, *self._rule, inputs, *state

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        _activate(lanes, *self._arguments(inputs))
        return self._outputs

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        self.reset(np.full(inputs.shape[1], member))
        return _sweep(*self._arguments(inputs))

    def weights_of(self, lane: int) -> np.ndarray:
        return self._weights[lane, : self._counts[lane]].copy()


def _by_term(graphs: Graphs, shape: GraphShape, functions: NodeFunctions, gene: str) -> np.ndarray:
    """A gene of each link, in the order of the compiled terms."""
    links = graphs.links.copy()
    links["weight"] = links[gene]
    return Programs(replace(graphs, links=links), shape, functions).terms["weight"].copy()


@kernel
def _sweep(
    members: np.ndarray, starts: np.ndarray, operations: np.ndarray, terms: np.ndarray,
    rates: np.ndarray, decays: np.ndarray, limit: float,
    inputs: np.ndarray, weights: np.ndarray, values: np.ndarray, outputs: np.ndarray,
) -> np.ndarray:  # fmt: skip
    lanes, results = np.arange(len(members)), np.empty((len(inputs), *outputs.shape), np.float32)
    for step in range(len(inputs)):
        _activate(
            lanes, members, starts, operations, terms, rates, decays, limit, inputs[step], weights, values, outputs
        )
        copy_rows(outputs, results[step])
    return results


@kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, starts: np.ndarray, operations: np.ndarray, terms: np.ndarray,
    rates: np.ndarray, decays: np.ndarray, limit: float,
    inputs: np.ndarray, weights: np.ndarray, values: np.ndarray, outputs: np.ndarray,
) -> None:  # fmt: skip
    first_output = inputs.shape[1] + 1
    for lane in lanes:
        for slot in range(inputs.shape[1]):
            values[lane, slot] = inputs[lane, slot]
        first = operations[starts[members[lane]]]["start"]
        for index in range(starts[members[lane]], starts[members[lane] + 1]):
            operation = operations[index]
            total = np.float32(0)
            for term in range(operation["start"], operation["end"]):
                total = muladd(weights[lane, np.uint64(term - first)], values[lane, terms[term]["slot"]], total)
            value = apply(operation["function"], total)
            for term in range(operation["start"], operation["end"]):
                own, source = np.uint64(term - first), values[lane, terms[term]["slot"]]
                weights[lane, own] = learned(weights[lane, own], rates[term], decays[term], source, value, limit)
            values[lane, operation["slot"]] = value
        for output in range(outputs.shape[1]):
            outputs[lane, output] = values[lane, first_output + output]
