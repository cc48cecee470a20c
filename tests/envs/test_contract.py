"""What holds for every registered environment."""

import copy
import subprocess
import sys
from contextlib import closing
from functools import partial

import gymnasium as gym
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import phenogym
from phenogym import InputError
from phenogym.envs import environment_ids
from phenogym.experiments.procedures.controls import RandomPolicy
from phenogym.tasks.task import Task
from tests.helpers import (
    ATARI,
    BOXES,
    CHECKERS,
    DECEPTIVE,
    DESIGN,
    MAZE,
    NOISY,
    QUADRUPED,
    RACING,
    SWINGUP,
    TASKS,
    FirstSteps,
    quick,
)

RANDOMISED = [(MAZE, NOISY), (DECEPTIVE, NOISY | {"layout": "medium"}), (BOXES, {"size": 14, "random_trials": True})]
RANDOMISED += [(RACING, {"continuous": False, "domain_randomize": True, "color": 1, "noise": 0.5, "blob": 2})]
RANDOMISED += [(QUADRUPED, {"faulty_joints": 5, "fault": "noise", "redraw_faults": True, "start_jitter": 3})]
RANDOMISED += [(QUADRUPED, {"faulty_joints": 3, "fault": "locked", "fault_onset": 0.02, "start_jitter": 1})]
DRAWN = {
    "faulty_joints": (0, 4),
    "fault": ["noise", "locked"],
    "fault_onset": (0, 0.1),
    "load": [0, 3],
    "start_jitter": 0,
}
RANDOMISED += [(QUADRUPED, DRAWN | {"friction": (0.5, 1)})]
RANDOMISED += [(SWINGUP, {"inputs": inputs}) for inputs in ("shuffled", "noisy")]
RANDOMISED += [(CHECKERS, {"role": "player", "opponent_depth": 2, "randomness": 0.5})]
# Of 25 random actions from seed 0: the steps taken, their return, and the mean size of the last observation.
PINNED = {
    "phenogym/HardMaze-v0": (25, 0.8441, 0.6246),
    "phenogym/DeceptiveMaze-v0": (25, 138.0, 0.3732),
    "phenogym/RandomMaze-v0": (25, 1.780, 0.3333),
    "phenogym/Boxes-v0": (25, 272.0, 0.08264),
    "phenogym/Foraging-v0": (25, 0.0, 0.08046),
    "phenogym/Quadruped-v1": (25, 0.05294, 0.3962),
    "phenogym/Legged-v0": (25, 0.02686, 0.1658),
    "phenogym/Conditioning-v0": (25, 0.0, 0.3333),
    "phenogym/SwingUp-v0": (25, 15.68, 1.266),
    "phenogym/Pandemic-v0": (25, -18.0, 0.5703),
    "phenogym/Atari-v0": (25, 0.0, 0.2563),
    "phenogym/Checkers-v0": (25, 0.0, 0.1875),
    "phenogym/Picture-v0": (1, 0.5532, 0.587),
    "phenogym/SoftBotDesign-v0": (1, 0.01009, 0.841),
    "phenogym/SoftBotWalk-v0": (25, 0.01157, 0.3058),
    "phenogym/SoftBotRun-v0": (17, 0.0414, 0.2804),
    "phenogym/SoftBotStairs-v0": (17, 0.03747, 0.2788),
    "phenogym/SoftBotRough-v0": (17, 0.03747, 0.2779),
    "phenogym/SoftBotCarry-v0": (12, -0.05641, 0.2753),
    "phenogym/SoftBotSwim-v0": (17, 0.01158, 0.2341),
    "phenogym/CarRacing-v0": (25, 6.904, 114.9),
    "phenogym/CarRacingColor-v0": (25, 6.904, 102.9),
    "phenogym/CarRacingBars-v0": (25, 6.904, 96.82),
    "phenogym/CarRacingBlob-v0": (25, 6.904, 114.5),
    "phenogym/CarRacingNoise-v0": (25, 6.904, 107.0),
    "phenogym/TakeCover-v0": (25, 25.0, 75.34),
    "phenogym/TakeCoverWalls-v0": (25, 25.0, 75.85),
    "phenogym/TakeCoverFloor-v0": (25, 25.0, 77.86),
    "phenogym/TakeCoverText-v0": (25, 25.0, 77.33),
}
every_case = pytest.mark.parametrize(("env_id", "options"), [(i, quick(i)) for i in environment_ids()] + RANDOMISED)
every_task = pytest.mark.parametrize(("env_id", "options"), [(i, quick(i)) for i in TASKS] + RANDOMISED)
# A drop-in for CarRacing-v3 must have its action space, which the checker would prefer symmetric.
pytestmark = pytest.mark.filterwarnings("ignore:.*For Box action spaces, we recommend using a symmetric")


def legal_action(env):
    """An illegal one would end a game at once."""
    masks = env.unwrapped.simulation.info().get("action_mask")
    if masks is None:
        return env.action_space.sample()
    return env.action_space.sample(tuple(masks) if isinstance(env, gym.vector.VectorEnv) else masks[0])


def episode(env, seed, steps=150, render=False):
    env.action_space.seed(seed)
    trace = [env.reset(seed=seed)]
    for step in range(steps):
        trace.append(env.step(legal_action(env)))
        assert env.observation_space.contains(trace[-1][0])
        if render and step % 10 == 0:
            env.render()
        if trace[-1][2] or trace[-1][3]:
            break
    return tuple(trace)


@every_case
def test_gymnasium_checker_passes_without_warnings(env_id, options):
    with gym.make(env_id, **options) as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize("env_id", TASKS)
def test_reset_ignores_no_option(env_id):
    for made in (gym.make(env_id, **quick(env_id)), gym.make_vec(env_id, 1, **quick(env_id))):
        with closing(made), pytest.raises(InputError, match=r"gym.make\(ID, layout="):
            made.reset(options={"layout": "hard"})


@every_case
def test_same_seed_gives_same_episode_after_any_history(env_id, options):
    with gym.make(env_id, **options) as used, gym.make(env_id, **options) as fresh:
        episode(used, 5)
        episode(used, 6, steps=17)
        assert data_equivalence(episode(used, 0, 1_000), episode(fresh, 0, 1_000), exact=True)


@every_task
def test_deterministic_is_claimed_exactly_when_seeds_do_not_matter(env_id, options):
    with gym.make(env_id, **options) as env:
        steps, traces = range(3 if env_id == DESIGN else 70), []
        for seed in (1, 2):
            env.action_space.seed(0)
            traces.append((env.reset(seed=seed), *(env.step(legal_action(env)) for _ in steps)))
        assert data_equivalence(*traces, exact=True) == env.unwrapped.simulation.deterministic


@every_case
def test_rendering_changes_nothing(env_id, options):
    with gym.make(env_id, **options) as plain, gym.make(env_id, render_mode="rgb_array", **options) as drawn:
        assert data_equivalence(episode(plain, 3), episode(drawn, 3, render=True), exact=True)
        last = drawn.render()
        drawn.reset(seed=3)
        assert (last.dtype, last.shape[2]) == (np.uint8, 3)
        assert (last != drawn.render()).any()


@pytest.mark.parametrize(
    ("env_id", "options", "mode"),
    [(env_id, quick(env_id), mode) for env_id in TASKS for mode in AutoresetMode]
    + [(*case, AutoresetMode.NEXT_STEP) for case in RANDOMISED],
)
def test_vector_lanes_equal_single_envs(env_id, options, mode):
    with gym.make(env_id) as env:
        lanes = min(env.unwrapped.simulation.max_lanes + 1, 37)  # 37 has a vector loop's body and tail
    limit = 80 if mode is AutoresetMode.NEXT_STEP else 22  # the other modes differ only at an episode's end
    options = options | {"max_episode_steps": limit}
    native = gym.make_vec(env_id, lanes, autoreset_mode=mode, **options)
    singles = gym.make_vec(env_id, lanes, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert not isinstance(native, gym.vector.SyncVectorEnv)
    with closing(native), closing(singles):
        native.action_space.seed(0)
        assert data_equivalence(native.reset(seed=11), singles.reset(seed=11), exact=True)
        endings = 0
        for step in range(25 if env_id == DESIGN else 2 * limit + 10):
            actions = legal_action(native)
            ours = native.step(actions)
            assert data_equivalence(ours, singles.step(actions), exact=True)
            finished = ours[2] | ours[3]
            endings += finished.sum()
            mask = (np.arange(lanes) % 3 == 0) & (step == 20) | finished & (mode is AutoresetMode.DISABLED)
            if mask.any():
                restarted = [envs.reset(options={"reset_mask": mask})[0] for envs in (native, singles)]
                np.testing.assert_array_equal(*restarted)
        assert endings >= lanes


@pytest.mark.parametrize("context", ["spawn", "forkserver"])
def test_every_id_and_ones_own_work_in_a_subprocess(context):
    """One process makes them all, since starting it costs far more."""
    with closing(gym.vector.AsyncVectorEnv([partial(gym.make, f"phenogym:{MAZE}")], context=context)) as envs:
        assert envs.reset()[0] in envs.observation_space
    make = partial(FirstSteps, [*environment_ids(), "tests.helpers:Toy-v0"])
    with closing(gym.vector.AsyncVectorEnv([make], context=context)) as envs:
        assert data_equivalence(envs.call("first_steps")[0], make().first_steps(), exact=True)


@pytest.mark.parametrize("env_id", TASKS)
def test_workers_give_the_same_returns_and_behaviours(env_id):
    options = quick(env_id) | {"max_episode_steps": 3}
    with gym.make(env_id, **options) as env:
        policy = RandomPolicy(env.action_space)
    here, there = (vars(phenogym.evaluate(policy, env_id, 3, 0, workers, options)) for workers in (1, 2))
    assert data_equivalence(here, there, exact=True)


@pytest.mark.parametrize("env_id", TASKS)
def test_a_thousand_resets_leak_nothing(env_id):
    def resident_after(resets):
        for seed in range(resets):
            env.reset(seed=seed)
        return sum(process.memory_info().rss for process in processes)

    others = psutil.Process().children(recursive=True)
    with gym.make(env_id, **quick(env_id)) as env:
        episode(env, 0, steps=3)
        processes = {psutil.Process(), *psutil.Process().children(recursive=True)} - set(others)
        before = resident_after(20)
        assert resident_after(1_000) - before < 20e6


@pytest.mark.parametrize("env_id", TASKS)
def test_supplies_its_geometry_unless_it_is_an_image_or_a_grid(env_id):
    interface = Task.resolve(env_id, quick(env_id)).interface
    assert (interface.geometry is None) == (len(interface.observation_space.shape) > 2 and env_id != ATARI)


@pytest.mark.parametrize("env_id", environment_ids())
def test_an_id_keeps_its_dynamics_and_reward(env_id):
    with gym.make(env_id, **quick(env_id)) as env:
        trace = episode(env, 0, steps=25)
    found = len(trace) - 1, sum(float(step[1]) for step in trace[1:]), float(np.abs(trace[-1][0]).mean())
    assert found == pytest.approx(PINNED[env_id], rel=0.02, abs=0.002), "A change of either needs a new -vN id."


@every_task
def test_a_copy_goes_on_alike(env_id, options):
    with gym.make(env_id, **options) as env:
        episode(env, 1, steps=5)
        if env.unwrapped.simulation.slow_to_open:
            pytest.skip("an engine's process cannot be copied")
        twin, action = copy.deepcopy(env), legal_action(env)
        assert data_equivalence(env.step(action), twin.step(action), exact=True)


@pytest.mark.parametrize("env_id", TASKS)
def test_bad_use_is_refused(env_id):
    with pytest.raises(InputError, match="Unknown environment option 'zzz'"):
        gym.make(env_id, zzz=1)
    with gym.make(env_id, disable_env_checker=True) as env:
        env.reset()
        for action in ([0.0] * 17, None, np.full(env.action_space.shape, np.nan), "up", [1, [2, 3]]):
            with pytest.raises(InputError, match="action"):
                env.step(action)
    with closing(gym.make_vec(env_id, 3)) as envs:
        with pytest.raises(gym.error.ResetNeeded):
            envs.step(envs.action_space.sample())
        envs.reset()
        with pytest.raises(InputError, match="2 actions for 3"):
            envs.step(envs.action_space.sample()[:2])


@pytest.mark.parametrize("env_id", TASKS)
def test_an_infinite_action_counts_as_the_bound(env_id):
    options = quick(env_id) | {"max_episode_steps": 40}
    with gym.make(env_id, disable_env_checker=True, **options) as env:
        space = env.action_space
        if not isinstance(space, gym.spaces.Box):
            with pytest.raises(InputError, match="whole number"):
                env.reset(), env.step(np.full(space.shape, np.inf))
            return
        traces = [(env.reset(seed=0), env.step(action)) for action in (np.full(space.shape, np.inf), space.high)]
    assert data_equivalence(*traces, exact=True)
    actions = (np.full(space.shape, -1e300), space.low)
    huge, low = (phenogym.evaluate(lambda _, own=own: own, env_id, 1, env_kwargs=options).mean for own in actions)
    assert huge == low


def test_a_vector_env_answers_as_a_sync_one_does():
    for mode in ("vector_entry_point", "sync"):
        with closing(gym.make_vec(MAZE, 2, mode, render_mode="rgb_array")) as envs:
            with pytest.raises(ValueError):
                envs.reset(seed=0, options={"reset_mask": np.array([True, False])})
            envs.reset(seed=0)
            assert envs.get_attr("action_space") == (envs.single_action_space,) * 2
            assert data_equivalence(tuple(envs.call("render")), tuple(envs.render()))
            with pytest.raises(AttributeError):
                envs.get_attr("zzz")


@pytest.mark.parametrize("env_id", TASKS)
def test_human_mode_shows_the_frame_in_a_window(env_id):
    import pygame

    with gym.make(env_id, render_mode="human", **{"role": "player"} if env_id == CHECKERS else {}) as env:
        env.reset(seed=0)
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        np.testing.assert_array_equal(shown, env.unwrapped.simulation.draw(0))
    assert not pygame.display.get_init()


def test_import_loads_no_heavy_library():
    code = "import sys, phenogym.cli; print({'numba', 'matplotlib', 'scipy', 'pydantic', 'loky'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
