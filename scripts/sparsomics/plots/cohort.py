"""The cohort before any fit: which samples each block has, what was left out, and their quality."""

import numpy as np
import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.matrix import draw_cells
from sparsomics.plots.plate import WIDTH, Entry, Key, Plate, Ramp, without_y
from sparsomics.plots.style import (
    BLUE,
    FAILED,
    FAINT,
    INK,
    MUTED,
    PALETTE,
    RED,
    SEQUENTIAL,
    SMALL,
    Style,
    styled,
    tint,
)
from sparsomics.plots.view import Tables, View
from sparsomics.results.folder import Results

_MOST_PATTERNS, _MOST_POINTS, _ROW = 14, 1500, 13


@styled
def overlap_figure(cohort: Tables) -> Plate:
    """How many samples have each combination of blocks, the commonest first."""
    quality = cohort["quality"]
    (rows, samples), (columns, blocks) = (pd.factorize(quality[name]) for name in ("sample", "block"))
    View.require(len(quality) < len(samples) * len(blocks), "Every sample has every block.")
    present = np.zeros((len(samples), len(blocks)), bool)
    present[rows, columns] = True
    counts = pd.DataFrame(present).value_counts()
    patterns, sizes = np.array(list(counts.index)), counts.to_numpy()
    table = pd.DataFrame({"blocks": [" + ".join(blocks[has]) for has in patterns], "n_samples": sizes})
    patterns, sizes = patterns[:_MOST_PATTERNS], sizes[:_MOST_PATTERNS]

    top, left = 58, text.widest(blocks, 120) + 44
    plate = Plate(table, top + _ROW * len(blocks) + 4)
    step = min(40, (WIDTH - left) / len(patterns))
    x, y = left + step * (np.arange(len(patterns)) + 0.5), top + _ROW * (np.arange(len(blocks)) + 0.5)
    heights = 42 * sizes / sizes.max()
    colours = np.where(patterns.all(axis=1), BLUE, FAILED)
    plate.boxes(x - 0.35 * step, top - 2 - heights, 0.7 * step, heights, facecolors=colours)
    plate.write(left - 6, top - 6, "Samples", ha="right", color=MUTED)
    for centre, height, size in zip(x, heights, sizes, strict=True):
        plate.write(centre, top - 8 - height, f"{size:,}", size=SMALL, ha="center")
    for block, height, size in zip(blocks, y, present.sum(axis=0), strict=True):
        plate.write(2, height, block, 120)
        plate.write(left - 6, height, f"{size:,}", ha="right", color=MUTED)
    plate.strokes(
        [[(at, y[has].min()), (at, y[has].max())] for at, has in zip(x, patterns, strict=True)], INK, 1
    )
    for has, colour in ((~patterns, FAINT), (patterns, INK)):
        pattern, block = np.nonzero(has)
        plate.marks(x[pattern], y[block], colour, markersize=6, zorder=3 if colour == INK else 0)
    return plate


@styled
def losses_figure(results: Results) -> Plate:
    """What became of each block's samples and features: on reading, and in the fit with the most samples."""
    table = _fates(results)
    View.require(not table["fate"].eq("kept").all(), "Nothing was left out.")
    reasons = table[table["fate"] != "kept"].groupby("fate")["count"].sum().nlargest(len(PALETTE) - 1).index
    colours = {"kept": tint(BLUE)} | dict(zip(reasons, PALETTE[1:], strict=False))
    blocks = list(table["block"].unique())
    plate = Plate(
        table,
        16 + _ROW * len(blocks),
        [Entry(reason, colour, "s") for reason, colour in colours.items()],
    )
    left = text.widest(blocks, 110) + 10
    span = (WIDTH - left) / 2
    for column, axis in enumerate(("sample", "feature")):
        plate.write(left + column * span, 6, f"{axis.title()}s kept", weight="bold")
    for (block, axis), fates in table.groupby(["block", "axis"]):
        x, y = left + (axis == "feature") * span, 14 + _ROW * blocks.index(block)
        widths = (span - 84) * fates["count"].to_numpy() / fates["count"].sum()
        faces = [colours.get(filter_reason, FAILED) for filter_reason in fates["fate"]]
        plate.boxes(x + widths.cumsum() - widths, y, widths, _ROW - 3, facecolors=faces)
        plate.write(
            x + span - 80, y + 5, f"{fates['count'].iloc[0]:,} of {fates['count'].sum():,}", size=SMALL
        )
    for row, block in enumerate(blocks):
        plate.write(2, 19 + _ROW * row, block, 110)
    return plate


def _fates(results: Results) -> pd.DataFrame:
    fitted = [tables for name, tables in results.analyses.items() if not name.startswith("variants/")]
    fitted = [tables for tables in fitted if "preprocessing" in tables]
    fitted.sort(key=lambda tables: tables["summary"]["n_samples"].iloc[0])
    filters = {row["block"]: row for tables in fitted for row in tables["preprocessing"].to_dict("records")}
    dropped, rows = results.cohort["dropped"].groupby(["block", "axis", "reason"]).size(), []
    for block, read in results.run["inputs"]["blocks"].items():
        counts = filters.get(block, {"n_kept": read["n_features"]})
        rows += [(block, "sample", "kept", read["n_samples"]), (block, "feature", "kept", counts["n_kept"])]
        for name, filter_reason in {
            "missing": "often missing",
            "constant": "constant",
            "low_variance": "low variance",
        }.items():
            rows += (
                [(block, "feature", filter_reason, counts[f"n_{name}"])] if counts.get(f"n_{name}") else []
            )
        rows += [(*cell, count) for cell, count in dropped.items() if cell[0] == block]
    return pd.DataFrame(rows, columns=["block", "axis", "fate", "count"])


@styled
def quality_figure(cohort: Tables) -> Plate:
    """Each sample's total, missing share and outlier score, by block. Outliers are marked."""
    quality = cohort["quality"]
    blocks = quality["block"].unique()
    totals = quality.groupby("block", sort=False)["total"].agg(["min", "max"])
    quota, rng = max(30, _MOST_POINTS // len(blocks)), np.random.default_rng(0)
    mixed = quality.iloc[rng.permutation(len(quality))]
    usual = mixed[~mixed["outlier"]].groupby("block").head(quota)
    outliers = quality[quality["outlier"]].sort_values("outlier_score").groupby("block").tail(quota // 2)
    table = pd.concat([usual, outliers]).sort_index()
    low, high = totals.loc[table["block"]].to_numpy().T
    columns = {
        "Total (lowest to highest)": np.where(
            high > low, (table["total"] - low) / np.maximum(high - low, 1e-300), 0.5
        ),
        "Missing values, %": 100 * table["missing_fraction"].to_numpy(),
        "Outlier score": table["outlier_score"].to_numpy(),
    }
    if not quality["missing_fraction"].any():
        del columns["Missing values, %"]
    step, left = 26, text.widest(blocks, 100) + 12
    plate = Plate(
        table, step * len(blocks) + 28, [Entry("sample", tint(BLUE, 0.7), "o"), Entry("outlier", RED, "D")]
    )
    rows = pd.Index(blocks).get_indexer(table["block"]) + rng.uniform(-0.32, 0.14, len(table))
    span, is_outlier = (WIDTH - left) / len(columns), table["outlier"].to_numpy()
    size = 2.6 if len(table) < 150 * len(blocks) else 1.6
    for column, (label, values) in enumerate(columns.items()):
        axes = plate.panel(left + column * span, 0, span - 16, step * len(blocks), [label])
        axes.plot(values[~is_outlier], rows[~is_outlier], "o", color=tint(BLUE, 0.7), ms=size, mew=0)
        axes.plot(values[is_outlier], rows[is_outlier], "D", color=RED, markersize=size + 0.4, mew=0)
        without_y(axes, len(blocks))
        axes.patch.set_visible(False)
        if column == 0:
            axes.set(xticks=[], xlim=(-0.02, 1.02))
    for row, (block, lowest, highest) in enumerate(totals.itertuples()):
        plate.write(2, step * (row + 0.4), block, 100)
        style: Style = {"size": SMALL, "color": MUTED}
        plate.write(left, step * (row + 0.86), text.number(lowest, 4), **style)
        plate.write(left + span - 16, step * (row + 0.86), text.number(highest, 4), ha="right", **style)
    return plate


@styled
def pairs_figure(results: Results) -> Plate:
    """The first component's held-out correlation for every pair of blocks, in grey where it does not hold."""
    rows = []
    for name, settings in results.run["settings"]["analyses"].items():
        if settings.get("model") == "pair" and settings["variant"] is None:
            view = View(results.analyses[name])
            if view.is_validated:
                size = view["summary"]["n_samples"].iloc[0]
                rows.append((*settings["blocks"], size, view.rows[1].heldout_correlation, len(view.holding)))
    View.require(len(rows) > 2, "There are fewer than three pairs of blocks.")
    table = pd.DataFrame(
        rows, columns=["block", "other_block", "n_samples", "heldout_correlation", "n_holding"]
    )
    wide = table.pivot(index="other_block", columns="block")
    values = wide["heldout_correlation"]
    left, step = text.widest(values.index, 110) + 8, 14
    width = min(64, (WIDTH - left - 50) / values.shape[1])
    is_turned = text.widest(values.columns, 70) > width - 2
    top = 0.72 * text.widest(values.columns, 70) + 10 if is_turned else 12
    key: Key = [
        Ramp("Held-out correlation", SEQUENTIAL, "0", "1"),
        Entry("no evidence", tint(FAILED, 0.6), "s"),
    ]
    plate = Plate(table, top + step * len(values) + 2, key)
    plate.n_samples = " to ".join(f"{size:,}" for size in table["n_samples"].agg(["min", "max"]).unique())
    draw_cells(
        plate,
        (left, top, width, step),
        values.to_numpy(),
        SEQUENTIAL,
        passed=wide["n_holding"].to_numpy() > 0,
    )
    for row, block in enumerate(values.index):
        plate.write(left - 5, top + step * (row + 0.5), block, 110, ha="right")
    for column, block in enumerate(values.columns):
        style = {"rotation": 45} if is_turned else {"ha": "center"}
        plate.write(left + width * (column + 0.5), top - 6, block, 70, **style)
    return plate
