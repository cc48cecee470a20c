"""Reading, editing, mutating and crossing a policy's genome."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from phenogym.agents.base import Agent
from phenogym.agents.neat import editing
from phenogym.agents.neat.anatomy import Anatomy
from phenogym.agents.neat.editing import Link, Node
from phenogym.errors import InputError
from phenogym.losses import Loss
from phenogym.search.neat.graphs import Graphs
from phenogym.search.variation import Parents
from phenogym.search.vectors import Vectors

Seed = int | np.random.Generator | None
MUTATION_ATTEMPTS = 50
MAX_STRENGTH = 100


class Genetics(ABC):
    """The methods of a policy that concern its genome. None changes the policy: each returns a new one."""

    agent: Agent
    genome: Any

    @abstractmethod
    def _copy_with(self, genome: Any, agent: Agent | None = None) -> Self: ...

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Of a NEAT network or a CPPN: each node's ``id``, ``role``, ``name`` and ``function``."""
        return editing.nodes_of(self.genome, self._anatomy())

    @property
    def links(self) -> tuple[Link, ...]:
        """Of a NEAT network or a CPPN: each link's ``source``, ``target``, ``weight``, ``enabled``, ``innovation``."""
        self._anatomy()
        return editing.links_of(self.genome)

    @property
    def genes(self) -> np.ndarray:
        """A copy of the genome as one vector. For a graph, that is the weights of its `links`."""
        return np.array(self.genome.links["weight"] if isinstance(self.genome, Graphs) else self.genome.weights[0])

    def with_genes(self, genes: ArrayLike) -> Self:
        """A copy whose `genes` are these. Raises `InputError` unless they are as many, and finite."""
        if isinstance(self.genome, Graphs):
            return self._copy_with(editing.with_weights(self.genome, genes))
        return self._copy_with(Vectors(editing.checked_genes(genes, self.genes.shape)[None]))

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
        rng, variation = _generator(seed), self.agent.variation(self.genome)
        parent, only = variation.adopt(self.genome), np.zeros(1, np.int64)
        for _ in range(MUTATION_ATTEMPTS):
            child = variation.breed(parent, Parents(only, only, np.zeros(1, np.bool_)), rng, strength)
            if genome_bytes(child) != genome_bytes(parent):
                break
        return self._copy_with(child)

    def cross(self, other: "Genetics", seed: Seed = None) -> Self:
        """A child with this policy's structure. Each gene that both parents have comes from either. Nothing mutates.

        Raises:
            InputError: `other` is not a policy of the same agent and size.
        """
        if not (isinstance(other, Genetics) and type(other.genome) is type(self.genome)):
            raise InputError(f"{self!r} cannot be crossed with {other!r:.60}. Give a policy of the same agent.")
        agent = knowing_functions_of(self.agent, [other.agent])
        variation = agent.variation(self.genome)
        pair = variation.adopt(type(self.genome).join([self.genome, translated(other.genome, other.agent, agent)]))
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
        return self._copy_with(self.agent.learned(self.genome, loss, seed))

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` of the nodes and the enabled links, with their fields as attributes."""
        import networkx  # slow to import

        graph = networkx.DiGraph()
        for node in self.nodes:
            graph.add_node(node.id, role=node.role, name=node.name, function=node.function or "")
        for link in (link for link in self.links if link.enabled):
            graph.add_edge(link.source, link.target, weight=link.weight, innovation=link.innovation)
        return graph

    def _anatomy(self) -> Anatomy:
        if self.agent.anatomy is None or not isinstance(self.genome, Graphs):
            raise InputError(f"The genome of {self!r} has no nodes or links. Use genes and with_genes.")
        return self.agent.anatomy

    def _knowing(self, function: str) -> tuple[Agent, int]:
        """The agent, with `function` added to its settings if need be, and that function's index."""
        anatomy, agent = self._anatomy(), self.agent
        names = anatomy.functions.names
        if function in names:
            return agent, names.index(function)
        return agent.with_settings({anatomy.setting: (*names, function)}), len(names)


def _generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"Bad seed = {seed!r:.60}: give a whole number from 0 up, or a NumPy generator.") from None


def knowing_functions_of(agent: Agent, others: Iterable[Agent]) -> Agent:
    """`agent`, with the activation functions of the others after its own."""
    if not (anatomy := agent.anatomy):
        return agent
    theirs = (name for other in others if other.anatomy for name in other.anatomy.functions.names)
    own = anatomy.functions.names
    added = [name for name in dict.fromkeys(theirs) if name not in own]
    return agent.with_settings({anatomy.setting: (*own, *added)}) if added else agent


def translated(genomes: Any, source: Agent, agent: Agent) -> Any:
    """Another agent's genomes, checked for `agent`, with their nodes' functions numbered as it numbers them."""
    try:
        arrays = genomes.arrays()
        if isinstance(genomes, Graphs) and source.anatomy and agent.anatomy:
            arrays["nodes"] = _renamed(genomes, source.anatomy, agent.anatomy)
        return agent.load(arrays)
    except (ValueError, KeyError, TypeError) as error:
        cause = error if isinstance(error, ValueError) else "it is another kind of genome"
        raise InputError(f"The genome does not fit: {cause}. Keep the agent and settings that made it.") from None


def _renamed(genomes: Graphs, old: Anatomy, new: Anatomy) -> np.ndarray:
    if (list(old.inputs), list(old.outputs)) != (list(new.inputs), list(new.outputs)):
        raise ValueError("its graph has other inputs or outputs")
    if old.shape.recurrent > new.shape.recurrent and any(
        editing.has_cycle(genomes.take([index])) for index in range(len(genomes))
    ):
        raise ValueError("it has a cycle, and this agent is feed-forward")
    nodes = genomes.nodes.copy()
    hidden = nodes["id"] >= old.shape.first_hidden
    used = [old.functions.names[index] for index in nodes["function"][hidden]]
    if missing := set(used) - set(new.functions.names):
        raise ValueError(f"it uses {min(missing)!r}, which is not in {new.setting}")
    nodes["function"][hidden] = [new.functions.names.index(name) for name in used]
    return nodes


def genome_bytes(genome: Any) -> list[bytes]:
    return [np.asarray(array).tobytes() for array in genome.arrays().values()]


def check_strength(strength: float) -> None:
    if not (isinstance(strength, Real) and 0 <= strength <= MAX_STRENGTH):
        raise InputError(
            f"Bad strength = {strength!r}: use a number from 0 to {MAX_STRENGTH}; 1 is the usual mutation."
        )
