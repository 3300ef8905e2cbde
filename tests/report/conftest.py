import numpy as np
import pandas as pd
import pytest

from report.cohorts import HOSTILE, analysed, named, reported, write_blocks
from sparsomics.simulate import planted_cohort


def _hostile_tables(cohort, prefix):
    blocks = named(cohort.blocks, [HOSTILE["block"], "protein"])
    planted = np.flatnonzero(cohort.weights[0][0])
    names = dict(zip(blocks[HOSTILE["block"]].columns[planted], HOSTILE["features"], strict=False))
    blocks = {
        name: block.rename(index=lambda sample: prefix + sample, columns=names)
        for name, block in blocks.items()
    }
    first, second = cohort.factors.T
    columns = {
        HOSTILE["column"]: np.where(first > 0, HOSTILE["level"], "plain"),
        "batch": np.where(second > 0, "early", "late"),
        "age": np.linspace(20, 70, len(first)),
    }
    return blocks, pd.DataFrame(columns, blocks["protein"].index), blocks[HOSTILE["block"]].columns[planted]


@pytest.fixture(scope="session")
def empty_page(tmp_path_factory):
    """The report of two blocks of noise, in which one sample is an outlier and two lack most values."""
    blocks = named(planted_cohort(40, (80, 30), strengths=()).blocks, "ab")
    blocks["a"].loc["s007"] *= 4
    blocks["b"].iloc[:2, :20] = np.nan
    stages = {"spls": {"components": 2}, "spca": {"components": 1}}
    return reported(analysed(tmp_path_factory.mktemp("nothing"), blocks, **stages))


@pytest.fixture(scope="session")
def page(tmp_path_factory):
    """The report of a run that has every section, and markup wherever a user can write."""
    folder = tmp_path_factory.mktemp("everything")
    cohort = planted_cohort(60, (120, 40), support=6, strengths=(2.0, 1.4))
    blocks, sheet, planted = _hostile_tables(cohort, HOSTILE["sample"])
    second_blocks, second_sheet, _ = _hostile_tables(cohort.fresh(30), "new ")
    second_sheet.to_csv(folder / "second.csv", index_label="sample")
    (folder / "sets.gmt").write_text("\t".join([HOSTILE["set"], "", *planted]) + "\n", encoding="utf-8")
    results = analysed(
        folder,
        blocks,
        sheet,
        design={"outcome": HOSTILE["column"]},
        spls={"components": 2, "keep": [3, 6]},
        spca={"components": 3, "keep": [3, 6], "rotation": "quartimin"},
        variants={HOSTILE["variant"]: {"spls": {"keep": 4}}},
        replication={
            "blocks": write_blocks(folder / "second", second_blocks),
            "samples": str(folder / "second.csv"),
        },
        report={"title": HOSTILE["title"], "gene_sets": str(folder / "sets.gmt"), "max_analyses": 3},
    )
    return reported(results)
