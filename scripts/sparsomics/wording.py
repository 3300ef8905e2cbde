"""A component's line on the terminal. Standard library only."""

from collections.abc import Callable, Mapping
from typing import Any

_FIGURES: dict[str, Callable[[float], str]] = {
    "heldout_correlation": "held-out r {:.2f}".format,
    "correlation": "r {:.2f}".format,
    "variance_ratio": "variance ratio {:.1f}".format,
    # Approximate tests say little below this, and can round to 0.
    "p_adjusted": lambda p: f"p {p:.2g}" if p >= 1e-4 else "p < 0.0001",
    "variance_projected": "reconstructs {:.1%} of the variance".format,
}


def component_line(row: Mapping[Any, Any]) -> str:
    """From a row of `components` or `replication`, whose cells may be numbers or their text."""
    known = {name: cell for name, cell in row.items() if str(cell) not in ("", "nan", "None")}
    figures = ", ".join(say(float(known[name])) for name, say in _FIGURES.items() if name in known)
    return f"{row['component']}: " + "; ".join(filter(None, [known.get("verdict"), figures]))
