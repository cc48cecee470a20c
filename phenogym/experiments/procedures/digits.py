"""An arm that runs one of the experiments on digits."""

import hashlib
import json
import pkgutil

from phenogym.errors import unknown
from phenogym.experiments.declaration import Arm
from phenogym.experiments.digits import EXPERIMENTS
from phenogym.experiments.digits.data import load_digits
from phenogym.experiments.digits.pictures import PICTURE
from phenogym.experiments.procedures.base import Procedure
from phenogym.experiments.replicates import Replicate, Row
from phenogym.storage.files import write_text

RESULT = "result.json"


class OnDigits(Procedure):
    def takes(self, arm: Arm) -> bool:
        return bool(arm.experiment)

    def check(self, replicate: Replicate) -> None:
        if replicate.arm.experiment not in EXPERIMENTS:
            raise unknown("experiment", replicate.arm.experiment, EXPERIMENTS)
        load_digits(replicate.study.data)

    def run(self, replicate: Replicate) -> list[Row]:
        """Its result is kept for as long as its settings, and every digit and label, stay the same."""
        digits, name, settings = load_digits(replicate.study.data), replicate.arm.experiment, replicate.settings
        digest = hashlib.sha256(json.dumps([name, settings], sort_keys=True).encode())
        for array in (*digits.train, *digits.validation, *digits.test):
            digest.update(array.tobytes())
        folder = replicate.folder.path / digest.hexdigest()[:16]
        if not (folder / RESULT).exists():
            experiment = pkgutil.resolve_name(f"phenogym.experiments.digits.{EXPERIMENTS[name]}")
            write_text(folder / RESULT, json.dumps(experiment(digits, settings, replicate.seed, folder)))
        picture = {"picture": folder / PICTURE} if (folder / PICTURE).exists() else {}
        return [replicate.row(json.loads((folder / RESULT).read_bytes()) | {"data": str(digits)} | picture)]

    def shows(self, arm: Arm, metric: str) -> bool:
        return metric != "return"
