"""An estimator and a config are two ways to say the same analysis, so they must give the same tables."""

import json

import numpy as np
import pandas as pd
import pytest

from sparsomics import SparsePCA, SparsePCACV, SparsePLSCV, SparsePLSDACV, load_results, validate
from sparsomics.config import load
from sparsomics.config.spec import AnalysisSpec
from sparsomics.simulate import planted_cohort
from sparsomics.workflow.steps import collect, fit, prepare, summarise
from sparsomics.workflow.steps import validate as validate_step

EFFORT = {"permutations": 39, "stability_pairs": 4, "outer_folds": 3}
TUNING = {"cv": 3, "n_repeats": 1}


@pytest.fixture(scope="module")
def cohort():
    """Samples come unsorted, two to a subject, in batches that are coded as numbers."""
    planted = planted_cohort(48, (30, 20), support=5, strengths=1.5, seed=3)
    samples = [f"s{number}" for number in np.random.default_rng(0).permutation(48)]
    blocks = {
        name: pd.DataFrame(values, samples).rename(columns=f"{name}{{:02}}".format)
        for name, values in zip("xy", planted.blocks, strict=True)
    }
    columns = {
        "mouse": [f"m{row // 2}" for row in range(48)],
        "day": np.arange(48) % 3,
        "state": np.where(planted.factors[:, 0] > 0, "ill", "well"),
    }
    return blocks, pd.DataFrame(columns, samples)


@pytest.fixture(scope="module")
def results(cohort, tmp_path_factory):
    """By stage. Sparse PCA runs on one block, as a run would adjust its p-values across blocks."""
    blocks, sheet = cohort
    pca = {"components": 2, "keep": "auto", "constraint": "none", "rotation": "varimax"}
    pls = {"components": 2, "keep": [3, 8]}
    return {
        "spls": run(tmp_path_factory.mktemp("spls"), blocks, sheet, spls=pls, spca=False),
        "spca": run(tmp_path_factory.mktemp("spca"), {"x": blocks["x"]}, sheet, spls=False, spca=pca),
    }


def run(folder, blocks, sheet, **stages):
    for name, table in {**blocks, "sheet": sheet}.items():
        table.to_csv(folder / f"{name}.csv", index_label="sample")
    settings = load(
        {
            "blocks": {name: {"path": str(folder / f"{name}.csv"), "samples_in": "rows"} for name in blocks},
            "samples": str(folder / "sheet.csv"),
            "design": {"subject": "mouse", "covariates": "day", "outcome": "state"},
            "preprocess": {"top_variance": None},
            **stages,
            "validation": EFFORT | {"folds": 3, "repeats": 1},
        }
    )
    prepared, store, summaries = folder / "cohort", folder / "store", []
    prepare.run(settings, prepared)
    for number, analysis in enumerate(settings["analyses"].values()):
        fitted, part, summary = (folder / f"{name}{number}" for name in ("fit", "part", "summary"))
        fit.run(analysis, prepared, store, fitted)
        validate_step.run(analysis, prepared, store, fitted, 0, 1, part)
        summarise.run(analysis, prepared, fitted, [part], summary)
        summaries.append(summary)
    collect.run(settings, prepared, summaries, folder / "results")
    return load_results(folder / "results")


@pytest.mark.parametrize("analysis", ["spls/x__y", "spls/outcome", "spca/x"])
def test_validate_equals_the_workflow(cohort, results, analysis):
    blocks, sheet = cohort
    common = {"groups": sheet["mouse"], "covariates": sheet[["day"]], "sheet": sheet, **EFFORT}
    if analysis == "spls/x__y":
        tables = validate(SparsePLSCV(2, keep=[3, 8], **TUNING), *blocks.values(), **common)
    elif analysis == "spls/outcome":
        tables = validate(SparsePLSDACV(2, keep=[3, 8], **TUNING), blocks, sheet["state"], **common)
    else:
        model = SparsePCACV(2, keep="auto", constraint="none", **TUNING)
        tables = validate(model, blocks["x"], rotation="varimax", **common)

    stored = results[analysis.partition("/")[0]].analyses[analysis]
    recorded = results[analysis.partition("/")[0]].run["settings"]["analyses"][analysis]
    differing = {key for key, value in tables.spec.to_json().items() if value != recorded[key]}
    assert differing <= ({"design"} if analysis != "spls/outcome" else set())  # only a config has the outcome
    assert set(tables) == set(stored)
    for name, written in stored.items():
        assert list(tables[name]) == list(written), name
        for heading, expected in written.items():
            found, place = tables[name][heading], f"{name}.{heading}"
            if expected.dtype.kind == "f":
                np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-7, err_msg=place)
            else:
                assert as_text(found) == as_text(expected), place


def as_text(column):
    return ["" if pd.isna(cell) else str(cell) for cell in column]


def test_a_specification_survives_json(results):
    for record in (
        record for each in results.values() for record in each.run["settings"]["analyses"].values()
    ):
        spec = AnalysisSpec.from_json(record)
        assert spec.to_json() == record
        assert AnalysisSpec.from_json(json.loads(json.dumps(spec.to_json()))) == spec


def test_a_plain_estimator_chooses_counts_when_told_to(cohort):
    block = cohort[0]["x"]
    chosen = SparsePCA(1, keep="auto").fit(block).components_
    np.testing.assert_array_equal(chosen, SparsePCACV(1).fit(block).components_)
    assert np.count_nonzero(chosen) < block.shape[1]
