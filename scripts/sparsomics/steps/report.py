"""Draw the report and its figure files from a finished results folder."""

from pathlib import Path
from typing import Any

from sparsomics.report.page import write_report
from sparsomics.results.folder import load_results


def run(settings: dict[str, Any], results: Path, output: Path, threads: int = 1) -> None:
    write_report(load_results(results), output, settings["report"], threads)
