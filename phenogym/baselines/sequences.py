"""Faster ways for recurrent PPO to cut a minibatch into sequences, and to pass its LSTM over them."""

from functools import partial
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.buffers import RecurrentRolloutBuffer
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RecurrentRolloutBufferSamples, RNNStates

States = tuple[torch.Tensor, torch.Tensor]


def speed_up(model: Any) -> None:
    """Make a ``RecurrentPPO`` use both."""
    model.policy._process_sequence = process_sequence
    if isinstance(buffer := model.rollout_buffer, RecurrentRolloutBuffer):  # a dictionary of observations has another
        vars(buffer)["_get_samples"] = partial(minibatch, buffer)


def minibatch(
    buffer: RecurrentRolloutBuffer, indices: np.ndarray, env_changes: np.ndarray
) -> RecurrentRolloutBufferSamples:
    """As sb3-contrib's, which pads a sequence at a time."""
    starts = np.logical_or(buffer.episode_starts[indices], env_changes[indices]).ravel()
    starts[0] = True
    firsts, sequences = np.flatnonzero(starts), np.cumsum(starts) - 1
    steps = np.arange(len(indices)) - firsts[sequences]
    length = steps.max() + 1

    def padded(values: np.ndarray) -> torch.Tensor:
        rows = torch.zeros(len(firsts) * length, *values.shape[1:], dtype=torch.from_numpy(values).dtype)
        rows.numpy()[sequences * length + steps] = values
        return rows

    def states(*stored: np.ndarray) -> tuple[torch.Tensor, ...]:
        return tuple(torch.tensor(own[indices[firsts]].swapaxes(0, 1)).contiguous() for own in stored)

    return RecurrentRolloutBufferSamples(
        observations=padded(buffer.observations[indices]).reshape(-1, *buffer.obs_shape),
        actions=padded(buffer.actions[indices]),
        old_values=padded(buffer.values[indices].ravel()),
        old_log_prob=padded(buffer.log_probs[indices].ravel()),
        advantages=padded(buffer.advantages[indices].ravel()),
        returns=padded(buffer.returns[indices].ravel()),
        lstm_states=RNNStates(
            states(buffer.hidden_states_pi, buffer.cell_states_pi),
            states(buffer.hidden_states_vf, buffer.cell_states_vf),
        ),
        episode_starts=padded(buffer.episode_starts[indices].ravel()),
        mask=padded(np.ones(len(indices), np.float32)),
    )


def process_sequence(
    features: torch.Tensor, states: States, episode_starts: torch.Tensor, lstm: torch.nn.LSTM
) -> tuple[torch.Tensor, torch.Tensor]:
    """As sb3-contrib's, which takes a step at a time if any episode starts in the minibatch.

    Its buffer cuts sequences where episodes start. So a state is only ever cleared before a sequence's first step, and
    with that done here, PyTorch takes all the steps in one call.
    """
    starts = episode_starts.reshape(states[0].shape[1], -1).clone()
    kept = (1.0 - starts[:, 0]).view(1, -1, 1)
    starts[:, 0] = 0
    return RecurrentActorCriticPolicy._process_sequence(features, (kept * states[0], kept * states[1]), starts, lstm)
