"""Scripted foragers, and the senses in plain Python."""

import math

import numpy as np


def eat_all(observation):
    """Turn toward the nearest item, and drive only when it is roughly ahead."""
    sectors = np.maximum(observation[:5], observation[5:10])
    side = int(sectors.argmax()) - 2 if sectors.any() else 2
    return np.array([side < 0, abs(side) < 2, side > 0], np.float32)


def eat_none(observation):
    return np.zeros(3, np.float32)


class Taster:
    """Eats until it has felt pain."""

    def reset(self, seed=None):
        self.hurt = False

    def act(self, observation):
        self.hurt |= bool(observation[11])
        return (eat_none if self.hurt else eat_all)(observation)


def sectors(x, y, heading, items):
    readings = [0.0] * 5
    for item_x, item_y in items:
        bearing = math.degrees(math.remainder(math.atan2(item_y - y, item_x - x) - heading, math.tau))
        if abs(bearing) < 90:
            sector = int((bearing + 90) // 36)
            readings[sector] = max(readings[sector], 1 - math.dist((x, y), (item_x, item_y)) / 300)
    return readings
