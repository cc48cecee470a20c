"""Random numbers inside kernels: SplitMix64 (Steele, Lea and Flood 2014), whose whole state is one uint64.

An array of such states gives each lane a stream of its own.
"""

import math

import numpy as np

from phenogym.compiled import inline


def new_streams(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**64, size=count, dtype=np.uint64)


@inline
def next_bits(streams: np.ndarray, index: int) -> np.uint64:
    streams[index] += np.uint64(0x9E3779B97F4A7C15)
    return scramble(streams[index])


@inline
def scramble(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def next_uniform(streams: np.ndarray, index: int) -> float:
    """In [0, 1)."""
    return float(next_bits(streams, index) >> np.uint64(11)) * 2.0**-53


@inline
def next_below(streams: np.ndarray, index: int, limit: int) -> int:
    return int(next_uniform(streams, index) * limit)


@inline
def next_normal(streams: np.ndarray, index: int) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - next_uniform(streams, index)))
    return radius * math.cos(2.0 * math.pi * next_uniform(streams, index))
