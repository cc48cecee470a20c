"""A whole policy as an ONNX model: its scaling, its network and its actions."""

from phenogym.errors import InputError
from phenogym.networks.base import Networks
from phenogym.networks.coding import Coding
from phenogym.networks.tracing import Trace, traced


def onnx_model(coding: Coding, networks: Networks) -> bytes:
    """Of the first of `networks`."""
    graph, interface = Trace(), coding.interface
    inputs = graph.encode(interface.observation_space)
    if coding.scaling:
        (centre, gain, _), limit = coding.scaling.table, coding.scaling.clip
        inputs = graph.apply("Clip", graph.apply("Mul", graph.apply("Sub", inputs, centre), gain), -limit, limit)
    outputs = traced(networks, graph, inputs)
    if not (coding.plain_inputs and coding.plain_outputs):
        raise InputError(
            f"{type(coding).__name__} has its own encode or decode_actions, with no ONNX form. Keep the policy file."
        )
    coding.actions.trace(graph, outputs)
    return graph.model(interface.observation_space, interface.action_space)
