"""Which blocks each component of a joint model really joins."""

import numpy as np

from sparsomics.plots import text
from sparsomics.plots.matrix import draw_cells
from sparsomics.plots.plate import Entry, Key, Plate, Ramp
from sparsomics.plots.style import FAILED, MUTED, SEQUENTIAL, SMALL, styled, tint
from sparsomics.plots.view import HEADING, PanelGrid, Tables, View

_ROW, _MOST_BLOCKS = 13, 20


@styled
def links_figure(tables: Tables) -> Plate:
    """The held-out correlation of every link, and the share of each block's variance that is explained."""
    view = View.of(tables)
    table = view.part("links")
    view.require(
        view.is_validated and len(view.blocks) > 1, "This figure is for a validated model of several blocks."
    )
    # Each link stands once, below the diagonal. The outcome, which may share a block's name, is the last row.
    blocks, outcome = view.blocks[:_MOST_BLOCKS], list(table["other_block"][table["to_outcome"]][:1])
    names, room = [*blocks, *outcome], text.widest([*blocks, *outcome], 60, SMALL)
    grid = PanelGrid(
        len(view.components), HEADING + 0.71 * room + 16 + _ROW * len(names), 3 if len(blocks) < 5 else 2
    )
    key: Key = [
        Ramp("Held-out correlation", SEQUENTIAL, "0", "1"),
        Entry("not shown to hold", tint(FAILED, 0.6), "s"),
    ]
    plate = Plate(table, grid.height, [*key, Entry("Diagonal: share of the block's variance explained")])
    for k, (x, y) in zip(view.components, grid.corners, strict=True):
        view.heading(plate, k, x + 2, y, grid.cell_width)
        values, joined = np.full((len(names), len(blocks)), np.nan), np.zeros((len(names), len(blocks)), bool)
        for link in table[table["component"] == k].itertuples():
            if link.block in blocks and (link.to_outcome or link.other_block in blocks):
                ends = (
                    blocks.index(link.block),
                    len(blocks) if link.to_outcome else blocks.index(link.other_block),
                )
                cell = max(ends), min(ends)
                values[cell], joined[cell] = link.heldout_correlation, link.joined
        left, top = x + room + 6, y + HEADING
        width = min(44, (grid.cell_width - room - 16) / len(blocks))
        draw_cells(plate, (left, top, width, _ROW), values, SEQUENTIAL, passed=joined)
        shares = view["blocks"][view["blocks"]["component"] == k]["variance_reconstructed"]
        for place, name in enumerate(names):
            plate.write(left - 3, top + (place + 0.5) * _ROW, name, room, SMALL, ha="right")
        for place, (name, share) in enumerate(zip(blocks, shares, strict=False)):
            middle = left + (place + 0.5) * width
            style = {"ha": "right", "rotation": 45} if room > width else {"ha": "center"}
            plate.write(middle, top + len(names) * _ROW + 5, name, room, SMALL, **style)
            if width > 16:
                plate.write(
                    middle,
                    top + (place + 0.5) * _ROW,
                    text.percent(share),
                    size=SMALL,
                    ha="center",
                    color=MUTED,
                )
    return plate
