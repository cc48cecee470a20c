"""The agents ``dct`` and ``hypernetwork``: an ``mlp`` whose weights are decoded once, before an episode."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from phenogym.agents.layers.agent import Layered, LayeredSettings
from phenogym.genomes.vectors import Vectors, check_population
from phenogym.networks.layers.stack import Stack


class Compressed(Layered):
    """Each layer is a matrix with a row for each unit: its weights, and then its bias."""

    @abstractmethod
    def matrices(self, genes: np.ndarray) -> list[np.ndarray]:
        """(genomes, rows, columns) for each layer, from (genomes, genes). Entries are about as large as the genes."""

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        check_population(1, self.weights)
        return [(layer.outputs, layer.blocks()[0][1] + 1) for layer in self.layers]

    def rescaled(self, genome: Vectors, gain: np.ndarray, shift: np.ndarray) -> None:
        """No genes can change one input's weights alone."""

    def networks(self, genomes: Vectors) -> Stack:
        blocks = (block for layer in self.matrices(genomes.weights) for block in (layer[..., -1:], layer[..., :-1]))
        return Stack(self.layers, np.hstack([block.reshape(len(block), -1) for block in blocks], dtype=np.float32))


class DctSettings(LayeredSettings):
    coefficients: Annotated[int, Field(ge=1, le=100_000)] = 32
    """Genes for each layer, or as many as it has weights if that is fewer."""


class Dct(Compressed):
    """Compressed Network Search: the genes are the lowest frequencies of each weight matrix."""

    Settings = DctSettings
    settings: DctSettings

    @cached_property
    def _places(self) -> list[np.ndarray]:
        """Of each layer's genes in its spectrum: along the anti-diagonals, from the constant term."""
        orders = (np.argsort(np.indices(shape).sum(axis=0).ravel(), kind="stable") for shape in self.shapes)
        return [order[: self.settings.coefficients] for order in orders]

    def bounds(self) -> list[tuple[int, float]]:
        return [(len(places), shape[1] ** -0.5) for places, shape in zip(self._places, self.shapes, strict=True)]

    def matrices(self, genes: np.ndarray) -> list[np.ndarray]:
        from scipy.fft import idctn  # slow to import

        matrices = []
        for places, shape in zip(self._places, self.shapes, strict=True):
            spectra = np.zeros((len(genes), math.prod(shape)))
            spectra[:, places], genes = genes[:, : len(places)], genes[:, len(places) :]
            matrices.append(idctn(spectra.reshape(-1, *shape), axes=(1, 2), norm="ortho"))
            matrices[-1] *= math.sqrt(math.prod(shape) / len(places))
        return matrices


class HypernetworkSettings(LayeredSettings):
    embedding: Annotated[int, Field(ge=1, le=256)] = 2
    """Genes in an embedding."""
    tile: Annotated[int, Field(ge=1, le=256)] = 4
    """The side of the square of weights that one embedding gives. A larger layer has an embedding for each tile."""
    hyper_hidden: Annotated[int, Field(ge=1, le=256)] = 4
    """Hidden units of the hypernetwork."""


class Hypernetwork(Compressed):
    """A small network writes each layer's weights from that layer's embeddings."""

    Settings = HypernetworkSettings
    settings: HypernetworkSettings

    @cached_property
    def _grids(self) -> list[Any]:
        return [-(-np.array(shape) // self.settings.tile) for shape in self.shapes]

    def bounds(self) -> list[tuple[int, float]]:
        """The hypernetwork's two layers, and then the embeddings."""
        own = self.settings
        first, second = own.embedding * own.hyper_hidden, own.hyper_hidden * own.tile**2
        tiles = int(sum(grid.prod() for grid in self._grids))
        return [(first, 1.0), (own.hyper_hidden, 0.1), (second, 0.5), (tiles * own.embedding, 1.0)]

    def matrices(self, genes: np.ndarray) -> list[np.ndarray]:
        return [np.stack(layer) for layer in zip(*map(self._written, genes), strict=True)]

    def _written(self, genes: np.ndarray) -> list[np.ndarray]:
        own, ends = self.settings, np.cumsum([length for length, _ in self.bounds()])
        first, bias, second, embeddings = np.split(genes.astype(float), ends[:-1])
        hidden = np.tanh(embeddings.reshape(-1, own.embedding) @ first.reshape(own.embedding, -1) + bias)
        tiles, matrices = hidden @ second.reshape(own.hyper_hidden, -1), []
        for (down, across), (rows, columns) in zip(self._grids, self.shapes, strict=True):
            grid, tiles = tiles[: down * across].reshape(down, across, own.tile, own.tile), tiles[down * across :]
            matrices.append(grid.swapaxes(1, 2).reshape(down * own.tile, -1)[:rows, :columns])
        return matrices
