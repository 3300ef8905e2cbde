"""Features whose values show that they are no measurements: classes, and totals of other features."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from sparsomics.cohort.annotation import rank_column
from sparsomics.cohort.plan import BlockPlan
from sparsomics.io.columns import DESCRIBES_SAMPLES, edge_runs, is_named_like
from sparsomics.io.matrix import Matrix, Summary, observed, reduce
from sparsomics.io.problems import needs, some

COMPARED = 100  # features from each end of the file
LARGEST_CODE = 12
LEAST_TOTAL = 0.5  # of the sum of its parts: HUMAnN estimates a total apart from its strata
# Between the levels of a lineage, also after R has made dots of the marks.
_LEVEL = re.compile(r"\||; ?|\.(?=[a-z]__)")
_RANK = re.compile(r"\b([a-s])__")


def check_classes(values: Matrix, plan: BlockPlan) -> None:
    """Stop if the first or last features of a plain table seem to describe the samples."""
    options = plan.options
    answered = (options.annotation_columns, options.annotation_rows, options.exclude_features)
    plain = plan.assay in (None, "taxa") and "samples_in" in plan.layouts[0].settings
    if not plain or any(answer is not None for answer in answered) or min(values.shape) < 6:
        return
    order = plan.places[0][1][plan.places[0][1] >= 0]
    if len(order) > 2 * COMPARED:
        order = np.r_[order[:COMPARED], order[-COMPARED:]]
    names = [plan.features[at] for at in order]
    cells = observed(_dense(values[:, order][:2000]))

    low, high = cells.min(0), cells.max(0)
    whole = (cells == np.rint(cells)).all(0) & (high > low)
    coded = whole & (low >= -1) & (high <= min(LARGEST_CODE, len(cells) / 2))
    series = [re.sub(r"\d+", "", name) for name in names]
    [(usual, count)] = Counter(series).most_common(1)
    out_of_series = (np.array(series) != usual) & (count >= 0.9 * len(names))  # `disease` before OTU1, OTU2
    named = np.array([is_named_like(DESCRIBES_SAMPLES, name) for name in names])
    odd = coded & ((whole.mean() <= 0.25) | named | out_of_series)
    # Concentrations and intensities are never negative, as a clinical outcome may be.
    odd |= (low < 0) & ((low < 0).sum() <= len(names) / 10) & (high.max() > 100) & (np.median(low) > 0)
    leading, trailing = edge_runs(odd)
    if 0 < len(suspects := [names[at] for at in (*leading, *trailing)]) <= len(names) / 4:
        raise needs(
            f"the values of {some(suspects, 10)} are unlike the others', as a class or an outcome is.",
            " to set them aside, or `exclude_features: []` if they are measurements",
            exclude_features=suspects,
        )


def check_nested(values: Matrix, summary: Summary, plan: BlockPlan) -> None:
    """Stop if some features add up others, since a sample's total would count those several times."""
    if plan.options.select_features is not None:
        return
    if ranks := rank_column(plan.annotation):
        levels = sorted(set(plan.annotation[ranks]))
        raise needs(
            f"column {ranks!r} lists several ranks ({some(levels, 8)}), which count the same reads.",
            " to keep one, or another rank",
            select_features={ranks: min(levels, key=lambda level: (_fineness(level[:1]), len(level)))},
        )
    names = plan.features
    sums = reduce(values, lambda cells, *_: observed(cells), "column")
    parents = _parents(names)
    within = np.bincount(list(parents.values()), sums[list(parents)], len(names))
    inner = sorted({at for at in parents.values() if within[at] > 0})
    # A lineage may also stop early, for reads that were assigned no further. It is then no total.
    adds_up = [at for at in inner if sums[at] >= LEAST_TOTAL * within[at]]
    if len(adds_up) > 0.9 * len(inner) and len(parents) > len(names) / 4:
        raise needs(
            f"some features, such as {some([names[at] for at in adds_up], 2)}, are totals of others, "
            "which would be counted several times.",
            " to keep one level, or a pattern for another",
            select_features=_one_level(names),
        )
    largest = int(sums.argmax())
    column = _dense(values[:, [largest]]).ravel()
    if len(names) > 2 and np.allclose(2 * column, summary.totals, rtol=1e-3):
        excluded = [*(plan.options.exclude_features or ()), names[largest]]
        raise needs(f"{names[largest]!r} is the sum of all other features.", exclude_features=excluded)


def _dense(values: Matrix) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def _parents(names: Sequence[str]) -> dict[int, int]:
    """For each feature whose name continues another's, the position of the nearest such one."""
    index = {name: at for at, name in enumerate(names)}
    parents = {}
    for at, name in enumerate(names):
        for mark in _LEVEL.finditer(name):
            if (start := name[: mark.start()]) in index:
                parents[at] = index[start]
    return parents


def _fineness(initial: str) -> int:
    """From species up. Strains and unknown ranks come last."""
    return {rank: place for place, rank in enumerate("sgfocpkd")}.get(initial.lower(), 8)


def _one_level(names: Sequence[str]) -> str:
    """The finest rank down to species; or totals without their strata; or the end of each lineage."""
    ranked = [name for name in names if _RANK.match(name)]
    if 2 * len(ranked) > len(names):
        finest = min(sorted({_RANK.findall(name)[-1] for name in ranked}), key=_fineness)
        return rf"\b{finest}__(?!.*\b[a-z]__)"
    depth = max(len(re.findall(r"[|;]", name)) for name in names)
    return r"^[^|;]*$" if depth == 1 else rf"^([^|;]*[|;]){{{depth}}}"
