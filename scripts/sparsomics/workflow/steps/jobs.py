"""What surrounds a step when the workflow runs it: its folders, a guard on its inputs, and publishing."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.workflow.fingerprints import Checksums, sources, state
from sparsomics.workflow.locks import lock
from sparsomics.workflow.workspace import Workspace, sweep

CHANGED_DURING_RUN = "The config, an input or the code changed during the run. Start it again."


def run_job(
    step: str, job: Mapping[str, Any], run: Callable[..., None], output: Path, **options: Any
) -> None:
    """Call a step's `run` for a job as `RunPlan.command` wrote it. `output` appears only when complete."""
    settings, prepared = job["settings"], Path(job["prepared"])
    space, cohort = Workspace(Path(job["results"])), prepared.parent
    if step == "battery":
        return _run_battery(job, run, output, space)
    space.mark_not_current()
    # Before it rewrites the cohort, prepare waits for any jobs that outlived a killed scheduler.
    with lock(space.work / "cohort.lock", shared=step != "prepare"), atomic(output) as fresh:
        if step == "prepare":
            sweep([cohort])
            for earlier in cohort.glob("made-*"):
                earlier.unlink()
            with _unchanged(job, or_discard=cohort):
                run(settings, cohort)
            return fresh.touch()
        if not prepared.exists():
            raise InputError(CHANGED_DURING_RUN)
        with _unchanged(job, or_discard=Path(job["store"])):
            if step == "collect":
                run(settings, cohort, results=fresh, **options)
            elif step == "report":
                run(settings, output=fresh / "report.html", **options)
            else:
                run(settings, cohort, store=Path(job["store"]), output=fresh, **options)
        if fresh.is_dir():
            # Whatever could stop the publishing is met now, while the earlier results are whole.
            space.refuse_foreign(space.destinations(fresh).values())
        if step == "collect":
            space.keep_other_cohort(fresh / space.record.name)
    if output.is_dir():
        sweep([output, *map(Path, job["current"])])


def publish(space: Workspace, tables: Path, report: Path | None = None) -> None:
    """Replace the results. An earlier report must not stand beside newer tables, so it goes in any case."""
    if report is None and (space.receipts / tables.name).exists():
        return None  # they have just been published, with their report
    space.mark_not_current()
    space.publish({"collect": tables, "report": report})
    space.not_current.unlink(missing_ok=True)
    space.receipts.mkdir(exist_ok=True)
    for staged in filter(None, [tables, report]):
        (space.receipts / staged.name).touch()


def _run_battery(job: Mapping[str, Any], run: Callable[..., None], output: Path, space: Workspace) -> None:
    record = output.relative_to(space.results)
    space.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=space.work) as staged:
        run(job["settings"], staged / record)
        space.refuse_foreign(space.destinations(Path(staged)).values())
        space.publish({record.parent.as_posix(): Path(staged)})


@contextmanager
def _unchanged(job: Mapping[str, Any], or_discard: Path) -> Iterator[None]:
    """Fail unless the job's files are, from start to end, those that its output is named after."""

    def states() -> dict[Path, list[int]]:
        with suppress(InputError, FileNotFoundError):
            return {file: state(file) for file in sources(**job["sources"])}
        return {}

    before = states()
    if Checksums().of(before) != job["content"]:
        raise InputError(CHANGED_DURING_RUN)
    try:
        yield
    finally:
        if states() != before:
            shutil.rmtree(or_discard, ignore_errors=True)  # or a later run would reuse what was kept there
            raise InputError(CHANGED_DURING_RUN)
