"""The one reading of images that all agents share."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from gymnasium import Space, spaces

from phenogym.errors import InputError
from phenogym.networks.codec import Leaf, ObservationCodec


@dataclass(frozen=True)
class ImageLayout:
    """An array as (frames, rows, columns, channels). Channels that come first count as a stack of grey frames."""

    frames: int
    rows: int
    columns: int
    channels: int

    @classmethod
    def of(cls, space: Space) -> Self | None:
        """Of three axes, the shorter of the outer two is the channels. Four are a stack of grey or RGB images."""
        shape = space.shape if isinstance(space, spaces.Box | spaces.MultiBinary) else ()
        if len(shape) == 2:
            return cls(1, *shape, 1)
        if len(shape) not in (3, 4):
            return None
        stacked, (first, middle, last) = math.prod(shape[:-3]), shape[-3:]
        if len(shape) == 4 and (min(first, last) not in (1, 3) or max(first, last) <= 4):
            return None
        return cls(stacked * first, middle, last, 1) if first < last else cls(stacked, first, middle, last)

    @property
    def shape(self) -> tuple[int, int, int]:
        """With every frame's channels last."""
        return self.rows, self.columns, self.frames * self.channels

    def channels_last(self, images: np.ndarray) -> np.ndarray:
        """(lanes, *shape), from images by lane."""
        if self.frames == 1:
            return images.reshape(-1, *self.shape)
        stacks = images.reshape(-1, self.frames, self.rows, self.columns, self.channels)
        return np.moveaxis(stacks, 1, 3).reshape(-1, *self.shape)


@dataclass(frozen=True)
class Sight:
    """An observation as its largest image, and the flattened rest."""

    image: Leaf
    layout: ImageLayout
    rest: tuple[Leaf, ...]

    @classmethod
    def of(cls, codec: ObservationCodec) -> Self | None:
        images = [leaf for leaf in codec.leaves if isinstance(leaf.space, spaces.Box) and ImageLayout.of(leaf.space)]
        image = max(images, key=lambda leaf: leaf.size, default=None)
        if image is None or (layout := ImageLayout.of(image.space)) is None:
            return None
        return cls(image, layout, tuple(leaf for leaf in codec.leaves if leaf is not image))

    @property
    def rest_size(self) -> int:
        return sum(leaf.size for leaf in self.rest)

    def images(self, observations: Any) -> np.ndarray:
        """(lanes, rows, columns, channels), as bytes if they are bytes and else as float32."""
        space = self.image.space
        images = np.asarray(self.image.pick(observations), np.uint8 if self.image.is_bytes else np.float32)
        if images.shape[1:] != space.shape:
            raise InputError(f"The policy expects images of {space.shape}, not {images.shape[1:]}.")
        return np.ascontiguousarray(self.layout.channels_last(images))

    def others(self, observations: Any) -> np.ndarray:
        return np.hstack([leaf.encode(observations) for leaf in self.rest])


def paired(images: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """One record for each lane, with the fields ``image`` and ``rest``."""
    records = np.empty(len(rest), [("image", images.dtype, images.shape[1:]), ("rest", np.float32, rest.shape[1:])])
    records["image"], records["rest"] = images, rest
    return records
