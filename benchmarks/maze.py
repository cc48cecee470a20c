"""Stepping the hard maze, against gymnasium-hardmaze."""

import gymnasium as gym

from benchmarks.measure import MAZE, row, steps_per_second

PEER = "gymnasium_hardmaze:HardMaze-v0"


def main() -> None:
    peer = steps_per_second(gym.make(PEER, max_episode_steps=455), 4_550)
    for name, env in (("256 lanes", gym.make_vec(MAZE, 256)), ("one `gym.make` env", gym.make(MAZE))):
        ours = steps_per_second(env, 4_550)
        row(f"Hard maze, {name}", f"{ours:,.0f} steps/s", f"gymnasium-hardmaze: {peer:,.0f}", ours / peer)
