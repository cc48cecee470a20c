"""The denoising autoencoder of Fernando et al. (2016): 784 pixels, 100 hidden units, and 784 pixels again."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from pydantic import Field
from scipy.special import expit
from threadpoolctl import threadpool_limits

from phenogym.agents.dppn.gradients import adam
from phenogym.experiments.digits.data import SIDE, Digits
from phenogym.experiments.digits.pictures import save_tiles
from phenogym.geometry import Layer
from phenogym.losses import Loss
from phenogym.runs.folder import RunFolder
from phenogym.runs.training import evolve, resume
from phenogym.settings import Settings

PIXELS, HIDDEN_SIDE = SIDE**2, 10
HIDDEN = HIDDEN_SIDE**2
LINKS = PIXELS * HIDDEN
DROPPED = 0.1  # the share of an input's pixels that are set to zero
BATCH = 32
GAINS = (0.1, 0.3, 3.0, 6.0)  # from a DPPN's outputs to each part of an `Autoencoder`
DPPN = {
    "hidden": [12, 6], "input_spread": 1.0, "output_spread": 0.01, "population": 3, "learning_steps": 200,
    "learning_rate": 0.015, "weight_mutation": 0, "weight_spread": 0.01, "generations": 10,
}  # fmt: skip


class Autoencoder(NamedTuple):
    encoder: np.ndarray  # (pixels, hidden)
    decoder: np.ndarray  # (pixels, hidden) too
    hidden_bias: np.ndarray
    pixel_bias: np.ndarray

    @classmethod
    def of_outputs(cls, outputs: np.ndarray) -> Self:
        """From a DPPN's two outputs for each row of `places`."""
        links = outputs[:LINKS].T.astype(np.float32).reshape(2, PIXELS, HIDDEN)
        parts = (*links, outputs[LINKS:-PIXELS, 0], outputs[-PIXELS:, 1])
        return cls(*(np.float32(gain) * part.astype(np.float32) for gain, part in zip(GAINS, parts, strict=True)))

    def run(self, noisy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hidden units' activity, and the reconstruction."""
        hidden = expit(noisy @ self.encoder + self.hidden_bias)
        return hidden, expit(hidden @ self.decoder.T + self.pixel_bias)

    def gradient(self, noisy: np.ndarray, clean: np.ndarray) -> "Autoencoder":
        """Of the cross-entropy, summed over the pixels and averaged over the digits."""
        hidden, rebuilt = self.run(noisy)
        at_pixels = (rebuilt - clean) / len(clean)
        at_hidden = at_pixels @ self.decoder * hidden * (1 - hidden)
        return Autoencoder(noisy.T @ at_hidden, at_pixels.T @ hidden, at_hidden.sum(axis=0), at_pixels.sum(axis=0))

    def error(self, images: np.ndarray) -> float:
        """The mean squared error of a pixel, always under the same noise."""
        noisy, clean = _corrupted(images, np.random.default_rng(0))
        return float(np.square(self.run(noisy)[1] - clean).mean())


def places() -> np.ndarray:
    """What a DPPN is given: a pixel's x and y, a hidden unit's, the distance between them, and whether it is a bias.

    There is a row for each pair of pixel and unit, then for each unit, and then for each pixel.
    """
    pixels, units = (Layer(sheet=(side, side)).coordinates(2).T for side in (SIDE, HIDDEN_SIDE))
    ends = np.hstack([pixels.repeat(HIDDEN, axis=0), np.tile(units, (PIXELS, 1))])
    ends = np.vstack([ends, np.tile(units, 2), np.tile(pixels, 2)])
    lengths = np.linalg.norm(ends[:, :2] - ends[:, 2:], axis=1)
    return np.column_stack([ends, 3 * lengths, np.arange(len(ends)) >= LINKS]).astype(np.float32)


class Denoising(Loss):
    """Learning sees the training digits, and selection the validation digits."""

    def __init__(self, digits: Digits) -> None:
        self.inputs, self._digits, self.__name__ = places(), digits, "denoising"

    def __call__(self, net: Callable[[np.ndarray], np.ndarray]) -> float:
        return -Autoencoder.of_outputs(net(self.inputs)).error(self._digits.validation.images)

    def gradient(self, outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        parts = Autoencoder.of_outputs(outputs).gradient(*_minibatch(self._digits, rng))
        gradient = np.zeros_like(outputs)
        gradient[:LINKS, 0], gradient[:LINKS, 1], gradient[LINKS:-PIXELS, 0], gradient[-PIXELS:, 1] = (
            gain * part.ravel() for gain, part in zip(GAINS, parts, strict=True)
        )
        return gradient


class DirectSettings(Settings):
    steps: Annotated[int, Field(ge=1, le=10**8)] = 6_000
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.01


def with_dppn(digits: Digits, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    loss, quiet = Denoising(digits), dict[str, Any](report=False, progress=False)
    with threadpool_limits(1):  # a sum depends on how it is split
        if RunFolder(folder / "run").config.exists():
            run = resume(folder / "run", fitness=loss, **quiet)
        else:
            outputs, own = spaces.Box(-4, 4, (2,)), DPPN | dict(settings)
            run = evolve(
                loss, loss.inputs.shape[1], outputs, "dppn", seed=seed, settings=own, out=folder / "run", **quiet
            )
        return _measures(Autoencoder.of_outputs(run.champion(loss.inputs)), len(run.champion.genes), digits, folder)


def directly(digits: Digits, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    own, rng = DirectSettings.parse(settings), np.random.default_rng(seed)
    terms = np.zeros(2 * LINKS + HIDDEN + PIXELS, [("weight", np.float32)])
    encoder, decoder, *biases = np.split(terms["weight"], [LINKS, 2 * LINKS, 2 * LINKS + HIDDEN])
    net, moments = (
        Autoencoder(encoder.reshape(PIXELS, -1), decoder.reshape(PIXELS, -1), *biases),
        np.zeros((2, len(terms))),
    )
    encoder[:], decoder[:] = rng.normal(0, PIXELS**-0.5, LINKS), rng.normal(0, HIDDEN**-0.5, LINKS)
    with threadpool_limits(1):
        for step in range(own.steps):
            gradient = np.concatenate([part.ravel() for part in net.gradient(*_minibatch(digits, rng))])
            adam(terms, gradient, moments, step, own.steps, own.learning_rate, np.inf)
        return _measures(net, len(terms), digits, folder)


def mean_digit(digits: Digits, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    """The control that ignores its input."""
    error = float(np.square(digits.test.images - digits.train.images.mean(axis=0)).mean())
    return {"return": -error, "error": error, "learned parameters": PIXELS}


def _measures(net: Autoencoder, parameters: int, digits: Digits, folder: Path) -> dict[str, Any]:
    """The picture has each encoder filter in its unit's place; then ten noisy test digits, and what became of them."""
    noisy, _ = _corrupted(digits.test.images[:HIDDEN_SIDE], np.random.default_rng(0))
    shown = np.reshape([noisy, net.run(noisy)[1]], (2, HIDDEN_SIDE, SIDE, SIDE))
    save_tiles(folder, net.encoder.T.reshape(HIDDEN_SIDE, HIDDEN_SIDE, SIDE, SIDE), shown)
    error = net.error(digits.test.images)
    return {"return": -error, "error": error, "learned parameters": parameters}


def _minibatch(digits: Digits, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    return _corrupted(digits.train.images[rng.integers(len(digits.train.images), size=BATCH)], rng)


def _corrupted(images: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    clean = images.reshape(-1, PIXELS)
    return clean * (rng.random(clean.shape, np.float32) >= DROPPED), clean
