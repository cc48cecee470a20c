import numpy as np
import pytest

import phenogym
from tests.helpers import CONDITIONING, FORAGING, drift, make_agent, plain_loop
from tests.references.networks import sigmoid

GROWING = {"population": 20, "add_node": 0.4, "add_link": 0.8, "toggle_link": 0.3, "weight_limit": 1.5}


def learn(weight, rate, decay, source, target, limit):
    return np.clip(weight + rate * source * target - decay * weight, -limit, limit)


class PlasticNetwork:
    def __init__(self, genome, shape, limit):
        self.outputs, self.limit = range(shape.first_output, shape.first_hidden), limit
        self.links = [dict(zip(genome.links.dtype.names, link, strict=True)) for link in genome.links.tolist()]
        self.values = dict.fromkeys(genome.nodes["id"].tolist(), 0.0)

    def __call__(self, inputs):
        self.values.update(enumerate([*inputs, 1.0]))
        visited = set(range(len(inputs) + 1))

        def value(node):
            if node not in visited:
                visited.add(node)
                fed = [
                    (link, value(link["source"])) for link in self.links if link["enabled"] and link["target"] == node
                ]
                own = self.values[node] = sigmoid(sum(link["weight"] * source for link, source in fed))
                for link, source in fed:
                    link["weight"] = learn(link["weight"], link["rate"], link["decay"], source, own, self.limit)
            return self.values[node]

        return [value(node) for node in self.outputs]


@pytest.mark.parametrize("recurrent", [False, True])
def test_hebbian_graphs_match_the_reference(recurrent):
    agent = make_agent(
        "neat-hebbian", **GROWING, recurrent=recurrent, rule_mutation_rate=0.3, max_rate=0.5, max_decay=0.1
    )
    genomes, lanes = drift(agent.search(0), 12), np.arange(20)
    assert (
        np.abs(genomes.links["rate"]).max() == 0.5 and 0 == genomes.links["decay"].min() < genomes.links["decay"].max()
    )
    networks = agent.networks(genomes)
    for _ in range(2):  # the second life begins as the first did
        networks.reset(lanes[::-1].copy())
        references = [PlasticNetwork(genomes.take([member]), agent.shape, 1.5) for member in lanes[::-1]]
        for inputs in np.random.default_rng(0).normal(size=(6, 20, 9)).astype(np.float32):
            expected = [reference(row) for reference, row in zip(references, inputs.tolist(), strict=True)]
            np.testing.assert_allclose(networks.activate(lanes, inputs), expected, atol=2e-3)


def test_rules_are_inherited():
    agent = make_agent("neat-hebbian", **GROWING, rule_mutation_rate=0.5)
    search = agent.search(0)
    before = drift(search, 5).links
    search.variation.inner.settings = agent.settings.model_copy(update={"rule_mutation_rate": 0})
    after = drift(search, 1).links
    known, kept = ({*links[links["rate"] != 0][["innovation", "rate", "decay"]].tolist()} for links in (before, after))
    assert len(kept) > 20 and kept <= known


def test_adaptive_substrates_match_the_reference():
    agent = make_agent("adaptive-hyperneat", FORAGING, **GROWING, max_rate=0.5)
    genomes, lanes = drift(agent.search(0), 6), np.arange(20)
    networks, weights = agent.networks(genomes), agent.decode(genomes).weights.astype(float)
    born, blocks = weights.copy(), list(agent.wiring.blocks())
    rates = agent.painted(genomes, len(blocks), 0.2, 0.5) * (born != 0)
    decays = agent.painted(genomes, 2 * len(blocks), 0.2, agent.settings.max_decay).clip(min=0)
    networks.reset(lanes)
    for inputs in np.random.default_rng(0).random((4, 20, 12), np.float32):
        outputs = networks.activate(lanes, inputs)
        for lane in lanes:
            layers = [inputs[lane]]
            for target in (1, 2):
                own = [block for block in blocks if block.target == target]
                sources = [np.ones(1) if block.source is None else layers[block.source] for block in own]
                total = sum(source @ block.of(weights[lane]) for source, block in zip(sources, own, strict=True))
                layers.append(np.array([sigmoid(x) for x in total]) * (2 if target == 1 else 1) - (target == 1))
                for source, block in zip(sources, own, strict=True):
                    rule = (block.of(part[lane]) for part in (weights, rates, decays))
                    block.of(weights[lane])[:] = learn(*rule, source[:, None], layers[target], 3)
            np.testing.assert_allclose(outputs[lane], layers[-1], atol=2e-3)
            np.testing.assert_allclose(networks.weights_of(lane), weights[lane], atol=2e-3)
    assert np.abs(weights - born).max() > 0.5


@pytest.mark.parametrize("agent", ["neat-hebbian", "adaptive-hyperneat"])
def test_nothing_learned_leaks_into_the_next_trial(tmp_path, agent):
    settings = {"population": 8, "validation_episodes": 4, "test_episodes": 8}
    run = phenogym.train(FORAGING, agent, generations=2, settings=settings, out=tmp_path)
    policy = run.champion if agent == "adaptive-hyperneat" else phenogym.load_policy("zoo:foraging-hebbian")
    policy.reset()
    born = policy.plastic_weights()
    forward = plain_loop(policy, FORAGING, range(8))
    assert (policy.plastic_weights() != born).any()
    assert forward[0] == plain_loop(policy, FORAGING, range(7, -1, -1))[0][::-1]
    policy.reset()
    assert (policy.plastic_weights() == born).all()
    assert "Weights over that lifetime" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["neat-hebbian", "adaptive-hyperneat"])
def test_modulation_scales_learning_and_credits_the_action_taken(name):
    own = (
        {"rule_mutation_rate": 1, "add_node": 0, "add_link": 0, "toggle_link": 0, "weight_limit": 3}
        if "neat-" in name
        else {}
    )
    agent = make_agent(name, CONDITIONING, population=6, modulated=True, max_decay=0, **own)
    genomes = drift(agent.search(0), 3)
    networks, lanes, moved = agent.networks(genomes), np.arange(6), 0
    if own:  # a row for each input and the bias, and a column for each action and the modulator
        weights, rates = (genomes.links[gene].reshape(6, 7, 5).astype(float) for gene in ("weight", "rate"))
    else:
        weights = agent.decode(genomes).weights.reshape(6, 7, 5).astype(float)
        rates = agent.painted(genomes, agent.shape.outputs // 3, 0.2, 1).reshape(6, 7, 5) * (weights != 0)
    networks.reset(lanes)
    for inputs in np.random.default_rng(0).random((4, 6, 6), np.float32) / 4:
        assert networks.activate(lanes, inputs).shape == (6, 4)
        for lane, before in enumerate(np.column_stack([inputs, np.ones(6)])):
            totals = before @ weights[lane]
            after = np.append(np.eye(4)[totals[:4].argmax()], sigmoid(totals[4]))
            change = (2 * after[4] - 1) * rates[lane] * np.outer(before, after)
            weights[lane], moved = (weights[lane] + change).clip(-3, 3), moved + np.abs(change).sum()
            expected = weights[lane].T if own else weights[lane]
            np.testing.assert_allclose(networks.weights_of(lane), expected.ravel(), atol=2e-3)
    assert moved > 1
