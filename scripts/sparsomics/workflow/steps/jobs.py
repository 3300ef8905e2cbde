"""What surrounds a step when the workflow runs it: locks, stamps, compilation and publishing."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.workflow.kernels import compile_once
from sparsomics.workflow.locks import lock
from sparsomics.workflow.workspace import CHANGED_DURING_RUN, Workspace


@dataclass(frozen=True)
class Context:
    """The plan's folders, as `Plan.command` wrote them."""

    space: Workspace
    cohort: Path
    store: Path
    kernels: Path
    prepared: Path
    stamp: Path
    jobs: list[str]

    @classmethod
    def read(cls, path: Path) -> "Context":
        """From the JSON file that the command names."""
        fields = json.loads(path.read_bytes())
        space, jobs = Workspace(Path(fields.pop("results"))), fields.pop("jobs")
        return cls(space=space, jobs=jobs, **{name: Path(value) for name, value in fields.items()})

    def note_problem(self, message: str) -> None:
        """Leave a message for the run to repeat last, under Snakemake's own account of the failure."""
        with (
            suppress(OSError),
            atomic(self.space.problems / f"{os.uname().nodename}-{os.getpid()}.txt") as note,
        ):
            note.write_text(message, encoding="utf-8")


def run_job(step: str, run: Callable[..., None], arguments: dict[str, Any], context: Context) -> None:
    """Call a step's `run` with the folders that the rule does not name."""
    space = context.space
    folders = {"cohort": context.cohort, "store": context.store, "results": space.results}
    arguments = arguments | {name: folder for name, folder in folders.items() if name in arguments}
    if step == "prepare":
        with _stamping(step, context, copy_of=context.cohort / "manifest.json"):
            run(**arguments | {"output": context.cohort})
    elif step == "collect":
        with _stamping(step, context), space.publishing(step) as staging:
            # The earlier report must not stand beside newer tables, should the run end here.
            _unstamp("report", context)
            space.withdraw("report")
            space.sweep([context.cohort, context.store, *(space.analyses / name for name in context.jobs)])
            run(**arguments | {"results": staging})
    elif step == "report":
        with _stamping(step, context), space.publishing(step) as staging:
            run(**arguments | {"output": staging / arguments["output"].name})
    elif step == "battery":
        record = arguments["output"].relative_to(space.results)
        with lock(space.job_lock, shared=True), space.publishing(record.parent.as_posix()) as staging:
            compile_once(context.kernels)
            run(**arguments | {"output": staging / record})
    else:
        with lock(space.job_lock, shared=True):
            if not context.prepared.exists():
                raise InputError(CHANGED_DURING_RUN)
            compile_once(context.kernels)
            run(**arguments)


@contextmanager
def _stamping(step: str, context: Context, copy_of: Path | None = None) -> Iterator[None]:
    """Replace the step's stamp: none stands while its files change.

    The lock waits for jobs that outlived a killed scheduler.
    """
    with lock(context.space.job_lock):
        _unstamp(step, context)
        yield
        with atomic(context.stamp) as stamp:
            stamp.write_bytes(copy_of.read_bytes() if copy_of else b"")


def _unstamp(step: str, context: Context) -> None:
    for earlier in context.stamp.parent.glob(f"{step}-*"):
        earlier.unlink()
