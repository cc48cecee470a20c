"""Shows the image that a policy is given, and which parts of it the policy attends to."""

from typing import Any

import numpy as np
from gymnasium import Space
from PIL import Image, ImageDraw

from phenogym.networks.codec import ObservationCodec
from phenogym.networks.images import Sight
from phenogym.policy import Attentive, Policy

STRONGEST, WEAKEST = 190, 50  # opacity of the first and last patch


def attended(policy: Policy, observation: Any, height: int) -> np.ndarray | None:
    """The observation enlarged, with its attended patches whitened; None for a policy that has no such patches."""
    if not (isinstance(policy, Attentive) and (seen := policy.attended_patches(observation))):
        return None
    pixels, boxes = seen
    image, scale = _enlarged(pixels, height), height / len(pixels)
    pen = ImageDraw.Draw(image, "RGBA")
    for (top, left, bottom, right), opacity in zip(
        boxes * scale, np.linspace(STRONGEST, WEAKEST, len(boxes)), strict=True
    ):
        pen.rectangle((left, top, right - 1, bottom - 1), (255, 255, 255, int(opacity)), (255, 255, 255, 255))
    return np.array(image)


def seen(policy: Policy, space: Space, observation: Any, height: int) -> np.ndarray | None:
    """`attended`, or else the observation's image, if it has one."""
    if (marked := attended(policy, observation, height)) is not None:
        return marked
    sight = Sight.of(ObservationCodec(space))
    return np.array(_enlarged(sight.images([observation])[0], height)) if sight else None


def _enlarged(pixels: np.ndarray, height: int) -> Image.Image:
    if pixels.dtype != np.uint8:
        pixels = np.interp(pixels, (pixels.min(), pixels.max()), (0, 255)).astype(np.uint8)
    image = Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]).convert("RGB")
    return image.resize((round(image.width * height / image.height), height), Image.Resampling.NEAREST)
