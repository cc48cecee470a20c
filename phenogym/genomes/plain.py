"""Users' own genomes: plain data, of which they say how one is made and mutated.

Each is held as its JSON. So a file holds it without any code, a resumed run sees exactly what an unbroken one does,
and no method can change a parent by changing the copy that it is given.
"""

import json
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from phenogym.errors import InputError
from phenogym.genomes.variation import BatchVariation, Parents
from phenogym.storage.archives import Arrays

MOST_BYTES = 10_000_000  # of one genome's JSON
_ARRAY, _TUPLE, _DICT = "array", "tuple", "dict"


@dataclass(frozen=True, eq=False)
class PlainGenomes:
    texts: tuple[bytes, ...]

    @classmethod
    def of(cls, genomes: Iterable[Any]) -> Self:
        return cls(tuple(map(_encoded, genomes)))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: int) -> Any:
        """A fresh copy of a genome."""
        return json.loads(self.texts[index], object_hook=_decoded)

    def take(self, indices: Any) -> Self:
        return type(self)(tuple(self.texts[index] for index in indices))

    def arrays(self) -> Arrays:
        return {"lines": np.frombuffer(b"".join(text + b"\n" for text in self.texts), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        genomes = cls(tuple(arrays["lines"].tobytes().splitlines()))
        return cls.of(genomes[index] for index in range(len(genomes)))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(tuple(text for part in parts for text in part.texts))

    def genes(self) -> Any:
        return self[0]

    def with_genes(self, genes: Any) -> Self:
        return self.of([genes])

    def sizes(self) -> np.ndarray:
        """How many numbers and texts each holds."""
        return np.array([len(_leaves(text)) for text in self.texts], np.int64)

    def parameters(self) -> int:
        return sum(type(leaf) is float for text in self.texts for leaf in _leaves(text).values())


class Variation(BatchVariation[PlainGenomes]):
    """How a genome of your own is made and varied. Define `random` and `mutate`; `cross` and `distance` are optional.

    A genome is plain data: numbers, texts, None and NumPy arrays of numbers, in any nesting of lists, tuples and dicts.
    Each method is given copies, which it may change. It must draw only from `rng`, and remember nothing.
    """

    @abstractmethod
    def random(self, rng: np.random.Generator) -> Any:
        """A fresh genome."""

    @abstractmethod
    def mutate(self, genome: Any, rng: np.random.Generator, strength: float) -> Any:
        """A mutant. `strength` is 1 in a run; a policy's `mutate` or a population's `breed` may ask for another."""

    def cross(self, first: Any, second: Any, rng: np.random.Generator) -> Any:
        """A child of two genomes, of which the first is the fitter. By default it is the first."""
        return first

    def distance(self, one: Any, other: Any) -> float:
        """How unlike two genomes are, from 0 up. Species are made by it, and adapt to its scale.

        By default, each place at which they differ counts as 1, or as the gap between two real numbers if that is less.
        """
        return _distance(_encoded(one), _encoded(other))

    def initial(self, count: int, rng: np.random.Generator) -> PlainGenomes:
        return PlainGenomes.of(self._returned("random", self.random(rng)) for _ in range(count))

    def breed(
        self, genomes: PlainGenomes, parents: Parents, rng: np.random.Generator, strength: float = 1.0
    ) -> PlainGenomes:
        children = []
        for first, second, is_elite in zip(*parents, strict=True):
            child = genomes[first]
            if not is_elite and second != first:
                child = self._returned("cross", self.cross(child, genomes[second], rng))
            if not is_elite and strength:
                child = self._returned("mutate", self.mutate(child, rng, strength))
            children.append(child)
        return PlainGenomes.of(children)

    def distances(self, genomes: PlainGenomes, members: np.ndarray, others: PlainGenomes, other: int) -> np.ndarray:
        distances = np.array([self.distance(genomes[member], others[other]) for member in members], float)
        if not (distances >= 0).all():
            raise InputError(f"{type(self).__name__}.distance returned {distances.min()}. Return a number from 0 up.")
        return distances

    def load(self, arrays: Arrays) -> PlainGenomes:
        return PlainGenomes.from_arrays(arrays)

    def _returned(self, method: str, genome: Any) -> Any:
        if genome is None:
            raise InputError(f"{type(self).__name__}.{method} returned nothing. Have it return the genome.")
        return genome


def _encoded(genome: Any) -> bytes:
    try:
        text = json.dumps(_plain(genome), separators=(",", ":")).encode()
    except RecursionError:
        raise InputError("A genome is nested too deeply to be stored. Give its growth a limit.") from None
    if len(text) > MOST_BYTES:
        raise InputError(f"A genome takes {len(text):,} bytes; the limit is {MOST_BYTES:,}. Give its growth a limit.")
    return text


def _plain(value: Any) -> Any:
    """What JSON lacks is a table with one key, which names its kind."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return list(map(_plain, value))
    if kind is tuple:
        return {_TUPLE: list(map(_plain, value))}
    if kind is dict:
        return {_DICT: [[_plain(key), _plain(item)] for key, item in value.items()]}
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return value.item()
    if kind is np.ndarray and value.dtype.kind in "biuf":
        return {_ARRAY: [value.dtype.name, value.shape, value.ravel().tolist()]}
    raise InputError(
        f"A genome holds {value!r:.60}, which no file can. Use numbers, texts, lists, tuples, dicts and arrays of "
        "numbers. For a function or an object, hold its name."
    )


def _decoded(table: dict[str, Any]) -> Any:
    [(kind, items)] = table.items()
    if kind != _ARRAY:
        return {_TUPLE: tuple, _DICT: dict}[kind](items)
    dtype, shape, values = items
    if np.dtype(dtype).kind not in "biuf":
        raise ValueError("an array in a genome holds no numbers")
    return np.array(values, dtype).reshape(shape)


@lru_cache(1_024)
def _leaves(text: bytes) -> dict[tuple[Any, ...], Any]:
    """The numbers and texts of a genome, each by the indices and keys that lead to it."""
    found, waiting = {}, list[tuple[tuple[Any, ...], Any]]([((), json.loads(text, object_hook=_decoded))])
    while waiting:
        path, value = waiting.pop()
        value = value.ravel().tolist() if isinstance(value, np.ndarray) else value
        if isinstance(value, list | tuple | dict):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += [((*path, key), item) for key, item in items]
        else:
            found[path] = value
    return found


def _distance(one: bytes, other: bytes) -> float:
    ours, theirs = _leaves(one), _leaves(other)
    pairs = [(value, theirs[path]) for path, value in ours.items() if path in theirs]
    gaps = (min(1.0, abs(a - b)) if type(a) is type(b) is float else 1.0 for a, b in pairs if a != b)
    return len(ours) + len(theirs) - 2 * len(pairs) + sum(gaps)
