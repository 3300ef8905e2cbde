"""The correlation circle."""

import numpy as np
from matplotlib.patches import Circle

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Entry, Plate
from sparsomics.plots.style import FAILED, FAINT, MUTED, SHADE, SMALL, emphasis, styled, tint
from sparsomics.plots.view import Tables, View

_RADIUS, _LINE, _MOST_A_SIDE = 112, 8.6, 16


@styled
def circle_figure(tables: Tables, components: tuple[int, int] = (1, 2)) -> Plate:
    """Each selected feature's correlation with its block's scores on two components."""
    view = View.of(tables)
    view.require(set(components) <= set(view.rows), "A correlation circle needs two components.")
    weights, names = view["weights"], ["block", "feature"]
    selected = weights[weights["component"].isin(components) & (weights["weight"] != 0)]
    table = selected[names].drop_duplicates()
    for k in components:
        rows = view["feature_correlations"].query(f"component == {k}")
        table = table.merge(rows[[*names, "correlation"]].rename(columns={"correlation": f"component_{k}"}))
    cells = list(zip(table["block"], table["feature"], strict=True))
    is_named = np.array([any((k, *cell) in view.named for k in components) for cell in cells], bool)
    table = table.assign(label=[view.label(*cell) for cell in cells], **{view.named_as: is_named})
    points = table[[f"component_{k}" for k in components]].to_numpy(float) * [_RADIUS, -_RADIUS]

    passed = set(components) & set(view.holding)
    colours = {block: view.block_colour(block) if passed else FAILED for block in view.blocks}
    key = [Entry(block, colour, "o") for block, colour in colours.items()]
    plate = Plate(table, 2 * _RADIUS + 44, [*key, Entry(f"not {view.named_as}", MUTED, "o", hollow=True)])
    x, y = centre = np.array([WIDTH / 2, _RADIUS + 18])
    face = "none" if len(passed) == 2 else SHADE
    for radius, style in ((1, {"ec": MUTED, "fc": face}), (0.5, {"ec": FAILED, "fc": "none", "ls": ":"})):
        plate.add_artist(Circle((x, y), radius * _RADIUS, lw=0.6, transform=plate.points, **style))
    plate.strokes([[(x - _RADIUS, y), (x + _RADIUS, y)], [(x, y - _RADIUS), (x, y + _RADIUS)]], FAINT)
    plate.write(x, y + _RADIUS + 16, f"Correlation with {view.name(components[0]).lower()} →", ha="center")
    left = x - _RADIUS - 26 - text.widest(table["label"], 100, SMALL) * text.BOLD
    plate.write(left, y, f"Correlation with {view.name(components[1]).lower()} →", ha="center", rotation=90)

    # Names stand beside the circle, where they cannot hide points or each other.
    # Each block and axis takes its turn, so that one tight cluster does not have them all.
    ranked = np.lexsort((-np.hypot(*points.T), ~is_named))
    turns = table.iloc[ranked].groupby(["block", np.abs(points[ranked]).argmax(axis=1)]).cumcount()
    ranked = ranked[np.lexsort((turns, ~is_named[ranked]))]
    leaders = []
    for side in (-1, 1):
        named = ranked[(points[ranked, 0] < 0) == (side < 0)][:_MOST_A_SIDE]
        wanted = _RADIUS * np.sin(np.arctan2(points[named, 1], np.abs(points[named, 0])))
        named, heights = named[np.argsort(wanted)], _spread(np.sort(wanted))
        for feature, height in zip(named, heights, strict=True):
            end = centre + np.array([side * (_RADIUS + 12), height])
            leaders.append([centre + points[feature], end])
            font = emphasis(is_named[feature])
            align = "left" if side > 0 else "right"
            plate.write(end[0] + 2 * side, end[1], table["label"].iloc[feature], 112, SMALL, ha=align, **font)
    plate.strokes(leaders, tint(FAILED, 0.6), 0.35)
    for is_filled in (False, True):
        for block, colour in colours.items():
            across, down = (centre + points[(table["block"] == block).to_numpy() & (is_named == is_filled)]).T
            plate.marks(across, down, colour, markerfacecolor=colour if is_filled else "white", zorder=3)
    return plate


def _spread(wanted: np.ndarray) -> np.ndarray:
    """Sorted heights, moved a line apart and kept beside the circle."""
    steps = _LINE * np.arange(len(wanted))
    down, up = np.maximum.accumulate(wanted - steps), np.minimum.accumulate((wanted - steps)[::-1])[::-1]
    return np.clip((down + up) / 2, -_RADIUS, _RADIUS - steps.max(initial=0)) + steps
