import shutil
import statistics

import numpy as np
import pytest

import phenogym
from phenogym.plugins import VectorAgent
from tests.helpers import genomes_of, make_agent
from tests.references import strategies
from tests.runs.test_files import FIXTURES


class Genes(VectorAgent):
    size = 40

    def network(self, genes):
        return lambda inputs: [0.0]


@pytest.mark.parametrize(
    ("search", "function"), [*(("cma", name) for name in strategies.FUNCTIONS), ("sep-cma", "ellipsoid")]
)
def test_cma_needs_as_many_evaluations_as_pycma(search, function):
    own, peer = (
        statistics.median(side(search, function, 8, seed) for seed in range(5))
        for side in (strategies.ours, strategies.pycma)
    )
    assert 0.75 * peer < own < 1.25 * peer


@pytest.mark.parametrize(("search", "gain"), [("lm-ma", 1e-4), ("openai-es", 1e-2), ("ars", 1e-2)])
def test_the_other_strategies_close_in_on_a_sphere(search, gain):
    population = phenogym.Population(Genes, inputs=1, outputs=1, size=16, settings={"search": search})
    for _ in range(300):
        population.tell([-((member.genes - 1) ** 2).mean() for member in population.ask()])
    assert ((population.centre().weights - 1) ** 2).mean() < gain


def test_ars_takes_the_published_step():
    settings = {"search": "ars", "sigma": 0.5, "learning_rate": 0.3, "parent_share": 0.5}
    population = phenogym.Population(Genes, inputs=1, outputs=1, size=8, settings=settings)
    directions = [member.genes / 0.5 for member in population.ask()[:4]]
    population.tell([1, 9, 2, np.nan, 3, 4, 0, 7])  # the pairs (9, 4) and (failed, 7) are the best
    expected = 0.3 / (2 * np.std([9, 4, 0, 7])) * ((9 - 4) * directions[1] + (0 - 7) * directions[3])
    np.testing.assert_allclose(population.centre().weights[0], expected, atol=1e-6)


@pytest.mark.parametrize("search", ["sep-cma", "cma", "lm-ma"])
def test_a_runaway_restarts_and_says_so(tmp_path, caplog, search):
    arguments = {"settings": {"search": search}, "population": 12, "generations": 250, "out": tmp_path}
    run = phenogym.evolve(lambda net: np.abs(net.genes).sum(), 1, 1, Genes, **arguments)
    assert run.history[-1]["restarts"] >= 1 and max(line["sigma"] for line in run.history) < 1e4
    assert f"{search} restarted" in caplog.text and f"{search} restarted" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("agent", ["mlp", "rnn", "lstm"])
def test_a_strategy_of_format_1_goes_on_from_its_mean_and_step_size(tmp_path, agent):
    folder = shutil.copytree(FIXTURES / "format-1" / agent, tmp_path / "run")
    with np.load(folder / "checkpoint.npz") as old:
        population, mean, sigma = phenogym.Population.load(folder), old["search.mean"], old["search.sigma"]
    assert (population.centre().weights[0] == mean.astype(np.float32)).all() and population.generation == 3
    assert (genomes_of(population).weights - mean).std() == pytest.approx(sigma, rel=0.25)


def test_a_generation_of_the_wrong_size_is_refused():
    with pytest.raises(phenogym.InputError, match="each of the 8 genomes"):
        make_agent("mlp", population=8).search(0).tell(np.ones(5))


def test_a_vector_agent_scouts_fresh_genomes_and_otherwise_starts_from_zero():
    scouting, plain = (phenogym.Population(Genes, inputs=4, outputs=1, settings={"scouting": n}) for n in (2, 0))
    assert genomes_of(scouting).weights[1:].std() == pytest.approx(0.5 / np.sqrt(3), rel=0.1)
    assert not plain.centre().weights.any()
