"""A whole policy for other programs: its scaling, its network and its actions."""

from gymnasium import spaces

from phenogym.errors import InputError
from phenogym.networks.base import Networks
from phenogym.networks.coding import Coding, scaling_table, whole_table
from phenogym.networks.source import Source
from phenogym.networks.tracing import Trace, traced


def check_exportable(coding: Coding, form: str) -> None:
    space, schema = coding.interface.observation_space, coding.interface.schema
    if not (coding.plain_inputs and coding.plain_outputs):
        raise InputError(
            f"{type(coding).__name__} has its own encode or decode_actions, with no {form} form. Keep the policy file."
        )
    if not isinstance(space, spaces.Box | spaces.MultiBinary):
        raise InputError(f"Only policies with Box observations can be exported, not {space!s:.60}.")
    if schema and schema.columns.categories:
        raise InputError("Columns of text cannot be exported. Make them one-hot first, as pandas.get_dummies does.")


def onnx_model(coding: Coding, networks: Networks) -> bytes:
    """Of the first of `networks`."""
    graph, space = Trace(), coding.interface.observation_space
    inputs = graph.encode(space, coding.observations.origin)
    if coding.scaling:
        (centre, gain, _), limit = scaling_table(coding), coding.scaling.clip
        inputs = graph.apply("Clip", graph.apply("Mul", graph.apply("Sub", inputs, centre), gain), -limit, limit)
    return graph.model(space, _actions(coding, networks, graph, inputs, "ONNX"))


def python_source(coding: Coding, networks: Networks, title: str) -> str:
    """Likewise."""
    graph, schema = Source(), coding.interface.schema
    mean, gain, limit = whole_table(coding)
    unit = 255 if coding.observations.leaves[0].is_bytes else 1
    inputs = graph.inputs(mean * unit, unit / gain, limit.max(initial=0), schema.columns.names if schema else ())
    return graph.text(title, _actions(coding, networks, graph, inputs, "Python"), coding.interface.is_table)


def _actions(coding: Coding, networks: Networks, graph: Trace, inputs: str, form: str) -> str:
    outputs = traced(networks, graph, inputs)
    check_exportable(coding, form)
    actions, schema = coding.actions.trace(graph, outputs), coding.interface.schema
    if not (schema and (targets := schema.targets)):
        return actions
    if len(targets.classes) == 2:
        return graph.choice(graph.apply("Concat", graph.apply("Mul", actions, 0.0), actions, axis=1), targets.classes)
    if targets.classes:
        return graph.choice(actions, targets.classes)
    answers = graph.rescaled(actions, targets.deviation, targets.mean)
    answers = graph.clipped(answers, *targets.limits) if targets.limits else answers
    return graph.shaped(answers, () if targets.is_flat else (targets.outputs,))
