"""A component's weights along the genome."""

import numpy as np
import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Plate, rectangles
from sparsomics.plots.style import FAINT, MUTED, SMALL, styled
from sparsomics.plots.view import HEADING, Tables, View
from sparsomics.wording import counted

_LEFT, _PANEL, _BELOW = 36, 56, 22
_GAP = 0.003  # between chromosomes, as a share of the genome


@styled
def genome_figure(tables: Tables) -> Plate:
    """Each selected feature's weight at its place, where a block's `graph` is chromosome and position."""
    view = View.of(tables)
    table = view.part("genome")
    tracks, height = table.groupby(["component", "block"]), HEADING + _PANEL + _BELOW
    plate, span = Plate(table, height * tracks.ngroups + 6), WIDTH - _LEFT - 4
    for row, ((k, block), selected) in enumerate(tracks):
        chromosomes, top = _end_to_end(view["chromosomes"], block), row * height
        view.heading(plate, k, _LEFT, top, span / 2)
        counts = f"{counted(len(selected), 'feature')} in {_stretches(selected['stretch'].nunique())}"
        plate.write(WIDTH - 4, top + 6, f"{block}: {counts}", span / 2, color=MUTED, ha="right")

        axes = plate.panel(_LEFT, top + HEADING, span, _PANEL, ["", "Weight"])
        reach, shaded = 1.1 * selected["weight"].abs().max(), chromosomes.iloc[::2]
        bands = rectangles(shaded["left"], -reach, shaded["width"], 2 * reach, facecolors=FAINT, alpha=0.6)
        axes.add_collection(bands)
        homes = chromosomes.loc[selected["chromosome"]]
        places = homes["left"].to_numpy() + (selected["position"].to_numpy() - homes["start"].to_numpy())
        axes.vlines(places, 0, selected["weight"], view.colour(k, block), linewidth=0.7)
        axes.axhline(0, color=MUTED, linewidth=0.4)
        length = chromosomes["left"].iloc[-1] + chromosomes["width"].iloc[-1]
        axes.set(xlim=(0, length), ylim=(-reach, reach), xticks=[])
        for name, chromosome in chromosomes.iterrows():
            label, room = str(name).removeprefix("chr"), span * chromosome["width"] / length
            if text.width(label, SMALL) <= room + 1 or name in homes.index:
                middle = _LEFT + span * chromosome["left"] / length + room / 2
                plate.write(middle, top + HEADING + _PANEL + 6, label, 40, SMALL, ha="center")
    plate.write(_LEFT + span / 2, height * tracks.ngroups - 3, "Chromosome", ha="center")
    return plate


def _end_to_end(chromosomes: pd.DataFrame, block: str) -> pd.DataFrame:
    """By name, with where each begins on one axis (`left`) and its `width`."""
    table = chromosomes[chromosomes["block"] == block].set_index("chromosome")
    lengths = table["end"] - table["start"]
    gap = _GAP * (lengths.sum() or 1)
    return table.assign(width=lengths + gap, left=np.cumsum(lengths + gap) - lengths - gap)


def _stretches(count: int) -> str:
    return "1 stretch" if count == 1 else f"{count:,} stretches"
