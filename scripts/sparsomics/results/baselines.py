"""The signature against the clinical variables and an elastic net, on the same held-out samples."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.outcomes.performance import Bootstrap
from sparsomics.outcomes.predictor import Predictions
from sparsomics.wording import METRICS

# Each baseline is compared with the model that differs from it in one thing.
_COMPARED_WITH = {
    "clinical": "clinical_and_omics",
    "clinical_and_omics": "signature",
    "elastic_net": "signature",
}
_COLUMNS = ["model", "metric", "n_features", "value", "low", "high", "chance"]
_COLUMNS += ["ours", "difference", "difference_low", "difference_high"]


def baseline_table(
    bootstrap: Bootstrap, predictions: Predictions, sizes: Mapping[Any, float]
) -> pd.DataFrame:
    """`sizes` names the models in their order. A difference is `ours` less the row's model."""
    measured = {
        name: {
            metric.name: metric for metric in bootstrap.measure(predictions, model) if metric.of_class is None
        }
        for model, name in enumerate(sizes)
    }
    rows = []
    for name, metrics in measured.items():
        for metric in metrics.values():
            ours = _COMPARED_WITH.get(name)
            gap = bootstrap.difference(measured[ours][metric.name], metric) if ours else [np.nan] * 3
            rows.append(
                (name, metric.name, sizes[name], *bootstrap.estimate(metric), metric.chance, ours, *gap)
            )
    return pd.DataFrame(rows, columns=_COLUMNS)


def omics_add(baselines: pd.DataFrame, metric: str) -> bool | None:
    """Whether the interval of the gain over the clinical variables lies above zero; None without any."""
    clinical = _row(baselines, "clinical", metric)
    return None if clinical is None else bool(clinical.difference_low > 0)


def word_comparison(baselines: pd.DataFrame, metric: str) -> str:
    """Whether the omics add to the clinical variables, and how the signature does beside an elastic net."""
    clinical, both, ours, net = (
        _row(baselines, model, metric)
        for model in ("clinical", "clinical_and_omics", "signature", "elastic_net")
    )
    if net is None:
        return ""
    name, first = (
        METRICS[metric],
        "No covariates were declared, so what the omics add to them was not tested.",
    )
    if clinical is not None:
        claim = "add" if omics_add(baselines, metric) else "were not shown to add anything"
        first = (
            f"The omics {claim} to the clinical variables: the held-out {name} is {both.value:.2f} with them "
            f"and {clinical.value:.2f} without ({_gap(clinical)})."
        )
    standing = "cannot be told apart from"
    if net.difference_low > 0 or net.difference_high < 0:
        standing = f"predicts {'better' if net.difference > 0 else 'worse'} than"
    return (
        f"{first} The signature {standing} a tuned elastic net: {name} {ours.value:.2f} with "
        f"{ours.n_features:.0f} features against {net.value:.2f} with {net.n_features:.0f} ({_gap(net)})."
    )


def _row(baselines: pd.DataFrame, model: str, metric: str) -> Any:
    rows = baselines[(baselines["model"] == model) & (baselines["metric"] == metric)]
    return next(rows.dropna(subset="value").itertuples(), None)


def _gap(row: Any) -> str:
    interval = f"{row.difference_low:+.2f} to {row.difference_high:+.2f}"
    return f"difference {row.difference:+.2f}, 95% interval {interval}"
