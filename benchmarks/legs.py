"""Legged robots: training on the compiled engine and on MuJoCo, and the kernel against the core's limit."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np

import phenogym
from benchmarks.limits import multiply
from benchmarks.measure import medians_in_turns, row
from phenogym.compiled.simd import REGISTER, aligned_zeros
from phenogym.envs.legged.engines.compiled import CompiledEngine
from phenogym.envs.legged.robot import robot_of

POPULATION, ROUNDS, ROBOTS, STEPS = 150, 3, 160, 50
GENERATIONS = {"compiled": 45, "mujoco": 2}
PRODUCTS = 7_720  # counted in the machine code, for a step of the physics of a quadruped with four feet on the floor
AVX2_ALONE = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}


def steps_per_second(robot: str, engine: str, generations: int) -> float:
    """A whole run with its preset, from making the folder to one test episode. MuJoCo validates both."""
    settings, started = {"training_env_kwargs": {"engine": engine}, "test_episodes": 1}, time.perf_counter()
    with tempfile.TemporaryDirectory() as out:
        run = phenogym.train(
            "phenogym/Legged-v0", "hyperneat", generations=generations, population=POPULATION, settings=settings,
            env_kwargs={"robot": robot}, out=out, workers=1, report=False, progress=False,
        )  # fmt: skip
    return run.history[-1]["steps"] / (time.perf_counter() - started)


def against_the_limit(name: str) -> None:
    robot, lanes = robot_of("quadruped"), np.arange(ROBOTS)
    engine = CompiledEngine(robot, ROBOTS, None)
    engine.reset(lanes, np.tile(robot.start, (ROBOTS, 1)), None, None)
    engine.targets[:] = 0.1
    products = PRODUCTS * engine.substeps * ROBOTS * STEPS
    works = (
        lambda: [engine.step(lanes) for _ in range(STEPS)],
        lambda: multiply(aligned_zeros(32), products // (10 * REGISTER)),
    )
    ours, limit = (products / seconds / 1e9 for seconds in medians_in_turns(works, 15))
    row(f"Its kernel, {name}", f"{ours:.0f} G products/s", f"the core, {REGISTER} at a time: {limit:.0f}", ours / limit)


def main() -> None:
    """On x86 it runs with AVX2 alone, which most laptops have, and gives the kernel's rate with the whole CPU too."""
    is_held_back = AVX2_ALONE.items() <= os.environ.items()
    name = "AVX2 alone" if is_held_back else "all the CPU's instructions"
    if platform.machine() in ("x86_64", "AMD64") and not is_held_back:
        subprocess.run([sys.executable, "-m", "benchmarks", "--here", "legs"], env=os.environ | AVX2_ALONE, check=True)
    else:
        steps_per_second("quadruped", "compiled", 2)
        for robot in ("quadruped", "hexapod"):
            turns = [[steps_per_second(robot, *side) for side in GENERATIONS.items()] for _ in range(ROUNDS)]
            ours, peer = map(statistics.median, zip(*turns, strict=True))
            row(f"Training the {robot}, {name}", f"{ours:,.0f} steps/s", f"on MuJoCo: {peer:,.0f}", ours / peer)
    against_the_limit(name)
