"""A task of your own on the fast path: one NumPy call steps a whole population.

`Docking` is the batched simulation, and `DockingEnv` the same task written one environment at a time.
"""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

import phenogym
from phenogym.plugins import Simulation
from phenogym.testing import check_simulation

STEPS, TICK, DRAG = 200, 0.05, 0.98
# A call costs about as much for one lane as for hundreds. So the population is large, and validation is rare.
SETTINGS = {"population": 512, "validate_every": 10}


class Docking(Simulation):
    """Bring a drifting puck to rest at the origin. It sees its position and velocity, and pushes along x and y."""

    observation_space = spaces.Box(-30, 30, (4,))
    action_space = spaces.Box(-1, 1, (2,))
    max_steps = STEPS

    def __init__(self, options, lanes, watched=False):
        super().__init__(options, lanes, watched)
        self.observations = np.zeros((lanes, 4), np.float32)  # which is also all its state

    def reset(self, lanes, generators):
        for lane in lanes:
            self.observations[lane] = generators[lane].uniform(-1, 1, 4)

    def step(self, lanes, actions):
        x, y, x_speed, y_speed = self.observations.take(lanes, axis=0).T
        x_push, y_push = actions.take(lanes, axis=0).T
        x_speed, y_speed = DRAG * x_speed + TICK * x_push, DRAG * y_speed + TICK * y_push
        x, y = x + TICK * x_speed, y + TICK * y_speed
        self.observations[lanes] = np.array([x, y, x_speed, y_speed]).T
        self.rewards[lanes] = -np.sqrt(x * x + y * y)
        self.ended[lanes] = False


class DockingEnv(gym.Env):
    observation_space, action_space = Docking.observation_space, Docking.action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.steps = self.np_random.uniform(-1, 1, 4).astype(np.float32), 0
        return self.state, {}

    def step(self, action):
        velocity = DRAG * self.state[2:] + TICK * action
        position = self.state[:2] + TICK * velocity
        self.state, self.steps = np.concatenate([position, velocity]), self.steps + 1
        return self.state, -float(np.sqrt((position * position).sum())), False, self.steps == STEPS, {}


if __name__ == "__main__":
    check_simulation(Docking)
    run = phenogym.train(Docking, "neat", generations=30, settings=SETTINGS, report=False)
    print(f"Test return {run.test.mean:.1f}; one at a time, {phenogym.evaluate(run.champion, DockingEnv).mean:.1f}")
