"""The settings that every evolved agent has: which search it uses, and whether its inputs are scaled."""

from inspect import get_annotations
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from phenogym.settings import Positive, Probability, Settings, listed

SIZE = "size"
MAX_OBJECTIVES = 10

Cells = Annotated[int, Field(ge=1, le=1_000)]


class SearchSettings(Settings):
    population: Annotated[int, Field(ge=2, le=100_000)] = 150
    """Genomes in every generation."""
    crossover: Probability = 0.75
    """The share of offspring with two parents."""
    novelty: bool = False
    """Select for novel behaviour, not fitness. The champion is still chosen by return."""
    novelty_neighbours: Annotated[int, Field(ge=1, le=1_000)] = 15
    """Novelty is the mean distance to this many nearest behaviours."""
    novelty_threshold: Annotated[float, Field(gt=0, le=1e6)] = 6.0
    """The novelty that earns a place in the archive, at the start."""
    map_elites: bool = False
    """Search with MAP-Elites: keep the best genome in each cell of a grid over the behaviour descriptors."""
    elite_cells: Cells | tuple[Cells, ...] = 8
    """Cells of that grid along every descriptor, or a list with a number for each."""
    elite_ranges: tuple[tuple[float, float], ...] = ()
    """The lowest and highest value of each descriptor. By default the grid spans what it first sees, and grows."""
    aging: bool = False
    """Search with aging evolution: each child is a mutant of a tournament's winner, and replaces the oldest genome."""
    aging_sample: Annotated[int, Field(ge=1, le=100_000)] = 3
    """Genomes in each of those tournaments, drawn with replacement."""
    aging_children: Annotated[int, Field(ge=1, le=100_000)] = 1
    """Children in each of its generations after the first. Give at least as many as there are workers."""
    objectives: Annotated[tuple[str, ...], Field(max_length=MAX_OBJECTIVES - 1), BeforeValidator(listed)] = ()
    """Further objectives, for NSGA-II: "size" for small networks, or keys of the last info; "-key" is minimised."""
    scale_observations: bool = False
    """Standardise inputs by the statistics of the observations seen in training. On for tasks that are not ours."""

    @field_validator("elite_ranges")
    @classmethod
    def _rising(cls, ranges: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        if any(low >= high for low, high in ranges):
            raise ValueError("give [lowest, highest] for each descriptor, with the lowest first.")
        return ranges

    def is_on(self, switch: str) -> bool:
        """False if a plug-in has declared a setting of that name, since that is then its own."""
        theirs = (base for base in type(self).__mro__ if not base.__module__.startswith("phenogym."))
        return getattr(self, switch) is True and not any(switch in get_annotations(base) for base in theirs)

    @model_validator(mode="after")
    def _one_search(self) -> Self:
        chosen = [name for name in ("map_elites", "novelty", "objectives") if getattr(self, name)]
        chosen += ["aging"] * self.is_on("aging")
        if len(chosen) > 1:
            raise ValueError(f"{chosen[0]} and {chosen[1]} are two different searches. Choose one.")
        return self


class SpeciesSettings(SearchSettings):
    """The settings of an agent whose genomes breed in species, as NEAT's do."""

    target_species: Annotated[int, Field(ge=0)] = 10
    """The number of species that the threshold steers toward; 0 holds the threshold fixed."""
    species_threshold: Positive = 3.0
    """The distance within which a genome joins a species, at the start."""
    stagnation: Annotated[int, Field(ge=0)] = 15
    """Generations without improvement after which a species has no offspring; 0 for never."""
    survival: Annotated[float, Field(gt=0, le=1)] = 0.2
    """The share of each species that may breed."""
    elite_species_size: Annotated[int, Field(ge=0)] = 5
    """A species larger than this keeps its best genome unchanged. The best of all is always kept."""
    interspecies: Probability = 0.001
    """The chance that the second parent is from any species."""


class ProtectionSettings(SpeciesSettings):
    """The settings of an agent whose genome has `Parts`, one of which the others need time to adapt to."""

    protected: str = ""
    """The name of that part. Its search has no species, which return if this is empty."""
    protection: bool = True
    """Spare genomes whose protected part is new. Without it only fitness counts, in an otherwise equal search."""
    protected_rate: Probability = 0.3
    """The share of offspring whose protected part is varied. The rest have their other parts varied."""
    protected_until: Annotated[int, Field(ge=0)] = 0
    """After this many generations only the other parts vary, in half steps, and only fitness counts; 0 for never."""


def search_settings(settings: Settings) -> SearchSettings:
    """An agent's own, or the defaults where it has settings of another kind."""
    return settings if isinstance(settings, SearchSettings) else SearchSettings()


def beyond_fitness(settings: Settings) -> str:
    """The setting by which an agent's search also wants genomes that score little, if any."""
    search = search_settings(settings)
    return next((name for name in ("novelty", "map_elites", "objectives") if getattr(search, name)), "")
