"""The former constructors, until the estimators and the workflow call those of kinds.py."""

from sparsomics.outcomes.classes import Classes
from sparsomics.outcomes.kinds import is_known, outcome_of

__all__ = ["Outcome", "is_known"]


class Outcome(Classes):
    of = staticmethod(outcome_of)
