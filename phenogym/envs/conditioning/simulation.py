"""The operant conditioning task of Tonelli and Mouret (2013). An episode is one life, with one mapping to learn."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, model_validator

from phenogym.envs.conditioning import box
from phenogym.envs.conditioning.box import ACTIONS, LANE, MAPPINGS, PUNISHMENT, STIMULI
from phenogym.envs.simulation import Generators, Simulation
from phenogym.geometry import Geometry, Layer
from phenogym.settings import Settings

Rounds = Annotated[int, Field(ge=1, le=10_000)]


class ConditioningOptions(Settings):
    mappings: Literal["all", "seen", "unseen"] = "all"
    """Which of the 256 mappings occur: "all", the few that are "seen" by evolution, or the "unseen" rest."""
    seen: Annotated[int, Field(ge=1, lt=MAPPINGS)] = 4
    """How many are seen."""
    split_seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """Chooses those."""
    rounds: Rounds = 12
    """Rounds in an episode. Each shows every stimulus once."""
    scored_rounds: Rounds = 4
    """The last rounds, whose answers make the return."""

    @model_validator(mode="after")
    def _check_rounds(self) -> Self:
        if self.scored_rounds > self.rounds:
            raise ValueError(f"scored_rounds is {self.scored_rounds}, of {self.rounds} rounds. Lower it.")
        return self

    def pool(self) -> np.ndarray:
        shuffled = np.random.default_rng(self.split_seed).permutation(MAPPINGS)
        return {"all": shuffled, "seen": shuffled[: self.seen], "unseen": shuffled[self.seen :]}[self.mappings]


class ConditioningSimulation(Simulation):
    Options = ConditioningOptions
    options: ConditioningOptions
    is_light = True
    observation_names = (*(f"light {light}" for light in range(STIMULI)), "reward", "punishment")
    max_lanes = 1024
    geometry = Geometry(
        inputs=Layer(points=(*Layer.row(STIMULI, 0).points, (-1, -1), (1, -1))),  # type: ignore[misc]
        outputs=Layer.row(ACTIONS, 1),
    )

    def __init__(self, options: ConditioningOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        self.observation_space, self.action_space = spaces.Box(0, 1, (PUNISHMENT + 1,)), spaces.Discrete(ACTIONS)
        self.observations = np.zeros((lanes, PUNISHMENT + 1), np.float32)
        self._pool, self._states, self._streams = options.pool(), np.zeros(lanes, LANE), np.zeros(lanes, np.uint64)

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        """A seed fixes the mapping, so that as many seeds in a row as there are mappings meet each once."""
        for lane in lanes.tolist():
            rng, seed = generators.take_seed(lane)
            self._streams[lane] = rng.bit_generator.random_raw()
            number = rng.integers(len(self._pool)) if seed is None else seed % len(self._pool)
            self._states["mapping"][lane] = self._pool[number]
        box.start(lanes, self._states, self._streams, self.observations)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        box.advance(
            lanes, actions, self.options.rounds, self.options.scored_rounds, self._states, self._streams,
            self.observations, self.rewards, self.ended,
        )  # fmt: skip

    def info(self) -> dict[str, np.ndarray]:
        learned = self._states["right"] == STIMULI * self.options.scored_rounds
        return {"is_success": learned, "mapping": self._states["mapping"]}

    def draw(self, lane: int) -> np.ndarray:
        from phenogym.envs.conditioning.drawing import frame

        return frame(self._states[lane], self.observations[lane], self.options.rounds)
