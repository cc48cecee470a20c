"""Evolved policies that play one episode at a time, as other people's environments need."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from phenogym.compiled.chains import Chain
from phenogym.masks import MaskedEnv, as_rows
from phenogym.networks.base import BindableNetworks
from phenogym.networks.batches import Meter, NetworkPolicies, Pipeline

Act = Callable[[Any], Any]
_ONE_LANE = np.zeros(1, np.int64)


class SerialPolicies:
    """Episode ``i`` is played by the network ``members[i]``, with the actions that its policy's `act` would give.

    A step of a small environment takes a few microseconds, so ours must take less. Networks with a `Pipeline` are
    reset once, with a lane for each episode, and a step is little more than its kernels.
    """

    def __init__(
        self, policies: NetworkPolicies, members: np.ndarray, seeds: Sequence[int], meter: Meter | None
    ) -> None:
        self._coding, self._members, self._seeds, self._meter = policies.coding, members, seeds, meter
        self._policies, self._pipeline = policies, None
        if type(policies) is NetworkPolicies and isinstance(policies.networks, BindableNetworks):
            self._policies.meter = meter
            self._policies.reset(members, seeds)
            self._pipeline, self._policies.meter = self._policies.pipeline, None
        if self._pipeline:
            self._chain = Chain(self._pipeline.calls)

    def begin(self, episode: int, first: Any, masked: MaskedEnv | None) -> Act:
        """What gives that episode's actions. `first` is its first observation."""
        if not (pipeline := self._pipeline):
            return self._begin_unbound(episode, masked)
        codec, row, self._chain.lane[0] = self._coding.observations, pipeline.rows[episode], episode
        run, finish = self._chain.run, self._finish(pipeline, episode, masked)
        is_ready = codec.is_plain and np.shape(first) == codec.space.shape
        shaped = row.reshape(np.shape(first)) if is_ready else row

        def act(observation: Any) -> Any:
            try:
                shaped[...] = observation if is_ready else codec.encode([observation])[0]
            except ValueError:  # it has changed its shape
                row[:] = codec.encode([observation])[0]
            run()
            return finish()

        return act

    def _finish(self, pipeline: Pipeline, episode: int, masked: MaskedEnv | None) -> Callable[[], Any]:
        """What makes the action of the outputs. It is a new one each time, since an environment may keep it."""
        coding, outputs = self._coding, pipeline.outputs[episode : episode + 1]
        if masked and coding.interface.reading.action_masks:
            space, legal = coding.interface.action_space, coding.actions.legal
            return lambda: coding.decode_actions(legal(outputs, as_rows([masked.mask()], space)))[0]
        if pipeline.actions is not None:
            return pipeline.actions[episode].copy
        if coding.plain_outputs and (choices := coding.actions.choices):
            largest = outputs[0].argmax
            return lambda: choices[largest()]
        return lambda: coding.decode_actions(outputs).copy()[0]

    def _begin_unbound(self, episode: int, masked: MaskedEnv | None) -> Act:
        policies, meter = self._policies, self._meter and self._meter.of_lane(episode)
        policies.reset(self._members[episode : episode + 1], [self._seeds[episode]])

        def act(observation: Any) -> Any:
            if meter:
                meter.add(_ONE_LANE, [observation])
            return policies.act(_ONE_LANE, [observation], masked and [masked.mask()]).copy()[0]

        return act
