import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

import phenogym
from tests.helpers import BOXES


def centre_of_largest(observation):
    labels, _ = ndimage.label(observation)
    largest = np.bincount(labels.ravel())[1:].argmax() + 1
    row, column = np.round(ndimage.center_of_mass(observation, labels, largest)).astype(int)
    return row * len(observation) + column


def frames(**options):
    env = gym.make(BOXES, **options)
    return np.array([env.reset(seed=0)[0]] + [env.step(0)[0] for _ in range(74)])


def test_trials_are_the_published_ones():
    expected = []
    for row in range(1, 11, 2):
        for column in range(1, 11, 2):
            for down, right in ((0, 5), (5, 0), (5, 5)):
                field = np.zeros((11, 11))
                y, x = (min(max(place % 11, 1), 9) for place in (row + down, column + right))
                field[row, column] = field[y - 1 : y + 2, x - 1 : x + 2] = 1
                expected.append(field)
    np.testing.assert_array_equal(frames(), expected)


@pytest.mark.parametrize("scale", [3, 5])
def test_higher_resolutions_show_the_same_field_more_dimly(scale):
    expected = frames().repeat(scale, axis=1).repeat(scale, axis=2) / scale**2
    np.testing.assert_allclose(frames(size=11 * scale), expected, atol=1e-7)


@pytest.mark.parametrize("size", [3, 8, 20])
def test_any_resolution_sees_the_whole_area(size):
    np.testing.assert_allclose(frames(size=size, random_trials=True).sum(axis=(1, 2)), 10, rtol=1e-5)


@pytest.mark.parametrize("options", [{}, {"size": 33}, {"random_trials": True}])
def test_the_right_answer_scores_the_maximum(options):
    result = phenogym.evaluate(centre_of_largest, BOXES, episodes=2, env_kwargs=options)
    assert (result.returns.tolist(), result.lengths.tolist(), result.successes.all()) == ([2250] * 2, [75] * 2, True)


def test_score_falls_with_squared_error_to_zero():
    env = gym.make(BOXES)
    for action, reward in ((1 * 11 + 6, 30), (3 * 11 + 5, 25), (120, 0)):  # the first large box is at row 1, column 6
        env.reset()
        assert env.step(action)[1] == reward
    assert not phenogym.evaluate(lambda _: 60, BOXES, episodes=1).successes.any()
