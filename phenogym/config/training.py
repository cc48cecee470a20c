"""The settings of a run itself, whatever its agent."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from phenogym.settings import UNITS, Settings
from phenogym.tasks.seeds import MAX_SEED

EpisodeCount = Annotated[int, Field(ge=1, le=100_000)]
Share = Annotated[float, Field(gt=0, le=1)]
CONDITIONS = {"generations", "steps", "score"}


class Stage(Settings):
    """A stage of a curriculum. It begins once the one before it has, and any of its conditions holds."""

    generations: Annotated[int, Field(ge=1)] | None = None
    """Once the run has done this many."""
    steps: Annotated[int, Field(ge=1)] | None = None
    """Once the run has taken this many."""
    score: float | None = None
    """Once the champion's validation mean, on the stage before, is this high."""
    env_kwargs: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The options that change. All others stay as they were."""
    refine: Annotated[float, Field(gt=0, le=1e3)] | None = None
    """An evolution strategy starts again from the champion, with this as its sigma, and averages its means."""
    episodes: EpisodeCount | None = None
    """In place of the run's, from this stage on."""
    keep_playing: Share | None = None
    """In place of the run's, from this stage on."""
    patience: Annotated[int, Field(ge=0)] | None = None
    """In place of the run's, from this stage on."""
    return_cap: float | Literal["none"] | None = None
    """In place of the run's, from this stage on."""
    validation_episodes: EpisodeCount | None = None
    """In place of the run's, from this stage on."""
    screening_episodes: EpisodeCount | None = None
    """In place of the run's, from this stage on."""
    validate_every: Annotated[int, Field(ge=1)] | None = None
    """In place of the run's, from this stage on."""

    @model_validator(mode="before")
    @classmethod
    def _has_no_sigma(cls, values: Any) -> Any:
        if isinstance(values, dict) and "sigma" in values:
            raise ValueError("a stage has no sigma. Give refine, which starts again from the champion with that sigma.")
        return values

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if (self.generations, self.steps, self.score) == (None, None, None):
            raise ValueError("say when this stage begins, with generations, steps or score.")
        if not (self.env_kwargs or self.refine or self.run_settings):
            raise ValueError("say what this stage changes, such as env_kwargs.")
        return self

    @property
    def run_settings(self) -> dict[str, Any]:
        """Those that it changes."""
        return self.model_dump(exclude={*CONDITIONS, "env_kwargs", "refine"}, exclude_none=True)

    def is_due(self, generations: int, steps: int, score: float) -> bool:
        reached = ((generations, self.generations), (steps, self.steps), (score, self.score))
        return any(needed is not None and now >= needed for now, needed in reached)


class TrainingSettings(Settings):
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] = 0
    """Fixes the search and the training episodes."""
    generations: Annotated[int, Field(ge=1, le=10_000_000)] | None = 200
    """The most generations to run. Giving any of the three budgets lifts those that are not given."""
    steps: Annotated[int, Field(ge=1, le=10**15)] | None = None
    """Stop after the generation that reaches this many environment steps, validation included."""
    seconds: Annotated[float, Field(gt=0, le=1e9)] | None = None
    """Stop after the generation that reaches this much CPU time, over all workers. It differs from run to run."""
    episodes: EpisodeCount = 3
    """Episodes for each genome, on seeds that a generation shares. A deterministic environment plays one."""
    same_seeds: bool = False
    """Every generation plays the same training seeds, so that a search which keeps old scores compares them fairly."""
    keep_playing: Share = 1.0
    """After each training episode, only this share of the genomes that played it, the best so far, play the next."""
    validation_episodes: EpisodeCount = 100
    """Episodes on which the champion is chosen."""
    screening_episodes: EpisodeCount = 10
    """A challenger that trails the champion after this many validation episodes plays no more."""
    validate_every: Annotated[int, Field(ge=1)] = 1
    """Generations between challenges to the champion."""
    validation_share: Share = 1.0
    """A challenge waits while validation has taken more than this share of the run's steps."""
    alive_bonus: Annotated[float, Field(ge=-1e6, le=1e6)] = 0.0
    """Taken off each reward in an evolved agent's training episodes, so that standing still earns nothing."""
    return_cap: float | Literal["none"] = "none"
    """An evolved agent's training episode counts for no more than this, so that being safe beats being fast."""
    patience: Annotated[int, Field(ge=0)] = 0
    """A training episode is cut off after this many negative rewards running; 0 for never."""
    give_up: Annotated[float, Field(ge=0, le=1)] = 0.0
    """On SoftBotDesign and the five courses, training stops a body behind the pace to this share of the champion."""
    training_env_kwargs: dict[str, Any] = {}  # noqa: RUF012
    """Options for the training episodes alone, such as a smaller screen. They override the run's own."""
    test_episodes: EpisodeCount = 100
    """Episodes on which the last champion is scored."""
    strict_steps: bool = False
    """A generation that ends beyond the budget of steps gives no champion, unless it is the first."""
    early_stop: bool = True
    """Stop once the champion solves the task."""
    target: float | None = None
    """The mean validation return that counts as solved, in place of the environment's own criterion."""
    target_of: Literal["champion", "mean", "worst"] = "champion"
    """Whose score must reach the target: the champion's, or also a generation's mean or worst in training."""
    timeout: Annotated[float, Field(gt=0, le=1e6)] | None = None
    """Seconds that an episode may take; see `evaluate`."""
    tensorboard: bool = False
    """Also log the history for TensorBoard, in the run's folder."""
    deterministic: bool | None = None
    """Whether all seeds give the same score, so that one episode will do. By default, what the environment says."""
    start_from: str | None = None
    """A policy file, zoo:NAME, a population's file or a run's folder, to start from in place of fresh genomes."""
    curriculum: Annotated[tuple[Stage, ...], Field(max_length=1_000)] = ()
    """Stages, each with what it changes, and the generations, steps or score at which it begins."""
    checkpoint_every: Annotated[float, Field(ge=0, le=1e6)] = 0
    """The least seconds from one checkpoint to the next; 0 for every generation. Only a kill loses those between."""

    @model_validator(mode="before")
    @classmethod
    def _one_budget(cls, values: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in values.items() if value is not None or name not in UNITS}
        return {"generations": None} | given if UNITS.keys() & given.keys() else given

    def at_stage(self, stage: int) -> Self:
        """The settings once that many stages of the curriculum have begun."""
        changes = {name: value for one in self.curriculum[:stage] for name, value in one.run_settings.items()}
        return self.model_copy(update=changes)


CHANGEABLE = (*UNITS, "early_stop", "target", "test_episodes", "timeout", "tensorboard", "checkpoint_every")
"""The settings that a resumed run may change, since no saved state depends on them."""
