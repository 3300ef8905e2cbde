"""The cohorts that the speed benchmarks share, each with a grid for us and a like one for cca-zoo."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from sparsomics.simulate import speed_cohort

EXAMPLE = Path(__file__).parents[1] / "resources/nutrimouse"
SEED = 2718


class SpeedCase(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    components: int
    keep: tuple[int, int]
    keep_grid: tuple[tuple[int, ...], tuple[int, ...]]
    bound_grid: tuple[tuple[float, ...], tuple[float, ...]] | None = None

    def bounds(self, keep, block):
        """The `l1_bound` that keeps about as many features. A soft threshold gives ‖w‖₁ near 0.9·√count."""
        return np.round(0.9 * np.sqrt(np.array(keep) / self[block].shape[1]), 4).tolist()

    @property
    def peer_grid(self):
        return self.bound_grid or [self.bounds(counts, b) for b, counts in enumerate(self.keep_grid)]

    @property
    def peer_bounds(self):
        return [self.bounds(counts, b) for b, counts in enumerate(self.keep)]


def load_case(name: str, data: Path) -> SpeedCase:
    """Blocks come standardised, because cca-zoo only centres."""
    wide = (10, 25, 50, 100, 200)
    if name in ("speed", "permuted"):
        x, y = speed_cohort(SEED).blocks
        y = np.random.default_rng(SEED).permutation(y) if name == "permuted" else y
        bounds = ((0.04, 0.06, 0.09, 0.12, 0.16), (0.1, 0.14, 0.2))
        return SpeedCase(_scaled(x), _scaled(y), 3, (50, 50), (wide, (25, 50, 100)), bounds)
    if name == "nutrimouse":
        return SpeedCase(
            *_read(EXAMPLE / "gene.tsv", EXAMPLE / "lipid.tsv"), 2, (20, 5), ((10, 25, 50), (3, 5))
        )
    if name == "liver_toxicity":
        blocks = _read(data / name / "gene.tsv.gz", data / name / "clinic.tsv.gz")
        return SpeedCase(*blocks, 2, (50, 5), (wide, (3, 5, 8)))
    blocks = _read(data / name / "mrna.tsv.gz", data / name / "methylation.tsv.gz")
    return SpeedCase(*blocks, 3, (50, 50), (wide, (25, 50, 100)))


def _read(*paths):
    tables = [pd.read_csv(path, sep="\t", index_col=0).dropna(axis=1) for path in paths]
    shared = tables[0].index.intersection(tables[1].index)
    return [_scaled(table.loc[shared].to_numpy(float)) for table in tables]


def _scaled(block):
    return np.ascontiguousarray((block - block.mean(axis=0)) / block.std(axis=0, ddof=1))
