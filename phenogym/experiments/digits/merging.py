"""Two specialists that are fine-tuned from one reader of digits, and ways to get a model that has both their skills.

One reads digits that lie on their side. The other does a sum on upright ones. The task is the sum, on their side.
"""

import copy
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from threadpoolctl import threadpool_limits

from phenogym.errors import require
from phenogym.experiments.digits.data import CLASSES, SIDE, Digits, Part
from phenogym.merging import ties_merge
from phenogym.merging.search import merge_models
from phenogym.settings import Settings

WIDTH, BLOCKS, BATCH = 64, 3, 50
PRETRAINING_RATE, TUNING_RATE, TUNING_RATES = 0.003, 0.001, (0.0003, 0.001, 0.003)


class MergingExperiment(Settings):
    method: Literal[
        "reader",
        "calculator",
        "average",
        "default ties",
        "evolved",
        "evolved with a path",
        "random search",
        "fine-tuned",
    ]
    examples: Annotated[int, Field(ge=10)] = 200
    """Of the task that needs both skills."""
    evaluations: Annotated[int, Field(ge=4)] = 1_000
    updates: Annotated[int, Field(ge=1)] = 600


def merge(digits: Digits, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    require("torch", "Merging models", "torch")
    own = MergingExperiment.parse(settings)
    with threadpool_limits(1):  # a sum depends on how it is split
        base, parents = _models(digits, own.updates, seed)
        known = _task(digits.validation.take(np.arange(len(digits.validation.labels))[: own.examples]), True, True)
        module = _made(own, base, parents, known, seed, folder)
        skills = {"accuracy": (True, True), "reading": (True, False), "calculating": (False, True)}
        return {name: _accuracy(module, _task(digits.test, *needs)) for name, needs in skills.items()}


def _made(
    own: MergingExperiment, base: Any, parents: list[Any], known: tuple[Any, Any], seed: int, folder: Path
) -> Any:
    import torch

    if own.method in ("reader", "calculator"):
        return parents[own.method == "calculator"]
    if own.method == "default ties":
        return ties_merge(base, parents)
    if own.method == "average":
        average, (one, other) = copy.deepcopy(base), (parent.state_dict() for parent in parents)
        average.load_state_dict({name: (one[name] + other[name]) / 2 for name in one})
        return average
    if own.method == "fine-tuned":
        return _fine_tuned(parents, known, own.updates, seed)
    at_once = {"population": own.evaluations, "sigma": 1.0} if own.method == "random search" else {}
    return merge_models(
        base, parents, lambda module: -torch.nn.functional.cross_entropy(module(known[0]), known[1]),
        layers="blocks" if "path" in own.method else None, evaluations=own.evaluations, seed=seed, out=folder / "merge",
        settings=at_once, report=False,
    )  # fmt: skip


def _fine_tuned(parents: list[Any], known: tuple[Any, Any], updates: int, seed: int) -> Any:
    """The parent and the rate are chosen on a quarter of the examples, and then all of them are learned."""
    held = len(known[1]) // 4
    kept, checked = (tuple(column[rows] for column in known) for rows in (slice(held, None), slice(held)))
    choices = [(parent, rate) for parent in parents for rate in TUNING_RATES]
    parent, rate = max(choices, key=lambda one: _accuracy(_trained(one[0], one[1], kept, updates // 4, seed), checked))
    return _trained(parent, rate, known, updates // 4, seed)


def _task(part: Part, turned: bool, summed: bool) -> tuple[Any, Any]:
    """The sum is the last digit of 3d + 1, which no digit d is."""
    import torch

    images = np.rot90(part.halved(), int(turned), (1, 2)).reshape(len(part.labels), -1)
    return torch.tensor(images.copy()), torch.tensor((3 * part.labels + 1) % CLASSES if summed else part.labels)


def _models(digits: Digits, updates: int, seed: int) -> tuple[Any, list[Any]]:
    import torch
    from torch import nn

    class Block(nn.Sequential):
        def forward(self, values: Any) -> Any:
            return values + super().forward(values)

    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        blocks = (Block(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)) for _ in range(BLOCKS))
        parts = {"reading": nn.Linear((SIDE // 2) ** 2, WIDTH), "blocks": nn.Sequential(*blocks)}
        fresh = nn.Sequential(OrderedDict(parts, answering=nn.Linear(WIDTH, CLASSES)))
    base = _trained(fresh, PRETRAINING_RATE, _task(digits.train, False, False), updates, seed)
    skills = (_task(digits.train, True, False), _task(digits.train, False, True))
    return base, [_trained(base, TUNING_RATE, skill, updates, seed) for skill in skills]


def _trained(start: Any, rate: float, task: tuple[Any, ...], updates: int, seed: int) -> Any:
    import torch

    module, (images, labels) = copy.deepcopy(start), task
    optimiser = torch.optim.Adam(module.parameters(), rate, fused=True)
    for batch in np.random.default_rng(seed).integers(len(labels), size=(updates, BATCH)):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(module(images[batch]), labels[batch]).backward()
        optimiser.step()
    return module


def _accuracy(module: Any, task: tuple[Any, ...]) -> float:
    return float((module(task[0]).argmax(1) == task[1]).double().mean())
