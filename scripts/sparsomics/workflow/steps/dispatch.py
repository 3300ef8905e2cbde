"""Runs one job from a rule's command line, with a log and with short messages for a user's mistakes."""

import argparse
import errno
import gc
import json
import logging
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from sparsomics.errors import InputError
from sparsomics.workflow.kernels import cache_home, compile_once
from sparsomics.workflow.steps.jobs import publish, run_job
from sparsomics.workflow.workspace import Workspace

logger = logging.getLogger("sparsomics")

QUIET = "SPARSOMICS_QUIET"  # set where a progress display has the terminal
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> int:
    """The exit status: 0, 1 for a fault of ours, 2 for one that the user can mend, or 130 for Ctrl-C."""
    options = _options()
    step, job, log = options.pop("step"), json.loads(options.pop("job").read_bytes()), options.pop("log")
    space = Workspace(Path(job["results"]))
    try:
        _start_logging(log, " ".join(filter(None, [step, job["settings"].get("id")])))
        (space.messages / f"{log.name}.txt").unlink(missing_ok=True)  # that of an earlier attempt
        if step == "publish":
            publish(space, **options)
            return 0
        # numba reads this when it is first imported.
        kernels = os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_home() / "sparsomics" / "kernels"))
        run = _imported(step)
        if step in ("fit", "validate", "summarise", "battery"):
            compile_once(Path(kernels))
        run_job(step, job, run, **options)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        advice = _advice(error)
        logger.error("Error: %s", advice or "The step failed.", exc_info=advice is None)
        space.leave_message(log.name, f"Error: {advice or f'{error!r}. This is a bug; see {log}'}")
        return 2 if advice else 1
    logger.debug("Done in %.1f CPU seconds.", time.process_time())
    return 0


def _options() -> dict[str, Any]:
    """Those that were given. All but `step`, `job` and `log` are parameters of the step's `run`."""
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS, allow_abbrev=False)
    parser.add_argument("step", help="a module of this package")
    for name in ("job", "--log", "--output", "--fit", "--results", "--tables", "--report"):
        parser.add_argument(name, type=Path)
    for name in ("--parts", "--summaries"):
        parser.add_argument(name, type=Path, nargs="*")
    for name in ("--shard", "--shards", "--threads"):
        parser.add_argument(name, type=int)
    return vars(parser.parse_args())


def _imported(step: str) -> Callable[..., None]:
    """The step's `run`. Imports make many objects and no garbage, so the collector is kept off them."""
    gc.disable()
    try:
        return import_module(f"sparsomics.workflow.steps.{step}").run
    finally:
        gc.freeze()
        gc.enable()


def _advice(error: Exception) -> str | None:
    """What to tell the user, if the error is theirs to mend."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.errno in _DISK_FULL:
        return (
            f"Cannot write: {os.strerror(error.errno)}. Free some space and run again; finished work is kept."
        )
    if isinstance(error, MemoryError):
        return "Out of memory. Run fewer jobs at once, or lower preprocess.top_variance."
    return None


def _start_logging(log: Path, label: str) -> None:
    """Our messages go to the terminal and the log; other libraries' warnings to the log alone."""
    if QUIET not in os.environ:
        terminal = logging.StreamHandler(sys.stderr)
        terminal.setLevel(logging.INFO)
        terminal.setFormatter(logging.Formatter("[{label}] {message}", style="{", defaults={"label": label}))
        logger.addHandler(terminal)
    logger.setLevel(logging.DEBUG)
    logging.basicConfig(filename=log, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a full disk must not bury the message under the log's tracebacks
