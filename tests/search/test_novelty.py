import numpy as np
import pytest

import phenogym
from phenogym.search.novelty import MOST_VISITS, sparseness
from tests.helpers import DECEPTIVE, make_agent


def test_sparseness_is_the_mean_distance_to_the_nearest_others():
    rng = np.random.default_rng(0)
    behaviours, archive = rng.random((30, 3)), rng.random((20, 3))
    distances = np.linalg.norm(behaviours[:, None] - np.vstack([behaviours, archive]), axis=2)
    np.testing.assert_allclose(sparseness(behaviours, archive, 15), np.sort(distances)[:, 1:16].mean(axis=1))
    assert sparseness(np.array([[0.0], [4.0]]), np.zeros((0, 1)), 15).tolist() == [4, 4]


def test_selection_follows_novelty_and_not_fitness():
    search = make_agent("neat", novelty=True, population=20, survival=0.05, crossover=0).search(0)
    behaviours, fitness = np.zeros((20, 2)), np.ones(20)
    behaviours[7], fitness[7] = 100, -5
    behaviours[8], fitness[8] = -1e6, np.nan
    assert search.tell(fitness, behaviours)["archive"] == 1
    assert set(search.parents) == {7}


def test_the_archive_keeps_growing_slowly_and_the_sample_stays_bounded():
    search, rng = make_agent("neat", novelty=True, population=100).search(0), np.random.default_rng(0)
    sizes = [search.tell(np.zeros(100), rng.random((100, 2)) * 100)["archive"] for _ in range(150)]
    assert 0 < sizes[-1] - sizes[50] < 100 * 5
    assert MOST_VISITS / 2 <= len(search.visits) <= MOST_VISITS
    assert np.median(search.visits[:, 0]) == pytest.approx(75, abs=5)


def test_novelty_solves_the_deceptive_maze(tmp_path):
    run = phenogym.train(DECEPTIVE, "neat-recurrent", settings={"novelty": True}, out=tmp_path)
    assert run.solved and run.test.mean > 295
    assert "Where novelty search has been" in (tmp_path / "report.html").read_text()


def test_an_environment_without_behaviour_is_refused_and_the_folder_stays_free(tmp_path):
    with pytest.raises(phenogym.InputError, match="behaviour"):
        phenogym.train("Toy-v0", settings={"novelty": True}, out=tmp_path)
    assert len(phenogym.train("Toy-v0", generations=1, out=tmp_path, report=False).history) == 1
