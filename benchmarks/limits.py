"""The three kernels that take most of users' time, against the rate at which the core can multiply.

A multiplication and a fused multiply-add each count as one, since they share their units. Additions have others.
"""

import numpy as np
from numba import njit

from benchmarks.measure import medians_in_turns, row
from benchmarks.softbots import arch
from phenogym.agents.attention import voting
from phenogym.compiled.simd import REGISTER, aligned_zeros, load_register, muladd, padded, store
from phenogym.envs.softbot.bodies import connections
from phenogym.envs.softbot.trial import Trial
from phenogym.networks.layers.patches import FILTERS, Patches, project

REPEATS, ROUNDS = 200, 15
FOR_A_PAIR = 9  # four for a score, three for its exponential, and one each for the voter's total and the key's votes
FOR_A_BEAM, FOR_A_VOXEL = 143, 45  # counted in the machine code, for a voxel that is off the floor


@njit
def multiply(values: np.ndarray, count: int) -> None:
    """Ten sums that wait for nothing, `count` times."""
    x, y = load_register(values, 0), load_register(values, REGISTER)
    a, b, c, d, e, f, g, h, i, j = x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7, x + 8, x + 9
    for _ in range(count):
        a, b, c, d, e = muladd(x, y, a), muladd(x, y, b), muladd(x, y, c), muladd(x, y, d), muladd(x, y, e)
        f, g, h, i, j = muladd(x, y, f), muladd(x, y, g), muladd(x, y, h), muladd(x, y, i), muladd(x, y, j)
    store(values, 0, a + b + c + d + e + f + g + h + i + j)


def main() -> None:
    rng, patches = np.random.default_rng(0), Patches((96, 96, 3), 7, 4)
    image, table = rng.integers(0, 256, 96 * 96 * 3, np.uint8), rng.random((patches.values + 1, FILTERS), np.float32)
    room, work = patches.work_space(), aligned_zeros(voting.ROWS, padded(patches.count))
    responses, lattice = rng.standard_normal((FILTERS + 1, work.shape[1])) ** 2, Trial().lattice(arch(10), 1)
    beams = connections(lattice.body)

    def vote() -> None:
        work[: voting.VOTES] = responses
        voting.vote(work, patches.count, 0.01)

    kernels = {
        "Attention's vote among 529 patches": (vote, FOR_A_PAIR * patches.count**2),
        "Their queries and keys": (lambda: project(image, table, *room), FILTERS * patches.values * patches.count),
        "A step of 700 voxels": (
            lambda: lattice.advance(np.zeros(10, np.float32)),
            10 * (FOR_A_BEAM * beams + FOR_A_VOXEL * len(lattice.columns)),
        ),
    }
    for name, (kernel, products) in kernels.items():
        count = products * REPEATS // (10 * REGISTER)
        works = (lambda run=kernel: [run() for _ in range(REPEATS)], lambda n=count: multiply(aligned_zeros(32), n))
        ours, limit = (products * REPEATS / seconds / 1e9 for seconds in medians_in_turns(works, ROUNDS))
        row(name, f"{ours:.0f} G products/s", f"the core, {REGISTER} at a time: {limit:.0f}", ours / limit)
