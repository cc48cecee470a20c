"""AttentionAgent and the fixed networks in NumPy, from their flat parameters."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, softmax


class Reader:
    def __init__(self, parameters):
        self.rest = np.asarray(parameters, float)

    def __call__(self, *shape):
        taken, self.rest = np.split(self.rest, [np.prod(shape)])
        return taken.reshape(shape)


def patches_of(image, side, stride):
    """(rows, columns, side × side × channels)."""
    windows = sliding_window_view(image, (side, side, image.shape[2]))[::stride, ::stride, 0]
    return windows.reshape(*windows.shape[:2], -1)


def votes(take, image, side=7, stride=4):
    patches = patches_of(image, side, stride).reshape(-1, side * side * image.shape[2])
    queries, keys = (take(4) + patches @ take(4, patches.shape[1]).T for _ in range(2))
    return softmax(queries @ keys.T / np.sqrt(patches.shape[1]), axis=1).sum(axis=0)


def convolve(take, image, side, stride):
    return np.maximum(take(8) + patches_of(image, side, stride) @ take(8, side * side * image.shape[2]).T, 0)


def control(take, kind, inputs, state, outputs):
    """The tanh outputs, and the new (hidden, cell) state."""
    (hidden, cell), units = state, len(state[0])
    rows = 4 * units if kind == "lstm" else units
    if kind == "mlp":
        total = take(rows) + take(rows, len(inputs)) @ inputs
    else:
        total = take(rows) + take(rows) + take(rows, units) @ hidden + take(rows, len(inputs)) @ inputs
    if kind == "lstm":
        i, f, g, o = np.split(total, 4)
        cell = expit(f) * cell + expit(i) * np.tanh(g)
    hidden = expit(o) * np.tanh(cell) if kind == "lstm" else np.tanh(total)
    result = np.tanh(take(outputs) + take(outputs, units) @ hidden)
    assert not len(take.rest)
    return result, (hidden, cell)
