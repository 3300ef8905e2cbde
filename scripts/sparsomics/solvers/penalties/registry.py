"""Every penalty, by the name of its setting."""

from sparsomics.solvers.penalties.keep import Keep
from sparsomics.solvers.penalties.l1 import L1
from sparsomics.solvers.penalties.l1_bound import L1Bound
from sparsomics.solvers.penalties.sparsity import Sparsity

SPARSITIES: dict[str, type[Sparsity]] = {penalty.name: penalty for penalty in (Keep, L1, L1Bound)}
