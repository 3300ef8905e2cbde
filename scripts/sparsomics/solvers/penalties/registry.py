"""Every penalty, by the name of its setting."""

from sparsomics.solvers.penalties.angular import Angular
from sparsomics.solvers.penalties.bound import MaxWeight
from sparsomics.solvers.penalties.graph import Smoothness
from sparsomics.solvers.penalties.groups import Groups
from sparsomics.solvers.penalties.keep import Keep
from sparsomics.solvers.penalties.l1 import L1
from sparsomics.solvers.penalties.l1_bound import L1Bound
from sparsomics.solvers.penalties.panel import SharedFeatures
from sparsomics.solvers.penalties.sparsity import Sparsity
from sparsomics.solvers.penalties.structure import Structure

SPARSITIES: dict[str, type[Sparsity]] = {penalty.name: penalty for penalty in (Keep, L1, L1Bound)}
# In the order in which they act on a gradient.
STRUCTURES: dict[str, type[Structure]] = {
    penalty.name: penalty for penalty in (SharedFeatures, Groups, Smoothness, Angular, MaxWeight)
}
