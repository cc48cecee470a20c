"""An arm that runs one of our experiments, which need more than an agent and an environment."""

import hashlib
import json
import pkgutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from phenogym.errors import unknown
from phenogym.experiments.declaration import Arm
from phenogym.experiments.procedures.base import Procedure
from phenogym.experiments.replicates import PICTURE, Replicate, Row
from phenogym.storage.files import write_text

RESULT = "result.json"


class Data(Protocol):
    """What an experiment reads. As text, it is a sentence for the study's page."""

    def arrays(self) -> Iterable[np.ndarray]:
        """All that a result may depend on."""


class Experiment(NamedTuple):
    run: str
    """A function of the data, settings, a seed and a folder, which returns its measures and may leave a picture."""
    load: str = ""
    """A function from the study's ``data`` to `Data`, if it reads any."""


DIGITS = "digits.data:load_digits"
EXPERIMENTS = {
    "hypernetwork-convnet": Experiment("digits.convnets:with_hypernetwork", DIGITS),
    "direct-convnet": Experiment("digits.convnets:directly", DIGITS),
    "dppn-autoencoder": Experiment("digits.autoencoders:with_dppn", DIGITS),
    "direct-autoencoder": Experiment("digits.autoencoders:directly", DIGITS),
    "mean-digit": Experiment("digits.autoencoders:mean_digit", DIGITS),
    "cells-for-digits": Experiment("digits.architectures:on_digits", DIGITS),
    "merged-specialists": Experiment("digits.merging:merge", DIGITS),
    "cells-in-a-table": Experiment("scripted.nasbench:in_table", "scripted.nasbench:load_table"),
    "cell-for-text": Experiment("scripted.cells:on_text", "scripted.cells:load_text"),
    "cell-for-copying": Experiment("scripted.cells:on_copying"),
    "hidden-velocities": Experiment("scripted.velocities:balance"),
    "prescriptors": Experiment("scripted.prescription:front"),
}


class Experimenting(Procedure):
    def takes(self, arm: Arm) -> bool:
        return bool(arm.experiment)

    def check(self, replicate: Replicate) -> None:
        if replicate.arm.experiment not in EXPERIMENTS:
            raise unknown("experiment", replicate.arm.experiment, EXPERIMENTS)
        _data_for(replicate)

    def run(self, replicate: Replicate) -> list[Row]:
        """Its result is kept for as long as its settings, and all of its data, stay the same."""
        data, name, settings = _data_for(replicate), replicate.arm.experiment, replicate.settings
        digest = hashlib.sha256(json.dumps([name, settings], sort_keys=True).encode())
        for array in data.arrays() if data else ():
            digest.update(array.tobytes())
        folder: Path = replicate.folder.path / digest.hexdigest()[:16]
        if not (folder / RESULT).exists():
            folder.mkdir(parents=True, exist_ok=True)
            write_text(
                folder / RESULT, json.dumps(_named(EXPERIMENTS[name].run)(data, settings, replicate.seed, folder))
            )
        picture = {"picture": folder / PICTURE} if (folder / PICTURE).exists() else {}
        return [
            replicate.row(json.loads((folder / RESULT).read_bytes()) | ({"data": str(data)} if data else {}) | picture)
        ]

    def shows(self, arm: Arm, metric: str) -> bool:
        return metric != "return"


def reads_data(arm: Arm) -> bool:
    return bool(arm.experiment in EXPERIMENTS and EXPERIMENTS[arm.experiment].load)


def _data_for(replicate: Replicate) -> Data | None:
    return (
        _named(EXPERIMENTS[replicate.arm.experiment].load)(replicate.study.data) if reads_data(replicate.arm) else None
    )


def _named(function: str) -> Any:
    return pkgutil.resolve_name(f"phenogym.experiments.{function}")
