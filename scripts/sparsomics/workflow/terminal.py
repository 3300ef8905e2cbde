"""What a run does when it starts, and what it says when it ends."""

import atexit
import csv
import logging
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparsomics.errors import InputError
from sparsomics.wording import counted
from sparsomics.workflow.locks import lock
from sparsomics.workflow.plan import RunPlan

_MOST_PATTERNS = 15


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process on a user's mistake, with its message and no traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


@dataclass
class Attendant:
    """Follows a run through its log, since Snakemake calls no `onstart` or `onsuccess` of a module."""

    plan: RunPlan
    fits_are_forced: Callable[[], bool]
    failed: bool = False

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == "workflow_started":
            with plain_errors():
                self._begin()
        # A job's error is forgotten when the run goes on, as it does after a retry.
        self.failed = record.levelno >= logging.ERROR or (self.failed and event != "progress")
        return True

    def _begin(self) -> None:
        space = self.plan.space
        try:
            atexit.register(lock(space.work / "run.lock", wait=False).close)
        except BlockingIOError:
            raise InputError(
                f"Another run is already writing to {space.results}. Wait for it to end, or stop it."
            ) from None
        shutil.rmtree(space.messages, ignore_errors=True)
        if self.fits_are_forced():  # or they would find their grid points there
            shutil.rmtree(self.plan.stores, ignore_errors=True)
        if not all(map(Path.exists, space.written("collect", "report"))):
            space.mark_not_current()
        atexit.register(lambda: print("", *self._ending(), sep="\n", file=sys.stderr))

    def _ending(self) -> Iterator[str]:
        """What was found and where it is, then what the jobs had to say, once each."""
        plan, space = self.plan, self.plan.space
        if space.not_current.exists():
            yield f"The results in {space.results}/ are those of an earlier run, and are not current."
        elif plan.collected.exists() and not self.failed:
            yield from findings(space.results, plan.settings["analyses"])
            has_report = plan.reported.exists()
            yield f"Report: {plan.report.absolute()}" if has_report else f"Tables: {space.results.absolute()}"
        yield from sorted({file.read_text(encoding="utf-8") for file in space.messages.glob("*.txt")})


def findings(results: Path, analyses: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """The patterns and what predicts an outcome, in at most a screen."""
    patterns = _rows(results / "patterns" / "summary.tsv")
    yield f"Found {counted(len(patterns), 'pattern')}:" if patterns else "Found no pattern that holds."
    yield from (f"  {row['pattern']}: {row['description']}" for row in patterns[:_MOST_PATTERNS])
    if len(patterns) > _MOST_PATTERNS:
        yield f"  and {len(patterns) - _MOST_PATTERNS} more"
    for name, analysis in analyses.items():
        if analysis["model"] == "outcome" and analysis["variant"] is None:
            (summary,) = _rows(results / name / "summary.tsv")
            yield f"Outcome: {summary.get('verdict') or 'too few samples to fit'}"
    copies = {row["sample"] for name in analyses for row in _rows(results / name / "repeats.tsv")}
    if copies:
        yield f"{len(copies)} samples seem to be entered more than once, and were kept with their copies."


def _rows(path: Path) -> list[dict[str, str]]:
    """None of a table that this run had no cause to write."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))
