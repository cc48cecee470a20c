"""A user's own SB3 model as a `Policy`."""

import copy
import inspect
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.masks import as_rows
from phenogym.policy import Policy


class _Model:
    def __init__(self, network: Any, normaliser: Any) -> None:
        self._network, self._state = network, None
        # A VecNormalize that has lost its environments cannot be pickled, so only its numbers are kept.
        active = normaliser is not None and normaliser.norm_obs
        self._numbers = copy.deepcopy((normaliser.obs_rms, normaliser.epsilon, normaliser.clip_obs)) if active else None

    def reset(self, seed: int | None = None) -> None:
        self._state = None

    def act(self, observation: Any, action_mask: Any = None) -> Any:
        seen = _normalised(observation, *self._numbers) if self._numbers else observation
        is_masked = action_mask is not None and "action_masks" in inspect.signature(self._network.predict).parameters
        masks = {"action_masks": as_rows([action_mask], self._network.action_space)[0]} if is_masked else {}
        action, self._state = self._network.predict(seen, self._state, deterministic=True, **masks)
        return action if np.ndim(action) else action[()]


def _normalised(seen: Any, statistics: Any, epsilon: float, clip: float) -> Any:
    if isinstance(statistics, dict):
        return seen | {key: _normalised(seen[key], own, epsilon, clip) for key, own in statistics.items()}
    if np.ndim(seen) == 3 and np.shape(seen) != statistics.mean.shape:  # it had been through VecTransposeImage
        seen = np.moveaxis(seen, 2, 0)
    return np.clip((seen - statistics.mean) / np.sqrt(statistics.var + epsilon), -clip, clip).astype(np.float32)


def from_sb3(model: Any, vec_normalize: Any = None) -> Policy:
    """A policy that is a frozen copy of a model. It takes the likeliest action, and keeps any recurrent state.

    Args:
        model: A trained model of Stable-Baselines3 or sb3-contrib.
        vec_normalize: Its `VecNormalize`, if the model was loaded without its environment.
    """
    if not (hasattr(model, "policy") and hasattr(model, "get_vec_normalize_env")):
        raise InputError(f"{model!r:.60} is not an SB3 model. Pass one such as PPO(...) or PPO.load(...).")
    import cloudpickle  # a policy that has just been trained holds tensors that refuse `deepcopy`

    network = cloudpickle.loads(cloudpickle.dumps(model.policy))
    return _Model(network, vec_normalize or model.get_vec_normalize_env())
