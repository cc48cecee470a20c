import numpy as np
import pytest

import phenogym
import tests.helpers
from phenogym.genomes.graphs.graphs import Graphs, GraphShape
from phenogym.networks.graphs.networks import GraphNetworks
from tests.references.networks import Network, sigmoid
from tests.search.test_neat import new_search


def respond(links, inputs, hidden=()):
    """The outputs of a network with input 0, bias 1 and output 2."""
    rows = [(number, source, target, 1, weight) for number, (source, target, weight) in enumerate(links)]
    networks = GraphNetworks(Graphs.single([(node, 0) for node in (2, *hidden)], rows), GraphShape(1, 1))
    networks.reset(np.arange(1))
    return [networks.activate(np.arange(1), np.array([[x]], np.float32)).item() for x in inputs]


@pytest.mark.parametrize("recurrent", [False, True])
def test_mutated_genomes_match_the_reference(recurrent):
    shape, rng = GraphShape(4, 3, recurrent), np.random.default_rng(0)
    search = new_search(shape, population=100, add_node=0.4, add_link=0.8, toggle_link=0.8, weight_limit=1.5)
    for _ in range(12):
        graphs = tests.helpers.drift(search, 3)
        networks, lanes = GraphNetworks(graphs, shape), np.arange(100)
        networks.reset(lanes[::-1].copy())
        references = [Network(graphs.take([member]), shape) for member in lanes[::-1]]
        for inputs in rng.normal(size=(3, 100, 4)).astype(np.float32):
            expected = [reference(row) for reference, row in zip(references, inputs.tolist(), strict=True)]
            np.testing.assert_allclose(networks.activate(lanes, inputs), expected, atol=1e-4)


def test_a_chain_answers_in_the_same_step():
    outputs = respond([(4, 2, 1), (3, 4, -1), (0, 3, 1)], [0.3, -0.3], hidden=(3, 4))
    assert outputs == pytest.approx([sigmoid(sigmoid(-sigmoid(x))) for x in (0.3, -0.3)], abs=1e-6)


def test_the_link_that_closes_a_cycle_is_one_step_late():
    first = sigmoid(-sigmoid(0.2))
    second = sigmoid(-sigmoid(-0.4 + 0.5 * first))
    assert respond([(0, 3, 1), (3, 2, -1), (2, 3, 0.5)], [0.2, -0.4], [3]) == pytest.approx([first, second], abs=1e-6)


def test_a_node_without_inputs_still_fires():
    assert respond([(3, 2, 1)], [0], hidden=[3]) == pytest.approx([sigmoid(0.5)], abs=1e-6)


@pytest.mark.parametrize(("agent", "score"), [("neat-recurrent", 1.0), ("neat", 0.5)])
def test_only_the_recurrent_agent_remembers(tmp_path, agent, score):
    settings = {"episodes": 2, "validation_episodes": 4, "test_episodes": 10}
    assert phenogym.train("Recall-v0", agent, generations=30, settings=settings, out=tmp_path).test.mean == score
