import numpy as np
import pytest
import torch

from phenogym.networks.layers.cells import Cell


@pytest.mark.parametrize("units", [1, 3, 5, 16, 20, 37])
def test_an_lstm_of_any_width_is_pytorchs(units):
    """Its gates lie side by side, so most widths split a vector between two of them."""
    rng, cell, members = np.random.default_rng(units), Cell("lstm", 7, units), np.array([1, 0, 1])
    blocks = [rng.normal(0, 0.5, (2, length)).astype(np.float32) for length, _ in cell.blocks()]
    ours, steps = cell.bind(blocks), rng.normal(size=(5, 3, 7)).astype(np.float32)
    ours.reset(members)
    outputs = np.array([ours.activate(np.arange(3), step).copy() for step in steps])
    with torch.random.fork_rng(devices=[]):
        theirs = torch.nn.LSTM(7, units).requires_grad_(False)
    for lane, member in enumerate(members):
        for name, block in zip(("bias_hh_l0", "bias_ih_l0", "weight_hh_l0", "weight_ih_l0"), blocks, strict=True):
            getattr(theirs, name).view(-1)[:] = torch.tensor(block[member])
        np.testing.assert_allclose(outputs[:, lane], theirs(torch.tensor(steps[:, lane]))[0], atol=1e-5)
