import numpy as np
import pytest

import phenogym
from phenogym import Geometry, InputError, Layer
from phenogym.genomes.variation import Parents
from phenogym.genomes.vectors import Vectors
from phenogym.policies.members import Members
from tests.helpers import BOXES, MAZE, drift, make_agent
from tests.references.networks import CPPN_FUNCTIONS, Network

GROWING = {"population": 12, "add_node": 0.5, "add_link": 0.8, "weight_limit": 1.5}
DEEP = Geometry(
    inputs=Layer(sheet=(3, 3)),
    hidden=(Layer(sheet=(3, 3, 2)), Layer(points=((0.5, 0.2), (-0.1, 0.9)))),
    outputs=Layer.row(3, 1),
    recurrent=True,
)
SUBSTRATE_FILE = """
[inputs]
sheet = [3, 3]
[[hidden]]
points = [[-1, 0], [1, 0]]
[outputs]
points = [[-1, 1], [0, 1], [1, 1]]
"""


def test_cppns_match_the_reference():
    functions = list(CPPN_FUNCTIONS)[::-1]
    agent = make_agent("hyperneat", **GROWING | {"population": 60, "functions": functions})
    genomes = drift(agent.search(0), 12)
    assert len(set(genomes.nodes["function"])) == len(functions)
    points = np.random.default_rng(0).uniform(-1, 1, (agent.shape.inputs, 150)).astype(np.float32)
    for member in range(len(genomes)):
        reference = Network(genomes.take([member]), agent.shape, functions)
        expected = [reference(point) for point in points.T.tolist()]
        np.testing.assert_allclose(agent.cppns(genomes).query(member, points).T, expected, atol=2e-4)


def painted_by_hand(agent, genome):
    settings, names, parts = agent.settings, agent.output_names(), []
    cppn = Network(genome, agent.shape, settings.functions)
    layers = [layer.T for layer in agent.coordinates()]

    def weight(source, target, name, threshold):
        length = [np.linalg.norm(source - target)] * settings.length_input
        outputs = dict(zip(names, cppn([*map(float, [*source, *target, *length])]), strict=True))
        size = max(abs(outputs[name]) - threshold, 0) / (1 - threshold) * settings.max_weight
        return np.sign(outputs[name]) * size * (outputs.get(f"e{name[1:]}", 1) > 0)

    for layer, targets in enumerate(layers[1:], 1):
        feeders = [layer - 1, layer] if agent.geometry.recurrent and layer < len(layers) - 1 else [layer - 1]
        matrix = np.array([
            [weight(source, target, f"w{feeder}{layer}", settings.expression_threshold) for target in targets]
            for feeder in feeders for source in layers[feeder]
        ])  # fmt: skip
        if settings.normalise:
            signs = [matrix.clip(min=0), matrix.clip(max=0)]
            matrix = sum(settings.max_weight * part / np.maximum(np.abs(part.sum(axis=0)), 1e-20) for part in signs)
        parts += [matrix.ravel(), [weight(0 * target, target, f"b{layer}", 0) for target in targets if settings.bias]]
    return np.concatenate(parts)


@pytest.mark.parametrize("name", ["hyperneat", "hyperneat-leo"])
@pytest.mark.parametrize(
    "values", [{}, {"substrate": DEEP, "normalise": False}, {"bias": False, "length_input": False}]
)
def test_painting_matches_the_reference(name, values):
    agent = make_agent(name, **GROWING | values)
    genomes = drift(agent.search(0), 6).take(range(4))
    for member, weights in enumerate(agent.decode(genomes).weights):
        np.testing.assert_allclose(weights, painted_by_hand(agent, genomes.take([member])), atol=2e-3)


@pytest.mark.parametrize("values", [{"activation": "signed"}, {"activation": "sigmoid", "updates": 2, "bias": False}])
def test_layered_networks_match_numpy(values):
    agent, rng = (
        make_agent("ft-neat", substrate=DEEP, population=3, weight_spread=0.15, **values),
        np.random.default_rng(0),
    )
    genomes, settings, members = agent.search(0).ask(), agent.settings, np.array([2, 0, 2])
    networks, steps = agent.networks(genomes), rng.random((4, 3, 9), np.float32)
    networks.reset(members)
    ours = np.array([networks.activate(np.arange(3), inputs).copy() for inputs in steps])
    for lane, member in enumerate(members):
        matrices = {(b.source, b.target): b.of(genomes.weights[member]) for b in agent.wiring.blocks()}
        state = [np.zeros(size) for size in agent.wiring.sizes]
        for step, inputs in enumerate(steps):
            state[0] = inputs[lane]
            for layer in [1] * settings.updates + [2] * settings.updates + [3]:
                total = sum(m[0] if a is None else state[a] @ m for (a, b), m in matrices.items() if b == layer)
                signed = settings.activation == "signed" and layer < 3
                state[layer] = np.tanh(2.45 * total) if signed else 1 / (1 + np.exp(-4.9 * total))
            np.testing.assert_allclose(ours[step, lane], state[3], atol=1e-5)


@pytest.mark.parametrize("locality", ["x", "xy"])
def test_the_locality_seed_expresses_only_short_links(locality):
    agent = make_agent("hyperneat-leo", BOXES, locality=locality, population=3, bias=False)
    x, y = agent.coordinates()[0]
    across, down = np.abs(x[:, None] - x), np.abs(y[:, None] - y)
    expected = across < 0.3 if locality == "x" else np.maximum(across, down) < 0.3
    present = (agent.decode(agent.search(0).ask()).weights != 0).any(axis=0)
    np.testing.assert_array_equal(present.reshape(121, 121), expected)


def test_hybrid_switches_without_changing_any_network():
    hybrid, plain = make_agent("hybrid", switch=3, population=10), make_agent("hyperneat", population=10)
    switched = drift(hybrid.search(0), 3)
    assert isinstance(switched, Vectors)
    np.testing.assert_array_equal(switched.weights, plain.decode(drift(plain.search(0), 3)).weights)


def test_direct_breeding_follows_its_rates():
    variation = make_agent("ft-neat", BOXES, weight_mutation=1, weight_mutation_rate=0.1, population=2).variation()
    parents = Vectors(np.repeat(np.array([[1], [2]], np.float32), variation.size, axis=1))
    pairs = Parents(np.array([0, 0]), np.array([1, 0]), np.array([False, True]))
    child, elite = variation.breed(parents, pairs, np.random.default_rng(0)).weights
    assert [(child == 1).mean(), (child == 2).mean(), (elite == 1).mean()] == pytest.approx([0.45, 0.45, 1], abs=0.02)
    assert variation.distances(parents, np.arange(2), parents, 0) == pytest.approx([0, 0.4])


def test_a_trained_cppn_works_at_higher_resolutions(tmp_path):
    run = phenogym.train(BOXES, "hyperneat", out=tmp_path, report=False)
    larger = phenogym.requery(run.champion, {"size": 33})
    larger.save(tmp_path / "larger.npz")
    score = phenogym.evaluate(phenogym.load_policy(tmp_path / "larger.npz"), BOXES, 1, env_kwargs={"size": 33}).mean
    assert run.solved and larger.agent.wiring.size >= 33**4
    assert score == phenogym.evaluate(run.champion, BOXES, 1, env_kwargs={"size": 33}).mean > 1_800


def test_what_cannot_be_requeried_says_so(tmp_path):
    direct = phenogym.train(BOXES, "ft-neat", generations=1, population=2, out=tmp_path / "a", report=False).champion
    with pytest.raises(InputError, match="Only a CPPN"):
        phenogym.evaluate(direct, BOXES, env_kwargs={"size": 33})
    painted = phenogym.train(MAZE, "hyperneat", generations=1, population=2, out=tmp_path / "b", report=False).champion
    with pytest.raises(InputError, match="Keep the layers"):
        phenogym.requery(painted, substrate=DEEP)
    wider = painted.agent.geometry.model_copy(update={"hidden": (Layer.row(40, 0),)})
    assert phenogym.requery(painted, substrate=wider).agent.wiring.sizes == (9, 40, 3)


@pytest.mark.parametrize(
    ("agent", "size", "message"),
    [("hyperneat", 100, r"0\.40 GB; the limit is 50,000,000"), ("ft-neat", 55, "population")],
)
def test_oversized_substrates_are_refused_before_any_work(tmp_path, agent, size, message):
    with pytest.raises(InputError, match=message):
        phenogym.train(BOXES, agent, env_kwargs={"size": size}, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_substrate_file_is_stored_with_the_run(tmp_path):
    path = tmp_path / "substrate.toml"
    path.write_text(SUBSTRATE_FILE)
    phenogym.train(
        MAZE, "hyperneat", generations=1, population=4, settings={"substrate": str(path)}, out=tmp_path / "run"
    )
    path.unlink()
    assert phenogym.resume(tmp_path / "run", generations=2, report=False).champion.agent.wiring.sizes == (9, 2, 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[3, 3]", "[3, 4]", "12 inputs, but the environment needs 9"),
        ("[[hidden]]", "[hidden]", "double brackets"),
        ("[outputs]", "[outputs]\nrecurrent = true", "above the first"),
        ("sheet", "shet", "inputs.sheet"),
        ("sheet = [3, 3]", "", "either sheet"),
        ("[1, 0]]", "[1, 0, 1]]", "same number"),
    ],
)
def test_bad_substrate_files_name_the_cause(tmp_path, old, new, message):
    (tmp_path / "substrate.toml").write_text(SUBSTRATE_FILE.replace(old, new))
    with pytest.raises(InputError, match=message):
        make_agent("hyperneat", substrate=tmp_path / "substrate.toml")


def test_the_lineage_is_a_rising_line_of_real_ancestors():
    from phenogym.populations.lineage import Lineage

    policy = phenogym.Population("linear", inputs=1, outputs=1).ask()[0]
    genomes = Members.of(
        policy.blueprint, Vectors(np.arange(3, dtype=np.float32)[:, None].repeat(len(policy.genes), 1))
    )
    lineage = Lineage(genomes)
    lineage.record(1, genomes, np.array([5.0, 1, 0]), 0, np.array([0, 1, 1]))
    lineage.record(2, genomes, np.array([5.0, 0, 2]), None, np.array([0, 2, 1]))
    lineage.record(3, genomes, np.array([5.0, 9, 0]), 1, np.array([1, 1, 1]))
    assert [(g, f, one.genes[0]) for g, f, one in lineage.line()] == [(1, 1, 1), (2, 2, 2), (3, 9, 1)]
    assert len(lineage.state()["milestones"]) == 3
