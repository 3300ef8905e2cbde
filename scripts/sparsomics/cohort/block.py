"""From a plan to a finished block: read, check, transform, drop what is empty or constant, describe."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from sparsomics.cohort.assembly import read_values
from sparsomics.cohort.gaps import gaps_are_low_values
from sparsomics.cohort.plan import BlockPlan
from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.cohort.quality import OUTLIER_ABOVE, Moments, outlier_scores
from sparsomics.cohort.suspects import check_classes, check_nested
from sparsomics.cohort.transforms import (
    BY_TOTAL,
    check_values,
    has_depth,
    suggest_transform,
    transform,
    transform_parameters,
)
from sparsomics.io.layout import Dropped
from sparsomics.io.matrix import SPARSE_BELOW, Summary, column_range, stored_as, subset
from sparsomics.io.problems import ReadError, some
from sparsomics.wording import counted

SMALLER_DENSE_ABOVE = 2 / 3  # a stored sparse value takes 12 bytes, a dense one 8


@dataclass(frozen=True)
class FinishedBlock(PreparedBlock):
    """A prepared block with what the report says of it. `annotation` and `quality` map columns to cells."""

    annotation: dict[str, list[str]] = field(default_factory=dict)
    quality: dict[str, list[Any]] = field(default_factory=dict)
    dropped: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    transform_parameters: dict[str, float] = field(default_factory=dict)

    def to_anndata(self) -> Any:
        """The block for the estimators or scanpy. Row offsets are added, which makes a log-ratio dense."""
        import anndata
        import pandas as pd

        values = self.values
        if self.row_offsets is not None:
            values = stored_as(values, as_sparse=False) + self.row_offsets[:, None]
        obs = pd.DataFrame(self.quality).set_index("sample")
        if self.depth is not None:
            obs["total_counts"] = self.depth
        return anndata.AnnData(values, obs=obs, var=pd.DataFrame(self.annotation, index=self.features))


def load(name: str, plan: BlockPlan, keep_constant: bool = False) -> FinishedBlock:
    options = plan.options
    values, sparse_file = read_values(plan)
    summary = Summary.of(values)
    check_values(values, summary, options, plan.samples, plan.features)
    check_classes(values, plan)
    if options.transform in BY_TOTAL:
        check_nested(values, summary, plan)
    below_detection = gaps_are_low_values(values, plan.assay == "spectra")
    # By content, so that the same numbers are prepared the same way from any kind of table.
    density = 1 - summary.zeros / summary.cells
    idf = options.transform == "tfidf"
    values = stored_as(values, idf or density < (SMALLER_DENSE_ABOVE if sparse_file else SPARSE_BELOW))

    sample_reasons = np.select(
        [summary.missing == len(plan.features), (summary.totals == 0) & (options.transform in BY_TOTAL)],
        ["no values", "only zeros"],
        "",
    )
    rows = sample_reasons == ""
    if not rows.any():
        raise ReadError(
            "every value is missing or zero. Check `path`, `missing_values` and `sample_columns`."
        )
    # A log-ratio gives a feature that was never seen its sample's offset, which is no measurement.
    unseen = column_range(values)[1] == 0 if options.transform == "clr" else False
    offsets, description = transform(values, summary, options)
    values = subset(values, rows, np.ones(len(plan.features), bool))
    offsets = None if offsets is None else offsets[rows]
    if offsets is not None and isinstance(values, np.ndarray):
        values += offsets[:, None]
        offsets = None

    low, high = column_range(values)
    varying_offsets = offsets is not None and options.transform == "clr"
    feature_reasons = np.select(
        [low > high, unseen | ((low == high) & (not varying_offsets))], ["no values", "constant"], ""
    )
    columns = (feature_reasons == "") | keep_constant | (rows.sum() == 1)
    if not columns.any():
        raise ReadError("no feature varies between samples. Check `path` and `samples_in`.")
    values = subset(values, np.ones(rows.sum(), bool), columns)

    samples, features = list(compress(plan.samples, rows)), list(compress(plan.features, columns))
    dropped = plan.dropped + [
        Dropped(axis, names[at], str(reasons[at]))
        for axis, names, reasons, kept in (
            ("sample", plan.samples, sample_reasons, rows),
            ("feature", plan.features, feature_reasons, columns),
        )
        for at in np.flatnonzero(~kept)
    ]
    moments = Moments.of(values, offsets)
    scores = outlier_scores(values, offsets, moments)
    quality = {
        "sample": samples,
        "total": summary.totals[rows].tolist(),
        "missing_fraction": (summary.missing[rows] / len(plan.features)).tolist(),
        "outlier_score": scores.tolist(),
        "outlier": (scores > OUTLIER_ABOVE).tolist(),
    }
    notes = [*plan.notes, description or _advice(summary, plan), *_notes_on_losses(dropped)]
    if moments.standardised:
        notes.append("The features are already standardised, so the variance filter is not applied.")
    annotation = {heading: list(compress(cells, columns)) for heading, cells in plan.annotation.items()}
    depth = summary.totals[rows] if has_depth(summary, options.transform) else None
    return FinishedBlock(
        name, samples, features, values, offsets, idf, moments.standardised, depth, below_detection,
        annotation, quality, dropped, list(filter(None, notes)), transform_parameters(summary, options),
    )  # fmt: skip


def _advice(summary: Summary, plan: BlockPlan) -> str:
    fix, reason = suggest_transform(summary, plan.features, plan.assay)
    if plan.options.transform is not None or fix["transform"] == "none":
        return ""
    return f"The block seems to hold {reason}, untransformed: consider `transform: {fix['transform']}`."


def _notes_on_losses(dropped: list[Dropped]) -> list[str]:
    notes = []
    for (axis, reason), count in Counter((entry.axis, entry.reason) for entry in dropped).items():
        if reason != "annotation column":  # the reader has named these
            names = [entry.name for entry in dropped if (entry.axis, entry.reason) == (axis, reason)]
            notes.append(f"Dropped {counted(count, axis)} ({reason}): {some(names)}.")
    return notes
