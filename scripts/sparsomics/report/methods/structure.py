"""Methods: structured sparsity."""

from collections.abc import Iterator

from sparsomics.report.methods.references import cite
from sparsomics.report.outline import PCA, ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.results.folder import Results

# For each setting: what was done, the name of its strength, and the paper.
_WORDS = {
    "keep_groups": (
        "groups of features were selected by the length of their covariances, less that expected of a "
        "group of their size",
        "the number of groups",
        "groups",
    ),
    "smoothness": (
        "covariances were smoothed before selection, by the normalised Laplacian of a graph of the features",
        "the smoothness",
        "graph",
    ),
    "angular": (
        "overlap with earlier components' weights was penalised, on a scale that makes them orthogonal at 1",
        "the strength",
        None,
    ),
    "max_weight": ("each entry of the unit weights was bounded", "the bound", None),
}


def structure(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    for method, is_pca in (("sparse PLS", False), ("sparse PCA", True)):
        settings = [analysis.settings for analysis in analyses if (analysis.role == PCA) == is_pca]
        for name, (done, strength, paper) in _WORDS.items():
            by_choice: dict[str, set[str]] = {}
            for grids in (each.get("strengths", {}).get(name, {}) for each in settings):
                for block, grid in grids.items():
                    by_choice.setdefault(_choice(grid), set()).add(block)
            for choice, blocks in by_choice.items():
                names, source = listed(sorted(blocks), 100), f" {cite(paper)}" if paper else ""
                yield f"In the {method} of {names}, {done}{source}; {strength} {choice}."
        if any(each.get("shared_features") for each in settings):
            yield f"In {method}, all components shared one panel of features, selected by the L21 penalty."
        if not is_pca and any(each.get("nonnegative") for each in settings):
            yield "In sparse PLS, the blocks' weights were non-negative."


def _choice(grid: list[list[float | None]]) -> str:
    each = [", ".join("off" if value is None else f"{value:g}" for value in values) for values in grid]
    values = each[0] if len(set(each)) == 1 else f"{listed(each, 100)} by component"
    return f"was tuned on held-out samples ({values})" if len(grid[0]) > 1 else f"was {values}"
