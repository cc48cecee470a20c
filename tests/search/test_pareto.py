import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import phenogym
from phenogym.search.pareto import crowding_distances, pareto_ranks
from tests.helpers import QUADRUPED
from tests.runs.test_evolve import xor


def peeled(rows):
    """Deb's definition: take away those that none of the rest dominates, over and over."""
    ranks, left = {}, set(range(len(rows)))
    for rank in range(len(rows)):
        front = {a for a in left if not any((rows[b] >= rows[a]).all() for b in left - {a})}
        ranks, left = ranks | dict.fromkeys(front, rank), left - front
    return [ranks[index] for index in range(len(rows))]


@given(arrays(float, st.tuples(st.integers(1, 15), st.integers(2, 4)), elements=st.integers(-3, 3)))
def test_ranks_are_those_of_the_definition(rows):
    rows = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]
    assert pareto_ranks(rows).tolist() == peeled(rows)


def test_two_objectives_of_many_genomes_are_ranked_without_comparing_all_pairs():
    """All pairs of these would be 10¹¹ comparisons. On a grid, the rank is the distance from the best corner."""
    rows = np.random.default_rng(0).permutation(np.indices((600, 600)).reshape(2, -1).T)
    assert (pareto_ranks(-rows.astype(float)) == rows.sum(axis=1)).all()


def test_a_repeat_goes_behind_and_the_ends_of_a_front_are_least_crowded():
    assert pareto_ranks(np.array([[1.0, 1], [1, 1], [0, 2], [0, 0]])).tolist() == [0, 2, 0, 1]
    front = np.array([[0.0, 8], [1, 4], [4, 0], [3, 2]])
    assert crowding_distances(front, np.zeros(4, int)).tolist() == [np.inf, 3 / 4 + 6 / 8, np.inf, 3 / 4 + 4 / 8]


@pytest.mark.parametrize("agent", ["neat", "mlp"])
def test_the_front_of_a_known_problem_is_found_and_covered(tmp_path, agent):
    """Both objectives are best where b is 1, and a trades one for the other."""

    def objectives(net):
        a, b = net([1])
        return a - (1 - b), 1 - a**2 - (1 - b)

    run = phenogym.evolve(objectives, 1, 2, agent, population=30, generations=150, out=tmp_path, report=False)
    first, second = np.array([elite.objectives for elite in run.front]).T
    assert len(first) > 20 and np.abs(second - (1 - first**2)).max() < 0.05
    assert np.diff([0, *first[::-1], 1]).max() < 0.25 and run.test.mean == first[0]
    assert all(elite.objectives == objectives(elite.policy) for elite in run.front)


def test_size_trades_against_error_and_the_report_draws_the_front(tmp_path):
    run = phenogym.evolve(
        xor, 2, 1, generations=60, settings={"objectives": ["size"], "toggle_link": 0.2}, out=tmp_path
    )
    sizes = [sum(link.enabled for link in elite.policy.links) for elite in run.front]
    assert sizes == [-elite.objectives[1] for elite in run.front] == sorted(set(sizes), reverse=True)
    assert sizes[-1] == 0 and run.front[0].fitness > -0.17
    assert (tmp_path / "report.html").read_text().count("The Pareto front") == 3


def test_a_number_in_the_last_info_is_an_objective(tmp_path):
    arguments = {"env_kwargs": {"max_episode_steps": 20}, "generations": 2, "population": 6, "report": False}
    run = phenogym.train(
        QUADRUPED, "mlp", settings={"objectives": ["distance", "size"]}, out=tmp_path / "a", **arguments
    )
    assert {len(elite.objectives) for elite in run.front} == {3} and run.front[0].objectives[1] > 0
    with pytest.raises(phenogym.PhenogymError, match="Did you mean 'distance'"):
        phenogym.train(QUADRUPED, "mlp", settings={"objectives": ["distanc"]}, out=tmp_path / "b", **arguments)
