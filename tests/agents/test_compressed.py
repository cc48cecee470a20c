import numpy as np

import phenogym
from tests.helpers import MAZE, make_agent

RNG = np.random.default_rng
SEEN = RNG(1).random((6, 9), np.float32)


def actions(name, genes, **settings):
    policy = phenogym.policy_from_weights(genes, MAZE, name, settings=settings)
    return np.array([policy.act(row) for row in SEEN])


def test_dct_genes_are_the_lowest_cosines():
    rows, columns = (np.indices((3, 10)) + 0.5) * np.pi / np.array([3, 10])[:, None, None]
    matrix = (0.3 + 2**0.5 * (0.2 * np.cos(columns) - 0.4 * np.cos(rows))) / 3**0.5
    expected = (np.tanh(SEEN @ matrix[:, :-1].T + matrix[:, -1]) + 1) / 2
    np.testing.assert_allclose(actions("dct", [0.3, 0.2, -0.4], hidden=0, coefficients=3), expected, atol=1e-5)


def test_the_hypernetwork_writes_a_tile_from_each_embedding():
    settings = {"hidden": 0, "tile": 4, "embedding": 2, "hyper_hidden": 5}
    first, bias, second, embeddings = parts = [RNG(0).normal(0, 0.5, shape) for shape in ((2, 5), 5, (5, 16), (3, 2))]
    matrix = np.hstack([(np.tanh(z @ first + bias) @ second).reshape(4, 4) for z in embeddings])[:3, :10]
    expected = (np.tanh(SEEN @ matrix[:, :-1].T + matrix[:, -1]) + 1) / 2
    genes = np.concatenate([part.ravel() for part in parts])
    np.testing.assert_allclose(actions("hypernetwork", genes, **settings), expected, atol=1e-5)


def test_the_hyper_rnn_makes_new_weights_at_each_step():
    settings = {"hidden": 4, "hyper_hidden": 2}
    lengths = [length for layer in make_agent("hyper-rnn", **settings).layers for length, _ in layer.blocks()]
    genes = RNG(0).normal(0, 0.5, sum(lengths))
    b1, b2, loop, watch, b3, modulate, w, fed, u, looped, b4, out = np.split(genes, np.cumsum(lengths)[:-1])
    small, state, expected = np.zeros(2), np.zeros(4), []
    for x in SEEN:
        small = np.tanh(watch.reshape(2, -1) @ np.append(x, state) + loop.reshape(2, 2) @ small + b1 + b2)
        a, b, c = (modulate.reshape(12, 2) @ small + b3).reshape(3, 4)
        now = np.diag(1 + a) @ np.c_[fed.reshape(4, 9), w], np.diag(1 + b) @ np.c_[looped.reshape(4, 4), u]
        state = np.tanh(now[0] @ np.append(x, 1) + now[1] @ np.append(state, 1) + c)
        expected.append((np.tanh(out.reshape(3, 4) @ state + b4) + 1) / 2)
    np.testing.assert_allclose(actions("hyper-rnn", genes, **settings), expected, atol=1e-5)
