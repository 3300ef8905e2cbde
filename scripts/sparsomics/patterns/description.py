"""A pattern in one line."""

from collections.abc import Mapping

import pandas as pd

_MOST_COLUMNS = 3


def describe(entry: Mapping[str, pd.DataFrame]) -> str:
    """`entry` holds one pattern's rows of the catalogue's tables."""
    summary, associations = entry["summary"].iloc[0], entry["associations"]
    blocks = ", ".join(
        f"{row.block} ({row.variance_explained:.0%})" for row in entry["patterns"].itertuples()
    )
    parts = [
        {
            "shared": f"shared by {blocks}",
            "alone": f"in {blocks} alone",
            "outcome": f"in {blocks}, found by fitting the outcome",
        }[summary["kind"]]
    ]
    if pd.notna(summary["heldout_correlation"]):
        parts.append(f"held-out r {summary['heldout_correlation']:.2f}")
    followed = [
        f"{row.variable} (which went into the score)" if row.circular else str(row.variable)
        for row in associations[associations["follows"]].head(_MOST_COLUMNS).itertuples()
    ]
    if followed:
        parts.append(f"follows {', '.join(followed)}")
    return "; ".join(parts)
