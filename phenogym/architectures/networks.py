"""A network of copies of a cell, and its training. Importing this needs PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from phenogym.architectures.images import Images, ImageTraining, Part
from phenogym.architectures.space import CONVOLUTION_1, EDGES, NODES, NONE, POOLING, SKIP, ConvolutionCell

AT_ONCE = 250  # images, where there is no gradient


def _convolution(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return nn.Sequential(nn.ReLU(), convolution, nn.BatchNorm2d(outputs))


def _operation(operation: int, channels: int) -> nn.Module:
    if operation in (SKIP, POOLING):
        return nn.Identity() if operation == SKIP else nn.AvgPool2d(3, 1, 1, count_include_pad=False)
    return _convolution(channels, channels, 1 if operation == CONVOLUTION_1 else 3)


class CellBlock(nn.Module):
    def __init__(self, cell: ConvolutionCell, channels: int) -> None:
        super().__init__()
        self.edges = [edge for edge, operation in zip(EDGES, cell.operations, strict=True) if operation != NONE]
        self.operations = nn.ModuleList(_operation(one, channels) for one in cell.operations if one != NONE)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        nodes = [values, *[torch.zeros_like(values)] * (NODES - 1)]
        for (source, target), operation in zip(self.edges, self.operations, strict=True):
            nodes[target] = nodes[target] + operation(nodes[source])
        return nodes[-1]


class Classifier(nn.Module):
    """A first convolution; stages of cells, with a strided convolution between two; then a mean and a linear layer."""

    def __init__(self, cell: ConvolutionCell, images: Images, settings: ImageTraining) -> None:
        super().__init__()
        self.channels_last, self.classes, width = images.channels_last, images.classes, settings.channels
        layers = [nn.Conv2d(images.train.images.shape[1], width, 3, padding=1, bias=False), nn.BatchNorm2d(width)]
        for stage in range(settings.stages):
            if stage:
                layers.append(_convolution(width, width := 2 * width, 3, 2))
            layers += [CellBlock(cell, width) for _ in range(settings.cells)]
        head = [nn.BatchNorm2d(width), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        self.layers = nn.Sequential(*layers, *head, nn.Linear(width, len(images.classes)))
        pixels = images.train.images
        spread = pixels.std(axis=(0, 2, 3))
        moments = np.array([pixels.mean(axis=(0, 2, 3)), np.where(spread, spread, 1)])
        self.register_buffer("moments", torch.tensor(moments[..., None, None]))

    def forward(self, images: torch.Tensor | np.ndarray) -> torch.Tensor:
        """From images in the layout and the units that `Images` was given."""
        images = torch.as_tensor(images)
        is_grey = images.ndim == 3
        return self.logits(images[:, None] if is_grey else images.movedim(3, 1) if self.channels_last else images)

    def logits(self, images: torch.Tensor) -> torch.Tensor:
        return self.layers((images.to(self.moments.dtype) - self.moments[0]) / self.moments[1])

    def accuracy(self, part: Part) -> float:
        with torch.no_grad(), _one_torch_thread():
            answers = [self.logits(some).argmax(1) for some in torch.from_numpy(part.images).split(AT_ONCE)]
        return float(np.mean(torch.cat(answers).numpy() == part.labels))


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """A sum depends on how it is split, and a worker has one thread."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def trained(cell: ConvolutionCell, images: Images, settings: ImageTraining, rng: np.random.Generator) -> Classifier:
    with torch.random.fork_rng(devices=[]):  # PyTorch's layers draw their first weights from its global generator
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        network = Classifier(cell, images, settings)
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.updates)
    with _one_torch_thread(), torch.enable_grad():
        for batch in rng.integers(len(images.train.labels), size=(settings.updates, settings.batch_size)):
            pixels, labels = (torch.from_numpy(array[batch]) for array in images.train)
            optimiser.zero_grad()
            nn.functional.cross_entropy(network.logits(pixels), labels).backward()
            optimiser.step()
            schedule.step()
    return network.eval()
