"""Stepping the hard maze, against gymnasium-hardmaze; and random mazes, against one fixed maze."""

import gymnasium as gym
import numpy as np

from benchmarks.measure import MAZE, row, steps_per_second

PEER = "gymnasium_hardmaze:HardMaze-v0"
RANDOM_MAZE = "phenogym/RandomMaze-v0"


def main() -> None:
    peer = steps_per_second(gym.make(PEER, max_episode_steps=455), 4_550)
    for name, env in (("256 lanes", gym.make_vec(MAZE, 256)), ("one `gym.make` env", gym.make(MAZE))):
        ours = steps_per_second(env, 4_550)
        row(f"Hard maze, {name}", f"{ours:,.0f} steps/s", f"gymnasium-hardmaze: {peer:,.0f}", ours / peer)
    drawn = gym.make_vec(RANDOM_MAZE, 256)
    drawn.reset(seed=0)
    layouts = sorted(map(drawn.unwrapped.simulation.layout_of, range(256)), key=lambda layout: len(layout.walls))
    fixed = gym.make_vec(MAZE, 256, layout=layouts[128], max_episode_steps=1000)
    ours, peer = np.median([[steps_per_second(env, 5_000) for env in (drawn, fixed)] for _ in range(5)], axis=0)
    walls = len(layouts[128].walls)
    row("Random mazes, 256 lanes", f"{ours:,.0f} steps/s", f"`HardMaze` with {walls} walls: {peer:,.0f}", ours / peer)
