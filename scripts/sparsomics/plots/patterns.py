"""The cohort's catalogue of patterns: where each lies, what it follows, and the samples along it."""

import numpy as np
import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.colouring import KEY_LINES, Colouring
from sparsomics.plots.matrix import draw_cells
from sparsomics.plots.plate import WIDTH, Entry, Key, Plate, Ramp
from sparsomics.plots.scores import MOST_POINTS, in_drawing_order, scatter
from sparsomics.plots.style import MUTED, SEQUENTIAL, SMALL, styled
from sparsomics.plots.view import PanelGrid, Tables, View

_MOST_PATTERNS, _MOST_COLUMNS, _ROW, _LEFT, _LONGEST_NAME = 30, 8, 12, 48, 70
_FOLLOWED = "Oranges"


@styled
def patterns_figure(patterns: Tables) -> Plate:
    """For each pattern, the variance that it explains in each block, and the columns that it follows.

    Parameters
    ----------
    patterns
        `load_results(folder).patterns`, or what `find_patterns` returns.

    Examples
    --------
    >>> patterns_figure(load_results("results").patterns).savefig("patterns.pdf")  # doctest: +SKIP
    """
    View.require(len(patterns.get("patterns", ())) > 0, "There is no pattern.")
    blocks, associations = patterns["patterns"], patterns["associations"]
    variance = blocks.pivot(index="pattern", columns="block", values="variance_explained").head(
        _MOST_PATTERNS
    )
    followed = associations[associations["follows"] & associations["pattern"].isin(variance.index)]
    names = followed.sort_values("r_squared", ascending=False)["variable"].unique()[:_MOST_COLUMNS]
    shares, is_circular = (
        followed.pivot(index="pattern", columns="variable", values=name).reindex(
            index=variance.index, columns=names
        )
        for name in ("r_squared", "circular")
    )
    headings = [*variance.columns, *names]
    step = min(52, (WIDTH - _LEFT - 60) / len(headings))
    longest = text.widest(headings, _LONGEST_NAME, SMALL)
    is_turned = longest > step - 2
    top, largest = 0.72 * longest + 10 if is_turned else 12, variance.max(axis=None)
    key: Key = [
        Ramp("Block's variance explained", SEQUENTIAL, "0", text.percent(largest)),
        *[Ramp("R² with a column", _FOLLOWED, "0", "1")] * (len(names) > 0),
        *[Entry("* went into the score")] * bool(is_circular.eq(True).any(axis=None)),
    ]
    table = variance.join(shares.add_prefix("r_squared with ")).reset_index()
    plate = Plate(table, top + _ROW * len(variance) + 2, key)
    lefts = _LEFT + step * np.arange(len(headings)) + 10 * (np.arange(len(headings)) >= variance.shape[1])
    percents = variance.map(text.percent).to_numpy()
    draw_cells(
        plate, (_LEFT, top, step, _ROW), variance.to_numpy(), SEQUENTIAL, (0, largest), labels=percents
    )
    if len(names):
        marked = shares.map(text.decimal).to_numpy() + np.where(is_circular.eq(True), "*", "")
        draw_cells(
            plate, (lefts[-len(names)], top, step, _ROW), shares.to_numpy(float), _FOLLOWED, labels=marked
        )
    for row, pattern in enumerate(variance.index):
        plate.write(2, top + _ROW * (row + 0.5), f"Pattern {pattern}")
    style = {"rotation": 45} if is_turned else {"ha": "center"}
    for left, heading in zip(lefts, headings, strict=True):
        plate.write(left + step / 2, top - 6, heading, _LONGEST_NAME, SMALL, color=MUTED, **style)
    return plate


@styled
def pattern_scores_figure(
    patterns: Tables, colour_by: pd.Series | Colouring | None = None, most_points: int = MOST_POINTS
) -> Plate:
    """The samples by their scores on the first six patterns, two to a panel.

    Parameters
    ----------
    patterns
        `load_results(folder).patterns`, or what `find_patterns` returns.
    colour_by
        A column indexed by sample.
    most_points
        A larger cohort is thinned to this many samples.

    Examples
    --------
    >>> pattern_scores_figure(results.patterns, colour_by=diet).savefig("map.pdf")  # doctest: +SKIP
    """
    View.require(len(patterns.get("summary", ())) > 1, "This figure needs two patterns.")
    colouring, rows = Colouring.of(colour_by), patterns["scores"]
    samples = in_drawing_order(rows["sample"].unique(), most_points)
    rows = rows[(rows["pattern"] <= 6) & rows["sample"].isin(samples)]
    scores = rows.pivot(index="sample", columns="pattern", values="score")
    # An odd one out is shown against the first.
    pairs = [(k, k + 1) if k + 1 in scores else (1, k) for k in scores.columns[::2]]
    grid = PanelGrid(len(pairs), 160 if len(pairs) > 2 else 190)
    table = colouring.beside(scores.add_prefix("pattern_").reset_index())
    plate = Plate(table, grid.height, colouring.key, KEY_LINES)
    plate.samples, colours = list(samples), colouring.colours(list(samples))
    for pair, (x, y) in zip(pairs, grid.corners, strict=True):
        axes = plate.panel(
            x + 36, y + 2, grid.cell_width - 44, grid.cell_height - 30, [f"Pattern {k}" for k in pair]
        )
        across, up = scores.loc[samples, list(pair)].to_numpy().T[:, None]
        scatter(axes, across, up, 0, colours)
    return plate
