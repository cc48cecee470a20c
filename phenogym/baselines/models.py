"""A user's own SB3 model as a `Policy`."""

import copy
from typing import Any

import numpy as np

from phenogym.errors import InputError
from phenogym.policy import Policy


class _Model:
    def __init__(self, network: Any, normaliser: Any) -> None:
        self._network, self._normaliser = network, normaliser
        self._state = None

    def reset(self, seed: int | None = None) -> None:
        self._state = None

    def act(self, observation: Any) -> Any:
        seen = observation if self._normaliser is None else self._normaliser.normalize_obs(observation)
        action, self._state = self._network.predict(seen, self._state, deterministic=True)
        return action if np.ndim(action) else action[()]


def from_sb3(model: Any, vec_normalize: Any = None) -> Policy:
    """A frozen copy that takes the model's likeliest action, with its recurrent state and its `VecNormalize`.

    A model that was loaded without its environment has lost the latter, so pass it as `vec_normalize`.
    """
    if not (hasattr(model, "policy") and hasattr(model, "get_vec_normalize_env")):
        raise InputError(f"{model!r:.60} is not an SB3 model. Pass one such as PPO(...) or PPO.load(...).")
    import cloudpickle  # a policy that has just been trained holds tensors that refuse `deepcopy`

    network = cloudpickle.loads(cloudpickle.dumps(model.policy))
    return _Model(network, copy.deepcopy(vec_normalize or model.get_vec_normalize_env()))
