"""Lays a NEAT genome out for drawing."""

import numpy as np

from phenogym.genomes.graphs.anatomy import Anatomy
from phenogym.genomes.graphs.graphs import Graphs
from phenogym.networks.diagrams import HIDDEN, INPUT, OUTPUT, NetworkDiagram
from phenogym.networks.graphs.programs import Programs

MOST_IDLE_INPUTS = 32

_SHORT_NAMES = {"sigmoid": "sig", "gaussian": "gau", "sine": "sin", "linear": "lin"}


def graph_diagram(title: str, genome: Graphs, anatomy: Anatomy) -> NetworkDiagram:
    """The nodes that reach an output, each hidden one in the row above the highest that feeds it in the same step."""
    shape, programs = anatomy.shape, Programs(genome, anatomy.shape, anatomy.functions)
    operations, terms = programs.operations, programs.terms[: programs.operations["end"][-1]]
    sources = terms["slot"].astype(np.int64)
    targets = np.repeat(operations["slot"], operations["end"] - operations["start"]).astype(np.int64)
    shown_inputs = np.arange(shape.first_output if shape.inputs <= MOST_IDLE_INPUTS else 0)
    slots = np.unique(np.concatenate([shown_inputs, sources, operations["slot"]]))
    links = np.searchsorted(slots, np.stack([sources, targets], axis=1))
    roles = np.select([slots < shape.first_output, slots < shape.first_hidden], [INPUT, OUTPUT], HIDDEN)

    rows = np.zeros(len(slots), np.int64)
    for slot, start, end in operations[["slot", "start", "end"]].tolist():
        if slot >= shape.first_hidden:
            rows[np.searchsorted(slots, slot)] = 1 + rows[links[start:end, 0]].max(initial=0)
    rows[roles == OUTPUT] = rows.max() + 1
    positions = np.stack([np.zeros(len(slots)), rows / rows.max()], axis=1)
    for row in np.unique(rows):
        count = (rows == row).sum()
        # Hidden rows lean to alternate sides, so that a link that skips a row does not pass through its node.
        lean = 0.2 * (-1) ** row if 0 < row < rows.max() else 0
        positions[rows == row, 0] = (np.arange(count) + 0.5 + lean) / count

    functions = [_SHORT_NAMES.get(name, name).rpartition("/")[2] for name in anatomy.functions.names]
    hidden = [functions[kind] if functions != ["sig"] else "" for kind in genome.nodes["function"][shape.outputs :]]
    names = [*anatomy.inputs, "bias", *anatomy.outputs, *hidden]
    labels = [names[slot] for slot in slots]
    return NetworkDiagram(title, positions, roles, links, terms["weight"], labels, anatomy.reads_observations)
