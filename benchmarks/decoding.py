"""Decoding CPPNs: ES-HyperNEAT against the plain reference, and the memory of a large substrate."""

import math
import resource
import sys
from typing import Any

from benchmarks.measure import evolution, genomes_of, median_seconds, row, timed
from tests.references import es_hyperneat
from tests.references.networks import Network

GENERATIONS = 100  # so that the CPPNs have grown
SAMPLE = range(0, 150, 5)


def large_substrate() -> None:
    genome = genomes_of(evolution("hyperneat", "phenogym/Boxes-v0")).take([0])
    agent = evolution("hyperneat", "phenogym/Boxes-v0", env_kwargs={"size": 55}).blueprint.agent
    seconds = median_seconds(lambda: agent.networks(genome))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    row(f"Decoding {agent.wiring.size:,} links", f"{seconds:.2f} s; the process peaks at {peak:.0f} MB")


def plain_decode(agent: Any, genome: Any) -> None:
    cppn = Network(genome, agent.shape, agent.settings.functions)
    inputs, *_, outputs = (layer.T.tolist() for layer in agent.coordinates())
    es_hyperneat.decode(lambda a, b: cppn([*a, *b, math.dist(a, b)])[0], inputs, outputs, agent.settings)


def main() -> None:
    large_substrate()
    run, decoding, whole = evolution("es-hyperneat"), 0.0, 0.0
    run.blueprint.agent.networks(genomes_of(run))
    run.advance()
    for _ in range(GENERATIONS):
        decoding += timed(lambda: run.blueprint.agent.networks(genomes_of(run)))
        whole += timed(run.advance)
    sample = genomes_of(run).take(SAMPLE)
    ours = median_seconds(lambda: run.blueprint.agent.networks(sample)) / len(sample)
    plain = timed(lambda: [plain_decode(run.blueprint.agent, sample.take([n])) for n in range(len(sample))]) / len(
        sample
    )
    row(
        "Decoding an ES-HyperNEAT maze genome",
        f"{ours * 1e6:.0f} µs",
        f"plain Python: {plain * 1e3:.0f} ms",
        plain / ours,
    )
    row(
        "Decoding in an ES-HyperNEAT generation",
        f"{decoding / GENERATIONS * 1e3:.1f} ms",
        f"all of it: {whole / GENERATIONS * 1e3:.1f} ms",
        decoding / whole,
    )
