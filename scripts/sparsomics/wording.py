"""Words that messages, the terminal and the report share. Standard library only."""

from collections.abc import Callable, Mapping
from typing import Any

TOTAL_OF = "total of "  # before a block's name: its sample totals, as a column beside the sample sheet's
LEAST_P = 1e-4  # approximate tests say little below this, and can round to 0
METRICS = {
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "brier": "Brier score",
    "recall": "recall",
    "r_squared": "R²",
    "rmse": "RMSE",
    "concordance": "concordance",
}

_FIGURES: dict[str, Callable[[float], str]] = {
    "heldout_correlation": "held-out r {:.2f}".format,
    "correlation": "r {:.2f}".format,
    "variance_ratio": "variance ratio {:.1f}".format,
    "p_adjusted": lambda p: f"p {p:.2g}" if p >= LEAST_P else f"p < {LEAST_P}",
    "variance_projected": "reconstructs {:.1%} of the variance".format,
}


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def component_line(row: Mapping[Any, Any]) -> str:
    """From a row of `components` or `replication`, whose cells may be numbers or their text."""
    known = {name: cell for name, cell in row.items() if str(cell) not in ("", "nan", "None")}
    figures = ", ".join(say(float(known[name])) for name, say in _FIGURES.items() if name in known)
    return f"{row['component']}: " + "; ".join(filter(None, [known.get("verdict"), figures]))
