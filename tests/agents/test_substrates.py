"""Input sheets with CPPN outputs of their own, and links that skip a layer."""

import numpy as np
import pytest

import phenogym
from phenogym import Geometry, Layer
from tests.helpers import MAZE, drift, genomes_of, make_agent

SHEETS = Geometry(
    inputs=Layer(sheet=(1, 3), frames=3), hidden=(Layer.row(20, 0), Layer.row(2, 0.5)), outputs=Layer.row(3, 1),
    separate_sheets=True, skip_links=True, recurrent=True,
)  # fmt: skip


def test_each_sheet_is_painted_by_its_own_output():
    agent = make_agent(
        "hyperneat", substrate=SHEETS, population=3, normalise=False, expression_threshold=0, max_weight=1
    )
    genome, names = drift(agent.search(0), 3).take([1]), agent.output_names()
    assert names[:4] == ["w01.0", "w01.1", "w01.2", "w11"] and {"w02.2", "w13"} < set(names)
    weights = agent.decode(genome).weights[0]
    for block in (block for block in agent.wiring.blocks() if block.source == 0):
        for sheet, source, target in np.ndindex(3, 3, block.shape[1]):
            ends = np.array([source - 1, 0]), agent.coordinates()[block.target][:, target]
            point = np.array([*ends[0], *ends[1], np.linalg.norm(ends[0] - ends[1])])[:, None]
            painted = agent.cppns(genome).query(0, point)[names.index(f"w0{block.target}.{sheet}"), 0]
            assert block.of(weights)[3 * sheet + source, target] == pytest.approx(painted, abs=1e-5)


def test_networks_with_skip_links_and_sparse_inputs_match_numpy():
    agent, rng = make_agent("ft-neat", substrate=SHEETS, population=2, weight_spread=0.15), np.random.default_rng(0)
    genomes, lanes = agent.search(0).ask(), np.arange(2)
    networks, states = agent.networks(genomes), [[np.zeros(size) for size in agent.wiring.sizes] for _ in lanes]
    assert {(block.source, block.target) for block in agent.wiring.blocks()} > {(0, 2), (1, 3)}
    networks.reset(lanes)
    for inputs in rng.normal(size=(3, 2, 9)).clip(min=0).astype(np.float32):
        outputs = networks.activate(lanes, inputs)
        for lane, state in enumerate(states):
            state[0] = inputs[lane]
            for layer in (1, 2, 3):
                total = sum(
                    (np.ones(1) if block.source is None else state[block.source]) @ block.of(genomes.weights[lane])
                    for block in agent.wiring.blocks()
                    if block.target == layer
                )
                state[layer] = np.tanh(2.45 * total)
            np.testing.assert_allclose(outputs[lane], (state[3] + 1) / 2, atol=1e-5)


@pytest.mark.parametrize("name", ["hyperneat", "hyperneat-leo"])
def test_leaving_out_other_outputs_changes_no_weight(name, monkeypatch):
    population = phenogym.Population(
        name, MAZE, size=8, settings={"substrate": SHEETS, "add_node": 0.9, "add_link": 0.9}
    )
    for _ in range(15):
        population.ask()
        population.tell(np.arange(8.0))
    agent, genomes = population.ask()[0].agent, genomes_of(population)
    whole = agent.decode(genomes).weights
    monkeypatch.setattr("phenogym.agents.hyperneat.fixed.MANY_LINKS", 0)
    assert whole.any() and np.array_equal(agent.decode(genomes).weights, whole)
