"""What a run does when it starts, and what it says when it ends."""

import atexit
import csv
import logging
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sparsomics.errors import InputError
from sparsomics.wording import component_line
from sparsomics.workflow.locks import lock
from sparsomics.workflow.plan import RunPlan


@contextmanager
def plain_errors() -> Iterator[None]:
    """End the process on a user's mistake, with its message and no traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def attend(plan: RunPlan, fits_are_forced: Callable[[], bool]) -> None:
    """Begin when Snakemake logs the start of a run, since it calls no `onstart` of a module."""

    def watch(record: logging.LogRecord) -> bool:
        if getattr(record, "event", None) == "workflow_started":
            with plain_errors():
                _begin(plan, refit=fits_are_forced())
        return True

    logging.getLogger("snakemake.logging").addFilter(watch)


def _begin(plan: RunPlan, refit: bool) -> None:
    space = plan.space
    try:
        atexit.register(lock(space.work / "run.lock", wait=False).close)
    except BlockingIOError:
        raise InputError(
            f"Another run is already writing to {space.results}. Wait for it to end, or stop it."
        ) from None
    shutil.rmtree(space.messages, ignore_errors=True)
    if refit:  # or the fits would find their grid points there
        shutil.rmtree(plan.stores, ignore_errors=True)
    if not all(map(Path.exists, space.written("collect", "report"))):
        space.mark_not_current()
    atexit.register(lambda: print("", *ending(plan), sep="\n", file=sys.stderr))


def ending(plan: RunPlan) -> Iterator[str]:
    """What was found and where it is, then what the jobs had to say, once each."""
    space = plan.space
    if plan.reported.exists():
        yield from _findings(plan)
        yield f"Report: {plan.report.absolute()}"
    elif plan.collected.exists():
        yield f"Tables: {space.results.absolute()}"
    elif space.not_current.exists():
        yield f"{space.results} still holds the results of the last run that finished. They are not current."
    yield from sorted({file.read_text(encoding="utf-8") for file in space.messages.glob("*.txt")})


def _findings(plan: RunPlan) -> Iterator[str]:
    for name in plan.settings["analyses"]:
        yield name
        yield from (f"  {component_line(row)}" for row in _rows(plan.space.results / name / "components.tsv"))


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))
