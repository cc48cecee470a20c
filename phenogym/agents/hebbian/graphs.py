"""The agent ``neat-hebbian``."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from phenogym.agents.hebbian.rule import keep_winner, learned, winner_takes_all
from phenogym.agents.neat.agent import Neat
from phenogym.agents.neat.settings import NetworkSettings
from phenogym.compiled import inline, kernel
from phenogym.compiled.linear import copy_rows
from phenogym.compiled.simd import muladd
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.genomes.graphs.plastic import PLASTIC_LINK, PlasticSettings, PlasticVariation
from phenogym.networks.base import SweepingNetworks
from phenogym.networks.graphs.activations import apply
from phenogym.networks.graphs.programs import Programs, links_of_terms


class Rule(NamedTuple):
    rates: np.ndarray  # α, for each term
    decays: np.ndarray  # β
    limit: float
    modulated: bool
    choices: int  # see `winner_takes_all`


class HebbianSettings(NetworkSettings, PlasticSettings):
    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        if self.modulated and self.output_activation != "sigmoid":
            raise ValueError("modulated learning needs sigmoid outputs. Leave out output_activation.")
        return self


class HebbianNeat(Neat):
    """NEAT with a Hebbian learning rate and decay evolved for each link."""

    Settings = HebbianSettings
    settings: HebbianSettings
    remembers = True

    @cached_property
    def shape(self) -> GraphShape:
        """A modulatory neuron is one more output."""
        outputs = self.actions.size + self.settings.modulated
        return replace(super().shape, outputs=outputs, recurrent=self.settings.recurrent, link=PLASTIC_LINK)

    @property
    def anatomy(self) -> Anatomy:
        anatomy = super().anatomy
        return anatomy._replace(outputs=[*anatomy.outputs[: self.actions.size], *["m"] * self.settings.modulated])

    def variation(self) -> PlasticVariation:
        return PlasticVariation(self.settings, self.shape)

    def rescaled(self, genome: Graphs, gain: np.ndarray, shift: np.ndarray) -> None:
        """What a link learns depends on the size of its input, which no weight can make up for."""

    def networks(self, genomes: Graphs) -> "HebbianNetworks":
        return HebbianNetworks(genomes, self)


class HebbianNetworks(SweepingNetworks):
    """Timed as NEAT's networks are. A node's links learn as soon as it is computed, from the values that it read.

    Under modulation, all links learn once the step's values are complete.
    """

    def __init__(self, graphs: Graphs, agent: HebbianNeat) -> None:
        self._shape, self._programs = agent.shape, Programs(graphs, agent.shape, agent.functions)
        self._output_count, links = agent.actions.size, graphs.links[links_of_terms(graphs, agent.shape)]
        starts, operations = self._programs.starts, self._programs.operations
        self._firsts, self._ends = operations["start"][starts[:-1]], operations["end"][starts[1:] - 1]
        self._born = self._programs.terms["weight"]
        limit, modulated = agent.settings.weight_limit, agent.settings.modulated
        self._rule = Rule(links["rate"].copy(), links["decay"].copy(), limit, modulated, winner_takes_all(agent))

    def reset(self, members: np.ndarray) -> None:
        self._members = members
        self._values = np.zeros((len(members), self._programs.slots), np.float32)
        self._values[:, self._shape.inputs] = 1
        self._outputs = np.zeros((len(members), self._output_count), np.float32)
        self._counts = (self._ends - self._firsts)[members]
        self._weights = self._born.take(self._firsts[members, None] + np.arange(self._counts.max()), mode="clip")

    def _arguments(self, inputs: np.ndarray) -> tuple[Any, ...]:
        own, state = self._programs, (self._weights, self._values, self._outputs)
        return self._members, own.starts, own.operations, own.terms, self._rule, inputs, *state

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        _activate(lanes, *self._arguments(inputs))
        return self._outputs

    def sweep(self, member: int, inputs: np.ndarray) -> np.ndarray:
        self.reset(np.full(inputs.shape[1], member))
        return _sweep(*self._arguments(inputs))

    def weights_of(self, lane: int) -> np.ndarray:
        return self._weights[lane, : self._counts[lane]].copy()


@kernel
def _sweep(
    members: np.ndarray, starts: np.ndarray, operations: np.ndarray, terms: np.ndarray,
    rule: Rule,
    inputs: np.ndarray, weights: np.ndarray, values: np.ndarray, outputs: np.ndarray,
) -> np.ndarray:  # fmt: skip
    lanes, results = np.arange(len(members)), np.empty((len(inputs), *outputs.shape), np.float32)
    for step in range(len(inputs)):
        _activate(lanes, members, starts, operations, terms, rule, inputs[step], weights, values, outputs)
        copy_rows(outputs, results[step])
    return results


@kernel
def _activate(
    lanes: np.ndarray, members: np.ndarray, starts: np.ndarray, operations: np.ndarray, terms: np.ndarray,
    rule: Rule,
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
            if not rule.modulated:
                _learn(operation, first, terms, rule, np.float32(1), value, values, weights, lane)
            values[lane, operation["slot"]] = value
        for output in range(outputs.shape[1]):
            outputs[lane, output] = values[lane, first_output + output]
        if rule.modulated:
            modulation = np.float32(2 * values[lane, first_output + outputs.shape[1]] - 1)
            keep_winner(values[lane, first_output : first_output + rule.choices])
            for operation in operations[starts[members[lane]] : starts[members[lane] + 1]]:
                _learn(
                    operation, first, terms, rule, modulation, values[lane, operation["slot"]], values, weights, lane
                )


@inline
def _learn(
    operation: Any, first: int, terms: np.ndarray, rule: Rule, modulation: np.float32, value: np.float32,
    values: np.ndarray, weights: np.ndarray, lane: int,
) -> None:  # fmt: skip
    """Change the weights into one node, whose activity is `value`. A lane's weights begin at the term `first`."""
    for term in range(operation["start"], operation["end"]):
        own, source, rate = np.uint64(term - first), values[lane, terms[term]["slot"]], modulation * rule.rates[term]
        weights[lane, own] = learned(weights[lane, own], rate, rule.decays[term], source, value, rule.limit)
