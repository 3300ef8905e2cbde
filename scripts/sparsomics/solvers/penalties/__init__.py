"""The penalties: a module for each, behind the protocol in protocol.py and named in registry.py."""

from sparsomics.solvers.penalties.registry import SPARSITIES
from sparsomics.solvers.penalties.sparsity import Sparsity

NAMES = tuple(SPARSITIES)


def Penalty(name: str = "keep", shrink: bool = True, nonnegative: bool = False) -> Sparsity:
    return SPARSITIES[name](shrink, nonnegative)
