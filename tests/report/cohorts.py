"""Small cohorts taken through the workflow's steps in this process, which spares Snakemake's start-up."""

import base64
import gzip
import html
import json
import re

import pandas as pd

from sparsomics import load_results
from sparsomics.config import load as load_settings
from sparsomics.workflow.steps import collect, fit, prepare, report, summarise, validate

QUICK = {"permutations": 199, "stability_pairs": 10, "outer_folds": 3, "folds": 3, "repeats": 1}
HOSTILE = {
    "title": "</title><script>alert(1)</script>",
    "block": "<u>rna</u> #1",
    "features": ["<img src=x onerror=alert(1)>", r"$\bad$", "=1+1", "{{ 7*7 }}", "基因&amp;"],
    "sample": "</script><!--",
    "column": '"><u>group',
    "level": "<u>ill</u>",
    "set": "</svg><u>set",
    "variant": "<u>four</u>",
}


def write_blocks(folder, blocks):
    """The config's `blocks` for data frames by name."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"block{number}.csv" for number, name in enumerate(blocks)}
    for name, path in paths.items():
        blocks[name].to_csv(path, index_label="sample")
    return {name: {"path": str(path), "samples_in": "rows"} for name, path in paths.items()}


def named(matrices, names):
    return {
        name: pd.DataFrame(matrix).rename(index="s{:03}".format, columns=f"{name}_{{}}".format)
        for name, matrix in zip(names, matrices, strict=True)
    }


def analysed(folder, blocks, sheet=None, block_options=None, **config):
    """The results folder of a run, up to its tables."""
    config = {"blocks": write_blocks(folder, blocks), "validation": QUICK} | config
    for name, options in (block_options or {}).items():
        config["blocks"][name] |= options
    if sheet is not None:
        sheet.to_csv(folder / "samples.csv", index_label="sample")
        config["samples"] = str(folder / "samples.csv")
    resolved, cohort, store = load_settings(config), folder / "cohort", folder / "store"
    prepare.run(resolved, cohort)
    summaries = []
    for number, analysis in enumerate(resolved["analyses"].values()):
        fitted, part, summary = (folder / f"{name}{number}" for name in ("fit", "part", "summary"))
        fit.run(analysis, cohort, store, fitted)
        validate.run(analysis, cohort, store, fitted, 0, 1, part)
        summarise.run(analysis, cohort, fitted, [part], summary)
        summaries.append(summary)
    collect.run(resolved, cohort, summaries, folder / "results")
    return folder / "results"


def reported(results, threads=1, to=None, **options):
    """The path of the report of a results folder, which goes into that folder or into `to`."""
    settings, page = load_results(results).run["settings"], (to or results) / "report.html"
    report.run(settings | {"report": settings["report"] | options}, results, page, threads)
    return page


def words(page, section):
    """A section's text, as it stands without the script."""
    markup = re.search(f'<section id="{section}".*?>(.*?)</section>', page.read_text("utf-8"), re.DOTALL)[1]
    return " ".join(
        html.unescape(re.sub("</?(b|dfn)>", "", re.sub(r"<(?!/?(b|dfn)>)[^>]+>", " ", markup))).split()
    )


def all_text(page):
    """Everything in the file, with its compressed part unpacked."""
    markup, packed, script = re.split('id="payload">(.*?)<', page.read_text("utf-8"))
    content = json.loads(gzip.decompress(base64.b64decode(packed)))
    return html.unescape(markup + json.dumps(content, ensure_ascii=False) + script)


def figures(page):
    return {file.stem for file in page.parent.glob("figures/**/*.svg")}
