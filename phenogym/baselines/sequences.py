"""A faster pass of recurrent PPO's LSTM over a minibatch."""

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy

States = tuple[torch.Tensor, torch.Tensor]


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
