"""Fit, validate and summarise a small analysis in one process, as starting three costs more than the work."""

from pathlib import Path
from typing import Any

from sparsomics.workflow.steps import fit, summarise, validate


def run(settings: dict[str, Any], cohort: Path, store: Path, output: Path) -> None:
    """`settings` holds each step's own. Their files are named by digests, so one that exists is current."""
    fitted, part = Path(settings["fitted"]), Path(settings["part"])
    if not fitted.exists():
        fit.run(settings["fit"], cohort, store, fitted)
    if not part.exists():
        validate.run(settings["validate"], cohort, store, fitted, 0, 1, part)
    summarise.run(settings["summarise"], cohort, fitted, [part], output)
