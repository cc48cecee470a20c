"""The learning rule."""

import numpy as np
from gymnasium import spaces

from phenogym.agents.base import Agent
from phenogym.compiled import inline
from phenogym.compiled.maths import clamp
from phenogym.compiled.simd import absolute, if_greater

NEGLIGIBLE = 1e-20  # a decaying weight is dropped here, before it turns subnormal, which is slow


@inline
def learned(
    weight: np.float32, rate: np.float32, decay: np.float32, source: np.float32, target: np.float32, limit: float
) -> np.float32:
    """The weight after Δw = α·oᵢ·oⱼ − β·w, held within ±`limit`."""
    weight = clamp(weight + rate * source * target - decay * weight, -limit, limit)
    return if_greater(absolute(weight), NEGLIGIBLE, weight, 0.0)


@inline
def keep_winner(outputs: np.ndarray) -> None:
    """Make the largest output 1 and the others 0, so that only the action that was taken gets credit or blame."""
    winner = 0
    for output in range(len(outputs)):
        winner = output if outputs[output] > outputs[winner] else winner
    for output in range(len(outputs)):
        outputs[output] = output == winner


def winner_takes_all(agent: Agent) -> int:
    """How many outputs `keep_winner` applies to: under modulation, those of a choice of one action."""
    return agent.actions.size if agent.settings.modulated and isinstance(agent.actions.space, spaces.Discrete) else 0
