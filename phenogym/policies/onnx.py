"""An exported ONNX model as a `Policy`, so that it can be scored like any other."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.errors import InputError, require
from phenogym.settings import read_limited

MAX_BYTES = 500_000_000
_TYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}


class OnnxPolicy:
    def __init__(self, path: str | Path) -> None:
        self._path, self._model = path, read_limited(path, MAX_BYTES)
        self.reset()

    @cached_property
    def _session(self) -> Any:
        runtime = require("onnxruntime", "Playing an ONNX model", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            session = runtime.InferenceSession(self._model, options, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise InputError(f"Cannot load {self._path}: {error!s:.200} Export it again.") from None
        if [one.name for one in session.get_inputs()] not in (["observation"], ["observation", "state"]):
            raise InputError(f"{self._path} does not take an observation. Give a model that phenogym exported.")
        return session

    def reset(self, seed: int | None = None) -> None:
        seen, *state = self._session.get_inputs()
        self._dtype = _TYPES.get(seen.type, seen.type.removeprefix("tensor(").removesuffix(")"))
        self._state = [np.zeros((1, one.shape[1]), np.float32) for one in state]

    def act(self, observation: Any) -> Any:
        given = [np.asarray(observation, self._dtype)[None], *self._state]
        action, *self._state = self._session.run(None, dict(zip(("observation", "state"), given, strict=False)))
        return action[0]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}
