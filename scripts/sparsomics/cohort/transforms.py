"""Transforms that use one sample's values alone, and so cannot leak between samples.

Each maps zero to zero and returns a number to add to each row, so that a sparse block stays sparse.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparsomics.io.matrix import Matrix, Summary, find_cell, observed, reduce, update
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, needs, setting

BY_TOTAL = ("log_cpm", "clr", "tfidf")  # undefined for a sample of zeros
TARGET_SUM = {"log_cpm": 1e6, "tfidf": 1e4}
BETA_MARGIN = 1e-3
LARGEST = 1e30  # beyond it lie the fill values that some programs write for missing
CHOICES = (
    "log_cpm (sequencing counts), clr (microbiome or antibody counts), tfidf (chromatin peaks), "
    "log (intensities), m_values (methylation) or none"
)


def are_raw_counts(summary: Summary) -> bool:
    """Whole numbers from zero up, beyond what genotypes (0 to 2) and graded scores reach."""
    if summary.whole:
        return summary.high > (2 if 2 * summary.zeros > summary.cells else 10)
    # RSEM and Salmon share some reads between genes, which leaves a minority of fractions.
    positive = summary.cells - summary.zeros - summary.missing.sum()
    many_features = summary.cells >= 500 * len(summary.totals)
    return summary.low >= 0 and summary.high > 1000 and many_features and 2 * summary.fractions < positive


def has_depth(summary: Summary, name: str | None) -> bool:
    """Whether each sample's total, before the transform `name`, says how deeply it was sequenced."""
    if name in TARGET_SUM:
        return True
    intensities = summary.least_positive > 100
    return not intensities and (are_raw_counts(summary) or (name == "clr" and summary.whole))


def suggest_transform(
    summary: Summary, features: Sequence[str], assay: str | None = None
) -> tuple[dict[str, Any], str]:
    """The settings that suit the format's `assay`, the values and the features' names, with the reason."""

    def named(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, name)) for name in features[:100]) > len(features[:100])

    taxa = assay == "taxa" or named(r"(?i)\b[dkpcofgs]__|^(otu|asv|uniref)|pwy|^[0-9a-f]{32}$|^[ACGT]{100}")
    wide = summary.low >= 0 and summary.high > 100 * summary.least_positive
    # A logarithm of an intensity is below 50.
    intensities = (
        assay in ("intensities", "spectra") and summary.low >= 0 and summary.high > min(50, 4 * summary.mean)
    )
    large = summary.low >= 0 and summary.least_positive > 100 and (wide or summary.whole)
    if intensities or (large and not assay):
        zeros = {"missing_values": [0]} if summary.zeros else {}
        small = {"pseudocount": 0} if summary.least_positive < 100 else {}
        return {"transform": "log", **zeros, **small}, "positive intensities"
    if summary.low >= 0 and summary.high > 0 and named(r"^(chr)?\w+[:_-]\d{3,}[-_]\d{3,}$"):
        return {"transform": "tfidf"}, "values for genomic regions"
    if summary.low >= 0 and taxa:
        return {"transform": "clr"}, "abundances of taxa"
    if are_raw_counts(summary) or (assay == "counts" and summary.low >= 0):
        if assay is None and len(features) <= 300 and len(summary.totals) > len(features):
            return {"transform": "clr"}, "counts of a few features, such as antibody tags"
        shallow = {"target_sum": 10_000} if np.median(summary.totals) < 50_000 else {}
        return {"transform": "log_cpm", **shallow}, "raw counts"
    if summary.low >= 0 and summary.high <= 1 and named(r"^cg\d+"):
        return {"transform": "m_values"}, "methylation beta values"
    if summary.low >= 0 and np.allclose(summary.totals, 1e6, rtol=0.01):
        return {"transform": "log"}, "values per million, such as TPM"
    if wide and summary.high > 20 * summary.mean:
        pseudocount = float(f"{summary.least_positive / 2:.1g}") if summary.zeros else 0
        return {"transform": "log", "pseudocount": pseudocount}, "skewed positive values"
    return {"transform": "none"}, f"values from {summary.low:.3g} to {summary.high:.3g}"


def check_values(
    values: Matrix, summary: Summary, options: BlockOptions, samples: list[str], features: list[str]
) -> None:
    """Stop on values that the transform cannot take, or that need one."""

    def cell(test: Any) -> str:
        row, column, value = find_cell(values, test)
        return f"sample {samples[row]!r}, feature {features[column]!r}, is {value:.15g}"

    name = options.transform
    if summary.high == np.inf or summary.low == -np.inf:
        codes = [*(options.missing_values or ()), "Inf", "-Inf"]
        raise needs(
            f"{cell(np.isinf)}. An infinite value usually comes from the logarithm of zero.",
            " to treat such cells as missing, or correct them",
            missing_values=codes,
        )
    if max(summary.high, -summary.low) > LARGEST:
        raise ReadError(
            f"{cell(lambda cells: abs(cells) > LARGEST)}, which is too large to be a measurement. "
            "Correct it, or list it under `missing_values`."
        )
    if name is None and are_raw_counts(summary):
        fix, _ = suggest_transform(summary, features)
        raise ReadError(
            f"the values look like raw counts (whole numbers up to {summary.high:,.0f}), in which sequencing "
            f"depth would hide the biology. Set `transform` to {CHOICES}. "
            f"{setting('transform', fix['transform'])} seems to fit.",
            **fix,
        )
    for key, users in (("pseudocount", ("log", "clr")), ("target_sum", TARGET_SUM)):
        if getattr(options, key) is not None and name not in users:
            raise ReadError(f"`{key}` applies only to the transforms {' and '.join(users)}. Remove it.")
    if name in (None, "none"):
        return
    if summary.low < 0:
        raise needs(
            f"{cell(lambda cells: cells < 0)}, but `transform: {name}` takes no negative value.",
            " if the values are already transformed",
            transform="none",
        )
    if name == "m_values" and summary.high > 1:
        raise ReadError(
            f"{cell(lambda cells: cells > 1)}, but `transform: m_values` takes beta values from 0 to 1. "
            "Set `transform: none` for M-values, or divide percentages by 100."
        )
    if summary.zeros and options.pseudocount == 0:
        raise ReadError(
            f"{summary.zeros:,} values are zero, which has no logarithm. "
            "Set `pseudocount` above 0, or `missing_values: [0]` if zero means not measured."
        )
    if summary.zeros and name == "log" and options.pseudocount is None and summary.least_positive > 100:
        raise needs(
            f"{summary.zeros:,} values are zero and the next smallest is {summary.least_positive:,.0f}, "
            "so zero seems to mean not measured.",
            ", or `pseudocount: 1` to keep them as zeros",
            missing_values=[*(options.missing_values or ()), 0],
        )


def transform_parameters(summary: Summary, options: BlockOptions) -> dict[str, float]:
    """The pseudocount or the total that the transform uses, whether it was set or is the default."""
    name, pseudocount = options.transform, options.pseudocount
    if name in TARGET_SUM:
        return {"target_sum": options.target_sum or TARGET_SUM[name]}
    if pseudocount is None and (name == "log" or (name == "clr" and summary.whole)):
        pseudocount = 1
    return {} if pseudocount is None else {"pseudocount": pseudocount}


def transform(values: Matrix, summary: Summary, options: BlockOptions) -> tuple[np.ndarray | None, str]:
    """Transform `values` in place. Returns the row offsets still to be added, if any, and a description."""
    name, used, n = options.transform, transform_parameters(summary, options), values.shape[0]
    if name == "log":
        pseudocount = used["pseudocount"]
        _log(values, pseudocount)
        offsets = None if pseudocount in (0, 1) else np.full(n, np.log(pseudocount))
        return offsets, f"Values are ln(x + {pseudocount:g})."
    if name in TARGET_SUM:
        target = used["target_sum"]
        totals = np.where(summary.totals > 0, summary.totals, 1)
        update(values, lambda cells, rows, _: np.log1p(cells / totals[rows] * target))
        idf = " Inverse document frequency weights them, unless they are scaled." if name == "tfidf" else ""
        return None, f"Values are ln(1 + x), after scaling each sample to a total of {target:,.0f}.{idf}"
    if name == "clr":
        rule = _log_parts(values, used.get("pseudocount"))
        sums = reduce(values, lambda cells, *_: observed(cells), "row")
        n_observed = np.maximum(values.shape[1] - summary.missing, 1)
        return -sums / n_observed, f"Values are centred log-ratios, {rule}."
    if name == "m_values":
        floor = _logit(np.zeros(n))
        update(values, lambda cells, *_: _logit(cells) - floor[0])
        return floor, f"Values are log2(β / (1 − β)), with β kept within {BETA_MARGIN:g} of 0 and 1."
    return None, ""


def _log(values: Matrix, pseudocount: float) -> None:
    """ln(x + pseudocount), less ln(pseudocount) if there is one."""
    update(values, lambda cells, *_: np.log1p(cells / pseudocount) if pseudocount else np.log(cells))


def _log_parts(values: Matrix, pseudocount: float | None) -> str:
    """Logarithms up to a constant for each row, which a log-ratio cancels."""
    if pseudocount is not None:
        _log(values, pseudocount)
        return f"with {pseudocount:g} added to every value"
    half = reduce(values, lambda cells, *_: np.where(cells > 0, cells, np.inf), "row", np.fmin, np.inf) / 2
    update(values, lambda cells, rows, _: np.log(np.maximum(cells / half[rows], 1)))
    return "with each zero replaced by half of its sample's smallest positive value"


def _logit(beta: np.ndarray) -> np.ndarray:
    beta = np.clip(beta, BETA_MARGIN, 1 - BETA_MARGIN)
    return np.log2(beta / (1 - beta))
