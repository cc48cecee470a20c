import sys

import gymnasium as gym
import numpy as np
import onnx
import onnxruntime
import pytest

import phenogym
from phenogym.genomes.graphs.functions import FUNCTIONS
from phenogym.policies.evolved import EvolvedPolicy
from tests.agents.test_substrates import SHEETS
from tests.helpers import BOXES, FORAGING, MAZE, QUADRUPED, drift, make_agent

GROWING = {"add_node": 0.5, "add_link": 0.9, "population": 10}


def assert_alike(policy, folder):
    """Along the policy's own episode. Returns whether the model has state."""
    policy.to_onnx(folder / "policy.onnx")
    onnx.checker.check_model(folder / "policy.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "policy.onnx")
    state = {entry.name: np.zeros((2, entry.shape[1]), np.float32) for entry in session.get_inputs()[1:]}
    with gym.make(policy.env_id) as env:
        observation, _ = env.reset(seed=0)
        policy.reset()
        for _ in range(30):
            actions, *kept = session.run(None, {"observation": np.stack([observation, 0 * observation]), **state})
            state = dict(zip(state, kept, strict=True))
            action = policy.act(observation)
            np.testing.assert_allclose(actions[0], action, rtol=0, atol=1e-5)
            observation, *_ = env.step(action)
    return bool(state)


@pytest.mark.parametrize(
    ("name", "env_id", "settings", "remembers"),
    [
        ("neat", MAZE, GROWING, False),
        ("neat-recurrent", FORAGING, GROWING, True),
        ("neat", MAZE, GROWING | {"activations": FUNCTIONS, "add_node": 1.0}, False),
        ("neat", "Acrobot-v1", GROWING, False),
        ("hyperneat", BOXES, {"population": 4}, False),
        ("hyperneat-leo", QUADRUPED, {"population": 4, "activation": "signed"}, False),
        ("ft-neat", MAZE, {"population": 4, "weight_spread": 0.2}, True),
        ("hyperneat", MAZE, {"population": 4, "substrate": SHEETS}, True),
        ("hybrid", QUADRUPED, {"population": 4, "switch": 10}, False),
        ("dct", QUADRUPED, {"population": 4}, False),
        ("hypernetwork", MAZE, {"population": 4}, False),
        ("mlp", "Pendulum-v1", {"sigma": 0.5}, False),
        ("rnn", "MountainCar-v0", {"sigma": 0.2, "signed_choice": True}, True),
        ("lstm", QUADRUPED, {"sigma": 0.3}, True),
    ],
)
def test_exports_match(tmp_path, name, env_id, settings, remembers):
    agent = make_agent(name, env_id, **settings)
    genomes = drift(agent.search(0), 20)
    policies = [EvolvedPolicy(name, agent, genomes.take([place]), env_id, {}) for place in range(3)]
    assert any([assert_alike(policy, tmp_path) for policy in policies]) == remembers  # noqa: C419 (all must run)


@pytest.mark.parametrize("name", ["maze-neat", "maze-es-hyperneat", "foraging-recurrent", "quadruped-v1-hyperneat"])
def test_champions_match(tmp_path, name):
    assert_alike(phenogym.load_policy(f"zoo:{name}"), tmp_path)


@pytest.mark.parametrize("name", ["foraging-hebbian", "racing-attention", "racing-cnn"])
def test_other_kinds_say_so(tmp_path, name):
    with pytest.raises(phenogym.InputError, match="cannot be exported to ONNX"):
        phenogym.load_policy(f"zoo:{name}").to_onnx(tmp_path / "policy.onnx")
    assert not list(tmp_path.iterdir())


def test_without_the_extra_the_error_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(phenogym.InputError, match=r'pip install "phenogym\[onnx\]"'):
        phenogym.load_policy("zoo:maze-neat").to_onnx(tmp_path / "policy.onnx")
