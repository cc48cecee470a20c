"""The breeder's folder. ``docs/files.md`` describes it. Every change is on the disk before a page hears of it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from phenogym.errors import InputError
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.settings import Settings
from phenogym.storage.archives import nest, reading_archive, save_archive, unnest
from phenogym.storage.files import write_text
from phenogym.storage.migrations import FORMAT_VERSION, check_version

MemberId = Annotated[str, Field(pattern=r"^[1-9]\d{0,8}-\d{1,3}$")]
"""A generation's number and a place in it, as in ``12-3``."""
MOST_NAME = 80


class State(Settings):
    """What ``breeder.json`` holds."""

    format_version: int = FORMAT_VERSION
    kind: Literal["pictures", "robots"]
    seed: int
    identity: str
    """Tells this folder's pictures from another's, in a browser's cache."""
    shown: int = 0
    """The number of the generation that is on the page."""
    undone: tuple[int, ...] = ()
    favourites: dict[MemberId, Annotated[str, Field(max_length=MOST_NAME)]] = {}  # noqa: RUF012 (pydantic copies it)
    removed: dict[MemberId, Annotated[str, Field(max_length=MOST_NAME)]] = {}  # noqa: RUF012
    """Favourites that were taken out of the gallery, with their names."""


class Origin(Settings):
    """How a generation came to be."""

    previous: int = 0
    """The generation that undo goes back to."""
    generation: int = 1
    chosen: tuple[MemberId, ...] = ()
    """Those that it was bred from. A first generation has none."""
    parents: tuple[MemberId | None, ...]
    """Each member's first parent."""
    mates: dict[int, tuple[MemberId, ...]] = {}  # noqa: RUF012
    """The other parents of each cross, by its place."""

    def parents_of(self, place: int) -> list[str]:
        return [*filter(None, [self.parents[place]]), *self.mates.get(place, ())]


@dataclass(frozen=True)
class Generation:
    origin: Origin
    members: Sequence[EvolvedPolicy]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self._state_path, self._generations = folder, folder / "breeder.json", folder / "broods"
        self.generation = lru_cache(64)(self._read_generation)
        self._origins: dict[int, Origin] = {}
        numbers = (re.fullmatch(r"\d+", path.stem) for path in self._generations.glob("*.npz"))
        self.count = max((int(number[0]) for number in numbers if number), default=0)

    def read_state(self) -> State | None:
        if not self._state_path.exists():
            return None
        try:
            values = json.loads(self._state_path.read_bytes())
            check_version(values["format_version"])
            return State.parse(values, "key")
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"Cannot load {self._state_path}: {error!s:.200} Restore it from a copy.") from None

    def write_state(self, state: State) -> None:
        write_text(self._state_path, state.model_dump_json(indent=1))

    def add(self, generation: Generation) -> int:
        """Returns its number. A generation never changes once it is written."""
        number, members = self.count + 1, list(generation.members)
        header = members[0].blueprint.header() | {"origin": generation.origin.model_dump()}
        self._generations.mkdir(exist_ok=True)
        save_archive(self._path(number), "brood", header, nest("genomes", EvolvedPolicy.genomes_of(members).arrays()))
        self.count, self._origins[number] = number, generation.origin
        return number

    def origin(self, number: int) -> Origin:
        if number not in self._origins:
            with reading_archive(self._path(number), "brood") as (header, _):
                self._origins[number] = Origin.parse(header["origin"])
        return self._origins[number]

    def member(self, member: str) -> EvolvedPolicy:
        number, place = split(member)
        if not 1 <= number <= self.count or place >= len(members := self.generation(number).members):
            raise InputError(f"There is no member {member} in {self.folder}. Load the page again.")
        return members[place]

    def _read_generation(self, number: int) -> Generation:
        with reading_archive(self._path(number), "brood") as (header, arrays):
            blueprint = Blueprint.from_header(header)
            genomes: Any = blueprint.agent.load(unnest("genomes", arrays))
            members = [EvolvedPolicy.of(blueprint, genomes.take([place])) for place in range(len(genomes))]
            return Generation(Origin.parse(header["origin"]), members)

    def _path(self, number: int) -> Path:
        return self._generations / f"{number:06}.npz"


def split(member: str) -> tuple[int, int]:
    number, place = member.split("-")
    return int(number), int(place)
