"""The layers that SB3's networks need beyond those of the evolved agents. A saved baseline plays without PyTorch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phenogym.networks.base import Networks

CLIP = 10.0  # standard deviations, as in VecNormalize


class _ByLane:
    """A lane at a time, so that no result depends on the size of the batch."""

    def __init__(self, outputs: int, apply: Callable[[int, np.ndarray], np.ndarray]) -> None:
        self._width, self._apply = outputs, apply

    def reset(self, members: np.ndarray) -> None:
        self._members, self._outputs = members, np.zeros((len(members), self._width), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        for lane in lanes:
            self._outputs[lane] = self._apply(self._members[lane], inputs[lane])
        return self._outputs


@dataclass(frozen=True)
class Standardise:
    """Its parameters are each input's mean, and then its standard deviation."""

    outputs: int
    recurrent = False

    def blocks(self) -> list[tuple[int, int]]:
        return [(self.outputs, 1)] * 2

    def bind(self, blocks: list[np.ndarray]) -> Networks:
        return _Standardised(*blocks)


class _Standardised:
    def __init__(self, means: np.ndarray, deviations: np.ndarray) -> None:
        self._means, self._deviations = means, deviations

    def reset(self, members: np.ndarray) -> None:
        self._own = self._means[members], self._deviations[members]

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            means, deviations = self._own  # a job's last batch may fill only some of a simulation's lanes
            return np.fmin(np.fmax((inputs[: len(means)] - means) / deviations, -CLIP), CLIP)


@dataclass(frozen=True)
class Filters:
    """PyTorch's ``Conv2d`` and ``ReLU``, on images with channels first. Its biases come before its weights."""

    image: tuple[int, int, int]
    count: int
    side: int
    stride: int
    scale: float = 1.0
    recurrent = False

    @property
    def result(self) -> tuple[int, int, int]:
        height, width = ((length - self.side) // self.stride + 1 for length in self.image[1:])
        return self.count, height, width

    @property
    def outputs(self) -> int:
        return int(np.prod(self.result))

    def blocks(self) -> list[tuple[int, int]]:
        inputs = self.image[0] * self.side**2
        return [(self.count, inputs), (self.count * inputs, inputs)]

    def bind(self, blocks: list[np.ndarray]) -> Networks:
        biases, weights = blocks[0][..., None], blocks[1].reshape(len(blocks[0]), self.count, -1)

        def apply(member: int, pixels: np.ndarray) -> np.ndarray:
            image = pixels.reshape(self.image) * np.float32(self.scale)
            windows = sliding_window_view(image, (self.side,) * 2, (1, 2))[:, :: self.stride, :: self.stride]
            columns = windows.transpose(0, 3, 4, 1, 2).reshape(weights.shape[2], -1)
            return np.maximum(weights[member] @ columns + biases[member], 0).ravel()

        return _ByLane(self.outputs, apply)


class Recalling:
    """Networks whose last inputs are one for each of their `choices`, and 1 for the one that they made last."""

    def __init__(self, inner: Networks, choices: int) -> None:
        self._inner, self._choices = inner, choices

    def reset(self, members: np.ndarray) -> None:
        self._inner.reset(members)
        self._last = np.zeros((len(members), self._choices), np.float32)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        outputs = self._inner.activate(lanes, np.hstack([inputs[: len(self._last)], self._last]))
        self._last[lanes] = outputs[lanes].argmax(axis=1, keepdims=True) == np.arange(self._choices)
        return outputs


class Held:
    """Networks that think on every `repeat`-th step, and hold their outputs in between.

    The inputs `peaks` are the largest since they last thought.
    """

    def __init__(self, inner: Networks, repeat: int, peaks: Sequence[int]) -> None:
        self._inner, self._repeat, self._peaks = inner, repeat, list(peaks)

    def reset(self, members: np.ndarray) -> None:
        self._inner.reset(members)
        self._steps, self._largest = 0, np.full((len(members), len(self._peaks)), -np.inf)

    def activate(self, lanes: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        if self._peaks:
            inputs = inputs[: len(self._largest)].copy()
            inputs[:, self._peaks] = self._largest = np.maximum(self._largest, inputs[:, self._peaks])
        if self._steps % self._repeat == 0:
            self._largest[:] = -np.inf
            self._outputs = self._inner.activate(lanes, inputs)
        self._steps += 1
        return self._outputs
