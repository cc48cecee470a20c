"""The field, the robot and its senses. As in the mazes, y points down, and angles grow toward the robot's right."""

import math

import numpy as np

from phenogym.compiled import inline, kernel
from phenogym.compiled.streams import next_uniform

SIDE, MARGIN = 200.0, 15.0  # of the field, and between its edge and an item
ITEMS, SECTORS = 8, 5
REACH = 10.0  # an item this near is eaten
SPACING = 35.0  # between items, and from the start; a robot can stop after one item without meeting another
SPEED, TURN = 2.5, 0.24  # the most in a step, in units and radians
SIGHT = 300.0
PLEASURE, PAIN = 2 * SECTORS, 2 * SECTORS + 1  # places in an observation
KINDS = 4  # of trial: type A or B, and food or poison
_NEAR_EDGE, _FAR_EDGE = math.sin(math.radians(18)), math.sin(math.radians(54))  # of the sectors

LANE = np.dtype(
    [
        ("x", "f8"), ("y", "f8"), ("heading", "f8"), ("items", "f8", (ITEMS, 2)), ("eaten", "i8"), ("taste", "i8"),
        ("type", "i8"), ("poison", "?"),
    ],
    align=True,
)  # fmt: skip
"""A lane's state. Its `items` begin with those eaten, and `taste` counts the steps for which a signal stays on."""


@kernel
def start(lanes: np.ndarray, kinds: np.ndarray, streams: np.ndarray, states: np.ndarray, seen: np.ndarray) -> None:
    """`kinds` and `streams` have a row for each of `lanes`."""
    for row, lane in enumerate(lanes):
        state, items = states[lane], states[lane]["items"]
        state["x"], state["y"], state["heading"] = SIDE / 2, SIDE / 2, math.tau * next_uniform(streams, row)
        state["eaten"], state["taste"], state["type"], state["poison"] = 0, 0, kinds[row] // 2, kinds[row] % 2 == 1
        placed = 0
        while placed < ITEMS:
            x = MARGIN + (SIDE - 2 * MARGIN) * next_uniform(streams, row)
            y = MARGIN + (SIDE - 2 * MARGIN) * next_uniform(streams, row)
            nearest = (x - state["x"]) ** 2 + (y - state["y"]) ** 2
            for other in range(placed):
                nearest = min(nearest, (x - items[other, 0]) ** 2 + (y - items[other, 1]) ** 2)
            items[placed, 0], items[placed, 1] = x, y
            placed += nearest >= SPACING**2
        _sense(state, math.cos(state["heading"]), math.sin(state["heading"]), seen, lane)


@kernel
def advance(
    lanes: np.ndarray, actions: np.ndarray, signal_steps: int, states: np.ndarray,
    seen: np.ndarray, rewards: np.ndarray, ended: np.ndarray,
) -> None:  # fmt: skip
    """Turn, drive, eat and sense. An action is (left, forward, right)."""
    for lane in lanes:
        state, items = states[lane], states[lane]["items"]
        left, forward, right = actions[lane, 0], actions[lane, 1], actions[lane, 2]
        if math.isnan(left) or math.isnan(forward) or math.isnan(right):
            rewards[lane], ended[lane] = np.nan, True
            continue
        state["heading"] += TURN * (_within(right, 1.0) - _within(left, 1.0))
        cos, sin, step = math.cos(state["heading"]), math.sin(state["heading"]), SPEED * _within(forward, 1.0)
        state["x"], state["y"] = _within(state["x"] + step * cos, SIDE), _within(state["y"] + step * sin, SIDE)
        state["taste"], rewards[lane] = max(state["taste"] - 1, 0), 0.0
        for item in range(state["eaten"], ITEMS):
            if (items[item, 0] - state["x"]) ** 2 + (items[item, 1] - state["y"]) ** 2 < REACH**2:
                for axis in range(2):
                    items[item, axis], items[state["eaten"], axis] = items[state["eaten"], axis], items[item, axis]
                state["eaten"] += 1
                state["taste"], rewards[lane] = signal_steps, -1.0 if state["poison"] else 1.0
        ended[lane] = state["eaten"] == ITEMS
        _sense(state, cos, sin, seen, lane)


@inline
def _within(value: float, high: float) -> float:
    return min(max(value, 0.0), high)


@inline
def _sense(state: np.ndarray, cos: float, sin: float, seen: np.ndarray, lane: int) -> None:
    for place in range(PAIN + 1):
        seen[lane, place] = 0
    for item in range(state["eaten"], ITEMS):
        x, y = state["items"][item, 0] - state["x"], state["items"][item, 1] - state["y"]
        if x * cos + y * sin > 0:
            distance, aside = math.sqrt(x * x + y * y), y * cos - x * sin
            turns = (abs(aside) > _NEAR_EDGE * distance) + (abs(aside) > _FAR_EDGE * distance)
            place = state["type"] * SECTORS + SECTORS // 2 + (turns if aside > 0 else -turns)
            seen[lane, place] = max(seen[lane, place], 1 - distance / SIGHT)
    seen[lane, PAIN if state["poison"] else PLEASURE] = state["taste"] > 0
