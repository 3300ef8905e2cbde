"""Sparse PLS and sparse PCA for multi-omics cohorts, validated by default."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, because every workflow job is a new process that needs few of them.
_HOMES = {
    "SparsePCA": "models.pca",
    "SparsePCACV": "models.pca",
    "SparsePLS": "models.pls",
    "SparsePLSCV": "models.pls",
    "JointSparsePLS": "models.joint",
    "JointSparsePLSCV": "models.joint",
    "SparsePLSDA": "models.joint",
    "SparsePLSDACV": "models.joint",
    "SparsePLSSurvival": "models.survival",
    "SparsePLSSurvivalCV": "models.survival",
    "load_model": "models.saved",
    "project": "replication.project",
    "load_results": "results.folder",
    "validate": "notebook.validation",
    "analyse": "notebook.annotated",
    "find_patterns": "patterns.catalogue",
    "impute_block": "patterns.imputation",
    "rotate": "rotation.search",
}
_MODULES = ("plots", "simulate")
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_MODULES})


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"sparsomics.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sparsomics' has no attribute {name!r}")
    return getattr(import_module(f"sparsomics.{_HOMES[name]}"), name)
