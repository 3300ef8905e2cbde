"""Draw the report and its figure files from a finished results folder."""

import gc
from pathlib import Path
from typing import Any

from sparsomics.report.page import write_report
from sparsomics.results.folder import load_results


def run(settings: dict[str, Any], results: Path, output: Path, threads: int = 1) -> None:
    gc.set_threshold(100_000)  # a figure is thousands of small objects, which need not be swept as they come
    write_report(load_results(results), output, settings["report"], threads)
