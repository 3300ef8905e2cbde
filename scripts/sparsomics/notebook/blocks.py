"""What the workflow learns of a block while it reads the file, for a block that is in memory."""

from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.cohort.quality import OUTLIER_ABOVE, Moments, outlier_scores
from sparsomics.cohort.transforms import has_depth
from sparsomics.io.matrix import Summary

_DEPTH = "total_counts"  # in an AnnData's `obs`, as scanpy and our readers leave it before a transform


class Described(NamedTuple):
    block: PreparedBlock
    quality: pd.DataFrame  # by sample, as in `cohort/quality.tsv`
    labels: pd.Series  # by feature


def describe(block: PreparedBlock, original: Any) -> Described:
    """`original` is what the user gave, with the block's rows and columns."""
    obs, var = (original.obs, original.var) if hasattr(original, "obs_names") else (pd.DataFrame(),) * 2
    summary, moments = Summary.of(block.values), Moments.of(block.values, None)
    totals = obs[_DEPTH].to_numpy(float) if _DEPTH in obs else summary.totals
    scores = outlier_scores(block.values, None, moments)
    quality = {
        "total": totals,
        "missing_fraction": summary.missing / len(block.features),
        "outlier_score": scores,
        "outlier": scores > OUTLIER_ABOVE,
    }
    labels = pd.Series(list(var.get("label", block.features)), block.features)
    return Described(
        replace(block, depth=totals if _DEPTH in obs or has_depth(summary, None) else None),
        pd.DataFrame(quality, pd.Index(block.samples, name="sample")).query("missing_fraction < 1"),
        labels[~labels.index.duplicated()],
    )
