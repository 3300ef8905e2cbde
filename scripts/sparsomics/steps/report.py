"""Draw the report from a finished results folder."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from sparsomics.results.folder import load_results


def run(settings: dict[str, Any], results: Path, output: Path) -> None:
    template = Environment(loader=PackageLoader("sparsomics.report"), autoescape=True).get_template(
        "report.html"
    )
    output.write_text(template.render(analyses=load_results(results).analyses), encoding="utf-8")
