"""Small environments and shortcuts that several test files use."""

import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
import psutil
from gymnasium import spaces

from phenogym.agents import AGENTS, agent_type
from phenogym.config.resolving import resolve
from phenogym.envs import environment_ids, variants_of
from phenogym.interface import Interface
from phenogym.plugins import Vectors, generator_for
from phenogym.tasks.problem import Problem

MAZE, DECEPTIVE, BOXES = "phenogym/HardMaze-v0", "phenogym/DeceptiveMaze-v0", "phenogym/Boxes-v0"
RACING, DOOM = "phenogym/CarRacing-v0", "phenogym/TakeCover-v0"
FORAGING, QUADRUPED = "phenogym/Foraging-v0", "phenogym/Quadruped-v1"
LEGGED = "phenogym/Legged-v0"
DESIGN, WALK = "phenogym/SoftBotDesign-v0", "phenogym/SoftBotWalk-v0"
COURSES = [f"phenogym/SoftBot{name}-v0" for name in ("Run", "Stairs", "Rough", "Carry", "Swim")]
RUN = COURSES[0]
CHECKERS, PICTURE = "phenogym/Checkers-v0", "phenogym/Picture-v0"
RANDOM_MAZE = "phenogym/RandomMaze-v0"
ATARI, CONDITIONING = "phenogym/Atari-v0", "phenogym/Conditioning-v0"
SWINGUP, PANDEMIC = "phenogym/SwingUp-v0", "phenogym/Pandemic-v0"
ACTING = [agent for agent in AGENTS if agent != "recurrent-cell"]  # which is a formula, and no policy
TASKS = [env_id for env_id in environment_ids() if variants_of(env_id)[0] == env_id]
NOISY = {"start_jitter": 5.0, "heading_jitter": 20.0, "sensor_noise": 0.05}
COMMAND = [sys.executable, "-m", "phenogym"]


class Toy(gym.Env):
    """Three steps of random observations. `reward` names what is paid for; see `step`. A `grid` of 3 is a picture,
    and one of 4 a voxel with senses."""

    def __init__(self, reward="action", image=False, grid=False, choice=False):
        self.reward = reward
        self.observation_space = spaces.Box(-1, 1, (20, 20) if image else (1, 1, max(grid, 2)) if grid else (2,))
        self.action_space = (
            spaces.Discrete(2) if choice else spaces.Box(0, 1, (1, 1, 3) if grid == 3 else (1, 1) if grid else (1,))
        )
        if grid == 4:
            self.observation_space, self.action_space = spaces.Box(-1, 1, (1, 1, 1, 4)), spaces.Box(0, 1, (1, 1, 1))

    def observe(self):
        seen = self.np_random.uniform(-1, 1, self.observation_space.shape).astype(np.float32)
        return np.where([1, 1, 0, 0], np.float32(1), seen) if seen.shape == (1, 1, 1, 4) else seen  # it is a muscle

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.seed, self.steps = seed, 0
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        value = float(np.ravel(action)[0])
        rewards = {
            "action": value,
            "inaction": -value,
            "constant": 1.0,
            "seed": self.seed,
            "nan-if-high": value if value < 0.9 else np.nan,
        }
        return self.observe(), rewards[self.reward], self.steps == 3, False, {}


class Recall(gym.Env):
    """Shows a sign once, and pays for repeating it three steps later."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.steps = (seed or 0) % 2, 0
        return np.array([2 * self.cue - 1], np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(1, np.float32), float(self.steps == 4 and action == self.cue), self.steps == 4, False, {}


class Strict(gym.Env):
    """Has any spaces, and refuses actions outside them."""

    def __init__(self, observation_space, action_space):
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        assert np.isfinite(spaces.flatten(self.action_space, action)).all()
        return self.observation_space.sample(), self.np_random.random(), False, False, {}


gym.register("Toy-v0", Toy, disable_env_checker=True)
gym.register("Recall-v0", Recall, reward_threshold=1.0)


def plain_loop(policy, env_id, seeds, **env_kwargs):
    returns, lengths = [], []
    with gym.make(env_id, **env_kwargs) as env:
        for seed in seeds:
            observation, _ = env.reset(seed=seed)
            policy.reset(seed)
            total, steps, done = 0.0, 0, False
            while not done:
                observation, reward, terminated, truncated, _ = env.step(policy.act(observation))
                total, steps, done = total + float(reward), steps + 1, terminated or truncated
            returns.append(total)
            lengths.append(steps)
    return returns, lengths


def make_agent(name, env_id=MAZE, env_kwargs=None, **settings):
    with gym.make(env_id, **env_kwargs or {}) as env:
        interface = Interface(env.observation_space, env.action_space, getattr(env.unwrapped, "geometry", None))
    kind = agent_type(name)
    return kind(kind.Settings.parse(settings), interface)


def config_for(task, agent, settings=None):
    return resolve(Problem.of_task(task), agent, [settings or {}])


def genomes_of(population):
    return population._pool.ask().genomes


def drift(search, generations, seed=0):
    """The genomes after some generations of random fitness."""
    rng = np.random.default_rng(seed)
    for _ in range(generations):
        search.tell(rng.random(len(search.ask())))
    return search.ask()


def cli(*arguments, cwd, code=0):
    done = subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=200)
    assert done.returncode == code, done.stdout + done.stderr
    return done


class Accepted(Exception):
    pass


def accept(*_):
    """In place of the training loop, to see that a run would start."""
    raise Accepted


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def quick(env_id):
    """Options that make an environment cheap to test."""
    cheap = {DOOM: {"resolution": "160x120"}, DESIGN: {"size": 3, "cycles": 0.15, "settle": 0}, WALK: {"body": "worm"}}
    cheap |= {PICTURE: {"size": 8}, LEGGED: {"robot": "hexapod", "engine": "compiled"}}
    cheap |= {course: {"size": [3, 2, 2], "cycles": 2, "distance": 6} for course in COURSES}
    return cheap.get(variants_of(env_id)[0], {})


def small(agent):
    """Settings that make an agent cheap to test."""
    if "population" in agent_type(agent).Settings.model_fields:
        return {"population": 12} | {"hybrid": {"switch": 2}, "dppn": {"learning_steps": 5}}.get(agent, {})
    own = (
        {"n_steps": 8, "n_epochs": 2} if "ppo" in agent else {"learning_starts": 8, "buffer_size": 40, "train_freq": 4}
    )
    own |= {"recurrent-ppo": {"lstm_hidden_size": 4}, "dqn": {"target_update_interval": 20}}.get(agent, {})
    return {"n_envs": 2, "horizon": 16, "hidden": [8], "batch_size": 16} | own


class FirstSteps(gym.Wrapper):
    """An environment that can also start each of some others, in whatever process it is in."""

    def __init__(self, ids):
        super().__init__(gym.make(MAZE))
        self.ids = ids

    def first_steps(self):
        steps = {}
        for env_id in self.ids:
            with gym.make(env_id, **quick(env_id)) as env:
                env.action_space.seed(0)
                steps[env_id] = env.reset(seed=4), env.step(env.action_space.sample())
        return steps


class Climb:
    """A search of a user's own."""

    def __init__(self, size, seed):
        self.best, self.seed, self.generation = np.zeros(size, np.float32), seed, 0

    def rng(self):
        return generator_for(self.seed, self.generation)

    def ask(self):
        return Vectors(self.best + self.rng().normal(size=(6, len(self.best))).astype(np.float32))

    def tell(self, fitness, behaviours=None):
        self.best, self.generation = self.ask().weights[fitness.argmax()], self.generation + 1
        return {"spread": self.best.std()}

    def state(self):
        return {"best": self.best, "generation": np.array(self.generation)}

    def restore(self, state):
        self.best, self.generation = state["best"], int(state["generation"])


def without_examples(agent):
    """Settings for a task that has nothing to learn from."""
    return {"inheritance": "none"} if agent == "dppn" else {}
