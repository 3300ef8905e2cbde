"""What is fitted, apart from the data and the penalties' values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sparsomics import defaults
from sparsomics.solvers.penalties.keep import Keep
from sparsomics.solvers.penalties.sparsity import Sparsity
from sparsomics.solvers.penalties.structure import Structure


@dataclass(frozen=True)
class Method:
    """Maximise Σ links[b, c]·cov(score b, score c) over b ≤ c, less the penalties, for weights in unit balls.

    Sparse PLS links two blocks. Sparse PCA links one block to itself, so an `l1` penalty counts twice.
    """

    links: np.ndarray  # (blocks, blocks), symmetric
    penalty: Sparsity
    deflation: str
    n_starts: int | str = "auto"
    tol: float = defaults.TOLERANCE
    max_iter: int = defaults.MAX_ITERATIONS
    cca_ridge: float | str | None = None  # unless None, the objective is correlation: see correlation.py
    # For each leading component, whether it is searched for in the flattened blocks: see flattening.py.
    flattened: tuple[bool, ...] = ()
    reordering: tuple[int, ...] = ()  # the order in which the blocks are updated, if not as they come
    # Sparse PCA's own options.
    constraint: str | None = None  # see constrained.py
    ridge: float = 0.0  # see elastic.py
    robust: bool = False  # see huber.py
    solver: str = "auto"  # see axes.py
    structure: tuple[Structure, ...] = ()  # in the order of penalties.registry.STRUCTURES
    outcome_block: int | None = None  # its weights may have either sign

    @property
    def n_blocks(self) -> int:
        return len(self.links)

    @property
    def order(self) -> list[int]:
        return [*self.reordering, *range(len(self.reordering), self.n_blocks)]

    def in_order(self) -> "Method":
        """The same method for blocks that have been put in its `order`."""
        return replace(self, links=self.links[np.ix_(self.order, self.order)], reordering=())

    @property
    def is_elastic_net(self) -> bool:
        return self.ridge > 0 and self.penalty.takes_ridge

    def is_nonnegative(self, block: int) -> bool:
        return self.penalty.nonnegative and block != self.outcome_block

    def strengths(self, values: np.ndarray) -> np.ndarray:
        """The part of grid points that follows the blocks' values. Points without it have no structure."""
        return values[..., self.n_blocks : self.n_blocks + len(self.structure)]

    def is_structured(self, values: np.ndarray) -> bool:
        return not np.isnan(self.strengths(values)).all()

    def structure_at(self, strengths: np.ndarray) -> list[Structure]:
        pairs = zip(self.structure, strengths.tolist(), strict=True)
        return [replace(penalty, strength=strength) for penalty, strength in pairs if not np.isnan(strength)]

    def after(self, weights: Sequence[np.ndarray]) -> "Method":
        """For the next component, given each block's weights (resamples, columns) in this one."""
        return replace(self, structure=tuple(penalty.after(weights) for penalty in self.structure))

    def is_flattened(self, component: int) -> bool:
        return any(self.flattened[component : component + 1])

    def counting(self) -> "Method":
        """The same method with a plain count of features as its penalty."""
        return replace(self, penalty=Keep(self.penalty.shrink, self.penalty.nonnegative), structure=())

    def baseline(self) -> "Method":
        """The dense method that this one is compared with, once its penalties' values are NaN."""
        penalty = replace(self.penalty, nonnegative=False)
        return replace(
            self, penalty=penalty, n_starts=1, flattened=(), constraint=None, ridge=0.0, structure=()
        )


def linked_pairs(links: np.ndarray) -> list[tuple[int, int]]:
    """The linked pairs of different blocks."""
    return [(b, c) for b, c in np.argwhere(np.triu(links, 1)).tolist()]


def all_linked(n_blocks: int) -> np.ndarray:
    """Every block with every other; a lone block with itself."""
    return np.ones((1, 1)) if n_blocks == 1 else 1 - np.eye(n_blocks)
