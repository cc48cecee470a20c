"""The voxel simulator, against the plain scalar version that the tests check it with."""

import tracemalloc
from contextlib import closing
from functools import partial

import numpy as np

from benchmarks.measure import evolution, genomes_of, medians_in_turns, row, timed
from phenogym.envs.simulation import Generators
from phenogym.envs.softbot import simulate
from phenogym.tasks.task import Task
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


def surroundings() -> None:
    """A level terrain gives the same motion as the floor, and takes all the work of any other."""
    body = arch(5)
    works = [partial(simulate, body, 100, terrain=terrain) for terrain in (np.zeros((64, 64)), None)]
    terrain, floor = medians_in_turns(works, 9)
    row("100 cycles of a small body on a terrain", f"{terrain:.3f} s", f"the floor: {floor:.3f} s", terrain / floor)

    run = evolution("codesign", "phenogym/SoftBotRun-v0")
    policies, lanes = run.blueprint.agent.policies(genomes_of(run)), np.arange(8)
    seconds = np.zeros(2)
    with closing(
        Task.resolve("phenogym/SoftBotRun-v0", {"body": np.full((5, 4, 4), 3)}).open(len(lanes))
    ) as simulation:
        simulation.reset(lanes, Generators(lanes.tolist()))
        policies.reset(lanes, lanes.tolist())
        for step in range(100):
            think = partial(policies.act, lanes, simulation.observations)
            move = partial(simulation.step, lanes, think())
            seconds += np.multiply([timed(think), timed(move)], step > 0)
    brain, whole = 1e6 * seconds.cumsum() / 99 / len(lanes)
    row("The brain of 80 muscles", f"{brain:.0f} µs", f"a whole step: {whole:.0f} µs", brain / whole)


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
    surroundings()
