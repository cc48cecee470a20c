import ale_py
import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym.envs.atari.sheets import fill_sheets
from phenogym.tasks.stepping import moments_of
from tests.helpers import ATARI, make_agent


def sheets_of(screen):
    bands = np.arange(22) * len(screen) // 21
    cells = [[screen[bands[row] : bands[row + 1], x : x + 10] // 2 % 8 for x in range(0, 160, 10)] for row in range(21)]
    return np.array([[[(cell == colour).any() for cell in row] for row in cells] for colour in range(8)])


@pytest.mark.parametrize("height", [210, 250])
def test_sheets_match_the_plain_reference(height):
    rng, sheets = np.random.default_rng(0), np.ones((8, 21, 16), np.float32)
    screen = (rng.integers(256, size=(height, 160)) * (rng.random((height, 160)) < 0.04)).astype(np.uint8)
    fill_sheets(screen, np.zeros(160, np.uint8), sheets)
    assert (sheets == sheets_of(screen)).all() and 0.2 < sheets.mean() < 0.8


def test_with_no_sticky_actions_it_is_the_bare_emulators_game():
    bare = ale_py.ALEInterface()
    bare.setInt("random_seed", 1)
    bare.setFloat("repeat_action_probability", 0)
    bare.loadROM(ale_py.roms.get_rom_path("space_invaders"))
    bare.reset_game()
    with gym.make(ATARI, game="SpaceInvaders", sticky=0, max_frames=802) as env:
        env.reset(seed=0)
        total = 0
        for step, action in enumerate(np.random.default_rng(0).integers(6, size=201)):
            observation, reward, terminated, truncated, _ = env.step(action)
            assert reward == sum(bare.act(bare.getMinimalActionSet()[action]) for _ in range(4 if step < 200 else 2))
            assert (terminated, truncated) == (False, step == 200)
            total += reward
    assert total > 0 and (observation == sheets_of(bare.getScreen())).all()


def test_sticky_actions_spoil_a_memorised_sequence_as_often_as_they_should():
    actions, screens = np.arange(400) % 2 + 3, []
    with gym.make(ATARI, game="boxing", frame_skip=1) as env:
        for seed in (0, 1):
            env.reset(seed=seed)
            wanted = [(env.step(action), env.unwrapped.simulation._held[0])[1] for action in actions] == actions
            screens.append(env.unwrapped.simulation.draw(0))
    assert (screens[0] != screens[1]).any()
    assert np.mean(~wanted[1:][wanted[:-1]]) == pytest.approx(0.25, abs=0.07)


def test_the_substrate_has_an_output_for_each_sheet():
    agent = make_agent("hyperneat", ATARI)
    assert agent.output_names() == [*(f"w01.{sheet}" for sheet in range(8)), "b1", "w12", "b2"]
    assert agent.wiring.sizes == (8 * 336, 336, 3) and agent.coordinates()[-1].T.tolist() == [[0, 0], [0, -1], [0, 1]]


@pytest.mark.parametrize(("game", "message"), [("freway", "Did you mean 'freeway'"), ("warlords", "one player")])
def test_a_game_that_cannot_be_played_is_refused(game, message):
    with pytest.raises(phenogym.InputError, match=message):
        gym.make(ATARI, game=game)


def test_under_the_preset_first_networks_react_to_the_screen(tmp_path):
    """Unless the background is taken off, nearly all of them hold one action for the whole game."""
    options = {"game": "boxing", "max_frames": 400}
    brief = {"population": 2, "generations": 1, "validation_episodes": 1, "test_episodes": 1}
    run = phenogym.train(ATARI, "hyperneat", env_kwargs=options, settings=brief, out=tmp_path, report=False)
    with gym.make(ATARI, **options) as env:
        actions = [int(moment.action) for moment in list(moments_of(run.champion, env, 0))[1:]]
    assert np.bincount(actions).max() < 0.9 * len(actions)
