"""The rules of the box. A trial is two steps: a question, then the same stimulus with reward or punishment."""

import numpy as np

from phenogym.compiled import inline, lean_kernel
from phenogym.compiled.streams import next_below

STIMULI = ACTIONS = 4
MAPPINGS = ACTIONS**STIMULI
REWARD, PUNISHMENT = STIMULI, STIMULI + 1  # their places in an observation
LANE = np.dtype(
    [
        ("mapping", np.int64),  # in base 4, the digit of each stimulus is its right action
        ("order", np.int64, STIMULI),  # of the stimuli in this round
        ("steps", np.int64),
        ("pressed", np.int64),  # the action that is being judged, or −1
        ("right", np.int64),  # answers in the scored rounds
    ]
)


@lean_kernel
def start(lanes: np.ndarray, states: np.ndarray, streams: np.ndarray, observations: np.ndarray) -> None:
    for lane in lanes:
        states[lane]["steps"] = states[lane]["right"] = 0
        _ask(lane, states, streams, observations)


@lean_kernel
def advance(
    lanes: np.ndarray, actions: np.ndarray, rounds: int, scored_rounds: int, states: np.ndarray, streams: np.ndarray,
    observations: np.ndarray, rewards: np.ndarray, ended: np.ndarray,
) -> None:  # fmt: skip
    for lane in lanes:
        state = states[lane]
        trial, is_answer = state["steps"] // 2, state["steps"] % 2 == 0
        state["steps"] += 1
        rewards[lane], ended[lane] = 0, state["steps"] >= 2 * STIMULI * rounds
        if not is_answer:
            _ask(lane, states, streams, observations)
            continue
        state["pressed"] = actions[lane]
        is_right = actions[lane] == state["mapping"] // ACTIONS ** state["order"][trial % STIMULI] % ACTIONS
        observations[lane, REWARD if is_right else PUNISHMENT] = 1
        if is_right and trial // STIMULI >= rounds - scored_rounds:
            state["right"] += 1
            rewards[lane] = 1 / (STIMULI * scored_rounds)


@inline
def _ask(lane: int, states: np.ndarray, streams: np.ndarray, observations: np.ndarray) -> None:
    """Show the next stimulus. A round has each once, shuffled."""
    order, turn = states[lane]["order"], states[lane]["steps"] // 2 % STIMULI
    for stimulus in range(STIMULI if turn == 0 else 0):
        other = next_below(streams, lane, stimulus + 1)
        order[stimulus] = order[other]
        order[other] = stimulus
    for sensor in range(observations.shape[1]):
        observations[lane, sensor] = sensor == order[turn]
    states[lane]["pressed"] = -1
