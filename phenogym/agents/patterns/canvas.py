"""The grid that an environment asks to have filled."""

import math

import numpy as np
from gymnasium import spaces

from phenogym.errors import InputError
from phenogym.interface import Interface


class Canvas:
    """The observation holds some coordinates for each point, and the action a choice or some levels for each.

    A row of a table is a grid of one point.
    """

    def __init__(self, interface: Interface) -> None:
        seen, self._space = interface.observation_space, interface.action_space
        *grid, self.inputs = seen.shape if isinstance(seen, spaces.Box) and seen.shape else (0,)
        shape, space = self._space.shape or (), self._space
        self.points, self.dimensions = math.prod(grid), len(grid)
        self.side = max(grid, default=1)
        self.chooses = isinstance(space, spaces.MultiDiscrete)
        if isinstance(space, spaces.MultiDiscrete):
            self.outputs = int(space.nvec.max())
            fits = list(shape) == grid and space.nvec.min() == self.outputs > 1 and not space.start.any()
        else:
            self.outputs = math.prod(shape[len(grid) :])
            fits = isinstance(space, spaces.Box) and list(shape[: len(grid)]) == grid
        self.is_open = isinstance(space, spaces.Box) and not space.is_bounded()
        """Whether its outputs are the actions themselves, as they may be for a table of examples."""
        if self.is_open and not interface.is_table:
            fits = False
        elif self.is_open and not (interface.schema and interface.schema.targets):
            raise InputError(
                f"This agent needs finite bounds on its outputs, such as Box(-10, 10, {shape}). Give some."
            )
        if not (fits and (len(grid) >= 2 or (interface.is_table and self.inputs))):
            raise InputError(
                "This agent needs a grid to fill, as in phenogym/SoftBotDesign-v0: coordinates for each point, and an "
                f"action for each. Here observations have the shape {seen.shape} and actions {shape}. "
                "Use neat, hyperneat or mlp."
            )

    @property
    def is_picture(self) -> bool:
        return (self.chooses, self.dimensions, self.inputs, self.outputs) == (False, 2, 3, 3)

    def input_names(self) -> list[str]:
        named = 1 < self.inputs == self.dimensions + 1 <= 4
        return [*"xyz"[: self.dimensions], "d"] if named else list(map(str, range(self.inputs)))

    def output_names(self) -> list[str]:
        if (self.chooses, self.dimensions, self.outputs) == (False, 2, 3):
            return ["red", "green", "blue"]
        return ["present" if self.chooses and output == 0 else str(output) for output in range(self.outputs)]

    def choices(self, values: np.ndarray) -> np.ndarray:
        """From (lanes, points, outputs): 0 where the first output is negative, and elsewhere the largest other."""
        chosen = np.where(values[..., 0] >= 0, values[..., 1:].argmax(axis=2) + 1, 0)
        return chosen.reshape(-1, *self._space.shape or ()).astype(self._space.dtype)
