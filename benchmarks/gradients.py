"""A DPPN's step of learning, against the same graph in eager PyTorch."""

import numpy as np
import torch

import phenogym
from benchmarks.measure import medians_in_turns, row
from tests.references.gradients import TorchCppn

STEPS, BATCH = 200, 256


def main() -> None:
    torch.set_num_threads(1)
    rng, settings = np.random.default_rng(0), {"learning_steps": STEPS, "batch_size": BATCH}
    population = phenogym.Population("dppn", inputs=3, outputs=3, settings=settings)
    for _ in range(40):
        population.breed(population.ask()[:1])
    policy, examples = population.ask()[0], phenogym.Examples(*rng.random((2, 4 * BATCH, 3)))
    peer, (inputs, targets) = TorchCppn(policy, torch.float32), torch.tensor(rng.random((2, BATCH, 3), np.float32))
    adam = torch.optim.Adam([peer.weights])

    def eagerly() -> None:
        for _ in range(STEPS):
            adam.zero_grad()
            (peer(inputs) - targets).square().sum().backward()
            adam.step()

    policy.fit(examples)
    ours, theirs = (seconds / STEPS * 1e6 for seconds in medians_in_turns([lambda: policy.fit(examples), eagerly], 5))
    size = f"{len(policy.nodes)} nodes and {len(policy.links)} links"
    row(
        f"A step of `dppn` with {size}, on {BATCH} points",
        f"{ours:.1f} µs",
        f"PyTorch: {theirs:,.0f} µs",
        theirs / ours,
    )
