"""The networks over sequences, against PyTorch's own layers of the same size."""

import numpy as np
import torch

import phenogym
from benchmarks.measure import medians_in_turns, row
from phenogym.cells import LSTM, CellTraining, Sequences

LANES, STEPS, UPDATES = 256, 50, 100


def transformer() -> None:
    """The peer has one set of weights for all lanes, which is the easier job."""
    members = phenogym.Population("transformer", "phenogym/SwingUp-v0", size=LANES).ask()
    agent, lanes = members[0].agent, np.arange(LANES)
    ours, own = agent.networks(type(members[0]).genomes_of(list(members))), agent.settings
    ours.reset(lanes)
    block = torch.nn.TransformerEncoderLayer(own.token_size, own.heads, own.feedforward, 0, batch_first=True)
    theirs = torch.nn.Sequential(torch.nn.Linear(5, own.token_size), block).eval().requires_grad_(False)
    seen = np.random.default_rng(0).random((own.window, LANES, 5), np.float32)
    windows = torch.tensor(seen).transpose(0, 1).contiguous()
    works = [
        lambda: [ours.activate(lanes, seen[0]) for _ in range(STEPS)],
        lambda: [theirs(windows) for _ in range(STEPS)],
    ]
    works[0]()
    fast, slow = (LANES * STEPS / seconds for seconds in medians_in_turns(works, 5))
    row(
        f"`transformer`, {LANES} lanes",
        f"{fast:,.0f} steps/s",
        f"PyTorch, with one network for all: {slow:,.0f}",
        fast / slow,
    )


def cell() -> None:
    inputs = np.random.default_rng(0).normal(size=(200, 20, 8))
    sequences, training = Sequences(inputs, inputs[..., :1]), CellTraining(updates=UPDATES)
    lstm, readout = torch.nn.LSTM(8, training.units, batch_first=True), torch.nn.Linear(training.units, 1)
    adam = torch.optim.Adam([*lstm.parameters(), *readout.parameters()], fused=True)
    batch = torch.tensor(inputs[: training.batch_size], dtype=torch.float32)

    def theirs() -> None:
        for _ in range(UPDATES):
            adam.zero_grad()
            (readout(lstm(batch)[0]) - batch[..., :1]).square().mean().backward()
            adam.step()

    training.train(LSTM, sequences)
    fast, slow = (
        seconds / UPDATES * 1e6 for seconds in medians_in_turns([lambda: training.train(LSTM, sequences), theirs], 5)
    )
    row("A step of Adam on the LSTM as a tree", f"{fast:,.0f} µs", f"`torch.nn.LSTM`: {slow:,.0f} µs", slow / fast)


def main() -> None:
    torch.set_num_threads(1)
    transformer()
    cell()
