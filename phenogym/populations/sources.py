"""What a population begins with: its spaces, and whatever users give as `start_from`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from gymnasium import Space

from phenogym.agents import named_agent
from phenogym.baselines.crossing import crossed_over
from phenogym.baselines.learning import LearningAgent
from phenogym.config import neat_python
from phenogym.config.resolving import AgentLike, Given
from phenogym.config.run import RunConfig
from phenogym.errors import InputError
from phenogym.examples import Examples
from phenogym.interface import Interface
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.loading import load_policy
from phenogym.policies.starts import Start
from phenogym.populations.files import load_pool
from phenogym.storage.archives import CHAMPION, CHECKPOINT, archive_kind


@runtime_checkable
class StartSource(Protocol):
    """A population or a run."""

    def as_start(self) -> Start: ...


def read_start(source: Any, agent: AgentLike | None = None) -> Start | None:
    """`agent` is the one that is to start from it, if that is another than made it."""
    if source is None:
        return None
    return _read(source) if agent is None else crossed_over(_read(source), named_agent(agent))


def _read(source: Any) -> Start:
    if isinstance(source, StartSource):
        return source.as_start()
    if not isinstance(source, str | Path):
        sources = source if isinstance(source, list | tuple) else [source]
        return Start.of_policies([load_policy(one) if isinstance(one, str | Path) else one for one in sources])
    return replace(_read_path(source), source=str(source))


def _read_path(source: str | Path) -> Start:
    path = Path(source).expanduser()
    if path.is_dir():
        return start_of_run(path)
    match archive_kind(path):
        case "population":
            return load_pool(path)[0].as_start()
        case "start":
            return Start.load(path)
        case "checkpoint":
            return start_of_run(path.parent)
    return Start.of_policies([load_policy(source)])


def start_of_run(folder: Path) -> Start:
    champion = load_policy(folder)
    if isinstance(champion.agent, LearningAgent):
        return Start.of_policies([champion])
    if not (folder / CHECKPOINT).exists():
        raise InputError(f"{folder} has no {CHECKPOINT}. To start from its champion alone, give {folder / CHAMPION}.")
    return load_pool(folder)[0].as_start(champion)


def blueprint_for(config: RunConfig, interface: Interface, start: Start | None) -> Blueprint:
    return config.blueprint(start.interface_for(interface, config.env) if start else interface)


def interface_for(
    inputs: int | Space | None, outputs: int | Space | None, genome: int | Space | None, layers: Sequence[Given],
    start: Start | None, fitness: Any = None,
) -> Interface:  # fmt: skip
    """For a fitness function or a table: as the user says, or else as the table, the start or the settings do."""
    own = start.blueprint.agent.interface if start else None
    if genome is not None:
        if inputs is not None or outputs is not None or isinstance(fitness, Examples):
            raise InputError("genome is for a search with no network. Give it without inputs, outputs or Examples.")
        return Interface.of_genome(genome)
    if own and own.schema and own.schema.targets:
        return own  # so that its genomes go on meaning what they did
    if isinstance(fitness, Examples) and not own:
        return fitness.interface(inputs, outputs)
    if own and inputs is None and outputs is None:
        return _checked(replace(own, is_table=True), fitness)
    sizes = neat_python.sizes_in(layers)
    inputs, outputs = (
        sizes.get(key) if value is None else value for key, value in (("inputs", inputs), ("outputs", outputs))
    )
    if inputs is None or outputs is None:
        raise InputError(
            "Say what is to be evolved: give inputs and outputs for a network, or genome for plain values."
        )
    return _checked(Interface.of_table(inputs, outputs), fitness)


def _checked(interface: Interface, fitness: Any) -> Interface:
    if isinstance(fitness, Examples):
        fitness.check_within(interface.action_space)
    return interface
