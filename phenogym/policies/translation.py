"""Moving genomes from one agent to another, so that they make the same networks there."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from phenogym.agents.abilities import Rescalable, anatomy_of
from phenogym.agents.base import Agent
from phenogym.errors import InputError
from phenogym.genomes.base import Genomes
from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.editing import has_cycle
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.genomes.parts import PartedGenomes
from phenogym.networks.coding import whole_table
from phenogym.networks.scaling import scaling_key


def knowing_functions_of(agent: Agent, others: Iterable[Agent]) -> Agent:
    """`agent`, with the activation functions of the others after its own."""
    if not (anatomy := anatomy_of(agent)):
        return agent
    theirs = (name for other in map(anatomy_of, others) if other for name in other.functions.names)
    own = anatomy.functions.names
    added = [name for name in dict.fromkeys(theirs) if name not in own]
    return agent.with_settings({anatomy.setting: (*own, *added)}) if added else agent


def translated(genomes: Any, source: Agent, agent: Agent) -> Any:
    """Another agent's genomes, checked for `agent`, with their nodes' functions numbered as it numbers them."""
    try:
        arrays = genomes.arrays()
        names = (getattr(own.settings, "functions", ()) for own in (source, agent))
        if isinstance(genomes, PartedGenomes) and not _extends(*names):
            raise ValueError("its functions would be numbered differently")
        if isinstance(genomes, Graphs) and (old := anatomy_of(source)) and (new := anatomy_of(agent)):
            arrays["nodes"] = _renamed(genomes, old, new)
        return agent.load(arrays)
    except (ValueError, KeyError, TypeError) as error:
        cause = error if isinstance(error, ValueError) else "it is another kind of genome"
        raise InputError(f"The genome does not fit: {cause}. Keep the agent and settings that made it.") from None


def _extends(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    return new[: len(old)] == old


def _renamed(genomes: Graphs, old: Anatomy, new: Anatomy) -> np.ndarray:
    if (list(old.inputs), list(old.outputs)) != (list(new.inputs), list(new.outputs)):
        raise ValueError("its graph has other inputs or outputs")
    if old.shape.recurrent > new.shape.recurrent and any(
        has_cycle(genomes.take([index])) for index in range(len(genomes))
    ):
        raise ValueError("it has a cycle, and this agent is feed-forward")
    nodes = genomes.nodes.copy()
    hidden = nodes["id"] >= old.shape.first_hidden
    used = [old.functions.names[index] for index in nodes["function"][hidden]]
    if missing := set(used) - set(new.functions.names):
        raise ValueError(f"it uses {min(missing)!r}, which is not in {new.setting}")
    nodes["function"][hidden] = [new.functions.names.index(name) for name in used]
    return nodes


def rescaled(genome: Genomes, source: Agent, agent: Agent) -> Genomes:
    """A genome of `agent`'s kind that has `source`'s observation statistics, converted to those of `agent`.

    It then computes what it did, but for inputs so far out that either set of statistics cuts them off.
    """
    if scaling_key(source.scaling) == scaling_key(agent.scaling):
        return genome
    (old_mean, old_gain, _), (mean, gain, _) = map(whole_table, (source, agent))
    mapping = old_gain / gain, (mean - old_mean) * old_gain
    if not (converted := agent.rescaled(genome, *mapping) if isinstance(agent, Rescalable) else None):
        raise InputError(
            "These policies scale their observations differently, so their genes mean different things, and this "
            "encoding cannot convert them. Cross members of one generation, or give both as start_from."
        )
    return converted
