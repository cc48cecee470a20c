"""A user's labelled images, and how a cell is trained on them."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from phenogym.architectures.space import ConvolutionCell
from phenogym.columns import distinct, held_out, labels_in, numbers, places
from phenogym.errors import InputError, require
from phenogym.settings import Settings

LEAST_IMAGES, MOST_CHANNELS, MOST_CLASSES, LEAST_SIDE = 50, 4, 1_000, 5
HELD_OUT, MOST_HELD_OUT = 0.2, 2_000  # for validation, and again for the test


class Part(NamedTuple):
    images: np.ndarray  # float32 (images, channels, height, width)
    labels: np.ndarray  # indices into the classes


class Images:
    """Labelled images. 20% validate and 20% test, up to 2,000 each.

    Args:
        images: (images, height, width), or with up to 4 channels first or last, in any units.
        labels: (images,) numbers or texts.

    Raises:
        InputError: The shapes do not agree, or a value is missing.
    """

    def __init__(self, images: ArrayLike, labels: ArrayLike) -> None:
        pixels, named = numbers(images, "images"), labels_in(labels, "labels")
        given, self.channels_last = pixels.shape, pixels.ndim == 4 and pixels.shape[3] <= MOST_CHANNELS
        pixels = pixels[:, None] if pixels.ndim == 3 else np.moveaxis(pixels, 3, 1) if self.channels_last else pixels
        if pixels.ndim != 4 or not 0 < pixels.shape[1] <= MOST_CHANNELS or min(pixels.shape[2:]) < LEAST_SIDE:
            raise InputError(
                f"The images are {given}. Give (images, height, width), perhaps with up to {MOST_CHANNELS} channels "
                f"first or last, and at least {LEAST_SIDE} pixels each way."
            )
        if named.shape not in ((len(pixels),), (len(pixels), 1)) or len(pixels) < LEAST_IMAGES:
            raise InputError(
                f"There are {len(pixels):,} images, and labels of {named.shape}. Give one label for each of at least "
                f"{LEAST_IMAGES}."
            )
        self.classes = distinct(named, "array of labels", min(MOST_CLASSES, len(named) // 2))
        """In the order of a network's outputs."""
        if len(self.classes) < 2:
            raise InputError(f"Every image has the label {self.classes[0]!r:.40}. Give at least two classes.")
        indices, parts = places(named.ravel(), self.classes, "labels"), held_out(len(named), HELD_OUT, MOST_HELD_OUT)
        self.test, self.validation, self.train = (
            Part(np.ascontiguousarray(pixels[rows], np.float32), indices[rows]) for rows in parts
        )


class ImageTraining(Settings):
    """How each cell is trained."""

    channels: Annotated[int, Field(ge=1, le=512)] = 8
    """Of the first stage. Each later one has twice as many, at half the resolution."""
    stages: Annotated[int, Field(ge=1, le=5)] = 2
    """Each has `cells` copies of the cell."""
    cells: Annotated[int, Field(ge=1, le=20)] = 1
    """Copies in a stage. NAS-Bench-201 has 5, in 3 stages, from 16 channels."""
    updates: Annotated[int, Field(ge=1, le=10_000_000)] = 100
    """Steps of Adam."""
    batch_size: Annotated[int, Field(ge=2, le=4_096)] = 32
    """Images in each."""
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.02
    """Adam's first. It falls to 0 along a cosine."""

    def train(self, cell: ConvolutionCell | str, images: Images, seed: int = 0) -> Any:
        """A `torch.nn.Module` from images like those given to the logit of each of their ``classes``.

        `seed` draws its first weights and its batches.
        """
        require("torch", "Training a cell on images", "torch")
        from phenogym.architectures.networks import trained

        return trained(ConvolutionCell.parse(str(cell)), images, self, np.random.default_rng(seed))
