import numpy as np
import pytest

from phenogym import Geometry, Layer
from tests.helpers import drift, make_agent
from tests.references import es_hyperneat as reference


def links_of(agent, hidden, weights):
    hidden = list(map(tuple, hidden.tolist()))
    sources = [("in", index) for index in range(agent.observations.size)] + hidden
    to_hidden = weights[: len(sources) * len(hidden)].reshape(len(sources), len(hidden))
    to_outputs = weights[to_hidden.size :].reshape(len(hidden), agent.actions.size)
    links = {(sources[a], hidden[b]): to_hidden[a, b] for a, b in np.argwhere(to_hidden)}
    return links | {(hidden[a], ("out", b)): to_outputs[a, b] for a, b in np.argwhere(to_outputs)}


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"iterations": 0, "normalise": False},
        {"initial_depth": 1, "max_depth": 3, "iterations": 3, "division_threshold": 0.2, "length_input": False},
        {"initial_depth": 2, "max_depth": 4, "division_threshold": 0.4, "variance_threshold": 0.05},
        {
            "initial_depth": 2,
            "max_depth": 2,
            "substrate": Geometry(inputs=Layer(sheet=(1, 3, 3)), outputs=Layer.row(3, 1)),
        },
    ],
)
def test_decoding_matches_the_recursive_reference(values):
    agent = make_agent("es-hyperneat", population=40, add_node=0.5, **values)
    genomes = drift(agent.search(0), 8)
    cppns, (inputs, *_, outputs) = agent.cppns(genomes), agent.coordinates()
    links = 0
    for member, decoded in enumerate(agent.decode(genomes)):

        def cppn(*ends, member=member):
            # The CPPN itself is checked elsewhere. Sharing it keeps rounding from tipping a threshold.
            a, b = ([*end, 0][: len(inputs)] for end in ends)
            point = [*a, *b, np.linalg.norm(np.subtract(a, b))][: agent.shape.inputs]
            return cppns.query(member, np.array(point)[:, None]).item()

        expected = reference.decode(cppn, inputs.T.tolist(), outputs.T.tolist(), agent.settings)
        assert links_of(agent, *decoded) == pytest.approx(expected, rel=1e-3, abs=1e-4)
        links += len(expected)
    assert links > 50


def test_a_flat_pattern_gives_an_empty_network_that_still_acts():
    agent = make_agent("es-hyperneat", population=2, weight_spread=1e-6)
    genomes = agent.search(0).ask()
    assert [len(hidden) for hidden, _ in agent.decode(genomes)] == [0, 0]
    policies = agent.policies(genomes)
    policies.reset(np.arange(2), [0, 0])
    assert (policies.act(np.arange(2), np.ones((2, 9), np.float32)) == 0.5).all()
    assert len(agent.diagrams(genomes.take([0]))) == 3
