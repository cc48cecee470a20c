import shutil

import numpy as np
import pytest
import torch

import phenogym
from phenogym import InputError
from phenogym.cells import GRU, LSTM, Cell, CellTraining, Sequences, compare_cells
from phenogym.cells.learning import Unrolled
from phenogym.cells.trees import flaw_of
from phenogym.cells.variation import TreeVariation
from tests.runs.test_files import FIXTURES

BRIEF = {"generations": 3, "population": 4, "training": {"units": 3, "updates": 5}}


def echoes(classes=False):
    """The input of two steps before, in units of its own."""
    symbols = np.random.default_rng(0).integers(3, size=(200, 7))
    wanted = np.pad(symbols[:, :-2], ((0, 0), (2, 0)), constant_values=-1)
    return (
        Sequences(symbols, wanted) if classes else Sequences(1e6 + symbols, np.where(wanted < 0, np.nan, 50.0 * wanted))
    )


def some_cells(count):
    variation, rng = TreeVariation(), np.random.default_rng(0)
    trees = [variation.random(rng) for _ in range(count)]
    for _ in range(8):
        trees = [variation.mutate(variation.cross(tree, trees[0], rng), rng, 1) for tree in trees]
    return trees


@pytest.mark.parametrize("cell", [LSTM, GRU], ids=["lstm", "gru"])
def test_the_lstm_and_the_gru_are_pytorchs(cell):
    ours, theirs = cell.to_torch(3, 4), (torch.nn.LSTM if cell is LSTM else torch.nn.GRU)(3, 4, batch_first=True)
    weights = ours.weight.detach().clone()
    if cell is LSTM:
        weights[4:8, -1] += 1
        fed, kept, bias, other = weights[:, :3], weights[:, 3:7], weights[:, 7], torch.zeros(16)
    else:  # its rows are the reset gate, the update gate, x0 and u0
        fed, bias = weights[:12, :3], weights[:12, 7]
        kept, other = torch.vstack([weights[:8, 3:7], weights[12:, 3:7]]), torch.cat([torch.zeros(8), weights[12:, 7]])
    theirs.load_state_dict(dict(zip(theirs.state_dict(), (fed, kept, bias, other), strict=True)))
    inputs = torch.tensor(np.random.default_rng(0).normal(size=(2, 6, 3)), dtype=torch.float32)
    torch.testing.assert_close(ours(inputs)[0], theirs(inputs)[0])
    torch.testing.assert_close(ours(inputs[:, 4:], ours(inputs[:, :4])[1])[0], theirs(inputs)[0][:, 4:])


@pytest.mark.parametrize("classes", [False, True])
def test_outputs_and_gradients_are_pytorchs(classes):
    sequences = echoes(classes)
    batch = sequences.train.take(np.arange(19))
    for cell in (LSTM, GRU, Cell("(d := relu(p0 - h)) * (c := c * d + x1) - p0 * p0"), *map(Cell.of, some_cells(12))):
        network = CellTraining(units=5, updates=2).train(cell, sequences)
        module = network.to_torch()
        outputs, targets = module(torch.tensor(batch.inputs)), torch.tensor(batch.targets[batch.scored])
        np.testing.assert_allclose(network(batch.inputs), outputs.detach(), rtol=1e-3, atol=2e-3, err_msg=cell.formula)
        outputs = (outputs[torch.tensor(batch.scored)] - module.target_moments[0]) / module.target_moments[1]
        loss = (torch.nn.functional.cross_entropy if classes else torch.nn.functional.mse_loss)(outputs, targets)
        theirs = torch.cat([one.ravel() for one in torch.autograd.grad(loss, [module.layer.weight, module.readout])])
        assert network.loss(batch) == pytest.approx(loss.item(), rel=1e-3)
        np.testing.assert_allclose(Unrolled(network, 19, 7).gradient(batch), theirs, atol=1e-3 * theirs.abs().max())


def test_any_tree_is_sound_reads_back_and_has_no_more_weights_than_the_lstm():
    sequences, training = echoes(), CellTraining(updates=1)
    allowed = training.train(LSTM, sequences).size
    assert allowed == 4 * 16 * 18 + 17 and training.train(GRU, sequences).size > 0.9 * allowed
    for tree in some_cells(100):
        assert not flaw_of(tree) and Cell.of(tree).tree == tree
        assert training.train(Cell.of(tree), sequences).size <= allowed


def test_a_cell_with_memory_learns_what_one_without_cannot():
    losses = compare_cells({"gru": GRU, "none": Cell("tanh(x0)")}, echoes(), {"units": 6, "updates": 150}, [0])
    assert losses["gru"] < 0.05 and losses["none"] > 0.9


def test_a_cell_that_overflows_ranks_last():
    sequences = Sequences(np.random.default_rng(0).normal(size=(30, 40)), np.arange(30.0))
    assert CellTraining(updates=3).train(Cell("p0 + (h + 1) * (h + 1) + 1"), sequences).loss(sequences.test) == np.inf


def test_a_search_goes_on_to_the_same_cell_with_any_workers_and_refuses_other_data(tmp_path):
    whole = phenogym.evolve_cell(echoes(), **BRIEF, out=tmp_path / "whole")
    phenogym.evolve_cell(echoes(), **BRIEF | {"generations": 1}, out=tmp_path / "parts", report=False)
    parts = phenogym.evolve_cell(echoes(), **BRIEF, out=tmp_path / "parts", workers=2, report=False)
    assert parts.run.history == whole.run.history
    assert parts.cell == whole.cell == Cell((tmp_path / "whole/cell.txt").read_text()) == whole.network.cell
    assert whole.losses.keys() == {"evolved", "lstm", "gru"} and (tmp_path / "whole/cell.png").exists()
    with pytest.raises(InputError, match="another objective"):
        phenogym.evolve_cell(echoes(True), **BRIEF, out=tmp_path / "whole")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("__import__('os').getcwd()", "cannot hold"),
        ("p0 / p1", "cannot hold 'p0 / p1'"),
        ("tanh(p0", "cannot be read"),
        ("tanh(u0)", "reads no input"),
        ("p0 + c", "never writes it"),
        ("(c := p0) + (c := p1)", "twice"),
        ("+".join(["p0"] * 30), "limit is 48"),
    ],
)
def test_a_bad_formula_is_explained(formula, message):
    with pytest.raises(InputError, match=message):
        Cell(formula)


@pytest.mark.parametrize(
    ("inputs", "targets", "message"),
    [
        (np.ones((5, 4)), np.ones(5), "20 or more"),
        (np.ones((30, 4)), np.ones((30, 3)), "for 30 sequences of 4 steps"),
        (np.full((30, 4), np.nan), np.ones(30), "missing"),
        (np.ones((30, 4)), np.full(30, np.nan), "has no target"),
        (np.arange(120).reshape(30, 4) - 9, np.ones(30), "give them as floats"),
        (np.ones((30, 4)), np.resize([-1, 1], (30, 4)), "Only one class"),
        (np.ones((30, 4)), ["a"] * 30, "Give each label a number"),
    ],
)
def test_bad_sequences_are_explained(inputs, targets, message):
    with pytest.raises(InputError, match=message):
        Sequences(inputs, targets)


def test_several_numbers_may_be_wanted_at_the_last_step():
    train = Sequences(np.ones((30, 4)), np.arange(120.0).reshape(30, 1, 4)).train
    assert train.targets.shape[1:] == (4, 4) and (train.scored == [0, 0, 0, 1]).all()


@pytest.mark.parametrize(("stride", "order"), [(1, 1), (3, 1), (7, 1), (2, -1)])
def test_sliding_windows_are_held_out_from_the_end_and_share_no_step(stride, order):
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(900.0), 8)[::stride][::order]
    sequences = Sequences(windows, windows[:, -1] + 1)
    train, validation, test = sequences.train.inputs, sequences.validation.inputs, sequences.test.inputs
    assert train.max() + 1 < validation.min() and validation.max() + 1 < test.min()
    assert len(train) > 0.6 * len(windows) and len(validation) == len(test) == round(0.15 * len(windows))
    with pytest.raises(InputError, match="overlap so much"):
        Sequences(np.lib.stride_tricks.sliding_window_view(np.arange(60.0), 30), np.arange(31.0))


def test_separate_sequences_are_held_out_at_random_even_if_they_begin_and_end_alike():
    padded = np.pad(np.random.default_rng(0).integers(2, size=(200, 4)), [(0, 0), (3, 3)])
    sorted_classes = np.arange(200) // 100
    assert set(Sequences(padded, sorted_classes).test.targets[:, -1]) == {0, 1}


def test_the_agent_says_what_it_is_for():
    with pytest.raises(InputError, match=r"call phenogym.evolve_cell"):
        phenogym.Population("recurrent-cell", "CartPole-v1")


def test_a_stored_search_goes_on(tmp_path):
    folder = shutil.copytree(FIXTURES / "searches-3/cell", tmp_path / "cell")
    assert len(phenogym.evolve_cell(echoes(), **BRIEF | {"generations": 4}, out=folder, report=False).run.history) == 4
