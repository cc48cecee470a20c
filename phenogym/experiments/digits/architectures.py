"""A search for cells that are trained on digits."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from phenogym.architectures import Images
from phenogym.architectures.images import Part
from phenogym.architectures.search import search_architectures
from phenogym.experiments.digits.data import Digits
from phenogym.experiments.replicates import PICTURE


def on_digits(digits: Digits, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    images = Images(digits.train.halved(), digits.train.labels)
    images.validation, images.test = (
        Part(one.halved()[:, None], one.labels) for one in (digits.validation, digits.test)
    )
    found = search_architectures(images, **settings, seed=seed, out=folder / "run", report=False)
    found.cell.figure().savefig(folder / PICTURE, dpi=150)
    return {"accuracy": found.test, "validation accuracy": found.validation, "cell": str(found.cell)}
