"""Shows which parts of its observation a policy attends to."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from phenogym.agents.evolved import EvolvedPolicy
from phenogym.policy import Policy

STRONGEST, WEAKEST = 190, 50  # opacity of the first and last patch


def attended(policy: Policy, observation: Any, height: int) -> np.ndarray | None:
    """The observation enlarged, with its attended patches whitened; None for a policy that has no such patches."""
    if not isinstance(policy, EvolvedPolicy) or (boxes := policy.agent.highlights(policy.genome, observation)) is None:
        return None
    inputs = policy.agent.encode([observation])
    pixels = np.atleast_3d((inputs["image"] if inputs.dtype.names else inputs)[0])
    if pixels.dtype != np.uint8:
        pixels = np.interp(pixels, (pixels.min(), pixels.max()), (0, 255)).astype(np.uint8)
    scale = height / len(pixels)
    image = Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]).convert("RGB")
    image = image.resize((round(image.width * scale), height), Image.Resampling.NEAREST)
    pen = ImageDraw.Draw(image, "RGBA")
    for (top, left, bottom, right), opacity in zip(
        boxes * scale, np.linspace(STRONGEST, WEAKEST, len(boxes)), strict=True
    ):
        pen.rectangle((left, top, right - 1, bottom - 1), (255, 255, 255, int(opacity)), (255, 255, 255, 255))
    return np.array(image)
