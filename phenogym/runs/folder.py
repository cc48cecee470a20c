"""The files of a run.

The checkpoint is the only record of how far a run has come. Saving appends to the logs and saves any new
champion first, and replaces the checkpoint last; whatever a kill leaves ahead of the checkpoint is dropped on resume.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from phenogym.config.run import RunConfig
from phenogym.errors import InputError
from phenogym.evaluation.identity import Identity, this_machine
from phenogym.evaluation.results import EvaluationResult, describe_score
from phenogym.interface import Interface
from phenogym.policies.blueprint import Blueprint
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.starts import Start
from phenogym.runs.provenance import provenance
from phenogym.settings import read_toml
from phenogym.storage.archives import CHAMPION, CHECKPOINT, Arrays, reading_archive, save_archive
from phenogym.storage.files import PARTIAL_SUFFIX, check_vacant, locking, naming, write_text

Record = dict[str, Any]
HISTORY_KEYS = {"generation", "best", "mean", "champion", "steps", "evaluations", "failures"}
TIMING_KEYS = {"generation", "evaluation", "breeding"}


class Checkpoint(NamedTuple):
    config: RunConfig
    interface: Interface | None
    """The spaces as its genomes read them."""
    machine: dict[str, str] | None
    """Where its scores were made."""
    state: Arrays


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / "config.toml"
        self.identity = self.path / "objective.json"
        self.history = self.path / "history.jsonl"
        self.timings = self.path / "timings.jsonl"
        self.checkpoint = self.path / CHECKPOINT
        self.champion = self.path / CHAMPION
        self.start = self.path / "start.npz"
        self.result = self.path / "result.json"
        self.provenance = self.path / "provenance.jsonl"
        self.report = self.path / "report.html"
        self.tensorboard = self.path / "tensorboard"
        self._lock = self.path / ".lock"

    def check_vacant(self) -> None:
        if self.config.exists():
            raise InputError(f"{self.path} already holds a run. Go on with it using resume, or choose another folder.")
        leftovers = {self._lock.name, self.tensorboard.name, self.provenance.name}  # of a failed start
        leftovers |= {path.name + PARTIAL_SUFFIX for path in (self.config, self.start)}
        leftovers |= {self.start.name} if self._lock.exists() else set()
        check_vacant(self.path, leftovers)

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        was_there = self._lock.exists()
        with locking(self._lock, f"Another process is training in {self.path}. Wait for it, or stop it first."):
            try:
                yield
            except InputError:
                if not was_there and self.config.exists():  # a refusal leaves a run's folder as it was
                    with suppress(OSError):
                        self._lock.unlink()
                raise

    def read_config(self) -> RunConfig:
        if not self.config.is_file():
            raise InputError(f"{self.path} is not a run folder: it has no config.toml. Check the path, or train first.")
        table = read_toml(self.config)
        try:
            return RunConfig.from_table(table)
        except InputError as error:
            raise InputError(f"Cannot load {self.config}: {error}") from None

    def write_config(self, config: RunConfig) -> None:
        write_text(self.config, tomli_w.dumps(config.table()))

    def read_identity(self) -> tuple[Identity, str] | None:
        """With the digest of what the run started from. None if the run has not recorded them."""
        if not self.identity.exists():
            return None
        try:
            stored = json.loads(self.identity.read_bytes())
            return Identity.from_json(stored), str(stored["start"])
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{self.identity} is damaged. Restore it from a copy.") from None

    def write_identity(self, identity: Identity, start: Start | None) -> None:
        write_text(
            self.identity, json.dumps(identity.to_json() | {"start": start.digest if start else ""}, indent=1) + "\n"
        )

    def add_provenance(self, generation: int) -> None:
        with naming(self.provenance), self.provenance.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(provenance(generation)) + "\n")

    def save_generations(
        self, config: RunConfig, blueprint: Blueprint, records: Sequence[Record], timings: Sequence[Record],
        new_champion: EvolvedPolicy | None, state: Arrays,
    ) -> None:  # fmt: skip
        for path, lines in ((self.timings, timings), (self.history, records)):
            with naming(path), path.open("a", encoding="utf-8", newline="\n") as file:
                file.write("".join(json.dumps(line) + "\n" for line in lines))
                if path == self.history:  # nothing depends on the timings
                    file.flush()
                    os.fsync(file.fileno())
        if new_champion:
            new_champion.save(self.champion)
        header = {"config": config.table(), "blueprint": blueprint.header(), "seed": config.training.seed}
        save_archive(self.checkpoint, "checkpoint", header | {"machine": this_machine()}, state)

    def read_checkpoint(self) -> Checkpoint | None:
        """None if the run has not finished a generation."""
        if not self.checkpoint.exists():
            if len(self.read_history()) > 1:
                raise InputError(f"{self.checkpoint} is missing, so the run cannot go on. Restore it from a copy.")
            return None
        with reading_archive(self.checkpoint, "checkpoint") as (header, arrays):
            interface = header["blueprint"] and Interface.from_json(header["blueprint"]["interface"])
            return Checkpoint(RunConfig.from_table(header["config"]), interface, header["machine"], arrays)

    def rewrite_logs(self, history: Sequence[Record], timings: Sequence[Record]) -> None:
        for path, records in ((self.history, history), (self.timings, timings)):
            write_text(path, "".join(json.dumps(record) + "\n" for record in records))

    def write_result(self, solved: bool, generations: int, test: EvaluationResult) -> None:
        result = {"solved": solved, "generations": generations, "test": test.summary()}
        successes = {} if test.successes is None else {"successes": test.successes.tolist()}
        write_text(self.result, json.dumps(result | successes) + "\n")

    def read_history(self, limit: int | None = None) -> list[Record]:
        records = _read_lines(self.history, HISTORY_KEYS)[:limit]
        for number, record in enumerate(records, 1):
            if record is None or not _holds_numbers(record, HISTORY_KEYS, ("best", "mean", "champion")):
                raise InputError(f"{self.history} is damaged at line {number}. Restore it from a copy.")
            if record["generation"] != number:
                raise InputError(
                    f"{self.history} has generation {record['generation']} at line {number}, so a line is doubled or "
                    "missing. Restore it from a copy, or delete the line that is doubled."
                )
        return [record for record in records if record]

    def read_begun_history(self) -> list[Record]:
        if not (history := self.read_history()):
            raise InputError(f"The run in {self.path} has not finished a generation. Resume it first.")
        return history

    def read_result(self) -> Record | None:
        """None while the run is unfinished."""
        if not self.result.exists():
            return None
        try:
            result = json.loads(self.result.read_bytes())
            describe_score(result["test"])
            return {"solved": bool(result["solved"]), "test": result["test"], "successes": result.get("successes")}
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.result} is damaged. Resume the run to write it again.") from None

    def read_timings(self, limit: int | None = None) -> list[Record]:
        """A line that a kill has cut short is passed over."""
        records = [record for record in _read_lines(self.timings, TIMING_KEYS)[:limit] if record]
        for record in records:
            if not _holds_numbers(record, TIMING_KEYS | record.keys() & {"cpu"}):
                raise InputError(
                    f"{self.timings} has something other than a number in {record!s:.120}. Delete that line."
                )
        return list({record["generation"]: record for record in records}.values())


def _holds_numbers(record: Record, keys: set[str], optional: Sequence[str] = ()) -> bool:
    return all(type(record[key]) in (int, float) or (record[key] is None and key in optional) for key in keys)


def _read_lines(path: Path, keys: set[str]) -> list[Record | None]:
    """None for a damaged line. A last line with no end, from a kill or a write in progress, is left out."""

    def parse(line: bytes) -> Record | None:
        try:
            record = json.loads(line)
        except ValueError:
            return None
        return record if isinstance(record, dict) and keys <= record.keys() else None

    return [parse(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []
