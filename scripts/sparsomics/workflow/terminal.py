"""What a run says when it starts and when it ends."""

import atexit
import csv
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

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


def claim(plan: RunPlan) -> IO[str]:
    """Take the results folder for this run, for as long as the returned file stays open."""
    try:
        held = lock(plan.space.run_lock, wait=False)
    except BlockingIOError:
        raise InputError(
            f"Another run is already writing to {plan.space.results}. Wait for it to end, or stop it."
        ) from None
    shutil.rmtree(plan.space.problems, ignore_errors=True)
    return held


def say_last(text: str) -> None:
    """Print after Snakemake's own closing lines, where the user looks."""
    if text:
        atexit.register(print, f"\n{text}", file=sys.stderr)


def problems(plan: RunPlan) -> str:
    """The mistakes that jobs met, once each, or else where to look."""
    notes = sorted({note.read_text(encoding="utf-8") for note in plan.space.problems.glob("*.txt")})
    return (
        "\n".join(f"Error: {note}" for note in notes) or f"A job failed. The logs are in {plan.space.logs}."
    )


def verdicts(plan: RunPlan) -> str:
    """A line for each component, then the report's path. Empty unless the report is current."""
    if not (plan.reported.exists() and plan.report.exists()):
        return ""
    lines = []
    for name, analysis in plan.settings["analyses"].items():
        variant = f" (variant {analysis['variant']})" if analysis["variant"] else ""
        against = f" against {analysis['design']['outcome']}" if analysis.get("model") == "outcome" else ""
        lines.append(f"{analysis['kind']} of {' and '.join(analysis['blocks'])}{against}{variant}")
        components = plan.tables[name, "components"]
        lines += [f"  {component_line(row)}" for row in _rows(components)]
        if against:
            lines += [f"  {row['verdict']}" for row in _rows(components.with_name("summary.tsv"))]
        if (second := components.with_name("replication.tsv")).exists():
            lines += [f"  second cohort, {component_line(row)}" for row in _rows(second)]
    return "\n".join([*lines, f"Report: {plan.report.absolute()}"])


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table, delimiter="\t"))
