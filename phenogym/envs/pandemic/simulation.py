"""Prescribing interventions, after Miikkulainen et al. (2021). An episode is half a year in one region."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field, field_validator, model_validator

from phenogym.compiled import lean_kernel
from phenogym.envs.pandemic.epidemic import Epidemic
from phenogym.envs.pandemic.interventions import COSTS, COUNT, FEW, HIGHEST, LOOKBACK, PEOPLE, Model
from phenogym.envs.pandemic.oxford import read_histories
from phenogym.envs.pandemic.predictor import INLINE, Predictor
from phenogym.envs.simulation import Generators, Simulation
from phenogym.geometry import Geometry, Layer
from phenogym.settings import Coefficient, Settings

DECADES = 2  # of cases, in one unit of an observation
_stored = lru_cache(4)(Predictor.from_text)


class PandemicOptions(Settings):
    data: str = ""
    """The path of a CSV file of the Oxford tracker. A predictor is fitted to it, and takes our model's place."""
    region: str = ""
    """With data: the one region that episodes are in, such as "Italy" or "Brazil / Acre". By default, any."""
    days: Annotated[int, Field(ge=1, le=1_000)] = 182
    """Of an episode."""
    days_per_step: Annotated[int, Field(ge=1, le=1_000)] = 7
    """How long each action holds."""
    costs: Annotated[tuple[Coefficient, ...], Field(min_length=COUNT, max_length=COUNT)] = COSTS
    """Of one level of each intervention, for a day."""
    price: Coefficient = 0.0
    """The cases that a unit of cost counts as in the reward, for an agent that has only one objective."""

    @field_validator("data", mode="before")
    @classmethod
    def _fit(cls, data: Any) -> Any:
        is_file = isinstance(data, str | Path) and data and not str(data).startswith(INLINE)
        return Predictor.fitted(read_histories(data)).as_text() if is_file else "" if data is None else data

    @model_validator(mode="after")
    def _check_region(self) -> Self:
        if self.region and not self.data:
            raise ValueError("Our model's regions have no names. Give data, or leave out region.")
        return self

    def model(self) -> Model:
        if not self.data:
            return Epidemic()
        return _stored(self.data).only(self.region) if self.region else _stored(self.data)


class PandemicSimulation(Simulation):
    Options = PandemicOptions
    options: PandemicOptions
    max_lanes = 1024
    behaviour_names = ("cases", "cost")
    geometry = Geometry(
        inputs=Layer(sheet=(LOOKBACK, 1 + COUNT)),
        hidden=(Layer(sheet=(4, 4)),),
        # Each intervention's levels lie in a column, at the x of its inputs.
        outputs=Layer(
            points=tuple(
                (x, y)
                for x, top in zip(np.linspace(-1, 1, 1 + COUNT)[1:], HIGHEST, strict=True)
                for y in np.linspace(-1, 1, top + 1)
            )
        ),
    )

    def __init__(self, options: PandemicOptions, lanes: int, watched: bool = False) -> None:
        super().__init__(options, lanes, watched)
        lowest, highest = np.log10([FEW, PEOPLE]) / DECADES
        self.observation_space = spaces.Box(lowest, highest, (LOOKBACK, 1 + COUNT))
        self.action_space = spaces.MultiDiscrete(HIGHEST + 1)
        self.observations = np.zeros((lanes, LOOKBACK, 1 + COUNT), np.float32)
        self._model, self._costs, self._names = options.model(), np.array(options.costs), np.full(lanes, "", object)
        self._cases = np.zeros((lanes, LOOKBACK + options.days))
        self._levels = np.zeros((*self._cases.shape, COUNT), np.uint8)
        self._states, self._streams = np.zeros((lanes, self._model.state_size)), np.zeros(lanes, np.uint64)
        self._days, self._totals = np.full(lanes, LOOKBACK), np.zeros((lanes, 2))

    def reset(self, lanes: np.ndarray, generators: Generators) -> None:
        drawn = generators.draws(lanes, lambda rng: (*self._model.start(rng), rng.bit_generator.random_raw()))
        names, cases, levels, states, streams = zip(*drawn, strict=True)
        self._names[lanes], self._states[lanes], self._streams[lanes] = names, states, np.array(streams, np.uint64)
        self._cases[lanes, :LOOKBACK], self._levels[lanes, :LOOKBACK] = cases, levels
        self._days[lanes], self._totals[lanes] = LOOKBACK, 0
        self._observe(lanes, self._days)

    def step(self, lanes: np.ndarray, actions: Any) -> None:
        options, first, end = self.options, self._days.copy(), self._cases.shape[1]
        self._days[lanes] = np.minimum(first[lanes] + options.days_per_step, end)
        _hold(lanes, first, self._days, actions, self._levels)
        self._model.advance(lanes, first, self._days, self._states, self._streams, self._levels, self._cases)
        before = self._totals[lanes]
        self._observe(lanes, first)
        cases, cost = (self._totals[lanes] - before).T
        self.rewards[lanes], self.ended[lanes] = (
            -(cases + options.price * cost) / options.days,
            self._days[lanes] == end,
        )

    def _observe(self, lanes: np.ndarray, since: np.ndarray) -> None:
        _observe(lanes, since, self._days, self._costs, self._levels, self._cases, self._totals, self.observations)

    def info(self) -> dict[str, np.ndarray]:
        means = self._totals / np.maximum(self._days - LOOKBACK, 1)[:, None]
        return {"cases": means[:, 0], "cost": means[:, 1], "behaviour": means}

    def draw(self, lane: int) -> np.ndarray:
        from phenogym.envs.pandemic.drawing import frame

        today, means = self._days[lane], self.info()["behaviour"][lane]
        return frame(
            self._names[lane], self._cases[lane, :today], self._levels[lane, :today], self.options.days, *means
        )


@lean_kernel
def _hold(lanes: np.ndarray, first: np.ndarray, last: np.ndarray, actions: np.ndarray, levels: np.ndarray) -> None:
    for lane in lanes:
        for day in range(first[lane], last[lane]):
            for measure in range(COUNT):
                levels[lane, day, measure] = min(max(actions[lane, measure], 0), HIGHEST[measure])


@lean_kernel
def _observe(
    lanes: np.ndarray, since: np.ndarray, days: np.ndarray, costs: np.ndarray, levels: np.ndarray, cases: np.ndarray,
    totals: np.ndarray, observations: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        for day in range(since[lane], days[lane]):
            totals[lane, 0] += cases[lane, day]
            for measure in range(COUNT):
                totals[lane, 1] += costs[measure] * levels[lane, day, measure]
        for row, day in enumerate(range(days[lane] - LOOKBACK, days[lane])):
            observations[lane, row, 0] = np.log10(min(cases[lane, day] + FEW, PEOPLE)) / DECADES
            for measure in range(COUNT):
                observations[lane, row, 1 + measure] = levels[lane, day, measure] * (1 / HIGHEST[measure])
