"""All that an SB3 model has learned, as plain arrays. SB3's own files are pickles."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np
import torch

from phenogym.storage.archives import Arrays, nest, unnest

COUNTERS = ("num_timesteps", "_n_updates", "_n_calls", "exploration_rate", "replay_buffer.pos", "replay_buffer.full")
STATISTICS = tuple(f"{name}.{part}" for name in ("obs_rms", "ret_rms") for part in ("mean", "var", "count"))
TRANSITIONS = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


def model_state(model: Any, normaliser: Any) -> Arrays:
    state = {name: np.asarray(getattr(holder, attribute)) for name, holder, attribute in _values(model, normaliser)}
    state |= {name: tensor.detach().numpy() for name, tensor in _tensors(model).items()}
    for name, optimiser in _optimisers(model):
        for number, moments in optimiser.state_dict()["state"].items():
            state |= nest(f"{name}.{number}", moments)
    if buffer := getattr(model, "replay_buffer", None):
        state |= nest("transitions", _transitions(buffer))
    return state


def restore_model(model: Any, normaliser: Any, state: Arrays) -> None:
    for name, holder, attribute in _values(model, normaliser):
        if state[name].shape != np.shape(getattr(holder, attribute)):
            raise ValueError(f"{name} has the wrong shape")
        setattr(holder, attribute, state[name].copy() if state[name].ndim else state[name].item())
    for name, tensor in _tensors(model).items():
        tensor.data.copy_(torch.tensor(state[name]).view_as(tensor))
    for name, optimiser in _optimisers(model):
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in unnest(name, state).items():
            number, moment = key.split(".")
            moments.setdefault(int(number), {})[moment] = torch.tensor(array)
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    if buffer := getattr(model, "replay_buffer", None):
        for name, rows in _transitions(buffer).items():
            rows[:] = state[f"transitions.{name}"]


def flat_part(statistics: Any) -> Any:
    """Beside an image, `VecNormalize` keeps the statistics of the other values in a dict."""
    return statistics["rest"] if isinstance(statistics, dict) else statistics


def _transitions(buffer: Any) -> Arrays:
    """Views of the rows that are filled."""
    arrays: Arrays = {}
    for name in TRANSITIONS:
        held = getattr(buffer, name)
        arrays |= nest(name, held) if isinstance(held, dict) else {name: held}
    return {name: rows[: buffer.size()] for name, rows in arrays.items()}


def _values(model: Any, normaliser: Any) -> Iterator[tuple[str, Any, str]]:
    """The name, holder and attribute of each counter and statistic that this algorithm has."""
    for root, names in ((model, COUNTERS), (normaliser, STATISTICS)):
        for name in names:
            owner, _, attribute = name.rpartition(".")
            holder = flat_part(vars(root).get(owner)) if owner else root
            if hasattr(holder, attribute):
                yield name, holder, attribute


def _tensors(model: Any) -> dict[str, torch.Tensor]:
    loose = {name: getattr(model, name) for name in model._get_torch_save_params()[1]}
    return loose | model.policy.state_dict(prefix="weights.")


def _optimisers(model: Any) -> list[tuple[str, torch.optim.Optimizer]]:
    return [(name, attrgetter(name)(model)) for name in model._get_torch_save_params()[0] if "optimizer" in name]
