"""Reading what users give as a policy, or as `start_from`."""

from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.agents.picbreeder.agent import Picbreeder, PicbreederSettings
from phenogym.agents.picbreeder.files import is_picbreeder, read_picbreeder
from phenogym.errors import InputError, unknown
from phenogym.evaluation.objectives import blueprint_on
from phenogym.evaluation.task import Task
from phenogym.populations.population import Population
from phenogym.populations.starts import Start
from phenogym.settings import ASSETS, read_toml
from phenogym.storage import CHAMPION, CHECKPOINT, archive_kind

ZOO = ASSETS / "zoo"
ZOO_PREFIX = "zoo:"
PICTURE, PICBREEDER_SIZE = "phenogym/Picture-v0", 256


@runtime_checkable
class StartSource(Protocol):
    """A population or a run."""

    def as_start(self) -> Start: ...


def zoo() -> dict[str, dict[str, Any]]:
    """Each pretrained policy's ``command``, ``cost`` and ``score``, by the name that `load_policy` takes."""
    return {ZOO_PREFIX + name: entry for name, entry in read_toml(ZOO / "index.toml").items()}


def load_policy(source: str | Path) -> EvolvedPolicy:
    """Load a stored policy. This runs no code, and makes no environment.

    Args:
        source: The path of a policy file, of a run's folder or of a Picbreeder genome; or ``zoo:NAME``.

    Raises:
        InputError: There is no such policy, or its file is damaged.
    """
    if isinstance(source, str) and source.startswith(ZOO_PREFIX):
        if source not in zoo():
            raise unknown("policy", source, zoo())
        source = ZOO / f"{source.removeprefix(ZOO_PREFIX)}.npz"
    path = Path(source).expanduser()
    if is_picbreeder(path) and not archive_kind(path):
        return _picbreeder_policy(path)
    return EvolvedPolicy.load(path / CHAMPION if path.is_dir() else path)


def _picbreeder_policy(path: Path) -> EvolvedPolicy:
    picture, task = read_picbreeder(path), Task.resolve(PICTURE, {"size": PICBREEDER_SIZE})
    agent = Picbreeder(PicbreederSettings(colour=picture.colour), task.interface)
    return EvolvedPolicy.of(blueprint_on(task, "picbreeder", agent), agent.load(picture.genome.arrays()))


def read_start(source: Any) -> Start | None:
    if source is None:
        return None
    if isinstance(source, StartSource):
        return source.as_start()
    if not isinstance(source, str | Path):
        sources = source if isinstance(source, list | tuple) else [source]
        return Start.of_policies([load_policy(one) if isinstance(one, str | Path) else one for one in sources])
    path = Path(source).expanduser()
    if path.is_dir():
        return start_of_run(path)
    match archive_kind(path):
        case "population":
            return Population.load(path).as_start()
        case "start":
            return Start.load(path)
        case "checkpoint":
            return start_of_run(path.parent)
    return Start.of_policies([load_policy(source)])


def start_of_run(folder: Path) -> Start:
    champion = load_policy(folder)
    if not champion.agent.improved_by.has_population:
        return Start.of_policies([champion])
    if not (folder / CHECKPOINT).exists():
        raise InputError(f"{folder} has no {CHECKPOINT}. To start from its champion alone, give {folder / CHAMPION}.")
    return Population.load(folder).as_start(champion)
