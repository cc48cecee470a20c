"""Three ranges of episode seeds that never meet. Tests start at 0, as `evaluate` does by default."""

import numpy as np

from phenogym.envs.simulation import VALIDATION_SEEDS

MAX_SEED = 2**63 - 1
FIRST_VALIDATION_SEED = VALIDATION_SEEDS.start
FIRST_PROBE_SEED = VALIDATION_SEEDS.stop  # of the random play that tells one environment from another
TRAINING_SEEDS = (2_000_000, 2**31 - 1_000_000)


def first_seed(seed: int, generation: int) -> int:
    """Of a generation's training episodes. Generation 0 is the random play that observations are first measured in."""
    return int(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(1, generation))).integers(*TRAINING_SEEDS))
