"""A layer of one cell and a linear readout, trained by Adam."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from phenogym.cells import unrolling
from phenogym.cells.sequences import Part, Sequences
from phenogym.cells.trees import LSTM, STATES, Cell
from phenogym.compiled.simd import aligned_zeros, padded
from phenogym.errors import require
from phenogym.search.strategies.search import one_thread
from phenogym.settings import Settings

DECAYS, EPSILON, LONGEST_GRADIENT = (0.9, 0.99), 1e-8, 1.0
AT_ONCE = 64  # sequences, where there is no gradient


class CellTraining(Settings):
    """How each cell is trained."""

    units: Annotated[int, Field(ge=1, le=256)] = 16
    """Those of the LSTM. Another cell gets as many as fit in the LSTM's number of weights, up to twice as many."""
    updates: Annotated[int, Field(ge=1, le=10_000_000)] = 400
    """Steps of Adam."""
    batch_size: Annotated[int, Field(ge=1, le=256)] = 16
    """Sequences in each."""
    learning_rate: Annotated[float, Field(gt=0, le=10)] = 0.02
    """Adam's first. It falls to 0 over the second half of the updates."""

    def units_of(self, cell: Cell, sequences: Sequences) -> int:
        def weights(cell: Cell, units: int) -> int:
            return int(cell.mask(len(sequences.reader.shift), units).sum()) + len(sequences.shift) * (units + 1)

        allowed = weights(LSTM, self.units)
        return next((units for units in range(2 * self.units, 1, -1) if weights(cell, units) <= allowed), 1)

    def train(self, cell: Cell, sequences: Sequences, seed: int = 0) -> "CellNetwork":
        """Train a cell on the training sequences. `seed` draws its first weights and its batches."""
        rng, units = np.random.default_rng(seed), self.units_of(cell, sequences)
        batches = rng.integers(len(sequences.train.inputs), size=(self.updates, self.batch_size))
        readout = (rng.uniform(-1, 1, (len(sequences.shift), units + 1)) / np.sqrt(units)).astype(np.float32)
        network = CellNetwork(cell, cell.fresh_weights(len(sequences.reader.shift), units, rng), readout, sequences)
        unrolled = Unrolled(network, self.batch_size, sequences.train.inputs.shape[1])
        mean, square = np.zeros((2, network.weights.size + readout.size), np.float32)
        with one_thread(), np.errstate(all="ignore"):
            for update, batch in enumerate(batches, 1):
                gradient = unrolled.gradient(sequences.train.take(batch))
                if not np.isfinite(length := np.linalg.norm(gradient)):
                    break  # the cell's values have overflowed, and its loss will say so
                gradient /= max(length / LONGEST_GRADIENT, 1)
                mean += (1 - DECAYS[0]) * (gradient - mean)
                square += (1 - DECAYS[1]) * (gradient**2 - square)
                rate = self.learning_rate * min(2 - 2 * (update - 1) / self.updates, 1) / (1 - DECAYS[0] ** update)
                step = rate * mean / (np.sqrt(square / (1 - DECAYS[1] ** update)) + EPSILON)
                network.weights -= step[: network.weights.size].reshape(network.weights.shape)
                network.readout -= step[network.weights.size :].reshape(readout.shape)
        return network


@dataclass
class CellNetwork:
    """A trained cell and its readout. Call it on inputs like those that it was trained on."""

    cell: Cell
    weights: np.ndarray
    readout: np.ndarray
    sequences: Sequences

    def __repr__(self) -> str:
        return f"<{self.units} units of {self.cell!r}>"

    @property
    def units(self) -> int:
        return self.readout.shape[1] - 1

    @property
    def mask(self) -> np.ndarray:
        return self.cell.mask(len(self.sequences.reader.shift), self.units)

    @property
    def size(self) -> int:
        """How many weights it has."""
        return int(self.mask.sum()) + self.readout.size

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        """(sequences, steps, outputs): numbers in the targets' units, or the logit of each class."""
        return self._outputs(self.sequences.reader(inputs)) * self.sequences.scale + self.sequences.shift

    def loss(self, part: Part) -> float:
        """On its sequences' ``validation`` or ``test``: the cross-entropy, or the share of the variance it misses."""
        outputs = self._outputs(self.sequences.reader(part.inputs))[part.scored]
        with np.errstate(all="ignore"):
            loss = float(_errors(outputs, part.targets[part.scored])[0])
        return loss if np.isfinite(loss) else np.inf

    def _outputs(self, inputs: np.ndarray) -> np.ndarray:
        unrolled = Unrolled(self, AT_ONCE, inputs.shape[1])
        with one_thread(), np.errstate(all="ignore"):
            groups = np.split(inputs, range(AT_ONCE, len(inputs), AT_ONCE))
            return (
                np.concatenate([unrolled.states(some) @ self.readout[:, :-1].T for some in groups])
                + self.readout[:, -1]
            )

    def to_torch(self) -> Any:
        """A `torch.nn.Module` that gives what calling this does, and can be trained further."""
        require("torch", "A PyTorch module", "torch")
        from phenogym.cells.modules import CellModel

        return CellModel(self)


class Unrolled:
    """The buffers in which a network runs on some sequences."""

    def __init__(self, network: CellNetwork, count: int, length: int) -> None:
        self._network, self._mask, program = network, network.mask, network.cell.program
        slots = len(program.projections) + len(STATES) + 1 + len(program.steps)
        self._fed = aligned_zeros(length, network.weights.shape[1], padded(count))
        self._values = aligned_zeros(length, slots, network.units, padded(count))
        self._fed[:, -1] = 1
        self._arguments = (program.steps, program.results, network.weights, self._fed, self._values)

    def states(self, inputs: np.ndarray) -> np.ndarray:
        """The cell's outputs (sequences, steps, units), for (sequences, steps, inputs)."""
        self._fed[:, : inputs.shape[2], : len(inputs)] = inputs.transpose(1, 2, 0)
        unrolling.forward(*self._arguments)
        return self._values[:, self._network.cell.program.results[0], :, : len(inputs)].transpose(2, 0, 1)

    def gradient(self, batch: Part) -> np.ndarray:
        """Of the loss: for the cell's weights, and then for the readout's."""
        readout, states = self._network.readout, self.states(self._network.sequences.reader(batch.inputs))[batch.scored]
        _, slopes = _errors(states @ readout[:, :-1].T + readout[:, -1], batch.targets[batch.scored])
        errors = np.zeros_like(self._values[:, 0])
        errors.transpose(2, 0, 1)[: len(batch.inputs)][batch.scored] = slopes @ readout[:, :-1]
        own = unrolling.backward(*self._arguments, errors) * self._mask
        return np.concatenate([own.ravel(), np.column_stack([slopes.T @ states, slopes.sum(axis=0)]).ravel()])


def _errors(outputs: np.ndarray, targets: np.ndarray) -> tuple[np.floating, np.ndarray]:
    """The mean loss of some rows, and its gradient."""
    if targets.ndim == 2:
        return np.mean((outputs - targets) ** 2), 2 * (outputs - targets) / targets.size
    logits, right = outputs - outputs.max(axis=1, keepdims=True), (np.arange(len(targets)), targets)
    odds = np.exp(logits)
    total = odds.sum(axis=1, keepdims=True)
    slopes = odds / total
    slopes[right] -= 1
    return np.mean(np.log(total[:, 0]) - logits[right]), slopes / len(targets)
