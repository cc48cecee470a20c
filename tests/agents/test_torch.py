"""In and out of PyTorch, and between ``mlp`` and ``ppo``."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch import nn

import phenogym
from phenogym import Examples, InputError
from phenogym.plugins import VectorAgent, register_agent, torch_agent
from phenogym.policies.starts import Start
from phenogym.testing import check_agent
from tests.agents.test_contract import FEW
from tests.helpers import MAZE, small

ROWS = np.random.default_rng(0).standard_normal((60, 3))


def dense(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 8), nn.ReLU(), nn.Dropout(), nn.Linear(8, outputs))


class Passing(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.cell, self.head = nn.GRUCell(inputs, 4), nn.Linear(4, outputs)

    def forward(self, inputs, state):
        state = self.cell(inputs, state)
        return self.head(state), state


class Keeping(Passing):
    state = None

    def forward(self, inputs):
        outputs, self.state = super().forward(inputs, self.state)
        return outputs


def trained(env, agent, out, **more):
    settings = FEW | more.pop("settings", {})
    return phenogym.train(env, agent, settings=settings, out=out, **{"generations": 2, "report": False} | more)


def test_a_module_learns_a_task_and_leaves_the_global_generator_alone(tmp_path):
    before = torch.get_rng_state()
    run = trained(
        "CartPole-v1",
        torch_agent(dense),
        tmp_path,
        generations=25,
        settings={"target": 195},
        env_kwargs={"max_episode_steps": 200},
    )
    assert run.solved and torch.equal(before, torch.get_rng_state())
    register_agent(torch_agent(dense))
    assert np.array_equal(phenogym.load_policy(tmp_path).genes, run.champion.genes)


@pytest.mark.parametrize("make", [Passing, Keeping, nn.LSTM, nn.LSTMCell, nn.GRUCell])
def test_a_recurrent_module_remembers_within_an_episode_alone(make):
    net = phenogym.Population(torch_agent(make), inputs=3, outputs=2, size=4).ask()[0]
    module = make(3, 2)
    nn.utils.vector_to_parameters(torch.tensor(net.genes), module.parameters())
    wanted, state = [], None
    for row in torch.tensor(ROWS[:5, None], dtype=torch.float32):
        given = module(row) if make is Keeping else module(row, state)
        outputs, state = {nn.LSTMCell: (given[0], given), nn.GRUCell: (given, given), Keeping: (given, None)}.get(
            make, given
        )
        wanted.append(outputs.detach().numpy()[0])
    assert net(np.stack([ROWS[:5]] * 2)) == pytest.approx(np.stack([wanted] * 2), abs=1e-6)
    for _ in range(2):
        net.reset()
        assert np.array([net.act(row) for row in ROWS[:5]]) == pytest.approx(np.array(wanted), abs=1e-6)


def test_a_module_keeps_every_agents_promises():
    check_agent(torch_agent(Passing), "Pendulum-v1", {"population": 4})


def test_frozen_parameters_stay_and_the_search_begins_at_the_others():
    module = dense(3, 1)
    module[0].requires_grad_(False)
    population = phenogym.Population(torch_agent(lambda *_: module), inputs=3, outputs=1)
    assert np.array_equal(population.centre().genes(), nn.utils.parameters_to_vector(module[3].parameters()).detach())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (nn.Linear(3, 1), "a function of"), (lambda *_: 3, "Have it return"), (lambda *_: nn.Tanh(), "no parameters"),
        (lambda *_: nn.Linear(3, 5), r"gave \(1, 5\)"), (lambda *_: nn.Linear(7, 1), r"tensor of \(1, 3\)"),
    ],
)  # fmt: skip
def test_a_module_that_does_not_fit_is_named(make, message):
    with pytest.raises(InputError, match=message):
        phenogym.Population(torch_agent(make), inputs=3, outputs=1)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Pendulum-v1", MAZE])
@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("mlp", {"hidden": [7, 5, 3]}),
        ("mlp", {"activation": "relu", "squash": False}),
        ("linear", {}),
        ("dct", {}),
        (torch_agent(dense), {}),
    ],
)
def test_to_torch_is_equal(tmp_path, env_id, agent, settings):
    options = {"max_episode_steps": 20}
    policy = trained(env_id, agent, tmp_path, population=4, settings=settings, env_kwargs=options).champion
    rows = np.random.default_rng(0).standard_normal((30, *gym.make(env_id).observation_space.shape), np.float32)
    module = policy.to_torch()
    assert module(torch.tensor(rows)).detach().numpy() == pytest.approx(policy(rows), abs=2e-5)
    assert module(torch.tensor(rows[0])).detach().numpy() == pytest.approx(policy.act(rows[0]), abs=2e-5)
    assert sum(one.numel() for one in module.parameters()) >= len(policy.genes)


@pytest.mark.parametrize("agent", ["mlp", torch_agent(dense)], ids=["mlp", "a module"])
def test_a_module_of_a_table_answers_in_its_units(tmp_path, agent):
    table = ROWS * 50 + 1e9
    for name, targets in {
        "numbers": 7e4 + 1e3 * ROWS[:, 0],
        "two": ROWS[:, 0] > 0,
        "three": ROWS.argmax(axis=1),
    }.items():
        net = phenogym.evolve(
            Examples(table, targets), agent=agent, generations=3, out=tmp_path / name, report=False
        ).champion
        wanted = net.probabilities(table) if net.classes else net(table)
        assert net.to_torch()(torch.tensor(table)).detach().numpy() == pytest.approx(wanted, rel=1e-4)


def test_a_module_comes_in_whole_and_never_flat():
    for module in (
        dense(3, 1).eval(),
        nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1, bias=False), nn.Tanh()),
    ):
        policy, rows = phenogym.policy_from_weights(module, "Pendulum-v1", "mlp"), torch.tensor(ROWS).float()
        assert policy(ROWS) == pytest.approx(2 * module(rows).clamp(-1, 1).detach().numpy(), abs=1e-5)
    for flat in (nn.utils.parameters_to_vector(module.parameters()), module.state_dict(), module.parameters()):
        with pytest.raises(InputError, match="the module itself"):
            phenogym.policy_from_weights(flat, "Pendulum-v1", "mlp")
    with pytest.raises(InputError, match="torch_agent"):
        phenogym.policy_from_weights(
            nn.Sequential(nn.Linear(3, 4), nn.Sigmoid(), nn.Linear(4, 1)), "Pendulum-v1", "mlp"
        )


class Clock(gym.Env):
    """Pays for saying whether a timestamp is late."""

    observation_space, action_space = spaces.Box(0, 2e9, (1,), np.float64), spaces.Box(-np.inf, np.inf, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.late = self.np_random.uniform(-10, 10, 1)
        return self.late + 1.7e9, {}

    def step(self, action):
        reward = float(np.tanh(action[0]) * np.sign(self.late[0]))
        self.late = self.np_random.uniform(-10, 10, 1)
        return self.late + 1.7e9, reward, False, False, {}


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1", "FrozenLake-v1", MAZE, Clock])
@pytest.mark.parametrize(("first", "second"), [("mlp", "ppo"), ("ppo", "mlp")])
def test_start_from_goes_both_ways(tmp_path, env, first, second):
    options = {"env_kwargs": {"max_episode_steps": 30}}
    old = trained(
        env,
        first,
        tmp_path / "a",
        settings=small(first) | {"hidden": [6, 5]} | ({"repeat": 1, "peaks": []} if first == "ppo" else {}),
        **options,
    )
    budget = {name: value for name, value in small(second).items() if name != "hidden"}
    new = trained(env, second, tmp_path / "b", generations=1, start_from=old.folder, settings=budget, **options)
    begun = Start.load(tmp_path / "b/start.npz").members.policy(0)
    assert begun.name == second and new.champion.agent.settings.hidden == (6, 5)
    assert phenogym.evaluate(begun, env, 2, **options).mean == pytest.approx(old.test.mean, abs=0.01)
    assert len(phenogym.resume(new.folder, generations=2, report=False, env=env if env is Clock else None).history) == 2


def test_other_pairs_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="only mlp and ppo"):
        trained(MAZE, "ppo", tmp_path, start_from="zoo:maze-neat")


@pytest.mark.parametrize("agent", ["neat", "mlp", "ppo"])
def test_an_observation_far_from_zero_keeps_its_digits(tmp_path, agent):
    settings = {"n_envs": 4, "horizon": 128, "n_steps": 64, "learning_rate": 0.01} if agent == "ppo" else {}
    trained(Clock, agent, tmp_path, generations=8, settings=settings, env_kwargs={"max_episode_steps": 20})
    assert phenogym.evaluate(phenogym.load_policy(tmp_path), Clock, 10, env_kwargs={"max_episode_steps": 20}).mean > 12


class Together(VectorAgent):
    size = 27

    def batched_network(self, genes):
        weights = genes.reshape(-1, 9, 3)
        return lambda inputs: (np.tanh(np.einsum("ni,nio->no", inputs, weights)) + 1) / 2


class Apart(Together):
    batched_network = VectorAgent.batched_network

    def network(self, genes):
        together = Together.batched_network(self, genes[None])
        return lambda inputs: together(inputs[None])


def test_a_batched_plug_in_runs_as_one_at_a_time_does(tmp_path):
    runs = [trained(MAZE, kind, tmp_path / kind.__name__, population=6) for kind in (Together, Apart)]
    assert runs[0].history == runs[1].history and runs[0].test.mean > 0
    with pytest.raises(InputError, match="lacks network or batched_network"):
        phenogym.Population(type("Neither", (VectorAgent,), {"size": 1}), MAZE)


def test_a_trained_module_keeps_its_units_and_another_module_cannot_load_its_file(tmp_path):
    module, table = nn.Linear(3, 1), ROWS * 20 + 100
    examples = Examples(table, module(torch.tensor(table).float()).detach().numpy()[:, 0])
    run = phenogym.evolve(examples, agent=torch_agent(lambda *_: module), generations=1, out=tmp_path, report=False)
    net = run.champion.with_genes(nn.utils.parameters_to_vector(module.parameters()).detach().numpy())
    assert examples(net) > -1e-6 and net.to_torch()(torch.tensor(table)).detach().numpy() == pytest.approx(
        net(table), abs=1e-3
    )
    register_agent(torch_agent(lambda *_: nn.Sequential(nn.Linear(3, 1), nn.Tanh())))
    with pytest.raises(InputError, match="another agent called 'torch'"):
        phenogym.load_policy(tmp_path)


def test_a_last_sigmoid_spans_the_actions_and_rows_never_mix():
    class Reading(nn.Module):
        def __init__(self, inputs, outputs):
            super().__init__()
            self.lstm = nn.LSTM(inputs, outputs)

        def forward(self, rows):
            return self.lstm(rows)[0].sigmoid()

    net = phenogym.Population(torch_agent(Reading), "Pendulum-v1", settings={"scale_observations": False}).ask()[0]
    assert net(ROWS)[5] == pytest.approx(net(ROWS[5]), abs=1e-6)
    assert net(ROWS[5]) == pytest.approx(4 * net.to_torch()[1](torch.tensor(ROWS[5:6]).float()).item() - 2, abs=1e-5)
