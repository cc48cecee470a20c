"""A run in its folder, from its first generation or its checkpoint to its report."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from phenogym.reports import in_notebook
from phenogym.reports.tensorboard import TensorBoardLog
from phenogym.runs.evolution import Evolution
from phenogym.runs.folder import RunFolder
from phenogym.runs.journal import Journal
from phenogym.runs.outcomes import Callback, Progress, Run


class Reporting(NamedTuple):
    """The arguments of `train` that say how a run shows itself."""

    report: bool = False
    callback: Callback | None = None
    progress: bool = False


def begin(evolution: Evolution, folder: RunFolder, reporting: Reporting) -> Run:
    with folder.locked():
        folder.check_vacant()
        try:
            if evolution.start:  # so that the run depends on no other file
                evolution.start.save(folder.start)
            return go_on(evolution, folder, reporting)
        except Exception:
            if not folder.timings.exists():  # no generation was saved, so the folder is free for a corrected run
                for path in (folder.config, folder.identity, folder.start, folder.provenance):
                    path.unlink(missing_ok=True)
            raise


def go_on(evolution: Evolution, folder: RunFolder, reporting: Reporting) -> Run:
    """In a folder that is locked."""
    report, callback, progress = reporting
    folder.write_config(evolution.config)
    folder.write_identity(evolution.identity, evolution.start)
    if not evolution.finished:
        folder.add_provenance(evolution.generation)
        folder.result.unlink(missing_ok=True)  # it describes a champion that may now be replaced
        if evolution.config.training.seconds:
            evolution.warm_up()
        _generations(evolution, folder, callback, progress)
    saved, test = evolution.champion, evolution.conclude()
    if (champion := evolution.final_champion) is not saved:
        champion.save(folder.champion)
    folder.write_result(evolution.solved, evolution.generation, test)
    if report:
        from phenogym.runs.report import write_report  # matplotlib is slow to import

        write_report(folder.path, evolution.objective.problem.task)
    preset = evolution.config.provenance.preset
    return Run(folder.path, champion, evolution.solved, test, folder.read_history(), preset)


def _generations(evolution: Evolution, folder: RunFolder, callback: Callback | None, progress: bool) -> None:
    journal, log, live = Journal(evolution, folder), None, None

    def saved_folder() -> Path:
        journal.flush()
        return folder.path

    with ExitStack() as stack:
        stack.callback(journal.flush)
        if evolution.config.training.tensorboard:
            log = stack.enter_context(closing(TensorBoardLog(folder.tensorboard, folder.read_history())))
        if in_notebook() and progress:
            from phenogym.reports.live import LiveProgress

            stack.callback((live := LiveProgress(folder.read_history())).draw)
        while not evolution.finished:
            record, timing = evolution.advance()
            journal.add(record, timing)
            if log:
                log.add(record)
            if live:
                live.add(record, evolution.spent)
            if callback:
                callback(told := Progress(evolution, dict(record), saved_folder))
                if told.stopped:
                    return
