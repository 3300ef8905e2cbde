"""Whether the main analyses' components return under a variant's settings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sparsomics.results.folder import Results

COLUMNS = ["component", "variant", "analysis", "matched_component", "score_correlation", "n_selected"]
COLUMNS += ["selected_in_both", "n_stable", "stable_in_both"]


def compare_variants(results: Results, analysis: str) -> pd.DataFrame:
    """A row for each component of a main analysis and each variant that repeats that analysis.

    A component's match is the variant's component whose scores correlate most with its own, on average over
    the blocks. The counts are of the match's features, and of those that the main component has too.
    """
    main, rows = results.analyses[analysis], []
    for name, settings in results.run["settings"]["analyses"].items():
        if settings["main_id"] != analysis or settings["variant"] is None:
            continue
        other = results.analyses[name]
        if main["components"].empty or other["components"].empty:
            continue
        ours, theirs = _directions(main).align(_directions(other), "inner", axis=0)
        similarity = np.abs(ours.T.to_numpy() @ theirs.to_numpy()) / ours.index.unique("block").size
        for k, by_match in zip(ours.columns, similarity, strict=True):
            match = theirs.columns[by_match.argmax()]
            counts = []
            for in_main, matched in zip(_features(main, k), _features(other, match), strict=True):
                counts += [len(matched), len(in_main & matched)]
            rows.append((k, settings["variant"], name, match, min(by_match.max(), 1), *counts))
    return pd.DataFrame(rows, columns=COLUMNS).sort_values("component", kind="stable", ignore_index=True)


def _directions(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A column a component, in which each block's scores are centred and of unit length."""
    scores = tables["scores"].pivot(index=["block", "sample"], columns="component", values="score")
    centred = scores - scores.groupby("block").transform("mean")
    return (centred / np.sqrt((centred**2).groupby("block").transform("sum"))).fillna(0)


def _features(tables: Mapping[str, pd.DataFrame], component: int) -> list[set[tuple[str, str]]]:
    """The selected, and the stable."""
    weights = tables["weights"][tables["weights"]["component"] == component]
    return [
        set(zip(weights["block"][mask], weights["feature"][mask], strict=True))
        for mask in (weights["weight"] != 0, weights["stable"])
    ]
