"""The static hypernetwork of Ha, Dai and Le (2016), which writes the second kernel of a small convolutional net."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from phenogym.errors import require
from phenogym.experiments.digits.data import CLASSES, SIDE, Digits, Part
from phenogym.experiments.digits.pictures import save_tiles
from phenogym.settings import Settings

FILTERS, WINDOW, EMBEDDING = 16, 7, 4
KERNEL = (FILTERS, FILTERS, WINDOW, WINDOW)  # outputs, inputs, rows, columns
FEATURES = FILTERS * (SIDE // 4) ** 2
Shapes = Mapping[str, tuple[tuple[int, ...], float]]  # by name: a shape, and the standard deviation of first values

SHARED: Shapes = {
    "first": ((FILTERS, 1, WINDOW, WINDOW), 1 / WINDOW),
    "first_bias": ((FILTERS,), 0),
    "second_bias": ((FILTERS,), 0),
    "readout": ((CLASSES, FEATURES), FEATURES**-0.5),
    "readout_bias": ((CLASSES,), 0),
}
_SPREAD = (FILTERS * WINDOW**2) ** -0.5  # of the kernel's first values, however they are made
DIRECT: Shapes = {"kernel": (KERNEL, _SPREAD)}
HYPERNETWORK: Shapes = {
    "embedding": ((EMBEDDING,), 1),
    "inner": ((FILTERS, EMBEDDING, EMBEDDING), EMBEDDING**-0.5),
    "inner_bias": ((FILTERS, EMBEDDING), 0),
    "outer": ((EMBEDDING, FILTERS * WINDOW**2), _SPREAD * EMBEDDING**-0.5),
    "outer_bias": ((FILTERS * WINDOW**2,), 0),
}


class ConvnetSettings(Settings):
    epochs: Annotated[int, Field(ge=1, le=10_000)] = 10
    batch_size: Annotated[int, Field(ge=1)] = 50
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.001


def with_hypernetwork(digits: Digits, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    return _trained(HYPERNETWORK, digits, ConvnetSettings.parse(settings), seed, folder)


def directly(digits: Digits, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    return _trained(DIRECT, digits, ConvnetSettings.parse(settings), seed, folder)


def kernel_of(weights: Mapping[str, Any]) -> Any:
    """The embedding gives a short vector for each input channel, and one shared layer turns each into its filters."""
    if "kernel" in weights:
        return weights["kernel"]
    by_channel = weights["inner"] @ weights["embedding"] + weights["inner_bias"]
    return (by_channel @ weights["outer"] + weights["outer_bias"]).reshape(KERNEL).swapaxes(0, 1)


def _trained(own: Shapes, digits: Digits, settings: ConvnetSettings, seed: int, folder: Path) -> dict[str, Any]:
    """The test is of the epoch that did best on the validation digits."""
    torch, rng = require("torch", "A network that is trained on digits", "rl"), np.random.default_rng(seed)
    weights = {
        name: torch.tensor(spread * rng.standard_normal(shape), dtype=torch.float32, requires_grad=True)
        for name, (shape, spread) in {**SHARED, **own}.items()
    }
    optimiser, ops = torch.optim.Adam(weights.values(), settings.learning_rate), torch.nn.functional

    def logits(images: np.ndarray) -> Any:
        values = torch.from_numpy(images[:, None])
        for kernel, bias in ((weights["first"], "first_bias"), (kernel_of(weights), "second_bias")):
            values = ops.max_pool2d(ops.conv2d(values, kernel, weights[bias], padding="same"), 2).relu()
        return ops.linear(values.flatten(1), weights["readout"], weights["readout_bias"])

    def accuracy(part: Part) -> float:
        with torch.no_grad():
            answers = [logits(some).argmax(1) for some in np.array_split(part.images, -(-len(part.images) // 250))]
        return float(np.mean(torch.cat(answers).numpy() == part.labels))

    best, kept, count = -1.0, weights, len(digits.train.labels)
    with threadpool_limits(1):  # a sum depends on how it is split
        for _ in range(settings.epochs):
            for batch in map(
                digits.train.take, np.array_split(rng.permutation(count), -(-count // settings.batch_size))
            ):
                optimiser.zero_grad()
                ops.cross_entropy(logits(batch.images), torch.from_numpy(batch.labels)).backward()
                optimiser.step()
            if (score := accuracy(digits.validation)) > best:
                best, kept = score, {name: weight.detach().clone() for name, weight in weights.items()}
        weights = kept
        score = accuracy(digits.test)
    save_tiles(folder, kernel_of(weights).numpy())
    return {"return": score, "accuracy": score, "kernel parameters": sum(weights[name].numel() for name in own)}
