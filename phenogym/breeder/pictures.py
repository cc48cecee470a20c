"""Breeding pictures."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from phenogym.agents.patterns.agent import Cppn
from phenogym.breeder.kinds import Kind, encoded, node_values
from phenogym.envs.picture.simulation import pixel_centres
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.fitting import requery
from phenogym.policies.loading import PICBREEDER_SIZE, PICTURE

WORKING_SIZE = 32  # of the task that the policies are bred for, since a large one is slow to describe
SKETCH_SIZE, BAND = 32, 256  # pixels; a large picture is painted in bands of rows
LEAST_CONTRAST = 0.02
MOST_LINKS = 80  # growth slows from half of this on


class Pictures(Kind):
    name, agent, env, downloads = "pictures", "picbreeder", PICTURE, (".png",)
    least_change = 0.012

    def adopted(self, policy: EvolvedPolicy) -> EvolvedPolicy | None:
        fits = isinstance(policy.agent, Cppn) and policy.env_id == self.env and not policy.given_as_code
        return requery(policy, {"size": WORKING_SIZE}) if fits else None

    def to_keep(self, policy: EvolvedPolicy) -> EvolvedPolicy:
        return requery(policy, {"size": PICBREEDER_SIZE})

    def growth(self, parents: Sequence[EvolvedPolicy]) -> dict[str, float]:
        """Left to itself, a family's network grows for ever, and its pictures get slower without getting better."""
        links = max(int(parent.genome.sizes()[0]) for parent in parents)
        room, usual = min(max(2 - 2 * links / MOST_LINKS, 0), 1), parents[0].agent.Settings.model_fields
        return {name: room * usual[name].default for name in ("add_link", "add_node")}

    def sketch(self, policy: EvolvedPolicy) -> np.ndarray:
        return self.portrait(policy, SKETCH_SIZE) / 255

    def appeal(self, sketch: np.ndarray) -> float:
        """Contrast, with some detail across and down, but not so much that it looks like noise."""
        contrast, light = sketch.std(axis=(0, 1)).mean(), sketch.max(axis=2)
        detail = min(np.abs(np.diff(light, axis=axis)).mean() for axis in (0, 1))
        return 0.0 if contrast < LEAST_CONTRAST else contrast * (1e-3 + min(detail, 0.06, max(0.2 - detail, 0)))

    def unlikeness(self, sketch: np.ndarray, other: np.ndarray) -> float:
        """The change of brightness, as a share of the other's contrast."""
        light, before = sketch.max(axis=2), other.max(axis=2)
        return float(np.sqrt(np.square(light - before).mean()) / max(before.std(), LEAST_CONTRAST))

    def portrait(self, policy: EvolvedPolicy, side: int) -> np.ndarray:
        agent: Any = policy.agent
        pixels = np.empty((side, side, 3), np.uint8)
        for top in range(0, side, BAND):
            outputs = node_values(policy, agent.coordinates(_band(side, top), side))
            for channel, plane in enumerate(agent.levels(outputs.T).T):
                pixels[top : top + BAND, :, channel] = (plane * 255 + 0.5).astype(np.uint8).reshape(-1, side)
        return pixels

    def plane(self, policy: EvolvedPolicy, side: int) -> np.ndarray:
        agent: Any = policy.agent
        return agent.coordinates(pixel_centres(side).reshape(-1, 3), side)

    def export(self, policy: EvolvedPolicy, suffix: str, side: int) -> bytes:
        return encoded(self.portrait(policy, side), "PNG", compress_level=3)


@lru_cache(8)
def _band(side: int, top: int) -> np.ndarray:
    """(points, 3), with each coordinate's values together in memory, as a CPPN reads them."""
    return np.asfortranarray(pixel_centres(side, slice(top, top + BAND)).reshape(-1, 3))
