import ale_py
import gymnasium as gym
import numpy as np
import pytest

import phenogym
from phenogym.envs.atari.sheets import fill_sheets, mark_cells
from phenogym.tasks.stepping import moments_of
from tests.helpers import ATARI, make_agent


def sheets_of(screen):
    bands = np.arange(22) * len(screen) // 21
    cells = [[screen[bands[row] : bands[row + 1], x : x + 10] // 2 % 8 for x in range(0, 160, 10)] for row in range(21)]
    return np.array([[[(cell == colour).any() for cell in row] for row in cells] for colour in range(8)])


@pytest.mark.parametrize("height", [210, 250])
def test_sheets_match_the_plain_reference(height):
    rng, sheets = np.random.default_rng(0), np.ones((8, 21, 16), np.float32)
    screens = (rng.integers(256, size=(2, height, 160)) * (rng.random((2, height, 160)) < 0.03)).astype(np.uint8)
    cells = np.full((2, 21, 16), 255, np.uint8)
    for screen, own in zip(screens, cells, strict=True):
        mark_cells(screen, np.zeros(160, np.uint8), own)
    fill_sheets(cells, sheets)
    assert (sheets == sheets_of(screens[0]) | sheets_of(screens[1])).all() and 0.2 < sheets.mean() < 0.8


@pytest.mark.parametrize("pooled", [1, 4, 6])
def test_with_no_sticky_actions_it_is_the_bare_emulators_game(pooled):
    bare = ale_py.ALEInterface()
    bare.setInt("random_seed", 1)
    bare.setFloat("repeat_action_probability", 0)
    bare.loadROM(ale_py.roms.get_rom_path("space_invaders"))
    bare.reset_game()
    screens = []

    def act(action):
        reward = bare.act(bare.getMinimalActionSet()[action])
        screens.append(bare.getScreen())
        return reward

    with gym.make(ATARI, game="SpaceInvaders", sticky=0, max_frames=802, pooled_frames=pooled) as env:
        env.reset(seed=0)
        total = 0
        for step, action in enumerate(np.random.default_rng(0).integers(6, size=201)):
            observation, reward, terminated, truncated, _ = env.step(action)
            assert reward == sum(act(action) for _ in range(4 if step < 200 else 2))
            assert (terminated, truncated) == (False, step == 200)
            total += reward
    assert total > 0 and (observation == np.any([sheets_of(screen) for screen in screens[-pooled:]], axis=0)).all()


def test_rocks_that_are_drawn_on_every_other_frame_are_seen():
    def field(**options):
        with gym.make(ATARI, game="asteroids", **options) as env:
            env.reset(seed=0)
            return np.mean([env.step(0)[0][1:, 2:].sum() for _ in range(40)])

    assert field() > field(pooled_frames=1) + 8


def test_an_episode_of_qbert_depends_on_its_seed_alone():
    """It begins in the middle of a frame, which a saved state does not record."""

    def memory(seed, steps):
        env.reset(seed=seed)
        for action in np.random.default_rng(seed).integers(6, size=steps):
            env.step(action)
        return env.unwrapped.simulation._emulators[0].getRAM().tolist()

    with gym.make(ATARI, game="qbert") as env:
        ends = [(memory(0, 30), memory(1, between))[0] for between in (0, 1, 200, 0)]
    assert ends == ends[:1] * 4


def test_a_policy_from_before_frames_were_pooled_sees_what_it_did():
    assert phenogym.load_policy("zoo:atari-freeway-hyperneat").env_kwargs == {"game": "freeway", "pooled_frames": 1}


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
