"""The report's cost, size, time until it can be searched, and printed length. Needs Chromium and pdfinfo.

python benchmarks/report_size.py RESULTS_FOLDER
python benchmarks/report_size.py --features 450000    # first runs the workflow on a simulated cohort
"""

import argparse
import gc
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import anndata
import pandas as pd
import yaml
from playwright.sync_api import sync_playwright

from sparsomics import load_results
from sparsomics.report.page import write_report
from sparsomics.simulate import planted_cohort


def wide_results(folder: Path, n_features: int) -> Path:
    """No feature is filtered out, which is the most that a report can be asked to list."""
    cohort = planted_cohort(40, (n_features, 100), support=(2000, 20), strengths=(3, 2))
    samples, blocks = pd.DataFrame(index=[f"s{row}" for row in range(40)]), {}
    for name, values in zip(("cg", "protein"), cohort.blocks, strict=True):
        features = pd.DataFrame(
            index=[f"{name}{column * 7919 % 10**8:08}" for column in range(values.shape[1])]
        )
        anndata.AnnData(values.astype("float32"), obs=samples, var=features).write_h5ad(
            folder / f"{name}.h5ad"
        )
        blocks[name] = {"path": f"{name}.h5ad", "top_variance": None}
    effort = {"permutations": 39, "stability_pairs": 2, "outer_folds": 3}
    stage = {"components": 2, "keep": 20, "n_starts": 1}
    config = {"blocks": blocks, "spls": stage, "spca": False, "validation": effort}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    subprocess.run(["sparsomics", "run", "config.yaml", "--cores", "1"], cwd=folder, check=True)
    return folder / "results"


def measure(results: Path, page: Path) -> None:
    gc.set_threshold(100_000)  # as the workflow does
    start = time.process_time()
    write_report(load_results(results), page)
    print(f"{time.process_time() - start:.1f} CPU seconds to draw; {page.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        meter = tab.context.new_cdp_session(tab)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})
        tab.goto(page.as_uri())
        ready = tab.wait_for_function("!document.getElementById('search').disabled && performance.now()")
        metrics = {row["name"]: row["value"] for row in meter.send("Performance.getMetrics")["metrics"]}
        print(
            f"searchable after {ready.json_value() / 1000:.2f} s ({metrics['ProcessTime']:.2f} CPU seconds)"
        )
        search = """() => {
            const [box, start] = [document.getElementById('search'), performance.now()];
            for (box.value of ['1', '']) box.oninput();
            return performance.now() - start;
        }"""
        print(f"a search takes {tab.evaluate(search):.0f} ms")
        tab.pdf(path=page.with_suffix(".pdf"), format="A4")
    about = subprocess.run(["pdfinfo", page.with_suffix(".pdf")], capture_output=True, text=True, check=True)
    print(*re.findall(r"Pages:\s+(\d+)", about.stdout), "pages of A4")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="?")
    parser.add_argument("--features", type=int, default=450_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the page and its PDF")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        measure(arguments.results or wide_results(folder, arguments.features), folder / "report.html")
