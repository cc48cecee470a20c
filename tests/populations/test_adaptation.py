import numpy as np
import pytest

import phenogym
from phenogym import InputError, trial_and_error
from tests.helpers import MAZE

GRID = np.indices((21, 21)).reshape(2, -1).T / 20


def healthy(place):
    return 2 - place[0] - 0.3 * place[1]


def damaged(place):
    """Behaviours at either end of the first descriptor no longer work."""
    return healthy(place) * (1 - 3 * (place[0] - 0.55) ** 2)


REPERTOIRE = [(place, healthy(place), place) for place in GRID]


def test_it_finds_what_still_works_where_trying_the_old_best_does_not():
    best, by_old_fitness = max(map(damaged, GRID)), max(map(damaged, sorted(GRID, key=healthy)[-20:]))
    assert trial_and_error(REPERTOIRE, damaged, trials=8, good_enough=None).best.score > 0.95 * best
    assert by_old_fitness < 0.6 * best
    hasty = trial_and_error(REPERTOIRE, damaged)  # the published rule stops when its own predictions are met
    assert hasty.best.score > 1.2 * by_old_fitness and len(hasty.attempts) < 8


def test_predictions_are_those_of_a_gaussian_process_worked_by_hand():
    repertoire = [("a", 2.0, [0.1]), ("b", 1.9, [0.5]), ("c", 0.0, [1.0])]
    first, second = trial_and_error(repertoire, {"a": 1.0, "b": 1.5}.get, trials=2, noise=0.25).attempts
    # At a distance of one length, the Matérn 5/2 kernel is 0.52399.
    assert (first.policy, first.expected, second.policy) == ("a", 2, "b")
    assert second.expected == pytest.approx(1.9 - 0.52399 / 1.25, abs=1e-5)


def test_units_do_not_matter_and_an_unharmed_robot_needs_one_trial():
    scaled = [(place, 1000 * fitness, 300 * place - 7) for place, fitness, _ in REPERTOIRE]
    both = trial_and_error(scaled, lambda place: 1000 * damaged(place)), trial_and_error(REPERTOIRE, damaged)
    assert [one.place for one in both[0].attempts] == [one.place for one in both[1].attempts]
    assert len(trial_and_error(REPERTOIRE, healthy).attempts) == 1
    assert len(trial_and_error(REPERTOIRE, healthy, good_enough=None, trials=7).attempts) == 7


def test_a_failed_trial_is_not_the_best():
    found = trial_and_error(REPERTOIRE, lambda place: damaged(place) if place[0] > 0.2 else np.nan)
    assert np.isnan(found.attempts[0].score) and found.best.score > 0.5


def test_a_run_is_a_repertoire_only_under_map_elites(tmp_path):
    arguments = {"generations": 2, "population": 20, "report": False}
    run = phenogym.train(MAZE, settings={"map_elites": True}, out=tmp_path / "elites", **arguments)
    found = trial_and_error(run, lambda policy: phenogym.evaluate(policy, MAZE, 1).mean)
    assert found.best.score == run.elites[0].fitness
    for wrong in (phenogym.train(MAZE, out=tmp_path / "plain", **arguments), [], [("a", 1, None)], "runs/mine"):
        with pytest.raises(InputError, match="no repertoire"):
            trial_and_error(wrong, float)
    with pytest.raises(InputError, match="Bad length"):
        trial_and_error(run, float, length=0)
