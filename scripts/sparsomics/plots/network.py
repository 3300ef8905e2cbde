"""Links between the selected features of different blocks."""

from typing import Any
from xml.etree import ElementTree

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
SIGNS = (
    Entry("positive correlation", tint(RED, 0.75), line="-"),
    Entry("negative correlation", tint(BLUE, 0.75), line="-"),
)
_GRAPH_KEYS = {
    "node": {"name": "string", "block": "string", "feature": "string"},
    "edge": {"interaction": "string", "component": "int", "correlation": "double"},
}


@styled
def network_figure(tables: Tables) -> Plate:
    """The strongest correlations between leading features: in columns for two blocks, else in a circle."""
    view = View.of(tables)
    table = _strongest_links(view)
    by_component = {k: _nodes(links, view) for k, links in table.groupby("component")}
    every = [node for nodes in by_component.values() for node in nodes]
    room = text.BOLD * text.widest((view.label(*node) for node in every), 72, SMALL)
    n_panels = len(by_component)
    if is_pair := len(view.blocks) == 2:
        longest = max(
            sum(node[0] == block for node in nodes)
            for nodes in by_component.values()
            for block in view.blocks
        )
        grid = PanelGrid(n_panels, HEADING + _ROW * longest + 10, 3 if room < 48 and n_panels > 2 else 2)
    else:
        is_crowded = max(map(len, by_component.values())) > _MOST_IN_SMALL_RING
        grid = PanelGrid(n_panels, HEADING + 4 + (360 if is_crowded else WIDTH / 2), 1 if is_crowded else 2)
        room = min(room, 74)
    key = [Entry(block, view.block_colour(block), "o") for block in view.blocks]
    plate = Plate(table, grid.height, [*SIGNS, *key])
    for (k, nodes), (x, y) in zip(by_component.items(), grid.corners, strict=True):
        view.heading(plate, k, x + 2, y, grid.cell_width)
        centre = np.array([x + grid.cell_width / 2, y + (HEADING + grid.cell_height) / 2 - 3])
        radius = (grid.cell_width if is_pair else grid.cell_height - HEADING - 4) / 2 - room - 9
        offsets, angles = _columns(nodes, view.blocks, radius) if is_pair else ring(nodes, radius)
        places = dict(zip(nodes, centre + offsets, strict=True))
        for node, angle in zip(nodes, angles, strict=True):
            font = emphasis((k, *node) in view.named)
            write_outwards(plate, places[node], angle, view.label(*node), room, **font)
        links = table[table["component"] == k]
        widths = 0.25 + 1.1 * links["correlation"].to_numpy() ** 2
        draw_links(plate, links, places, None if is_pair else centre, passed=k in view.holding, widths=widths)
        for block in view.blocks:
            points = np.reshape([places[node] for node in nodes if node[0] == block], (-1, 2))
            plate.marks(points[:, 0], points[:, 1], view.colour(k, block), markersize=4.4, zorder=3)
    return plate


def network_graphml(tables: Tables) -> str:
    """The links of `network_figure` as GraphML, which Cytoscape, Gephi, igraph and NetworkX open.

    Nodes have a `name`, a `block` and the `feature`'s id. Edges have a `component`, a `correlation`, and its
    sign as the `interaction`.

    Examples
    --------
    >>> Path("network.graphml").write_text(network_graphml(tables), encoding="utf-8")  # doctest: +SKIP
    """
    view = View.of(tables)
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for part, keys in _GRAPH_KEYS.items():
        for name, kind in keys.items():
            ElementTree.SubElement(
                root, "key", {"id": name, "for": part, "attr.name": name, "attr.type": kind}
            )
    graph = ElementTree.SubElement(root, "graph", id="network", edgedefault="undirected")

    def add(part: str, values: tuple[Any, ...], **attributes: str) -> None:
        element = ElementTree.SubElement(graph, part, attributes)
        for name, value in zip(_GRAPH_KEYS[part], values, strict=True):
            ElementTree.SubElement(element, "data", key=name).text = text.shortened(value)

    links = _strongest_links(view)
    ids = {node: f"n{number}" for number, node in enumerate(_ends(links))}
    for node, name in ids.items():
        add("node", (view.label(*node), *node), id=name)
    for link in links.itertuples():
        values = "positive" if link.correlation > 0 else "negative", link.component, f"{link.correlation:.4f}"
        add(
            "edge",
            values,
            source=ids[link.block, link.feature],
            target=ids[link.other_block, link.other_feature],
        )
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode()


def _strongest_links(view: View) -> pd.DataFrame:
    """Weakest first. Each pair of blocks takes its turn, or the two that agree best would have every link."""
    links = view.part("feature_links").dropna(subset="correlation")
    links = links[links["component"].isin(view.leading)]
    view.require(len(links) > 0, "No features are linked.")
    links = links.sort_values("correlation", key=abs, ascending=False, kind="stable")
    turns = links.groupby(["component", "block", "other_block"]).cumcount().sort_values(kind="stable")
    most = min(_LINKS_A_BLOCK * len(view.blocks), _MOST_LINKS)
    return (
        links.loc[turns.index]
        .groupby("component")
        .head(most)
        .sort_values("correlation", key=abs, kind="stable")
    )


def _ends(links: pd.DataFrame) -> dict[Node, None]:
    return dict.fromkeys(
        node
        for end in ("", "other_")
        for node in zip(links[f"{end}block"], links[f"{end}feature"], strict=True)
    )


def _nodes(links: pd.DataFrame, view: View) -> list[Node]:
    """By block, and within one by the sign of the weight, so that like links run together."""
    ends = _ends(links)
    weights = view["weights"][view["weights"]["component"] == links["component"].iloc[0]]
    weights = weights.sort_values("weight", ascending=False, kind="stable")
    nodes = [node for node in zip(weights["block"], weights["feature"], strict=True) if node in ends]
    return sorted(nodes, key=lambda node: view.blocks.index(node[0]))


def _columns(nodes: list[Node], blocks: list[str], reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Places about the centre, and the direction in which each label runs."""
    is_first = np.array([node[0] == blocks[0] for node in nodes], bool)
    rows = np.concatenate([np.arange(size) - (size - 1) / 2 for size in (is_first.sum(), (~is_first).sum())])
    return np.column_stack([np.where(is_first, -reach, reach), _ROW * rows]), np.where(is_first, np.pi, 0)


def ring(nodes: list[Node], radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Places on a circle, with a gap between blocks, and their angles."""
    steps = np.arange(len(nodes)) + 0.8 * pd.factorize(np.array([node[0] for node in nodes], object))[0]
    angles = 2 * np.pi * (steps + 0.9) / (steps.max(initial=0) + 1.8) - np.pi / 2
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]), angles


def write_outwards(
    plate: Plate, place: np.ndarray, angle: float, label: str, room: float, **font: Any
) -> None:
    """A label that runs away from `place`, and is never upside down."""
    turn = -np.degrees(angle)
    font |= {"ha": "right", "rotation": turn + 180} if np.cos(angle) < 0 else {"rotation": turn}
    x, y = place + 5 * np.array([np.cos(angle), np.sin(angle)])
    plate.write(x, y, label, room, SMALL, **font)


def draw_links(
    plate: Plate,
    links: pd.DataFrame,
    places: dict[Node, np.ndarray],
    centre: np.ndarray | None,
    *,
    passed: bool,
    widths: Any,
) -> None:
    """Curves that bend towards `centre` or, without one, leave each column level."""
    curves = []
    for link in links.itertuples():
        start, end = places[link.block, link.feature], places[link.other_block, link.other_feature]
        level = np.array([(end[0] - start[0]) / 2, 0])
        pulls = (
            (start + level, end - level)
            if centre is None
            else ((start + 2 * centre) / 3, (end + 2 * centre) / 3)
        )
        curves.append(Path([start, *pulls, end], [Path.MOVETO, *[Path.CURVE4] * 3]))
    colours = np.where(links["correlation"] > 0, SIGNS[0].colour, SIGNS[1].colour) if passed else FAILED
    style = {"facecolors": "none", "edgecolors": colours, "linewidths": widths}
    plate.add_artist(PathCollection(curves, transform=plate.points, **style))
