"""ES-HyperNEAT's decoding of a whole network: find the hidden neurons, drop the dead ends, and pack the rest."""

import numpy as np

from phenogym.agents.hyperneat.painting import normalise
from phenogym.agents.hyperneat.quadtree import Criteria, Tree, explore
from phenogym.compiled import inline, kernel

UNSEEN = -1


class Discoverer:
    def __init__(self, inputs: np.ndarray, outputs: np.ndarray, criteria: Criteria, normalised: bool) -> None:
        """`inputs` and `outputs` are coordinates (dimensions, neurons)."""
        self._rules, self._normalised = criteria, normalised
        self._tree = Tree.of_depth(criteria.max_depth)
        cells = len(self._tree.neighbours)
        centres = np.zeros((len(inputs), cells), np.float32)
        centres[:2] = self._tree.points[:, :cells]
        self._inputs, self._outputs = inputs.shape[1], outputs.shape[1]
        # A row for each input, each cell and each output: its position, and its links to or from every cell.
        self._neurons = np.ascontiguousarray(np.hstack([inputs, centres, outputs]).T)
        self._links = np.zeros((len(self._neurons), cells), np.float32)
        self._hidden = np.zeros(cells, np.int64)

    def discover(self, program: tuple[np.ndarray, np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The hidden neurons' positions (neurons, 2), and the weights of a recurrent substrate with no biases."""
        inputs, outputs = self._inputs, self._outputs
        count = _find_hidden(*program, self._neurons, inputs, self._rules, self._tree, self._links, self._hidden)
        hidden = self._hidden[:count]
        weights = np.empty((inputs + count + outputs) * count, np.float32)
        to_hidden = weights[: (inputs + count) * count].reshape(inputs + count, count)
        to_outputs = weights[to_hidden.size :].reshape(count, outputs)
        _pack(self._links, inputs, hidden, to_hidden, to_outputs)
        if self._normalised:
            normalise(to_hidden, self._rules.max_weight)
            normalise(to_outputs, self._rules.max_weight)
        return self._neurons[inputs + hidden, :2], weights


@kernel
def _find_hidden(
    operations: np.ndarray, terms: np.ndarray, values: np.ndarray, neurons: np.ndarray, inputs: int,
    criteria: Criteria, tree: Tree, links: np.ndarray, hidden: np.ndarray,
) -> int:  # fmt: skip
    """Fill `links`, and list the cells that stay as hidden neurons in `hidden`. Returns their number."""
    cells = links.shape[1]
    links[:] = 0
    found_in = np.full(cells, UNSEEN)
    for iteration in range(criteria.iterations + 1):
        for row in range(inputs + cells):
            due = iteration == 0 if row < inputs else iteration > 0 and found_in[row - inputs] == iteration - 1
            if due:
                explore(operations, terms, values, neurons[row], np.bool_(True), criteria, tree, links[row])
                for cell in range(cells):
                    if (links[row, cell] != 0) & (found_in[cell] == UNSEEN):
                        found_in[cell] = iteration
    for row in range(inputs + cells, len(links)):
        explore(operations, terms, values, neurons[row], np.bool_(False), criteria, tree, links[row])
    count = 0
    for cell in range(cells):
        if found_in[cell] != UNSEEN:
            hidden[count] = cell
            count += 1
    return _drop_dead_ends(links, inputs, hidden, count)


@inline
def _drop_dead_ends(links: np.ndarray, inputs: int, hidden: np.ndarray, count: int) -> int:
    """Remove neurons with no link out, other than to themselves, until none is left.

    None can lack a link in: it was found through a link from an input or an earlier neuron, which has that link out.
    """
    while True:
        kept = 0
        for place in range(count):
            cell, useful = hidden[place], False
            for row in range(inputs + links.shape[1], len(links)):
                useful |= links[row, cell] != 0
            # Entries before `place` may be overwritten already, but only by cells that are still there.
            for other in hidden[:count]:
                if useful:
                    break
                useful = other != cell and links[inputs + cell, other] != 0
            if useful:
                hidden[kept] = cell
                kept += 1
        if kept == count:
            return count
        count = kept


@kernel
def _pack(links: np.ndarray, inputs: int, hidden: np.ndarray, to_hidden: np.ndarray, to_outputs: np.ndarray) -> None:
    for row in range(len(to_hidden)):
        source = row if row < inputs else inputs + hidden[row - inputs]
        for column in range(len(hidden)):
            to_hidden[row, column] = links[source, np.uint64(hidden[column])]
    for row in range(len(hidden)):
        for output in range(to_outputs.shape[1]):
            to_outputs[row, output] = links[inputs + links.shape[1] + output, hidden[row]]
