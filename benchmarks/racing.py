"""Racing against CarRacing-v3 and EnvPool's port of it, and AttentionAgent against the same arithmetic in PyTorch."""

from typing import Any

import envpool
import gymnasium as gym
import numpy as np
import torch

import phenogym
from benchmarks.measure import median_seconds, row, timed

OURS, PEER = "phenogym/CarRacing-v0", "CarRacing-v3"
STEPS, LANES = 500, 8


class TorchAgent:
    def __init__(self, weights: np.ndarray) -> None:
        self.query, self.key = torch.nn.Linear(147, 4), torch.nn.Linear(147, 4)
        self.lstm, self.output = torch.nn.LSTMCell(20, 16), torch.nn.Linear(16, 3)
        lstm = self.lstm
        order = [self.query.bias, self.query.weight, self.key.bias, self.key.weight]
        order += [lstm.bias_hh, lstm.bias_ih, lstm.weight_hh, lstm.weight_ih, self.output.bias, self.output.weight]
        torch.nn.utils.vector_to_parameters(torch.tensor(weights), order)
        self.centres = (4 * torch.cartesian_prod(torch.arange(23), torch.arange(23)) + 3) / 96

    def reset(self, seed: int | None = None) -> None:
        self.state = None

    @torch.inference_mode()
    def act(self, observation: np.ndarray) -> np.ndarray:
        image = torch.from_numpy(observation) / 255
        patches = image.unfold(0, 7, 4).unfold(1, 7, 4).permute(0, 1, 3, 4, 2).reshape(529, 147)
        votes = torch.softmax(self.query(patches) @ self.key(patches).T / 147**0.5, dim=1).sum(dim=0)
        self.state = self.lstm(self.centres[votes.topk(10).indices].ravel(), self.state)
        steer, gas, brake = torch.tanh(self.output(self.state[0])).tolist()
        return np.array([steer, (gas + 1) / 2, (brake + 1) / 2], np.float32)


def drive(env: gym.Env, policy: Any) -> tuple[list[np.ndarray], list[np.ndarray]]:
    frames, actions = [env.reset(seed=0)[0]], []
    policy.reset()
    for _ in range(STEPS):
        actions.append(policy.act(frames[-1]))
        frames.append(env.step(actions[-1])[0])
    return frames, actions


def replay(env: gym.Env, actions: list[np.ndarray]) -> list[np.ndarray]:
    return [env.reset(seed=0)[0], *(env.step(action)[0] for action in actions)]


def replay_in_lanes(envs: Any, actions: list[np.ndarray]) -> None:
    envs.reset()
    for action in actions:
        envs.step(np.tile(action, (LANES, 1)))


def rates(measure: str, ours: float, peer_name: str, peer: float) -> None:
    row(measure, f"{STEPS / ours:,.0f} steps/s", f"{peer_name}: {STEPS / peer:,.0f}", peer / ours)


def main() -> None:
    torch.set_num_threads(1)
    # The zoo's weights are coarse, which spares most of the vote. A little noise on each takes that advantage away.
    weights = phenogym.load_policy("zoo:racing-attention").genome.weights[0]
    weights = weights + np.random.default_rng(0).normal(0, 1e-4, len(weights)).astype(np.float32)
    policy, other = phenogym.policy_from_weights(weights, OURS, "attention"), TorchAgent(weights)
    ours, peer = gym.make(OURS), gym.make(PEER)
    frames, actions = drive(ours, policy)

    real: list[np.ndarray] = []
    peer_seconds = timed(lambda: real.extend(replay(peer, actions)))
    rates("Racing with pixels, one `gym.make` env", median_seconds(lambda: replay(ours, actions)), PEER, peer_seconds)
    error = np.abs(np.array(frames[:150], int) - real[:150]).mean()
    row("Mean absolute pixel error over the first 150 of those steps", f"{error:.2f} of 255")

    pools = gym.make_vec(OURS, LANES), envpool.make_gymnasium(PEER, num_envs=LANES, num_threads=1)
    own, pooled = (median_seconds(lambda envs=envs: replay_in_lanes(envs, actions), 3) / LANES for envs in pools)
    rates(f"The same in {LANES} lanes", own, "EnvPool on one thread", pooled)

    other.reset()
    own, torch_seconds = (median_seconds(lambda a=agent: [a.act(f) for f in frames[1:]]) for agent in (policy, other))
    rates("AttentionAgent, a frame at a time", own, "PyTorch", torch_seconds)
    both = median_seconds(lambda: drive(ours, policy))
    rates("Both together", both, f"PyTorch on {PEER}", timed(lambda: drive(peer, other)))
