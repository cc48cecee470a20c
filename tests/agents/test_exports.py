import runpy
import sys

import gymnasium as gym
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import phenogym
from phenogym.genomes.graphs.functions import FUNCTIONS, NEAT_PYTHONS
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.onnx import OnnxPolicy
from tests.agents.test_substrates import SHEETS
from tests.helpers import BOXES, FORAGING, MAZE, QUADRUPED, drift, make_agent

GROWING = {"add_node": 0.5, "add_link": 0.9, "population": 10}


def assert_alike(policy, folder):
    """Along the policy's own episode. Returns whether the model has state."""
    policy.to_onnx(folder / "policy.onnx")
    onnx.checker.check_model(folder / "policy.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "policy.onnx")
    state = {entry.name: np.zeros((2, entry.shape[1]), np.float32) for entry in session.get_inputs()[1:]}
    policy.to_python(folder / "policy.py")
    source = runpy.run_path(str(folder / "policy.py"))
    assert ("reset" in source) == bool(state) and "phenogym" not in (folder / "policy.py").read_text().split("\n", 1)[1]
    with gym.make(policy.env_id) as env:
        observation, _ = env.reset(seed=0)
        policy.reset()
        for _ in range(30):
            actions, *kept = session.run(None, {"observation": np.stack([observation, 0 * observation]), **state})
            state = dict(zip(state, kept, strict=True))
            action = policy.act(observation)
            np.testing.assert_allclose(actions[0], action, rtol=0, atol=1e-5)
            np.testing.assert_allclose(source["act"](observation), action, rtol=0, atol=1e-4)
            observation, *_ = env.step(action)
    return bool(state)


@pytest.mark.parametrize(
    ("name", "env_id", "settings", "remembers"),
    [
        ("neat", MAZE, GROWING, False),
        ("neat-recurrent", FORAGING, GROWING, True),
        ("neat", MAZE, GROWING | {"activations": FUNCTIONS, "add_node": 1.0}, False),
        ("neat", MAZE, GROWING | {"activations": NEAT_PYTHONS, "add_node": 1.0, "weight_power": 0.1}, False),
        ("neat", "Pendulum-v1", GROWING | {"output_activation": "linear"}, False),
        ("mlp", MAZE, {"hidden": [5, 1, 4], "activation": "relu", "squash": False}, False),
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
    with pytest.raises(phenogym.InputError, match="cannot be exported"):
        phenogym.load_policy(f"zoo:{name}").to_onnx(tmp_path / "policy.onnx")
    assert not list(tmp_path.iterdir())


def test_without_the_extra_the_error_gives_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(phenogym.InputError, match=r'pip install "phenogym\[onnx\]"'):
        phenogym.load_policy("zoo:maze-neat").to_onnx(tmp_path / "policy.onnx")


@pytest.mark.parametrize("agent", ["neat", "hyperneat", "mlp"])
def test_a_network_for_a_table_is_exported_with_its_units_and_labels(tmp_path, agent):
    rows = np.random.default_rng(0).standard_normal((40, 3))
    table = pd.DataFrame(rows * [1, 50, 5] + [0, 300, 1.7e9], columns=["a", 'b"""', "c"])
    labels = np.array(["x", "it's", "z"])[rows.argmax(axis=1)]
    for name, targets in {"numbers": 7e4 + 1e3 * rows[:, 2], "two": 2 + 2 * (rows[:, 0] > 0), "three": labels}.items():
        examples = phenogym.Examples(table, targets)
        net = phenogym.evolve(examples, agent=agent, generations=5, out=tmp_path / name, report=False).champion
        net.to_python(tmp_path / "net.py")
        net.to_onnx(tmp_path / "net.onnx")
        wanted = net(table).tolist() if net.classes else pytest.approx(net(table), rel=1e-5)
        assert runpy.run_path(str(tmp_path / "net.py"))["predict"](table[table.columns[::-1]]).tolist() == wanted
        session = onnxruntime.InferenceSession(tmp_path / "net.onnx")
        assert session.run(None, {"observation": table.to_numpy()})[0].tolist() == wanted


@pytest.mark.parametrize("name", ["maze-neat", "maze-es-hyperneat", "maze-novelty", "foraging-recurrent"])
def test_the_zoos_champions_survive_export(tmp_path, name):
    policy = phenogym.load_policy(f"zoo:{name}")
    policy.to_onnx(tmp_path / "policy.onnx")
    ours, exported = (
        phenogym.evaluate(one, policy.env_id, 1) for one in (policy, OnnxPolicy(tmp_path / "policy.onnx"))
    )
    assert exported.mean == pytest.approx(ours.mean, rel=0.02)
