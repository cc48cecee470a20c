"""HyperNEAT playing Atari, decoding included, against the bare emulator given the same actions."""

import tempfile

import ale_py
import gymnasium as gym
import numpy as np

import phenogym
from benchmarks.measure import medians_in_turns, row
from phenogym.envs.simulation import Generators
from phenogym.tasks.stepping import moments_of

ATARI, STEPS = "phenogym/Atari-v0", 600


def compare(game: str) -> None:
    options, lane = {"game": game, "max_episode_steps": STEPS}, np.arange(1)
    brief = {"population": 10, "validation_episodes": 1, "test_episodes": 1}  # enough to see which cells change
    with tempfile.TemporaryDirectory() as out:
        run = phenogym.train(
            ATARI, "hyperneat", generations=1, env_kwargs=options, settings=brief, out=out, report=False
        )
    policy = run.champion
    with gym.make(ATARI, **options) as env:
        actions, simulation = [moment.action for moment in moments_of(policy, env, 0)][1:], env.unwrapped.simulation
    bare = ale_py.ALEInterface()
    bare.loadROM(ale_py.roms.get_rom_path(game))
    presses, start = [bare.getMinimalActionSet()[action] for action in actions for _ in range(4)], bare.cloneState()

    def ours() -> None:
        """As a worker plays a genome."""
        policies = policy.agent.policies(policy.genome)
        simulation.reset(lane, Generators([0]))
        policies.reset(lane, [0])
        for _ in actions:
            simulation.step(lane, simulation.as_actions(policies.act(lane, simulation.observations)))

    def theirs() -> None:
        bare.restoreState(start)
        for press in presses:
            bare.act(press)

    own, peer = (len(actions) / seconds for seconds in medians_in_turns([ours, theirs], 5))
    row(f"HyperNEAT on {game.title()}", f"{own:,.0f} steps/s", f"bare emulator: {peer:,.0f}", own / peer)


def main() -> None:
    for game in ("freeway", "asterix", "boxing"):
        compare(game)
