"""Every agent on every task."""

import pytest

import phenogym
from phenogym.agents import agent_type
from phenogym.genomes.vectors import check_population
from phenogym.plugins import StrategySettings
from phenogym.reports import video
from phenogym.tasks.task import Task
from tests.agents.test_contract import LEARNERS, NEED_GRIDS, NEED_IMAGES, every_agent, small_run
from tests.helpers import (
    ACTING,
    ATARI,
    BOXES,
    CHECKERS,
    CONDITIONING,
    COURSES,
    DESIGN,
    DOOM,
    PANDEMIC,
    PICTURE,
    RACING,
    RUN,
    TASKS,
    config_for,
    plain_loop,
    quick,
)

every_task = pytest.mark.parametrize("env_id", [one for one in TASKS if one not in COURSES[1:]])  # one simulation
CHOICES = (BOXES, DOOM, ATARI, CONDITIONING)


def refusal_of(agent, env_id):
    if agent == "codesign":
        return None if env_id == RUN else r"needs senses and an action for each voxel.*Use cppn"
    if agent in NEED_IMAGES and env_id not in (BOXES, CHECKERS, PICTURE, RACING, DOOM, ATARI, PANDEMIC):
        return r"needs grey images.*Use mlp"
    if agent == "attention" and env_id in (BOXES, CHECKERS, PANDEMIC):
        return r"have \d patches.*Change top_k"
    if agent == "sensory-attention" and env_id in (RACING, DOOM):
        return r"takes from 1 to 4,096 inputs.*Use attention"
    if agent == "picbreeder" and env_id in (DESIGN, RUN):
        return r"paints a picture.*use cppn"
    if agent in NEED_GRIDS and env_id not in (PICTURE, DESIGN, RUN):
        return r"needs a grid to fill.*Use neat"
    if agent == "choices" and env_id not in (*CHOICES, DESIGN, PANDEMIC):
        return r"needs a Discrete.*Use vector"
    if agent == "sac" and env_id in (*CHOICES, DESIGN, PANDEMIC):
        return r"needs continuous actions.*Use ppo"
    return r"needs Discrete actions.*Use ppo" if agent == "dqn" and env_id not in CHOICES else None


@every_agent
@every_task
def test_trains_on_each_task_and_round_trips_or_says_why_not(tmp_path, kept_engine, agent, env_id):
    settings = {"n_envs": 1, "horizon": 16} if agent in LEARNERS else {"population": 4}
    arguments = {"env_kwargs": quick(env_id) | {"max_episode_steps": 12}, "settings": settings}
    if refusal := refusal_of(agent, env_id):
        with pytest.raises(phenogym.InputError, match=refusal):
            small_run(agent, tmp_path, env=env_id)
        return
    if (agent, env_id) == ("attention", PICTURE):  # which is smaller here than by default
        arguments["settings"] |= {"patch_size": 3, "patch_stride": 1}
    run = small_run(agent, tmp_path, 1 if env_id in (DOOM, ATARI) or agent in LEARNERS else 3, env_id, **arguments)
    loaded = phenogym.load_policy(tmp_path / "champion.npz")
    seeds = range(len(run.test.returns))
    assert plain_loop(loaded, env_id, seeds, **loaded.env_kwargs) == (list(run.test.returns), list(run.test.lengths))
    if agent == "mlp":
        assert video.record(loaded, Task.resolve(env_id, loaded.env_kwargs), 0, 3).gif().startswith(b"GIF")


@every_task
def test_default_settings_are_within_every_limit(env_id):
    """The test above makes tasks and populations small."""
    task = Task.resolve(env_id)
    for name in (name for name in ACTING if not refusal_of(name, env_id)):
        settings = config_for(task, name, {}).settings
        if name == "linear" and env_id in (PICTURE, DESIGN):  # a weight from every point to every other
            with pytest.raises(phenogym.InputError, match="Use a smaller population or network"):
                agent_type(name)(settings, task.interface)
            continue
        agent = agent_type(name)(settings, task.interface)
        if isinstance(agent.settings, StrategySettings):
            check_population(agent.settings.population, agent.size)
