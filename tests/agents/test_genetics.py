"""Reading and editing genomes, activation functions, and tables."""

import math
import pickle

import cloudpickle
import networkx
import numpy as np
import pytest
from gymnasium import spaces

import phenogym
from phenogym import InputError, Population
from phenogym.genomes.base import genome_bytes
from phenogym.genomes.graphs.functions import FUNCTIONS
from phenogym.workers.pool import run_on_pool
from tests.agents.test_contract import small_run, toy_for
from tests.helpers import ACTING, MAZE, plain_loop
from tests.references.networks import CPPN_FUNCTIONS

POINTS = np.linspace(-2, 2, 41)
GROWING = {"add_node": 0.6, "add_link": 0.9}


def grown(agent="neat", generations=8, inputs=3, size=20, **settings):
    population, rng = (
        Population(agent, inputs=inputs, outputs=2, size=size, settings=settings),
        np.random.default_rng(0),
    )
    for _ in range(generations):
        population.tell(rng.random(len(population.ask())))
    return population.ask()


def through(function, agent="neat"):
    """A network that is one hidden node with that function, between links of weight 1 and 0.25."""
    net = Population(agent, inputs=1, outputs=1).ask()[0]
    return net.without_link(1, 2).with_link(0, 2, 0.25).with_node(0, 2, function)


def sigmoid(x):
    return 1 / (1 + np.exp(-4.9 * x))


def test_xor_can_be_built_by_hand_and_the_original_stays_as_it_was(tmp_path):
    net = Population("neat", inputs=2, outputs=1).ask()[0]
    before = genome_bytes(net.genome)
    assert [(node.id, node.role) for node in net.nodes] == [(0, "input"), (1, "input"), (2, "bias"), (3, "output")]
    built = net.with_node(0, 3, "relu").with_link(1, 4, 1).with_link(2, 4, -1).with_link(4, 3, -4)
    built = built.with_link(0, 3, 2).with_link(1, 3, 2).with_link(2, 3, -1)
    built.save(tmp_path / "xor.npz")
    assert phenogym.load_policy(tmp_path / "xor.npz")([[0, 0], [0, 1], [1, 0], [1, 1]]).round().ravel().tolist() == [
        0,
        1,
        1,
        0,
    ]
    assert genome_bytes(net.genome) == before and built.nodes[-1].function == "relu"
    graph = built.with_link(1, 3, enabled=False).to_networkx()
    assert graph[4][3]["weight"] == -4 and not graph.has_edge(1, 3) and networkx.is_directed_acyclic_graph(graph)


@pytest.mark.parametrize("agent", ["neat", "neat-hebbian", "cppn"])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_follows_its_formula_on_both_paths(agent, function):
    plain = CPPN_FUNCTIONS[function] if agent == "cppn" or function != "sigmoid" else sigmoid
    net, expected = through(function, agent), sigmoid(0.25 * np.array([plain(x) for x in POINTS.astype(np.float32)]))
    np.testing.assert_allclose(net(POINTS)[:, 0], expected, atol=1e-5)
    np.testing.assert_allclose([net.act([x])[0] for x in POINTS], expected, atol=1e-5)


def test_a_registered_function_works_here_and_in_a_worker_and_is_named_when_missing(tmp_path, monkeypatch):
    phenogym.register_activation("erf", math.erf)
    for agent in ("neat", "cppn"):
        net = through("erf", agent)
        expected = sigmoid(0.25 * np.array([math.erf(x) for x in POINTS]))
        np.testing.assert_allclose(net(POINTS)[:, 0], expected, atol=1e-5)
        here = net.act([0.5])  # so that the compiled network travels too
        assert dict(run_on_pool(lambda one: one.act([0.5]), [net], 2))[0] == here
    net.save(tmp_path / "net.npz")
    with pytest.raises(InputError, match="no ONNX form"):
        through("erf").to_onnx(tmp_path / "net.onnx")
    monkeypatch.setattr("phenogym.genomes.graphs.functions._registered", {})
    with pytest.raises(InputError, match=r"'erf'.*register_activation"):
        phenogym.load_policy(tmp_path / "net.npz")


@pytest.mark.parametrize(("name", "function"), [("relu", abs), ("a b", abs), ("text", lambda x: open(x)), ("three", 3)])  # noqa: PTH123, SIM115
def test_what_is_no_activation_is_refused(name, function):
    with pytest.raises(InputError, match="activation"):
        phenogym.register_activation(name, function)


def test_new_nodes_draw_from_the_activations_and_may_change_them():
    members = grown(activations="tanh, relu", **GROWING)
    assert {node.function for one in members for node in one.nodes if node.role == "hidden"} == {"tanh", "relu"}
    net = through("tanh")
    changing = Population(start_from=net, settings={"change_function": 1, "add_node": 0}).ask()
    assert {one.nodes[3].function for one in changing} == {"sigmoid", "tanh"}


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda net: net.with_link(2, 3, 1), "close a cycle"),
        (lambda net: net.with_link(3, 0, 1), "no link from 3 to 0"),
        (lambda net: net.with_link(1, 3), "Give a weight"),
        (lambda net: net.with_link(0, 3, np.nan), "a finite number"),
        (lambda net: net.without_link(1, 3), "no link from 1 to 3"),
        (lambda net: net.with_function(2, "relu"), "Only a hidden node"),
        (lambda net: net.with_function(3, "rellu"), "Did you mean 'relu'"),
        (lambda net: net.with_genes([1, 2]), "3 finite numbers"),
        (lambda net: net.cross(grown("mlp", 0)[0]), "same agent"),
        (lambda net: net.cross(grown("neat", 0)[0]), "whose spaces differ"),
        (lambda net: grown("mlp", 0)[0].links, "Use genes"),
    ],
)
def test_bad_edits_are_refused(edit, message):
    with pytest.raises(InputError, match=message):
        edit(through("tanh"))


@pytest.mark.parametrize("agent", ["neat-recurrent", "neat-hebbian", "hyperneat-leo", "ft-neat", "dct"])
def test_mutants_differ_by_their_seed_and_children_mix_their_parents(agent):
    one, *_, other = grown(agent, 0)
    mutants = [genome_bytes(one.mutate(seed).genome) for seed in (0, 0, *range(1, 10))]
    assert mutants[0] == mutants[1] != mutants[2] and genome_bytes(one.genome) not in mutants
    from_each = one.cross(other, 0).genes == np.array([one.genes, other.genes])
    assert from_each.any(axis=0).all() and not from_each.all(axis=1).any()
    for seed in range(30):
        one = one.mutate(seed, strength=3).cross(other.mutate(seed), seed)
    one.agent.load(one.genome.arrays())


def test_a_genome_that_is_written_to_gives_one_answer():
    policy = phenogym.load_policy("zoo:maze-neat")
    solved = plain_loop(policy, MAZE, [0])[0]
    policy.genome.links["weight"] *= -1
    assert solved != plain_loop(policy, MAZE, [0])[0] == phenogym.evaluate(policy, MAZE, 1).returns.tolist()
    policy.genome.links["source"] = 10**6
    with pytest.raises(InputError, match="not there"):
        policy.reset()


@pytest.mark.parametrize("agent", ACTING)
def test_a_table_gives_what_act_does_row_by_row(tmp_path, agent):
    policy = small_run(agent, tmp_path, 1, "Toy-v0", env_kwargs=toy_for(agent)).champion
    sequences = np.random.default_rng(0).random((3, 4, *policy.agent.interface.observation_space.shape), np.float32)
    acted = []
    for sequence in sequences:
        policy.reset()
        acted.append([policy.act(row) for row in sequence])
    np.testing.assert_array_equal(policy(sequences), acted)
    np.testing.assert_array_equal(policy(sequences[1]), acted[1])
    np.testing.assert_array_equal(policy(sequences[2, 0]), acted[2][0])


@pytest.mark.parametrize("agent", ["neat", "neat-recurrent"])
def test_members_that_share_a_table_get_their_own_answers_even_if_it_changes(agent):
    members, rng = grown(agent, size=300, activations=FUNCTIONS, **GROWING), np.random.default_rng(0)
    tables = [
        rng.random((300, 3)),
        np.asfortranarray(rng.random((300, 3))),
        rng.random((130, 3, 3)),
        np.ones((2, 3), int),
    ]
    alone = [
        pickle.loads(cloudpickle.dumps(member)) for member in grown(agent, size=300, activations=FUNCTIONS, **GROWING)
    ]
    for index in [*range(8), *range(250, 262), 3]:
        for table in tables:
            answer = members[index](table)
            np.testing.assert_array_equal(answer, alone[index](table))
            answer[:] = 7
            table[-1] += index % 5 == 4


def test_a_table_may_be_in_any_spaces():
    inputs, outputs = spaces.Dict(a=spaces.Discrete(3), b=spaces.Box(0, 1, (2,))), spaces.Discrete(4, start=1)
    inputs.seed(0)
    net, rows = Population("neat", inputs=inputs, outputs=outputs).ask()[0], [inputs.sample() for _ in range(20)]
    assert net(rows).tolist() == [net.act(row) for row in rows]


def test_an_edited_genome_combines_with_its_parent():
    parent = phenogym.load_policy("zoo:maze-neat")
    edited = parent.with_node(parent.links[0].source, parent.links[0].target, "relu")
    assert [node.id for node in parent.cross(edited, 1).nodes] == [node.id for node in parent.nodes]
    assert phenogym.Population(start_from=[parent, edited]).ask()[1].nodes[-1].function == "relu"
