import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import phenogym
from phenogym import InputError
from phenogym.config.files import SettingsFile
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
    expected |= {"activations": ["tanh", "relu", "sine"], "weight_mutation_rate": 0.8, "weight_redraw": 0.125}
    assert tomllib.loads((run.folder / "config.toml").read_text()).items() >= expected.items()
    [said] = caplog.messages
    assert said.endswith("no match for them: something_new, num_inputs.") and "population = 14" in said


def test_it_reads_alike_however_it_was_saved(tmp_path):
    clean = read(tmp_path, FILE).values
    for text in (
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\n\t"),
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
        (FILE + "stray words\n", "stray words"),
        (FILE + "#" * 1_000_000, "over the limit"),
    ],
    ids=range(5),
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
