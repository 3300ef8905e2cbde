"""Runs one step from a command line, with a log and with short messages for a user's mistakes.

A step is a module of this package with a function `run`, whose parameters become the options.
`--settings` names a JSON file.
"""

import argparse
import errno
import gc
import json
import logging
import os
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, get_args, get_origin

from sparsomics.errors import InputError
from sparsomics.workflow.steps.jobs import Context, run_job

logger = logging.getLogger("sparsomics")

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main(argv: Sequence[str] | None = None) -> int:
    """The exit status: 0, 1 for a fault of ours, or 2 for one that the user can mend."""
    parser = argparse.ArgumentParser(
        "python -m sparsomics.workflow.steps", add_help=False, allow_abbrev=False
    )
    parser.add_argument("step")
    parser.add_argument("--log", type=Path, help="a file for the messages, which also go to the terminal")
    parser.add_argument("--context", type=Path, help="the workflow's folders, as JSON")
    options, rest = parser.parse_known_args(argv)
    context = options.context and Context.read(options.context)
    if context:
        os.environ["NUMBA_CACHE_DIR"] = str(context.kernels)  # read when numba is first imported
    try:
        terminal = _start_logging(options.log)
        run = _imported(options.step)
        arguments = _arguments(run, rest, options.step)
        label = " ".join(filter(None, [options.step, arguments.get("settings", {}).get("id")]))
        terminal.setFormatter(logging.Formatter("[{label}] {message}", style="{", defaults={"label": label}))
        if context:
            run_job(options.step, run, arguments, context)
        else:
            run(**arguments)
    except Exception as error:
        message = _advice(error)
        if message is None:
            logger.exception("The step failed.")
            return 1
        logger.error("Error: %s", message)
        if context:
            context.note_problem(message)
        return 2
    logger.debug("Done in %.1f CPU seconds.", time.process_time())
    return 0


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


def _start_logging(log: Path | None) -> logging.Handler:
    """Our messages go to the terminal and the log; other libraries' warnings to the log alone."""
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setLevel(logging.INFO)
    logger.addHandler(terminal)
    logger.setLevel(logging.DEBUG)
    if log is not None:
        logging.basicConfig(filename=log, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s")
        logging.captureWarnings(True)
        logging.raiseExceptions = False  # a full disk must not bury the message under the log's tracebacks
    return terminal


def _arguments(run: Callable[..., None], words: Sequence[str], step: str) -> dict[str, Any]:
    """The options given, for `run`'s parameters. A workflow's context supplies the folders left out."""
    parser = argparse.ArgumentParser(f"python -m sparsomics.workflow.steps {step}", description=run.__doc__)
    for name, parameter in signature(run, eval_str=True).parameters.items():
        parser.add_argument(f"--{name.replace('_', '-')}", **_option(parameter))
    return vars(parser.parse_args(words))


def _option(parameter: Parameter) -> dict[str, Any]:
    default = None if parameter.default is Parameter.empty else parameter.default
    if parameter.name == "settings":
        return {"type": lambda path: json.loads(Path(path).read_bytes()), "required": True}
    if get_origin(parameter.annotation) in (list, Sequence):
        return {"type": get_args(parameter.annotation)[0], "nargs": "*", "default": default}
    return {"type": parameter.annotation, "default": default}
