"""The voxel simulator, against the plain scalar version that the tests check it with."""

import tracemalloc
from functools import partial

import numpy as np

from benchmarks.measure import medians_in_turns, row
from phenogym.envs.softbot import simulate
from tests.references import voxels


def arch(side: int) -> np.ndarray:
    """A muscle leg, a stiff leg and a muscle back. At side 10 it has 700 voxels."""
    body, leg, back = np.zeros((side,) * 3, np.uint8), side // 5, side // 2
    body[:, :, back:], body[:leg, :, :back], body[:leg, :, back:], body[-leg:] = 3, 4, 1, 2
    return body


def peak_bytes(body: np.ndarray) -> int:
    tracemalloc.start()
    simulate(body, cycles=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    simulate(arch(5), cycles=1)
    voxels.simulate(arch(5), cycles=1)
    ours, plain = medians_in_turns([partial(run, arch(10)) for run in (simulate, voxels.simulate)], 5)
    row("700 voxels, 10 cycles, self-collision", f"{ours:.3f} s", f"scalar float64: {plain:.2f} s", plain / ours)
    bodies = [arch(side) for side in (10, 15, 20)]
    counts = [np.count_nonzero(body) for body in bodies]
    seconds = np.divide(medians_in_turns([partial(simulate, body) for body in bodies], 3), counts)
    memory = np.divide([peak_bytes(body) for body in bodies], counts)
    for count, time, size in list(zip(counts, seconds, memory, strict=True))[1:]:
        for name, unit, own, base in (("Time", "µs", 1e6 * time, 1e6 * seconds[0]), ("Memory", "B", size, memory[0])):
            row(f"{name} for each of {count:,} voxels", f"{own:,.0f} {unit}", f"of 700: {base:,.0f} {unit}", own / base)
