"""The agent ``dppn``: a Differentiable Pattern Producing Network (Fernando et al. 2016)."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from phenogym.agents.abilities import Differentiable
from phenogym.agents.dppn import gradients
from phenogym.agents.dppn.gradients import Blocks, Tape, in_blocks
from phenogym.agents.dppn.layers import LayeredVariation, Widths
from phenogym.agents.neat.settings import CppnSettings
from phenogym.agents.patterns.agent import Cppn
from phenogym.errors import InputError
from phenogym.examples import Examples
from phenogym.genomes.graphs.functions import FunctionNames
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.interface import Interface
from phenogym.losses import Loss
from phenogym.networks.graphs.cppn import Cppns
from phenogym.networks.graphs.programs import BLOCK, Programs, links_of_terms
from phenogym.settings import Positive, Probability


class DppnSettings(CppnSettings):
    inheritance: Literal["lamarckian", "baldwinian", "none"] = "lamarckian"
    """Offspring get the learned weights ("lamarckian") or those of birth ("baldwinian"). With "none", none learn."""
    learning_steps: Annotated[int, Field(ge=0, le=10**7)] = 200
    """Steps of Adam that each genome takes before it is scored."""
    learning_rate: Annotated[float, Field(gt=0, le=100)] = 0.05
    """The size of Adam's first step. It falls in a line to zero."""
    batch_size: Annotated[int, Field(ge=1)] = 256
    """Examples in a step, rounded up to a multiple of 128."""
    hidden: Widths = (8,)
    """The nodes in each hidden layer of a first genome."""
    input_spread: Positive = 2.0
    """The standard deviation of a first genome's weights from the inputs. Larger ones give finer patterns."""
    output_spread: Positive = 0.5
    """The size of a first genome's outputs. Make it small where they become the weights of another network."""
    functions: FunctionNames = ("sine", "gaussian", "tanh", "abs")
    population: Annotated[int, Field(ge=2, le=100_000)] = 12
    target_species: Annotated[int, Field(ge=0)] = 1
    crossover: Probability = 0.0
    add_link: Probability = 0.9
    add_node: Probability = 0.5
    weight_mutation_rate: Probability = 0.03
    weight_power: Positive = 1.0
    weight_spread: Positive = 0.3
    weight_limit: Positive = 20.0


class Dppn(Cppn, Differentiable):
    """A CPPN whose structure evolves, while gradient descent learns its weights from examples."""

    Settings = DppnSettings
    settings: DppnSettings

    def __init__(self, settings: Any, interface: Interface) -> None:
        super().__init__(settings, interface)
        self.functions = replace(self.functions, output="linear")  # a sigmoid that saturates has no gradient
        self.learns = settings.inheritance != "none" and settings.learning_steps > 0
        self.passes_learning_on = settings.inheritance == "lamarckian"

    def variation(self) -> LayeredVariation:
        return LayeredVariation(self.settings, self.shape)

    def check_loss(self, loss: Loss) -> None:
        loss = loss.for_descent(self.interface.schema) if type(loss) is Examples else loss
        self._points(loss.inputs)
        if isinstance(loss, Examples):
            self._targets(loss.targets)

    def learned(self, genomes: Graphs, loss: Loss, seed: int) -> Graphs:
        loss = loss.for_descent(self.interface.schema) if type(loss) is Examples else loss
        inputs, own = self._points(loss.inputs), self.settings
        if type(loss) is Examples:
            order = np.random.default_rng(0).permutation(len(inputs))  # so that any block is a fair sample
            table = Blocks.of(inputs[order], self._targets(loss.targets)[order])
        children = []
        for genome in map(genomes.take, np.arange(len(genomes))[:, None]):
            programs, links = Programs(genome, self.shape, self.functions), links_of_terms(genome, self.shape)
            terms, tape = programs.terms[: len(links)], Tape.of(programs.slots, len(links))
            if type(loss) is Examples:
                arguments = own.learning_steps, -(-own.batch_size // BLOCK), own.learning_rate, own.weight_limit
                improved = gradients.fit(programs.operations, terms, tape, table, *arguments)
            else:
                improved = self._descend(programs, terms, tape, inputs, loss, np.random.default_rng(seed))
            if improved and np.isfinite(terms["weight"]).all():
                genome.links["weight"][links] = terms["weight"]
            children.append(genome)
        return Graphs.join(children)

    def _descend(
        self,
        programs: Programs,
        terms: np.ndarray,
        tape: Tape,
        inputs: np.ndarray,
        loss: Loss,
        rng: np.random.Generator,
    ) -> bool:
        """For any other loss: every step takes all the outputs to it, and its gradient back."""
        own, gradient, moments = self.settings, np.zeros(len(terms)), np.zeros((2, len(terms)))
        cppn, points, table = Cppns.of(programs, self.shape), inputs.T.copy(), Blocks.of(inputs, inputs)
        for step in range(own.learning_steps):
            outputs = self.decode_actions(cppn.query(0, points).T.reshape(-1, self.canvas.points, self.canvas.outputs))
            errors = np.asarray(loss.gradient(outputs, rng))
            if errors.shape != outputs.shape:
                raise InputError(f"The loss's gradient is {errors.shape}. Give one for each output: {outputs.shape}.")
            table = table._replace(wanted=in_blocks((errors * self._half_ranges()[1]).reshape(len(inputs), -1)))
            gradients.backpropagate(programs.operations, terms, tape, table, 0, len(table.inputs), False, gradient)
            gradients.adam(terms, gradient, moments, step, own.learning_steps, own.learning_rate, own.weight_limit)
        return True

    def _half_ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """The action for a network's output y is the first plus y times the second."""
        space: Any = self.interface.action_space
        if self.canvas.is_open:
            return np.zeros(space.shape), np.ones(space.shape)
        return (space.high + space.low) / 2, (space.high - space.low) / 2

    def _points(self, inputs: np.ndarray) -> np.ndarray:
        shape = self.interface.observation_space.shape
        if self.canvas.chooses or inputs.shape[1:] != shape:
            raise InputError(
                f"dppn learns real outputs from rows of {shape}; these are rows of {inputs.shape[1:]}. "
                "Check the arguments inputs and outputs."
            )
        return self.encode(inputs).reshape(-1, self.canvas.inputs)

    def _targets(self, targets: np.ndarray) -> np.ndarray:
        """From −1 to 1, as the network's outputs are."""
        middle, half = self._half_ranges()
        if targets.shape[1:] != middle.shape:
            raise InputError(
                f"The targets are rows of {targets.shape[1:]}, and the outputs {middle.shape}. Match them."
            )
        levels = (targets - middle) / np.where(half > 0, half, 1)
        if np.abs(levels).max() > 1 + 1e-5 and not self.canvas.is_open:
            low, high = targets.min(), targets.max()
            raise InputError(
                f"The targets run from {low:.4g} to {high:.4g}, beyond what the network can give. Scale them, or give "
                f"as outputs a gymnasium.spaces.Box({np.floor(low):g}, {np.ceil(high):g}, {middle.shape})."
            )
        return levels.reshape(-1, self.canvas.outputs)
