"""Our own epidemic: people are susceptible, exposed, infectious or recovered, and cases are reported late.

Its numbers are made up. They give the delays and trade-offs of a respiratory disease, and describe no real one.
"""

import math

import numpy as np

from phenogym.compiled import lean_kernel
from phenogym.compiled.streams import new_streams, next_normal
from phenogym.envs.pandemic.interventions import COUNT, HIGHEST, LOOKBACK, PEOPLE, Start

EFFECTS = np.array([0.15, 0.25, 0.10, 0.22, 0.03, 0.12, 0.05, 0.04, 0.05, 0.10, 0.12, 0.18])
"""The share of transmission that each intervention stops, at its highest level and with full compliance."""
LATENT, INFECTIOUS_DAYS, REPORTING, YEAR, DRIFT_DAYS = 3.0, 5.0, 7.0, 365.0, 30.0  # days
REPORTED, IMPORTED = 0.2, 0.1  # the share of infections; and infections a day
SEASONS, DRIFT_SPREAD = 0.15, 0.1  # of the logarithm of transmission
REPRODUCTIONS, COMPLIANCES, FIRST_CASES = (1.4, 3.0), (0.7, 1.1), (1.0, 50.0)
SUSCEPTIBLE, EXPOSED, INFECTIOUS, PENDING, DRIFT, REPRODUCTION, COMPLIANCE, SEASON = range(8)


class Epidemic:
    state_size = SEASON + 1

    def start(self, rng: np.random.Generator) -> Start:
        """A region after six weeks under one random plan, with its outbreak then scaled to a random size."""
        state, days = np.zeros((1, self.state_size)), np.array([2 * LOOKBACK])
        state[0, :DRIFT] = PEOPLE, 10, 10, 10
        state[0, REPRODUCTION:] = rng.uniform(*REPRODUCTIONS), rng.uniform(*COMPLIANCES), rng.uniform(0, YEAR)
        levels = np.tile(rng.binomial(HIGHEST, rng.random()).astype(np.uint8), (1, days[0], 1))
        cases = np.zeros(levels.shape[:2])
        self.advance(np.arange(1), 0 * days, days, state, new_streams(rng, 1), levels, cases)
        scale = math.exp(rng.uniform(*np.log(FIRST_CASES))) / cases[0, -1]
        state[0, EXPOSED:DRIFT] *= scale
        state[0, SUSCEPTIBLE] = PEOPLE - state[0, EXPOSED] - state[0, INFECTIOUS]
        return Start("A made-up region", scale * cases[0, -LOOKBACK:], levels[0, -LOOKBACK:], state[0])

    def advance(self, *arrays: np.ndarray) -> None:
        _advance(*arrays)


@lean_kernel
def _advance(
    lanes: np.ndarray, first: np.ndarray, last: np.ndarray, states: np.ndarray, streams: np.ndarray,
    levels: np.ndarray, cases: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        state = states[lane]
        for day in range(first[lane], last[lane]):
            state[SEASON] += 1
            state[DRIFT] += (
                DRIFT_SPREAD * math.sqrt(2 / DRIFT_DAYS) * next_normal(streams, lane) - state[DRIFT] / DRIFT_DAYS
            )
            rate = state[REPRODUCTION] / INFECTIOUS_DAYS
            rate *= math.exp(state[DRIFT] + SEASONS * math.cos(math.tau * state[SEASON] / YEAR))
            for measure in range(COUNT):
                rate *= 1 - state[COMPLIANCE] * EFFECTS[measure] * math.sqrt(
                    levels[lane, day, measure] / HIGHEST[measure]
                )
            infected = state[SUSCEPTIBLE] * min((rate * state[INFECTIOUS] + IMPORTED) / PEOPLE, 1)
            onsets, counted = state[EXPOSED] / LATENT, state[PENDING] / REPORTING
            state[SUSCEPTIBLE] -= infected
            state[EXPOSED] += infected - onsets
            state[INFECTIOUS] += onsets - state[INFECTIOUS] / INFECTIOUS_DAYS
            state[PENDING] += onsets - counted
            cases[lane, day] = REPORTED * counted
