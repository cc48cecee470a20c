"""Users' own genomes."""

import random
import runpy

import numpy as np
import pytest

import phenogym
from phenogym import InputError
from phenogym.plugins import GeneticAgent, Parts, Variation, Weights
from phenogym.testing import check_agent, check_variation
from tests.conftest import ROOT

EXAMPLE = ROOT / "examples/expression_trees.py"
X = np.linspace(-1, 1, 5)[:, None]


class Words(Variation):
    def random(self, rng):
        return {"letters": [rng.choice(list("abc"))], 7: (rng.random(2), None)}

    def mutate(self, genome, rng, strength):
        genome["letters"] = [*genome["letters"][-5:], rng.choice(list("abc"))]
        return genome


class Speller(GeneticAgent):
    def variation(self):
        return Parts({"word": Words(), "gain": Weights(1, sigma=0.5)}, rates={"word": 0.5})

    def network(self, genome):
        return lambda x: [genome["word"]["letters"].count("a") / 12 + 0.25 + np.tanh(genome["gain"][0] * x[0]) / 4]


def mean(net):
    return net(X).mean()


def described(net):
    return mean(net), net(X)[[0, -1], 0]


@pytest.mark.parametrize(
    ("fitness", "settings", "key"),
    [
        (mean, {}, "species"),
        (described, {"novelty": True}, "archive"),
        (described, {"map_elites": True}, "elites"),
        (mean, {"objectives": ["size"]}, "front"),
    ],
)
def test_it_gets_every_search_and_resumes_exactly(tmp_path, fitness, settings, key):
    def run(name, generations, **arguments):
        arguments |= {"population": 20, "settings": settings, "out": tmp_path / name}
        return phenogym.evolve(fitness, 1, 1, Speller, generations=generations, **arguments)

    whole = run("whole", 12, report=key == "species")
    run("parts", 5, workers=2, report=False)
    phenogym.resume(tmp_path / "parts", generations=12, fitness=fitness, report=False)
    for name in ("history.jsonl", "checkpoint.npz"):
        assert (tmp_path / "parts" / name).read_bytes() == (whole.folder / name).read_bytes()
    assert key in whole.history[-1] and whole.history[-1]["champion"] > whole.history[0]["champion"]
    loaded = phenogym.load_policy(whole.folder)
    assert mean(loaded) == whole.test.mean and type(loaded.genes["word"][7][0]) is np.ndarray
    assert mean(phenogym.Population(start_from=whole).ask()[0]) == whole.test.mean


def test_each_part_is_varied_at_its_own_rate():
    parent = phenogym.Population(Speller, inputs=1, outputs=1, size=2).ask()[0]
    children = [parent.mutate(seed).genes for seed in range(100)]
    assert all(child["gain"] != parent.genes["gain"] for child in children)
    assert 35 < sum(len(child["word"]["letters"]) > 1 for child in children) < 65
    assert len(parent.genes["word"]["letters"]) == 1


def test_the_example_is_short_sound_and_learns(in_tmp, capsys):
    assert len(EXAMPLE.read_text().splitlines()) < 60
    check_agent(runpy.run_path(str(EXAMPLE), run_name="__main__")["Formula"], settings={"population": 8})
    assert float(capsys.readouterr().out.split()[-1]) > 200


class Remembering(Words):
    calls = 0

    def mutate(self, genome, rng, strength):
        self.calls += 1
        return genome | {"age": self.calls}


def words_with(**methods):
    return type("Own", (Words,), methods)()


@pytest.mark.parametrize(
    ("variation", "message"),
    [
        (Words, "not an instance"),
        (words_with(mutate=lambda *_: [random.random()]), "global random generator"),
        (words_with(mutate=lambda *_: [np.random.default_rng().random()]), "One seed gives two"),
        (words_with(mutate=lambda _, genome, *__: genome), "changes no genome"),
        (Remembering(), "resumed run"),
        (words_with(distance=lambda *_: 1), "from itself"),
        (words_with(distance=lambda _, a, b: max(a[7][0][0] - b[7][0][0], 0)), "their order"),
    ],
)
def test_the_check_finds_each_fault(variation, message):
    with pytest.raises(AssertionError, match=message):
        check_variation(variation)


def test_the_check_passes_sound_variations():
    for variation in (Words(), Weights(3), Parts({"word": Words(), "inner": Parts({"gain": Weights(1)})})):
        assert check_variation(variation) is None


@pytest.mark.parametrize(
    ("mutant", "message"),
    [(None, "returned nothing"), ([print], "hold its name"), ("x" * 2 * 10**7, "limit")],
    ids=range(3),
)
def test_a_genome_that_no_file_can_hold_is_refused(mutant, message):
    with pytest.raises(InputError, match=message):
        check_variation(words_with(mutate=lambda *_: mutant))
