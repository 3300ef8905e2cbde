"""A table of numbers as coloured cells."""

import numpy as np
from matplotlib import colormaps

from sparsomics.plots import text
from sparsomics.plots.plate import Plate
from sparsomics.plots.style import INK, SMALL

Box = tuple[float, float, float, float]  # x, y, and one cell's width and height


def draw_cells(
    plate: Plate,
    box: Box,
    values: np.ndarray,
    colours: str,
    limits: tuple[float, float] = (0, 1),
    *,
    passed: np.ndarray | bool = True,
    written: np.ndarray | bool = True,
    labels: np.ndarray | None = None,
) -> None:
    """Cells that have not `passed` validation are grey. The `written` ones show their value, or `labels`."""
    x, y, width, height = box
    shares = (values - limits[0]) / (limits[1] - limits[0] or 1)
    greys = colormaps["Greys"](0.1 + 0.4 * np.abs(values) / (max(map(abs, limits)) or 1))
    faces = np.where(np.broadcast_to(passed, values.shape)[..., None], colormaps[colours](shares), greys)
    known = np.isfinite(values)
    rows, columns = np.nonzero(known)
    corners = x + columns * width, y + rows * height
    plate.boxes(*corners, width - 0.7, height - 0.7, facecolors=faces[known])
    for row, column in np.argwhere(known & written) if height >= 8 else []:
        number = text.decimal(values[row, column]) if labels is None else labels[row, column]
        if text.width(number, SMALL) < width:
            ink = "white" if faces[row, column, :3] @ [0.3, 0.59, 0.11] < 0.52 else INK
            centre = x + (column + 0.5) * width, y + (row + 0.5) * height
            plate.write(*centre, number, size=SMALL, ha="center", color=ink)
