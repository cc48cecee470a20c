"""Environments as classes and functions, with wrappers; and which preset each gets."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import phenogym
from phenogym import InputError, evaluate, resume, testing, train
from phenogym.envs import variants_of
from phenogym.envs.maze.env import HardMazeEnv
from phenogym.tasks.task import Task
from tests.agents.test_contract import FEW
from tests.helpers import MAZE, QUADRUPED, Toy, cli, config_for

SMALL = {"population": 6, "settings": FEW, "report": False}


class Doubled(gym.RewardWrapper):
    def reward(self, reward):
        return 2 * reward


class Fixed(Toy):
    metadata = {"deterministic": True}  # noqa: RUF012

    def reset(self, *, seed=None, options=None):
        return super().reset(seed=0)


def stacked(env):
    return gym.wrappers.FrameStackObservation(env, 2)


@pytest.mark.parametrize("env", [Toy, lambda reward: Toy(reward), lambda **options: gym.make("Toy-v0", **options)])
def test_a_class_or_a_function_runs_as_its_id_does_and_must_be_handed_over_again(tmp_path, env):
    arguments = SMALL | {"env_kwargs": {"reward": "inaction"}, "wrappers": [Doubled, stacked]}
    whole = train("Toy-v0", generations=3, out=tmp_path / "a", **arguments)
    train(env, generations=1, workers=2, out=tmp_path / "b", **arguments)
    for given, message in (
        ({"wrappers": [Doubled, stacked]}, "as env="),
        ({"env": env}, "as wrappers="),
        ({"env": env, "wrappers": [Doubled]}, "same env and wrappers"),
        ({"env": Fixed, "wrappers": [stacked]}, "another environment"),
    ):
        with pytest.raises(InputError, match=message):
            resume(tmp_path / "b", **given)
    run = resume(tmp_path / "b", generations=3, env=env, wrappers=[Doubled, stacked], report=False)
    assert run.history == whole.history
    assert 2 * evaluate(run.champion, Toy, 2, env_kwargs={"reward": "inaction"}, wrappers=stacked).mean == run.test.mean


def test_wrappers_on_one_of_ours_take_effect_and_its_class_stays_batched():
    policy = phenogym.load_policy("zoo:maze-neat")
    assert evaluate(policy, MAZE, 1, wrappers=[Doubled]).mean == 20
    assert Task.resolve(HardMazeEnv, {"max_episode_steps": 9}).native
    assert evaluate(policy, HardMazeEnv, 1, env_kwargs={"max_episode_steps": 9}).lengths.tolist() == [9]


def test_a_function_with_no_render_mode_is_watched_and_reported(tmp_path):
    def make():
        return gym.make("CartPole-v1", max_episode_steps=8)

    run = train(make, generations=1, out=tmp_path / "run", **SMALL | {"report": True})
    assert "data:image/gif" in (run.folder / "report.html").read_text()
    watched = phenogym.watch(run.champion, make, out=tmp_path / "a.gif")
    assert (watched.steps, watched.path.read_bytes()[:3]) == (8, b"GIF")
    with pytest.raises(InputError, match="Give it again"):
        phenogym.watch(run.folder)


def test_the_commands_take_classes_and_wrappers(tmp_path):
    code = ["--wrapper", f"{__name__}:Doubled", "--workers", 1]
    cli("train", f"{__name__}:Fixed", "mlp", "--generations", 1, "--out", "run", *code, cwd=tmp_path)
    assert "--env MODULE:NAME" in cli("evaluate", "run", cwd=tmp_path, code=2).stderr
    output = cli("evaluate", "run", "--env", f"{__name__}:Fixed", "--episodes", 1, *code, cwd=tmp_path).stdout
    assert f"return {phenogym.load_run(tmp_path / 'run').test.mean:.5g}" in output


def test_a_comparison_takes_classes_and_wrappers(tmp_path):
    envs = [Fixed, {"env": Fixed, "wrappers": [Doubled], "label": "doubled"}]
    arguments = {"seeds": 1, "steps": 1, "settings": FEW | {"population": 4}, "out": tmp_path, "workers": 2}
    for _ in range(2):  # the second time resumes
        plain, doubled = phenogym.compare(["neat"], envs, **arguments).results["runs"]
        assert (plain["env"], 2 * plain["test_return"]) == ("Fixed", doubled["test_return"])


def test_a_deterministic_environment_plays_one_episode_unless_it_is_wrapped(tmp_path):
    def steps(name, env, **arguments):
        settings = SMALL["settings"] | {"scale_observations": False} | arguments.pop("settings", {})
        return (
            train(env, generations=1, out=tmp_path / name, **SMALL | arguments | {"settings": settings}).history[0][
                "steps"
            ]
            // 3
        )

    assert steps("a", Fixed) == steps("b", Toy, settings={"deterministic": True}) == 6
    assert steps("c", Fixed, wrappers=[Doubled]) == 6 * 2 + 3
    with pytest.raises(AssertionError, match="declares that it is deterministic"):
        testing.check_env(type("Liar", (Toy,), {"metadata": Fixed.metadata}))


@pytest.mark.parametrize(
    ("env", "wrappers", "message"),
    [
        (Toy(), [], "a function that makes"),
        (lambda: 3, [], "no gymnasium.Env"),
        (lambda: 1 / 0, [], "ZeroDivisionError"),
        (Toy, [gym.wrappers.TimeLimit], "lambda env: Wrapper"),
        (Toy, [lambda env: None], "Have it return"),
        (Toy, ["Doubled"], "list of classes"),
    ],
)
def test_bad_environments_and_wrappers_are_named(env, wrappers, message):
    with pytest.raises(InputError, match=message):
        evaluate(np.zeros_like, env, wrappers=wrappers)


@pytest.mark.filterwarnings("ignore:.*is out of date")
def test_a_wrapper_under_a_new_id_has_the_preset_and_a_second_version_stands_apart(monkeypatch):
    first = gym.spec(QUADRUPED)
    for spec in (
        EnvSpec("Mine-v0", lambda: gym.Wrapper(gym.make(QUADRUPED))),
        EnvSpec("Stacked-v0", lambda: stacked(gym.make(QUADRUPED))),
        EnvSpec("phenogym/Quadruped-v7", first.entry_point),
    ):
        monkeypatch.setitem(gym.registry, spec.id, spec)
    configs = [config_for(Task.resolve(env), "neat", {}) for env in (QUADRUPED, "Mine-v0", "Stacked-v0", spec.id)]
    assert [config.provenance.preset for config in configs] == ["Quadruped-v1 [neat]"] * 2 + ["general [neat]"] * 2
    assert configs[0].settings == configs[1].settings != configs[3].settings
    assert variants_of(QUADRUPED) == [QUADRUPED] and variants_of(spec.id) == [spec.id]
