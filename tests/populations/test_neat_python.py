import tomllib

import neat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phenogym
from phenogym import InputError
from phenogym.config.files import SettingsFile
from phenogym.config.neat_python import ACTIVATIONS
from phenogym.config.resolving import resolve
from phenogym.config.run import RunConfig
from phenogym.tasks.problem import Problem
from phenogym.tasks.task import Task
from tests.conftest import ROOT
from tests.helpers import config_for

FILE = """\
# a comment
[NEAT]
fitness_threshold = 2.5  ; and another
pop_size          = 14
something_new     = 1

[DefaultGenome]
feed_forward        = False
num_inputs          = 2
activation_default  = tanh
activation_options  = tanh relu sin
activation_mutate_rate: 0.1
conn_add_prob       = 0.45
weight_mutate_rate  = 0.7
weight_replace_rate = 0.1

[DefaultStagnation]
max_stagnation = 20
"""


def read(folder, text, agent=None):
    (folder / "config-feedforward").write_bytes(text.encode())
    file = SettingsFile.read(folder / "config-feedforward")
    return resolve(Problem.of_task(Task.resolve("Toy-v0")), agent, [file.values])


def test_a_file_gives_what_maps_and_lists_the_rest(tmp_path, caplog):
    (tmp_path / "config").write_text(FILE)
    run = phenogym.train("Toy-v0", config=tmp_path / "config", generations=1, out=tmp_path / "run", report=False)
    expected = {"agent": "neat-recurrent", "target": 2.5, "population": 14, "add_link": 0.45, "stagnation": 20}
    expected |= {
        "activations": ["neat-python/tanh", "relu", "neat-python/sin"],
        "weight_mutation_rate": 0.8,
        "weight_redraw": 0.125,
    }
    assert tomllib.loads((run.folder / "config.toml").read_text()).items() >= expected.items()
    [said] = caplog.messages
    assert said.endswith("no match for them: something_new.") and "population = 14" in said


def test_it_reads_alike_however_it_was_saved(tmp_path):
    clean = read(tmp_path, FILE).values
    for text in (
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\n\t"),
        FILE.replace("\n", "\r"),
        FILE.replace("pop_size", "POP_SIZE"),
    ):
        assert read(tmp_path, text).values == clean
    assert read(tmp_path, (ROOT / "benchmarks/neat-python.ini").read_text()).settings.population == 150


def test_another_agent_takes_what_it_has(tmp_path, caplog):
    assert read(tmp_path, FILE, "mlp") == config_for(Task.resolve("Toy-v0"), "mlp", {"population": 14, "target": 2.5})
    assert "feed_forward" in caplog.text and "conn_add_prob" in caplog.text


def test_their_keys_work_as_settings_and_ours_win(tmp_path):
    settings = {"pop_size": 9, "fitness_threshold": -1, "elitism": 2}
    run = phenogym.train("Toy-v0", settings=settings, population=5, out=tmp_path, report=False)
    assert run.solved and run.history[-1]["evaluations"] == 5
    assert len(phenogym.Population(inputs=1, outputs=1, settings={"pop_size": 9})) == 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FILE.replace("= 14", "= many"), "pop_size = 'many': give a number"),
        (FILE.replace("False", "perhaps"), "True or False"),
        (FILE + "max_stagnation = 3\n", "max_stagnation.*already exists"),
        (FILE.replace("relu", "cube"), "'cube' is not among ours"),
        (FILE + "stray words\n", "stray words"),
        (FILE + "#" * 1_000_000, "over the limit"),
    ],
    ids=range(6),
)
def test_a_bad_file_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(st.integers(0, len(FILE)), st.integers(0, 9), st.text("[]=:\n #-.1einf", max_size=5))
def test_any_edit_gives_settings_or_a_clear_error(tmp_path_factory, place, length, text):
    try:
        assert isinstance(read(tmp_path_factory.getbasetemp(), FILE[:place] + text + FILE[place + length :]), RunConfig)
    except InputError as error:
        assert str(error).endswith(".")


def their_config(folder, **changes):
    lines = (ROOT / "benchmarks/neat-python.ini").read_text().splitlines()
    lines = [f"{key} = {changes[key]}" if (key := line.split("=")[0].strip()) in changes else line for line in lines]
    (folder / "config").write_text("\n".join(lines))
    kinds = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
    return folder / "config", neat.Config(*kinds, str(folder / "config"))


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_an_activation_is_theirs_at_the_outputs_and_in_new_nodes(tmp_path, name):
    path, config = their_config(tmp_path, activation_default=name, activation_options=name, num_inputs=1, num_outputs=1)
    theirs, x = config.genome_config.activation_defs.get(name), np.linspace(-3, 3, 61)
    net = phenogym.Population("neat", config=path).ask()[0].with_link(0, 2, 1.0).with_link(1, 2, 0.0)
    assert net(x)[:, 0] == pytest.approx([theirs(value) for value in x], abs=2e-5)
    assert net.with_node(0, 2)(x)[:, 0] == pytest.approx([theirs(theirs(value)) for value in x], abs=2e-4)


def test_the_distance_is_theirs(tmp_path):
    path, config = their_config(tmp_path, num_inputs=3, num_outputs=2, node_add_prob=0.5, pop_size=12)
    population = phenogym.Population(
        "neat", config=path, settings={"activations": ["tanh", "relu"], "new_function": "random"}
    )
    for _ in range(8):
        population.tell([len(member.links) for member in population.ask()])

    def as_theirs(policy):
        genome, biases = (
            neat.DefaultGenome(0),
            {one.target: one.weight for one in policy.links if one.source == 3 and one.enabled},
        )
        for node in policy.nodes[4:]:
            genome.nodes[node.id] = gene = genome.create_node(config.genome_config, node.id)
            gene.bias, gene.activation = biases.get(node.id, 0), node.function
        for link in (link for link in policy.links if link.source != 3):
            genome.add_connection(
                config.genome_config, link.source, link.target, link.weight, link.enabled, link.innovation
            )
        return genome

    first, *others = population.ask()
    ours = [first.agent.variation().distances(one.genome, [0], first.genome, 0)[0] for one in others]
    assert ours == pytest.approx(
        [as_theirs(one).distance(as_theirs(first), config.genome_config) for one in others], abs=1e-5
    )
    assert max(ours) > 0.5 and first.agent.settings.target_species == 0


def test_the_rate_of_activations_is_for_each_node():
    keys = {"activation_default": "relu", "activation_options": "relu abs", "activation_mutate_rate": 0.4}
    net = phenogym.Population(inputs=1, outputs=1, settings=keys | {"node_add_prob": 0}).ask()[0]
    for _ in range(50):
        net = net.with_node(*next(link for link in net.links if link.enabled)[:2])
    changed = [sum(node.function == "abs" for node in net.mutate(seed).nodes) for seed in range(20)]
    assert np.mean(changed) == pytest.approx(50 * 0.4 / 2, rel=0.25)


def test_their_criterion_decides_when_to_stop(tmp_path):
    def evolved(criterion, **more):
        keys = {"fitness_criterion": criterion, "fitness_threshold": 0.9, "weight_mutate_power": 0.1}
        return phenogym.evolve(fitness, 1, 1, settings=keys, out=tmp_path / criterion, report=False, **more)

    def fitness(net):
        return net([1.0])[0]

    best, mean = evolved("max"), evolved("mean")
    assert best.solved and best.history[-1]["mean"] < 0.9 <= mean.history[-1]["mean"] and mean.solved
    assert len(phenogym.resume(mean.folder, fitness=fitness, report=False).history) == len(mean.history)
    assert not evolved("min", generations=2).solved
