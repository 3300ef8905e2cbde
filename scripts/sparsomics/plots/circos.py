"""The circos plot: the leading features of every block on one ring, and the correlations between them."""

import numpy as np
import pandas as pd
from matplotlib.patches import Wedge

from sparsomics.plots import text
from sparsomics.plots.colouring import Colouring
from sparsomics.plots.heatmap import leading_values
from sparsomics.plots.network import SIGNS, draw_links, ring, write_outwards
from sparsomics.plots.plate import WIDTH, Entry, Plate
from sparsomics.plots.style import FAINT, SMALL, Style, styled
from sparsomics.plots.view import Tables, View

_RADIUS, _BAND, _TRACK, _LONGEST_NAME = 118, 7, 30, 74
_CUTOFFS, _FEWEST_LINKS, _MOST_LINKS, _MOST_GROUPS = (0.7, 0.6, 0.5, 0.4, 0.3), 15, 300, 6


@styled
def circos_figure(
    tables: Tables,
    colour_by: pd.Series | Colouring | None = None,
    cutoff: float | None = None,
    most_features: int = 75,
) -> Plate:
    """The blocks' leading features on a ring, joined where they correlate, like mixOmics' `circosPlot`.

    Parameters
    ----------
    tables
        The tables of an analysis of two or more blocks, or a `View` of them.
    colour_by
        A column indexed by sample. If it has up to six groups, an outer track shows each group's means.
    cutoff
        The weakest correlation that is drawn. By default it is 0.7, or less if that leaves few links.
    most_features
        How many features stand on the ring.

    Examples
    --------
    >>> circos_figure(results.analyses["spls/outcome"], subtype, cutoff=0.8)  # doctest: +SKIP
    """
    view, colouring = View.of(tables), Colouring.of(colour_by)
    view.require(len(view.blocks) > 1, "A circos plot needs two blocks.")
    values = leading_values(view, most_features)
    values = values.iloc[_order(values, view.blocks)]
    nodes = list(values.index)
    table, cutoff = _links(values, cutoff)
    view.require(len(table) > 0, f"No features of different blocks correlate at {cutoff:g} or more.")

    groups = [entry for entry in colouring.key[1:] if isinstance(entry, Entry)]
    has_track = len(groups) > 1 and len(colouring.palette) - 1 <= _MOST_GROUPS
    key = [Entry(block, view.block_colour(block), "s") for block in view.blocks]
    key += [*SIGNS, Entry(f"(at least {cutoff:g} in size)")]
    labels = [view.label(*node) for node in nodes]
    room, names_at = text.widest(labels, _LONGEST_NAME, SMALL), _RADIUS + _BAND + _TRACK * has_track
    plate = Plate(table, 2 * (names_at + room + 10) + 18 * has_track, key)
    if has_track:
        lines = [entry._replace(line="-") for entry in groups[: len(colouring.palette) - 1]]
        plate.draw_key(
            [Entry(f"Outer track, mean by {colouring.values.name}:"), *lines], 2 * (names_at + room + 6)
        )
    plate.n_samples = values.shape[1]
    centre, (directions, angles) = np.array([WIDTH / 2, names_at + room + 9]), ring(nodes, 1)
    for label, direction, angle in zip(labels, directions, angles, strict=True):
        write_outwards(plate, centre + names_at * direction, angle, label, room)
    places = dict(zip(nodes, centre + _RADIUS * directions, strict=True))
    draw_links(plate, table, places, centre, passed=bool(view.holding), widths=0.5)
    half_step = 180 / (len(nodes) + len(view.blocks))
    for block in values.index.unique("block"):
        members = values.index.get_level_values("block") == block
        first, last = np.degrees(angles[members][[0, -1]])
        style: Style = {"width": _BAND, "color": view.block_colour(block), "lw": 0, "transform": plate.points}
        plate.add_artist(Wedge(tuple(centre), _RADIUS + _BAND, first - half_step, last + half_step, **style))
        if has_track:
            _draw_means(plate, values[members], colouring, centre, directions[members])
    return plate


def _order(values: pd.DataFrame, blocks: list[str]) -> np.ndarray:
    """By block, and then along the features' main axis, so that like links run together."""
    axis = np.linalg.svd(values.fillna(0).to_numpy(), full_matrices=False)[0][:, 0]
    axis *= np.sign(axis[np.abs(axis).argmax()])
    return np.lexsort((axis, np.array([blocks.index(block) for block, _ in values.index])))


def _links(values: pd.DataFrame, cutoff: float | None) -> tuple[pd.DataFrame, float]:
    """The strongest correlations between blocks, weakest first, and the cutoff that they pass."""
    blocks, features = (values.index.get_level_values(level).to_numpy() for level in ("block", "feature"))
    one, other = np.nonzero(np.triu(blocks[:, None] != blocks))
    correlation = values.T.corr().to_numpy()[one, other]
    strength = np.nan_to_num(np.abs(correlation))
    if cutoff is None:
        cutoff = next((level for level in _CUTOFFS if (strength >= level).sum() >= _FEWEST_LINKS), 0.3)
        if len(strength) > _MOST_LINKS:
            cutoff = max(cutoff, min(np.ceil(100 * np.sort(strength)[-_MOST_LINKS]) / 100, 0.99))
    ends = {"block": blocks[one], "feature": features[one]}
    ends |= {"other_block": blocks[other], "other_feature": features[other]}
    table = pd.DataFrame(ends | {"correlation": correlation})[strength >= cutoff]
    return table.sort_values("correlation", key=abs, kind="stable"), cutoff


def _draw_means(
    plate: Plate, values: pd.DataFrame, colouring: Colouring, centre: np.ndarray, directions: np.ndarray
) -> None:
    """The track's middle is the cohort's mean, and its edges are two standard deviations from it."""
    middle = _RADIUS + _BAND + _TRACK / 2 + 1
    plate.strokes([centre + middle * directions], FAINT)
    means = values.T.groupby(colouring.codes.reindex(values.columns)).mean().clip(-2, 2)
    radii = middle + means.to_numpy() * (_TRACK - 4) / 4
    colours = [colouring.palette[int(code)] for code in means.index]
    plate.strokes(centre + radii[..., None] * directions, colours, 0.9)
