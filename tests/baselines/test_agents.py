import subprocess
import sys
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize, VecTransposeImage

import phenogym
from phenogym.baselines import from_sb3, make_vec_env
from phenogym.baselines.layers import Held
from phenogym.baselines.training_envs import TrainingEnvs
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.tasks.task import Task
from tests.helpers import FORAGING, MAZE, NOISY, RACING, WALK, make_agent, plain_loop, small


@pytest.mark.parametrize(
    ("name", "env_id", "settings"),
    [
        ("ppo", MAZE, {}),
        ("ppo", "CartPole-v1", {"normalise": False, "hidden": []}),
        ("ppo", RACING, {"shrink": 2}),
        ("recurrent-ppo", MAZE, {}),
        ("sac", "Pendulum-v1", {}),
        ("dqn", "CartPole-v1", {"hidden": [16, 20], "learning_rate": 1e-4, "horizon": 64}),
    ],
)
def test_the_stored_network_acts_as_sb3s_does(name, env_id, settings):
    agent, task = make_agent(name, env_id, **small(name) | {"learning_rate": 0.01} | settings), Task.resolve(env_id)
    learner = agent.learner(task, 0)
    learner.learn(1, 0)
    ours, theirs = EvolvedPolicy(name, agent, learner.genome(), env_id, {}), from_sb3(learner.model)
    space, actions = task.interface.observation_space, []
    for seen in np.random.default_rng(0).normal(0, 2, (40, *space.shape)):
        seen = (seen * 60 + 128).clip(0, 255).astype(np.uint8) if space.dtype == np.uint8 else seen.astype("f4")
        actions.append(ours.act(seen))
        expected = agent.from_training(np.array([theirs.act(agent.encode([seen])[0])]))[0]
        np.testing.assert_allclose(actions[-1], expected, atol=1e-4)
    assert np.ptp(actions) > 0


@pytest.mark.parametrize("env_id", [FORAGING, "CartPole-v1"])
def test_held_actions_and_peaks_are_alike_in_training_and_in_play(env_id):
    peaks = [0, 2, 3] if env_id == "CartPole-v1" else [1, 10, 11]
    agent = make_agent("ppo", env_id, **small("ppo") | {"n_envs": 1, "repeat": 3, "peaks": peaks})
    action = np.array([[-1, 1, 0]], np.float32) if env_id == FORAGING else np.array([1])
    envs, thoughts = TrainingEnvs(agent, Task.resolve(env_id)), []
    envs.seed(0)
    trained_on = [envs.reset()[0]] + [envs.step(action)[0][0] for _ in range(100 if env_id == FORAGING else 2)]
    inner = SimpleNamespace(reset=lambda _: None, activate=lambda _, inputs: thoughts.append(inputs[0]))
    held, lane, last = Held(inner, 3, peaks), np.arange(1), []
    held.reset(lane)
    with gym.make(env_id) as env:
        seen, _ = env.reset(seed=0)
        while len(thoughts) < len(trained_on):
            held.activate(lane, seen[None])
            last, seen = [*last, seen], env.step(agent.from_training(action)[0])[0]
    np.testing.assert_array_equal(thoughts, trained_on)
    assert (np.array(thoughts) != last[::3]).any()


@pytest.mark.parametrize("env_id", ["phenogym/Conditioning-v0", "CartPole-v1"])
def test_the_last_action_is_shown_alike_in_training_and_in_play(env_id):
    settings = {"n_envs": 1, "last_action": True, "repeat": 2, "peaks": [1]}
    agent = make_agent("recurrent-ppo", env_id, **small("recurrent-ppo") | settings)
    learner = agent.learner(Task.resolve(env_id), 0)
    learner.learn(1, 0)
    for number, weights in enumerate(learner.model.policy.parameters()):  # so that every input sways it
        weights.data.normal_(0, weights.ndim - 1, generator=torch.Generator().manual_seed(number))
    ours, envs = EvolvedPolicy("recurrent-ppo", agent, learner.genome(), env_id, {}), learner.model.get_env()
    envs.training, played = False, []
    for seed in range(8):
        envs.seed(seed)
        seen, state, done, actions = envs.reset(), None, [False], []
        while not done[0]:
            action, state = learner.model.predict(seen, state, deterministic=True)
            seen, _, done, _ = envs.step(action)
            recalled = envs.get_original_obs()[0, -agent.recalled :]
            assert np.flatnonzero(recalled).tolist() == ([] if done[0] else action.tolist())
            actions += [action[0]] * 2
        ours.reset()
        with gym.make(env_id) as env:
            seen, _ = env.reset(seed=seed)
            for action in actions[:-1]:
                assert ours.act(seen) == action
                seen = env.step(action)[0]
        played += actions
    assert np.ptp(played) > 0


def test_the_last_action_needs_discrete_actions():
    with pytest.raises(phenogym.InputError, match="last_action needs Discrete"):
        make_agent("recurrent-ppo", "Pendulum-v1", last_action=True)


def test_a_saved_baseline_scores_as_logged_with_no_pytorch(tmp_path):
    settings = small("ppo") | {"repeat": 3, "test_episodes": 3, "validation_episodes": 2}
    before = torch.get_rng_state(), torch.get_num_threads()
    run = phenogym.train(MAZE, "ppo", steps=100, settings=settings, env_kwargs=NOISY, out=tmp_path, report=False)
    assert (before[0] == torch.get_rng_state()).all() and before[1] == torch.get_num_threads()
    code = "import sys, phenogym; sys.modules['torch'] = None; p = phenogym.load_policy(sys.argv[1]); "
    code += "print(phenogym.evaluate(p, p.env_id, 3, env_kwargs=p.env_kwargs).mean)"
    assert float(subprocess.check_output([sys.executable, "-c", code, tmp_path])) == run.test.mean


def test_a_users_model_may_normalise_transposed_images():
    plain = make_vec_env(RACING, seed=0)
    assert plain.metadata["render_fps"] == gym.make(RACING).metadata["render_fps"]
    envs = VecNormalize(VecTransposeImage(plain))
    model = PPO("CnnPolicy", envs, n_steps=8, batch_size=8, n_epochs=1, policy_kwargs={"normalize_images": False})
    policy, seen = from_sb3(model.learn(8)), plain.reset()[0]
    expected = model.predict(envs.normalize_obs(seen.transpose(2, 0, 1)), deterministic=True)[0]
    np.testing.assert_allclose(policy.act(seen), expected, atol=1e-6)


def test_a_users_model_keeps_its_normalisation_and_memory_in_workers():
    envs = VecNormalize(make_vec_env(MAZE, 2, seed=0))
    model = RecurrentPPO("MlpLstmPolicy", envs, n_steps=16, batch_size=32, n_epochs=1, learning_rate=0.05, seed=0)
    policy, options = from_sb3(model.learn(32)), NOISY | {"max_episode_steps": 30}
    with gym.make(MAZE, **options) as env:
        (seen, _), state, total = env.reset(seed=1), None, 0
        for _ in range(30):
            action, state = model.predict(envs.normalize_obs(seen), state, deterministic=True)
            seen, reward, *_ = env.step(action)
            total += reward
    model.learn(32)
    assert plain_loop(policy, MAZE, [0, 1], **options)[0][1] == total != 0
    assert phenogym.evaluate(policy, MAZE, 2, workers=2, env_kwargs=options).returns[1] == pytest.approx(total)


@pytest.mark.parametrize(
    ("name", "env_id", "settings", "message"),
    [
        ("ppo", MAZE, {"horizon": 100, "n_steps": 64}, "multiple of n_steps"),
        ("sac", RACING, {"shrink": 1, "buffer_size": 100_000}, r"5\.5 GB"),
        ("ppo", MAZE, {"population": 5}, "Unknown setting"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, name, env_id, settings, message):
    with pytest.raises(phenogym.InputError, match=message):
        phenogym.train(env_id, name, settings=settings, out=tmp_path)


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [
        ("stable_baselines3", "rl", {"agent": "ppo"}),
        ("distributed", "cluster", {"scheduler": "tcp://127.0.0.1:1"}),
        ("tensorboard", "tensorboard", {"settings": {"tensorboard": True}}),
    ],
)
def test_a_missing_extra_gives_its_command(tmp_path, monkeypatch, module, extra, arguments):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(phenogym.InputError, match=rf'pip install "phenogym\[{extra}\]"'):
        phenogym.train(MAZE, out=tmp_path, **arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("starts_later", [False, True])
def test_our_pass_over_sequences_gives_what_sb3s_does(starts_later):
    from phenogym.baselines.sequences import RecurrentActorCriticPolicy, process_sequence

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        lstm, features, states = torch.nn.LSTM(3, 4), torch.randn(3 * 5, 3), tuple(torch.randn(2, 1, 3, 4))
    starts = torch.zeros(3, 5)
    starts[1, 0], starts[2, 3] = 1, starts_later
    ours, theirs = (
        process(features, states, starts.ravel(), lstm)
        for process in (process_sequence, RecurrentActorCriticPolicy._process_sequence)
    )
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(
    ("seen", "actions"),
    [(Box(-9, 9, (3,)), Box(-9, 9, (2,))), (Box(0, 9, (2, 3, 4), np.uint8), Discrete(4))],
)
def test_our_minibatches_are_sb3s(seen, actions):
    from phenogym.baselines.sequences import RecurrentRolloutBuffer, minibatch

    rng, buffer = np.random.default_rng(0), RecurrentRolloutBuffer(7, seen, actions, (7, 1, 3, 5), "cpu", n_envs=3)
    for stored in vars(buffer).values():
        if isinstance(stored, np.ndarray):
            stored[:] = rng.uniform(1, 9, stored.shape)
    buffer.episode_starts[:], buffer.full = rng.random((7, 3)) < 0.2, True
    next(buffer.get())  # which lays the steps out lane by lane
    changes = (np.arange(21) % 7 == 0)[:, None]
    for indices in (np.arange(21), np.arange(17, 29) % 21, np.array([4])):
        ours, theirs = minibatch(buffer, indices, changes), buffer._get_samples(indices, changes)
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def test_a_baseline_plays_a_last_batch_that_is_not_full(tmp_path):
    settings = small("ppo") | {"repeat": 2, "peaks": [0], "validation_episodes": 1, "test_episodes": 18}
    options = {"random_direction": True, "max_episode_steps": 3}  # it has 16 lanes
    run = phenogym.train(WALK, "ppo", generations=1, settings=settings, env_kwargs=options, out=tmp_path, report=False)
    assert run.test.returns[16:].tolist() == plain_loop(run.champion, WALK, [16, 17], **options)[0]


@pytest.mark.parametrize(
    ("horizon", "limit", "steps", "episodes"),
    [("auto", 1_024, 1_024, 1), ("auto", 1_500, 2_048, 1), ("auto", 10**6, 3_072, 0), (1_024, 1_500, 1_024, 0)],
)
def test_by_default_a_baseline_trains_on_the_end_of_a_long_episode(monkeypatch, horizon, limit, steps, episodes):
    monkeypatch.setattr("phenogym.baselines.learner.MOST_STRETCHES", 3)
    agent = make_agent("ppo", "Pendulum-v1", n_envs=1, n_epochs=1, hidden=[], horizon=horizon)
    learner = agent.learner(Task.resolve("Pendulum-v1", {"max_episode_steps": limit}), 0)
    for generation in (1, 2):
        experience = learner.learn(generation, 0)
        assert (experience.steps, len(experience.returns)) == (steps, episodes)
