"""Links between the selected features of different blocks."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Entry, Plate
from sparsomics.plots.style import BLUE, FAILED, RED, SMALL, emphasis, styled, tint
from sparsomics.plots.view import HEADING, PanelGrid, Tables, View

Node = tuple[str, Any]  # block and feature
_LINKS_A_BLOCK, _MOST_LINKS, _ROW = 15, 80, 11
_MOST_IN_SMALL_RING = 36
_POSITIVE = Entry("positive correlation", tint(RED, 0.75), line="-")
_NEGATIVE = Entry("negative correlation", tint(BLUE, 0.75), line="-")


@styled
def network_figure(tables: Tables) -> Plate:
    """The strongest correlations between leading features: in columns for two blocks, else in a circle."""
    view = View.of(tables)
    links = view.part("feature_links")
    links = links[links["component"].isin(view.leading)]
    # Each pair of blocks takes its turn, or the two that agree best would have every link.
    links = links.sort_values("correlation", key=abs, ascending=False, kind="stable")
    turns = links.groupby(["component", "block", "other_block"]).cumcount().sort_values(kind="stable")
    table = (
        links.loc[turns.index].groupby("component").head(min(_LINKS_A_BLOCK * len(view.blocks), _MOST_LINKS))
    )
    table = table.sort_values("correlation", key=abs, kind="stable")
    nodes = {k: _nodes(own, view) for k, own in table.groupby("component")}
    every = [node for own in nodes.values() for node in own]
    room = text.BOLD * text.widest((view.label(*node) for node in every), 72, SMALL)
    if is_pair := len(view.blocks) == 2:
        longest = max(
            sum(node[0] == block for node in own) for own in nodes.values() for block in view.blocks
        )
        grid = PanelGrid(len(nodes), HEADING + _ROW * longest + 10, 3 if room < 48 and len(nodes) > 2 else 2)
    else:
        is_crowded = max(map(len, nodes.values())) > _MOST_IN_SMALL_RING
        grid = PanelGrid(len(nodes), HEADING + 4 + (360 if is_crowded else WIDTH / 2), 1 if is_crowded else 2)
        room = min(room, 74)
    key = [Entry(block, view.block_colour(block), "o") for block in view.blocks]
    plate = Plate(table, grid.height, [_POSITIVE, _NEGATIVE, *key])
    for (k, own), (x, y) in zip(nodes.items(), grid.corners, strict=True):
        view.heading(plate, k, x + 2, y, grid.cell_width)
        centre = np.array([x + grid.cell_width / 2, y + (HEADING + grid.cell_height) / 2 - 3])
        radius = (grid.cell_width if is_pair else grid.cell_height - HEADING - 4) / 2 - room - 9
        places, angles = _columns(own, view.blocks, radius) if is_pair else _ring(own, radius)
        for node, place, angle in zip(own, centre + places, angles, strict=True):
            is_left, turn = np.cos(angle) < 0, -np.degrees(angle)
            font = emphasis((k, *node) in view.stable)
            font |= {"ha": "right", "rotation": turn + 180} if is_left else {"rotation": turn}
            x, y = place + 5 * np.array([np.cos(angle), np.sin(angle)])
            plate.write(x, y, view.label(*node), room, SMALL, **font)
        at = dict(zip(own, centre + places, strict=True))
        _draw_links(plate, table[table["component"] == k], at, None if is_pair else centre, k in view.holding)
        for block in view.blocks:
            points = np.reshape([at[node] for node in own if node[0] == block], (-1, 2))
            plate.marks(points[:, 0], points[:, 1], view.colour(k, block), markersize=4.4, zorder=3)
    return plate


def _nodes(links: pd.DataFrame, view: View) -> list[Node]:
    """By block, and within one by the sign of the weight, so that like links run together."""
    ends = {
        node
        for end in ("", "other_")
        for node in zip(links[f"{end}block"], links[f"{end}feature"], strict=True)
    }
    weights = view["weights"][view["weights"]["component"] == links["component"].iloc[0]]
    weights = weights.sort_values("weight", ascending=False, kind="stable")
    nodes = [node for node in zip(weights["block"], weights["feature"], strict=True) if node in ends]
    return sorted(nodes, key=lambda node: view.blocks.index(node[0]))


def _columns(nodes: list[Node], blocks: list[str], reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Places about the centre, and the direction in which each label runs."""
    is_first = np.array([node[0] == blocks[0] for node in nodes], bool)
    rows = np.concatenate([np.arange(size) - (size - 1) / 2 for size in (is_first.sum(), (~is_first).sum())])
    return np.column_stack([np.where(is_first, -reach, reach), _ROW * rows]), np.where(is_first, np.pi, 0)


def _ring(nodes: list[Node], radius: float) -> tuple[np.ndarray, np.ndarray]:
    steps = np.arange(len(nodes)) + 0.8 * pd.factorize(np.array([node[0] for node in nodes], object))[0]
    angles = 2 * np.pi * (steps + 0.9) / (steps.max(initial=0) + 1.8) - np.pi / 2
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]), angles


def _draw_links(
    plate: Plate, links: pd.DataFrame, at: dict[Node, np.ndarray], centre: np.ndarray | None, passed: bool
) -> None:
    """Curves that bend towards `centre` or, without one, leave each column level."""
    curves = []
    for link in links.itertuples():
        start, end = at[link.block, link.feature], at[link.other_block, link.other_feature]
        level = np.array([(end[0] - start[0]) / 2, 0])
        pulls = (
            (start + level, end - level)
            if centre is None
            else ((start + 2 * centre) / 3, (end + 2 * centre) / 3)
        )
        curves.append(Path([start, *pulls, end], [Path.MOVETO, *[Path.CURVE4] * 3]))
    correlation = links["correlation"].to_numpy(float)
    colours = np.where(correlation > 0, _POSITIVE.colour, _NEGATIVE.colour) if passed else FAILED
    style = {"facecolors": "none", "edgecolors": colours, "linewidths": 0.25 + 1.1 * correlation**2}
    plate.add_artist(PathCollection(curves, transform=plate.points, **style))
