"""Gymnasium's CartPole, for an agent that sees only where the cart and the pole are."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from phenogym.agents import OURS
from phenogym.experiments.records import RunRecord
from phenogym.runs.folder import RunFolder
from phenogym.runs.training import resume, train
from phenogym.wrappers import HideInputs

VELOCITIES = (1, 3)


def without_velocities(env: Any) -> HideInputs:
    return HideInputs(env, VELOCITIES)


def balance(_: None, settings: Mapping[str, Any], seed: int, folder: Path) -> dict[str, Any]:
    own, out = dict(settings), folder / "run"
    agent, wrappers = OURS + own.pop("agent"), [without_velocities] * own.pop("hides_velocities", True)
    if RunFolder(out).config.exists():
        run = resume(out, wrappers=wrappers, report=False)
    else:
        run = train("CartPole-v1", agent, seed=seed, wrappers=wrappers, settings=own, out=out, report=False)
    measures = RunRecord.read(run.folder).measures()
    return {"steps balanced": measures.pop("return"), **measures}
