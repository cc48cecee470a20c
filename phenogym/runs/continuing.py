"""The folder of a function that is built on `evolve`, and that goes on with its search when it is called again."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from phenogym.errors import InputError, check_count
from phenogym.runs.folder import RunFolder
from phenogym.runs.outcomes import Run
from phenogym.runs.resuming import REMEDY
from phenogym.runs.training import evolve, resume
from phenogym.settings import read_text
from phenogym.storage.files import check_vacant, unused_path, write_text

CALL = "call.json"
OTHER_FOLDER = "Give it what it had, or another folder as out."
BUDGETS = {"generations": "generations", "evaluations": "steps"}
"""The arguments that may grow, each with the run's name for it."""


class SearchFolder:
    """It holds the function's runs, each in a folder of its own, and the arguments that they were made with.

    Args:
        out: The user's folder. By default, a new one under ``runs/``.
        function: Its name.
        arguments: Its plain ones, which include a seed, ``settings`` and one of `BUDGETS`.

    Raises:
        InputError: The folder holds anything else than this search, with no larger a budget.
    """

    def __init__(self, out: str | Path | None, function: str, **arguments: Any) -> None:
        self.path = Path(out).expanduser() if out else unused_path(Path("runs"), function)
        self._arguments, self._call = arguments, json.dumps({"function": function} | arguments, default=repr, indent=1)
        [self._budget] = arguments.keys() & BUDGETS
        check_count(self._budget, arguments[self._budget], 1, 10**7)
        if not (self.path / CALL).exists():
            check_vacant(self.path)
        elif any(RunFolder(run).config.exists() for run in self.path.glob("*/")):
            self._check_continues()

    def _check_continues(self) -> None:
        try:
            stored = dict(json.loads(read_text(self.path / CALL)))
        except (ValueError, TypeError):
            raise InputError(f"{self.path / CALL} is damaged. Restore it, or give another folder as out.") from None
        for name, now in json.loads(self._call).items():
            then = stored.get(name)
            if then != now and not (name == self._budget and isinstance(then, int) and now > then):
                raise InputError(
                    f"The search in {self.path} has {name} = {then!r:.80}, not {now!r:.80}. {OTHER_FOLDER}"
                )

    def evolved(
        self,
        name: str,
        fitness: Callable[..., Any],
        defaults: Mapping[str, Any],
        workers: int,
        report: bool,
        **what: Any,
    ) -> Run:
        """The run of that name, begun or taken up. `what` is its agent and its spaces."""
        own = {BUDGETS[self._budget]: self._arguments[self._budget], "seed": self._arguments["seed"]}
        settings, folder = {**defaults, **own, **self._arguments["settings"]}, RunFolder(self.path / name)
        if not folder.config.exists():
            write_text(self.path / CALL, self._call)
            return evolve(fitness, out=folder.path, settings=settings, workers=workers, report=report, **what)
        try:
            run = resume(folder.path, fitness=fitness, settings=settings, workers=workers, report=report)
        except InputError as error:
            raise InputError(str(error).replace(REMEDY, OTHER_FOLDER)) from None
        write_text(self.path / CALL, self._call)
        return run
