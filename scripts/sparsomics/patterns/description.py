"""A pattern in one line."""

from collections.abc import Mapping

import pandas as pd

from sparsomics.results.status import Caveat, caveats_of

_MOST_COLUMNS = 3
_WARNINGS = {Caveat.FEW_SAMPLES: "rests on a few samples", Caveat.FOLLOWS_BATCH: "may be a batch effect"}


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
    parts += [_WARNINGS[caveat] for caveat in caveats_of(summary["caveats"]) if caveat in _WARNINGS]
    return "; ".join(parts)
