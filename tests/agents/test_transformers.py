import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box

import phenogym
from phenogym.agents import agent_type
from phenogym.genomes.vectors import Vectors
from phenogym.interface import Interface
from phenogym.tasks.task import Task
from phenogym.wrappers import HideInputs
from tests.helpers import SWINGUP, config_for, plain_loop


def made(name, inputs, outputs, spread, **settings):
    """Three networks, with the genes of the second; and its actions for some steps."""
    kind, rng = agent_type(name), np.random.default_rng(0)
    agent = kind(kind.Settings.parse(settings), Interface(Box(-9, 9, (inputs,)), Box(-1, 1, (outputs,))))
    genes, seen = rng.normal(0, spread, (3, agent.size)).astype(np.float32), rng.normal(size=(9, inputs))
    networks = agent.networks(Vectors(genes))
    networks.reset(np.array([2, 1]))
    acted = [2 * networks.activate(np.arange(2), np.float32([-row, row]))[1] - 1 for row in seen]
    return iter(genes[1]), torch.tensor(seen, dtype=torch.float32), np.array(acted)


def take(genes, *shape):
    return torch.tensor(np.fromiter(genes, np.float32, int(np.prod(shape)))).reshape(shape)


def positions(count, size):
    waves = (np.sin, np.cos)
    return torch.tensor(
        [[waves[j % 2](i / 10_000 ** (2 * (j // 2) / size)) for j in range(size)] for i in range(count)]
    ).float()


@pytest.mark.parametrize(
    ("window", "size", "heads", "inner", "blocks"), [(4, 8, 2, 16, 1), (5, 18, 3, 7, 3), (1, 3, 1, 40, 2)]
)
def test_the_transformer_is_pytorchs_encoder(window, size, heads, inner, blocks):
    settings = {"window": window, "token_size": size, "heads": heads, "feedforward": inner, "blocks": blocks}
    genes, seen, acted = made("transformer", 3, 2, 0.3, **settings)
    bias, embedding = take(genes, size), take(genes, size, 3)
    layers = [torch.nn.TransformerEncoderLayer(size, heads, inner, 0) for _ in range(blocks)]
    for layer in layers:
        dense = ("self_attn.in_proj_", "self_attn.out_proj.", "linear1.", "linear2.", "norm1.", "norm2.")
        for name in (part + kind for part in dense for kind in ("bias", "weight")):
            parameter = layer.get_parameter(name).requires_grad_(False)
            parameter[:] = take(genes, *parameter.shape) + (name.startswith("norm") and name.endswith("weight"))
    last_bias, last = take(genes, 2), take(genes, 2, size)
    for step, action in enumerate(acted):
        newest_first = seen[: step + 1].flip(0)[:window]
        tokens = torch.nn.Sequential(*layers)(newest_first @ embedding.T + bias + positions(len(newest_first), size))
        np.testing.assert_allclose(action, torch.tanh(last @ tokens[0] + last_bias), atol=1e-4)
    assert not list(genes)


@pytest.mark.parametrize(
    ("inputs", "outputs", "units", "queries", "keys"), [(5, 1, 8, 16, 32), (3, 18, 19, 35, 2), (1, 2, 1, 1, 1)]
)
def test_sensory_attention_is_the_published_layer(inputs, outputs, units, queries, keys):
    settings = {"hidden": units, "queries": queries, "key_size": keys, "evolved_inputs": 2}
    genes, seen, acted = made("sensory-attention", inputs, outputs, 0.4, **settings)
    lstm = torch.nn.LSTMCell(1 + outputs, units).requires_grad_(False)
    for parameter in lstm.parameters():
        parameter[:] = take(genes, *parameter.shape)
    asking, keying, last, bias = (
        take(genes, keys, units),
        take(genes, keys, units),
        take(genes, outputs, queries),
        take(genes, outputs),
    )
    state, action = None, torch.zeros(outputs)
    for row, ours in zip(seen, acted, strict=True):
        state = lstm(torch.hstack([row[:, None], action.expand(inputs, -1)]), state)
        attention = torch.tanh(positions(queries, units) @ asking.T @ keying @ state[0].T)
        action = torch.tanh(last @ torch.tanh(attention @ row * 2 / inputs) + bias)
        np.testing.assert_allclose(ours, action, atol=2e-4)
    assert not list(genes)


def test_sensory_attention_has_the_authors_913_weights_and_takes_any_inputs(tmp_path):
    weights = np.random.default_rng(0).normal(size=913)
    policy = phenogym.policy_from_weights(weights, SWINGUP, "sensory-attention", settings={"key_size": 32})
    scores = {
        inputs: phenogym.evaluate(policy, SWINGUP, 5, env_kwargs={"inputs": inputs, "max_episode_steps": 15}).returns
        for inputs in ("plain", "shuffled", "duplicated", "noisy")
    }
    np.testing.assert_allclose([scores["shuffled"], scores["duplicated"]], [scores["plain"]] * 2, atol=1e-3)
    assert (scores["noisy"] != scores["plain"]).all()
    phenogym.requery(policy, {"inputs": "noisy"}).save(tmp_path / "ten.npz")
    played = plain_loop(
        phenogym.load_policy(tmp_path / "ten.npz"), SWINGUP, range(5), inputs="noisy", max_episode_steps=15
    )
    assert played[0] == scores["noisy"].tolist()
    with pytest.raises(phenogym.InputError, match="sensory-attention, can take other inputs"):
        phenogym.evaluate(phenogym.Population("mlp", SWINGUP).ask()[0], SWINGUP, env_kwargs={"inputs": "noisy"})


def test_scaled_inputs_may_still_come_in_any_order():
    policy, seen = phenogym.Population("sensory-attention", "Pendulum-v1").ask()[0], np.float32([[0.3, -0.9, 5]] * 4)
    assert policy.agent.scaling
    np.testing.assert_allclose(policy(seen), policy(seen[:, ::-1]), atol=1e-5)


def test_heads_must_divide_a_token():
    with pytest.raises(phenogym.InputError, match="3 heads cannot share"):
        phenogym.Population("transformer", SWINGUP, settings={"heads": 3})


def test_hiding_inputs():
    whole, hidden = gym.make("CartPole-v1"), HideInputs(gym.make("CartPole-v1"), [1, 3])
    np.testing.assert_array_equal(hidden.reset(seed=0)[0], whole.reset(seed=0)[0][::2])
    assert hidden.observation_space.contains(hidden.step(0)[0])
    for places in ([4], [0, 1, 2, 3], [0.5]):
        with pytest.raises(phenogym.InputError, match="Bad places"):
            HideInputs(whole, places)


@pytest.mark.parametrize(
    ("options", "settings", "holds"),
    [
        ({"inputs": "noisy"}, {}, True),
        ({}, {"steps": 5e9}, True),
        ({}, {"steps": 1e6}, False),
        ({}, {"generations": 10}, False),
        ({"max_episode_steps": 50}, {}, False),
    ],
)
def test_a_presets_curriculum_gives_way_to_what_the_user_chose(options, settings, holds):
    config = config_for(Task.resolve(SWINGUP, options), "sensory-attention", settings)
    assert bool(config.training.curriculum) == holds
