"""Reading, editing, mutating and crossing a policy's genome."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np

from phenogym.agents.abilities import Differentiable, GraphEncoded, Recoding, Requeryable
from phenogym.agents.base import Agent
from phenogym.errors import InputError
from phenogym.genomes.base import Genomes, editable, genome_bytes
from phenogym.genomes.graphs import editing
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.editing import Link, Node
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.losses import Loss
from phenogym.networks.coding import whole_table
from phenogym.policies.translation import knowing_functions_of, rescaled, translated

Seed = int | np.random.Generator | None
MUTATION_ATTEMPTS = 50
MAX_STRENGTH = 100


class InputScaling(NamedTuple):
    """An input is its observation, less `mean`, over `deviation`, and held within ±`limit`."""

    mean: np.ndarray
    deviation: np.ndarray
    limit: np.ndarray


class Genetics(ABC):
    """The methods of a policy that concern its genome. None changes the policy: each returns a new one."""

    agent: Agent
    genome: Any

    @abstractmethod
    def _copy_with(self, genome: Any, agent: Agent | None = None) -> Self: ...

    @property
    def scaling(self) -> InputScaling | None:
        """How each value of a flattened observation becomes an input: arrays of ``mean``, ``deviation`` and ``limit``.

        None for an agent that has its own way, as those for images and the baselines do.
        """
        agent = self.agent
        if not agent.plain_inputs:
            return None
        (mean, gain, limit), parts = whole_table(agent), agent.observations.leaves
        units = np.repeat([255 if part.is_bytes else 1 for part in parts], [part.size for part in parts])
        return InputScaling(mean * units, units / gain, limit)

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Of a NEAT network or a CPPN: each node's ``id``, ``role``, ``name`` and ``function``.

        A network's inputs also have their `scaling`, and its outputs the ``low`` and ``high`` of their actions.
        """
        anatomy = self._anatomy()
        nodes = list(editing.nodes_of(self.genome, anatomy))
        if anatomy.reads_observations and (scaling := self.scaling):
            for place, (mean, deviation, limit) in enumerate(np.transpose(scaling).tolist()):
                nodes[place] = nodes[place]._replace(mean=mean, deviation=deviation, limit=limit)
            for place, (low, high) in enumerate(self.agent.actions.ranges(), anatomy.shape.first_output):
                nodes[place] = nodes[place]._replace(low=low, high=high)
        return tuple(nodes)

    @property
    def links(self) -> tuple[Link, ...]:
        """Of a NEAT network or a CPPN: each link's ``source``, ``target``, ``weight``, ``enabled``, ``innovation``."""
        self._anatomy()
        return editing.links_of(self.genome)

    @property
    def genes(self) -> Any:
        """A copy of the genome as one vector; for a graph, the weights of its `links`. Your own genome is itself."""
        return editable(self.genome).genes()

    def with_genes(self, genes: Any) -> Self:
        """A copy whose `genes` are these. For a vector, raises `InputError` unless they are as many, and finite."""
        return self._copy_with(editable(self.genome).with_genes(genes))

    def with_link(self, source: int, target: int, weight: float | None = None, *, enabled: bool = True) -> Self:
        """A copy in which the link between two nodes' ids is changed, or added if there is none.

        Raises:
            InputError: There is no such node, or the link would close a cycle in a feed-forward network.
        """
        return self._copy_with(editing.with_link(self.genome, self._anatomy(), source, target, weight, enabled))

    def without_link(self, source: int, target: int) -> Self:
        """A copy that lacks the link between two nodes' ids."""
        self._anatomy()
        return self._copy_with(editing.without_link(self.genome, source, target))

    def with_node(self, source: int, target: int, function: str | None = None) -> Self:
        """A copy in which a new node, the last of its `nodes`, splits the link between two nodes' ids."""
        agent, index = self._knowing(function or self._anatomy().functions.names[0])
        return self._copy_with(editing.with_node(self.genome, source, target, index), agent)

    def with_function(self, node: int, function: str) -> Self:
        """A copy in which the hidden node with that id has another activation function."""
        agent, index = self._knowing(function)
        return self._copy_with(editing.with_function(self.genome, self._anatomy(), node, index), agent)

    def mutate(self, seed: Seed = None, strength: float = 1.0) -> Self:
        """A mutant, made as in a run, but never an unchanged copy while any mutation is switched on.

        Args:
            seed: A number or a NumPy generator. Without one, each call gives another mutant.
            strength: Scales the size of the steps, and the chance of a change of structure.
        """
        check_strength(strength)
        rng, variation = _generator(seed), _variation(self.agent, self.genome)
        parent, only = variation.adopt(self.genome), np.zeros(1, np.int64)
        for _ in range(MUTATION_ATTEMPTS):
            child = variation.breed(parent, Parents(only, only, np.zeros(1, np.bool_)), rng, strength)
            if genome_bytes(child) != genome_bytes(parent):
                break
        return self._copy_with(child)

    def cross(self, other: "Genetics", seed: Seed = None) -> Self:
        """A child with this policy's structure. Each gene that both parents have comes from either. Nothing mutates.

        The child has this policy's observation statistics, and the other's genes are first converted to those.

        Raises:
            InputError: `other` is not a policy of the same agent and size, or its genes cannot be converted.
        """
        if not (isinstance(other, Genetics) and type(other.genome) is type(self.genome)):
            raise InputError(f"{self!r} cannot be crossed with {other!r:.60}. Give a policy of the same agent.")
        if not self.agent.interface.fits(other.agent.interface) and not isinstance(self.agent, Requeryable):
            raise InputError(f"{self!r} cannot be crossed with {other!r:.60}, whose spaces differ. Give one for these.")
        agent = knowing_functions_of(self.agent, [other.agent])
        variation = _variation(agent, self.genome)
        theirs = rescaled(translated(other.genome, other.agent, agent), other.agent, agent)
        pair = variation.adopt(type(self.genome).join([self.genome, theirs]))
        parents = Parents(np.array([0]), np.array([1]), np.zeros(1, np.bool_))
        return self._copy_with(variation.breed(pair, parents, _generator(seed), 0), agent)

    def fit(self, loss: Loss, seed: int = 0) -> Self:
        """Of a `dppn`: a copy whose weights have been learned by gradient descent, under its settings.

        Args:
            loss: `Examples`, or a `Loss` of your own.
            seed: Fixes the minibatches of the latter.

        Raises:
            InputError: This agent has no gradients, or the examples do not fit its inputs and outputs.
        """
        if not isinstance(loss, Loss):
            raise InputError(f"Bad loss = {loss!r:.60}: give phenogym.Examples(inputs, targets).")
        if not isinstance(self.agent, Differentiable):
            raise InputError(f"{type(self.agent).__name__} has no gradients to learn by. Use the agent dppn.")
        return self._copy_with(self.agent.learned(self.genome, loss, seed))

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` of the nodes and the enabled links, with their fields as attributes."""
        import networkx  # slow to import

        graph = networkx.DiGraph()
        for node in self.nodes:
            numbers = {"input": ("mean", "deviation", "limit"), "output": ("low", "high")}.get(node.role, ())
            fields = {name: getattr(node, name) for name in numbers}
            graph.add_node(node.id, role=node.role, name=node.name, function=node.function or "", **fields)
        rule = ("rate", "decay") if "rate" in self.genome.links.dtype.names else ()
        for link in (link for link in self.links if link.enabled):
            graph.add_edge(
                link.source,
                link.target,
                weight=link.weight,
                innovation=link.innovation,
                **{name: getattr(link, name) for name in rule},
            )
        return graph

    def _anatomy(self) -> Anatomy:
        if not (isinstance(self.agent, GraphEncoded) and isinstance(self.genome, Graphs)):
            raise InputError(f"The genome of {self!r} has no nodes or links. Use genes and with_genes.")
        return self.agent.anatomy

    def _knowing(self, function: str) -> tuple[Agent, int]:
        """The agent, with `function` added to its settings if need be, and that function's index."""
        anatomy, agent = self._anatomy(), self.agent
        names = anatomy.functions.names
        if function in names:
            return agent, names.index(function)
        return agent.with_settings({anatomy.setting: (*names, function)}), len(names)


def _variation(agent: Agent, genome: Genomes) -> BatchVariation:
    return agent.variation_of(genome) if isinstance(agent, Recoding) else agent.variation()


def _generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"Bad seed = {seed!r:.60}: give a whole number from 0 up, or a NumPy generator.") from None


def check_strength(strength: float) -> None:
    if not (isinstance(strength, Real) and 0 <= strength <= MAX_STRENGTH):
        raise InputError(
            f"Bad strength = {strength!r}: use a number from 0 to {MAX_STRENGTH}; 1 is the usual mutation."
        )
