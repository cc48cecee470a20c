"""The equations of Tang and Ha's (2021) cart-pole, in SI units. An angle of 0 is upright."""

import math

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.streams import next_normal

CART_MASS = POLE_MASS = 0.5
MASS, LENGTH, GRAVITY, FRICTION, FORCE = CART_MASS + POLE_MASS, 0.6, 9.82, 0.1, 10.0
STEP, TRACK = 0.01, 2.4
SENSES = ("position", "velocity", "cosine", "sine", "spin")
NOISE, NOISE_SPREAD = len(SENSES), 0.1
"""What an input has as its source if it is no sense, and its standard deviation."""
LIMIT = 100.0  # of an observation
# A row of the states: the senses, and then the angle.
POSITION, VELOCITY, COSINE, SINE, SPIN, ANGLE = range(6)
MIDDLE_START = np.array([0, 0, 0, 0, 0, math.pi])
START_RANGE = np.array([TRACK, 10, 0, 0, 10, math.pi / 2])


@lean_kernel
def start(
    lanes: np.ndarray, states: np.ndarray, sources: np.ndarray, streams: np.ndarray, observations: np.ndarray
) -> None:
    for lane in lanes:
        _observe(lane, states, sources, streams, observations)


@lean_kernel
def advance(
    lanes: np.ndarray, actions: np.ndarray, states: np.ndarray, sources: np.ndarray, streams: np.ndarray,
    observations: np.ndarray, rewards: np.ndarray, ended: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        state = states[lane]
        velocity, cosine, sine, spin = state[VELOCITY], state[COSINE], state[SINE], state[SPIN]
        push = FORCE * min(max(float(actions[lane, 0]), -1.0), 1.0) - FRICTION * velocity
        pull, inertia = POLE_MASS * LENGTH * spin**2 * sine, 4 * MASS - 3 * POLE_MASS * cosine**2
        state[POSITION] += STEP * velocity
        state[ANGLE] += STEP * spin
        state[VELOCITY] += STEP * (4 * push - 2 * pull + 3 * POLE_MASS * GRAVITY * sine * cosine) / inertia
        state[SPIN] += STEP * (6 * MASS * GRAVITY * sine + (6 * push - 3 * pull) * cosine) / (LENGTH * inertia)
        _observe(lane, states, sources, streams, observations)
        rewards[lane] = (state[COSINE] + 1) / 2 * math.cos(math.pi / 2 * state[POSITION] / TRACK)
        ended[lane] = not abs(state[POSITION]) <= TRACK


@inline
def _observe(lane: int, states: np.ndarray, sources: np.ndarray, streams: np.ndarray, observations: np.ndarray) -> None:
    state = states[lane]
    state[COSINE], state[SINE] = math.cos(state[ANGLE]), math.sin(state[ANGLE])
    for place in range(observations.shape[1]):
        source = sources[lane, place]
        value = NOISE_SPREAD * next_normal(streams, lane) if source == NOISE else state[source]
        observations[lane, place] = min(max(value, -LIMIT), LIMIT)
