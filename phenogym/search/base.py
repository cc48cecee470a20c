"""The search seam: which genomes are kept, whatever they encode."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from phenogym.errors import InputError
from phenogym.genomes.base import Genomes
from phenogym.storage.archives import Arrays


class Search(Protocol):
    """The four methods that a run needs of any search."""

    def ask(self) -> Genomes:
        """The generation to evaluate. It stays the same until `tell`."""

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        """Make the next generation, and return what the run's history should say of this one.

        `fitness` is (genomes,); higher is better, and NaN ranks last. `behaviours` is (genomes, descriptors).
        """

    def state(self) -> Arrays:
        """All that `restore` needs to go on exactly as this search would."""

    def restore(self, state: Arrays) -> None: ...


class Kept(NamedTuple):
    """Evaluated genomes that a search holds on to: an archive's elites, or a Pareto front."""

    genomes: Genomes
    objectives: np.ndarray  # (genomes, objectives), fitness first
    behaviours: np.ndarray | None = None
    labels: np.ndarray | None = None  # see `BaseSearch.labels`


class Page(Protocol):
    """What a search can add to a run's report."""

    def note(self, text: str) -> None: ...

    def figure(self, caption: str, figure: Any) -> None:
        """Any matplotlib figure."""

    def species(self) -> None:
        """The sizes that the history gives under ``species``."""

    def behaviours(self, visits: np.ndarray, archive: np.ndarray) -> None:
        """Where a search has been. `visits` has rows of a generation and the first two descriptors."""

    def archive(self, elites: Kept, cells: np.ndarray, edges: Sequence[np.ndarray]) -> None:
        """A grid of elites. `cells` is (elites, descriptors), and `edges` has the cells' edges on each descriptor."""

    def front(self, front: Kept) -> None: ...


class BaseSearch(ABC):
    """A `Search` with all that a population may ask of it. Each method beyond the four refuses or does nothing."""

    can_refine = False

    @abstractmethod
    def ask(self) -> Any: ...

    @abstractmethod
    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]: ...

    @abstractmethod
    def state(self) -> Arrays: ...

    @abstractmethod
    def restore(self, state: Arrays) -> None: ...

    @property
    def parents(self) -> np.ndarray | None:
        """The index of each genome's fitter parent in the generation before, if all its parents are from there."""
        return None

    @property
    def labels(self) -> np.ndarray | None:
        """The label of each genome that `ask` returns, if the search carries labels from parents to their offspring.

        Only such a search can start from policies that have different observation statistics. Its `start` is given
        `Labelled` genomes.
        """
        return None

    def centre(self) -> Genomes | None:
        """The genome that a generation is sampled around. It challenges the champion in place of the best sample.

        It has the label of the generation's first genome.
        """
        return None

    def kept(self) -> Kept | None:
        return None

    def start(self, genomes: Any) -> None:
        """Begin from these genomes, the best first, in place of fresh ones."""
        raise self._lacks("start", "start from other genomes")

    def breed(self, chosen: np.ndarray, strength: float) -> None:
        """In place of `tell`: make the next generation from the genomes at the indices `chosen` alone."""
        raise self._lacks("breed", "breed from chosen members")

    def inherit(self, genomes: Any) -> None:
        """Before `tell`: replace the generation with what learning has made of it."""
        raise self._lacks("inherit", "inherit what its members have learned")

    def refine(self, genome: Any, sigma: float) -> None:
        """Search within about `sigma` of one genome from now on. Only if it `can_refine`."""
        raise self._lacks("refine", "refine a champion")

    def by_pareto_rank(self) -> "BaseSearch":
        """The search that goes on from this generation, and whose `tell` takes fitness as (genomes, objectives)."""
        raise self._lacks("by_pareto_rank", "rank by several objectives")

    def forget_scores(self) -> None:  # noqa: B027 (most searches remember none)
        """The task has changed, so earlier fitness cannot be compared with what follows."""

    def report(self, page: Page) -> None:  # noqa: B027
        """Add to a run's report."""

    def _lacks(self, method: str, ability: str) -> InputError:
        return InputError(
            f"This agent's own search cannot {ability}. Subclass phenogym.plugins.BaseSearch, and define {method}."
        )


class PlainSearch(BaseSearch):
    """A search of four methods, and perhaps a `centre` or `parents`."""

    def __init__(self, inner: Search) -> None:
        self._inner = inner

    def ask(self) -> Any:
        return self._inner.ask()

    def tell(self, fitness: np.ndarray, behaviours: np.ndarray | None = None) -> dict[str, Any]:
        return self._inner.tell(fitness, behaviours) or {}

    def state(self) -> Arrays:
        return self._inner.state()

    def restore(self, state: Arrays) -> None:
        self._inner.restore(state)

    @property
    def parents(self) -> np.ndarray | None:
        parents = np.asarray(getattr(self._inner, "parents", None))
        return parents if parents.dtype.kind == "i" and parents.shape == (len(self.ask()),) else None

    def centre(self) -> Genomes | None:
        centre: Callable[[], Genomes] | None = getattr(self._inner, "centre", None)
        return centre() if callable(centre) else None


class SearchWrapper(BaseSearch):
    """Passes everything on to another search."""

    def __init__(self, inner: BaseSearch) -> None:
        self.inner = inner

    def ask(self) -> Any:
        return self.inner.ask()

    @property
    def parents(self) -> np.ndarray | None:
        return self.inner.parents

    @property
    def labels(self) -> np.ndarray | None:
        return self.inner.labels

    def kept(self) -> Kept | None:
        return self.inner.kept()

    def start(self, genomes: Any) -> None:
        self.inner.start(genomes)

    def breed(self, chosen: np.ndarray, strength: float) -> None:
        self.inner.breed(chosen, strength)

    def inherit(self, genomes: Any) -> None:
        self.inner.inherit(genomes)

    def forget_scores(self) -> None:
        self.inner.forget_scores()

    def report(self, page: Page) -> None:
        self.inner.report(page)


def rankable(fitness: np.ndarray) -> np.ndarray:
    """Fitness with every failure, be it NaN or infinite, at minus infinity."""
    return np.where(np.isfinite(fitness), fitness, -np.inf)


def one_each(fitness: np.ndarray, count: int) -> np.ndarray:
    """`rankable`, for exactly `count` genomes."""
    if np.shape(fitness) != (count,):
        raise InputError(f"Give one fitness for each of the {count} genomes, not an array of {np.shape(fitness)}.")
    return rankable(fitness)


def generator_for(seed: int, generation: int) -> np.random.Generator:
    """The random generator of one generation. A search that draws from these has no generator state to save.

    Args:
        seed: The run's.
        generation: Its number.
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(0, generation)))
