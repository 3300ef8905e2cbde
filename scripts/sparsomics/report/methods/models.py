"""Methods: each model, and how its sparsity was chosen."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

from sparsomics import defaults
from sparsomics.links import link_matrix
from sparsomics.report.methods.references import cite
from sparsomics.report.outline import JOINT, OUTCOME, PAIR, PCA, ReportedAnalysis, in_role
from sparsomics.report.prose import listed
from sparsomics.results.folder import Results
from sparsomics.wording import counted

_PENALTIES = {
    "keep": "the number of features kept",
    "l1": "the L1 penalty",
    "l1_bound": "the bound on the L1 norm",
}


def pairs(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if fitted := in_role(analyses, PAIR):
        settings = fitted[0].settings
        target = listed(settings["blocks"]) if len(fitted) == 1 else f"each of {len(fitted)} pairs of blocks"
        source = cite("spls" if settings["penalty"] == "keep" and settings["cca_ridge"] is None else "pmd")
        yield f"{_method(settings).capitalize()} {source} was fitted to {target}, with {_details(fitted)}."


def joint(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    for analysis in in_role(analyses, JOINT):
        settings = analysis.settings
        yield (
            f"Multi-block {_method(settings)} {cite('multi-block')} was fitted to "
            f"{listed(settings['blocks'], 100)} jointly, with {_details([analysis])}."
        )
        yield _links(settings)


def outcome(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if fitted := in_role(analyses, OUTCOME):
        first, settings = fitted[0], fitted[0].settings
        is_joint, is_class = len(settings["blocks"]) > 1, first.summary["outcome_kind"] == "class"
        method = f"multi-block {_method(settings)}" if is_joint else _method(settings)
        source = cite("diablo" if is_joint else "splsda" if is_class else "spls")
        yield (
            f"{method.capitalize()} {source} was fitted to {listed(settings['blocks'], 100)} against "
            f"{first.outcome}{', and to each block alone' * (len(fitted) > 1)}, with {_details([first])}."
        )
        yield from [_links(settings)] * is_joint


def _method(settings: Mapping[str, Any]) -> str:
    if (ridge := settings["cca_ridge"]) is None:
        return "sparse partial least squares"
    shrinkage = "an automatic ridge" if ridge == "auto" else f"a ridge of {ridge:g}"
    return f"sparse canonical correlation analysis with {shrinkage}"


def _details(analyses: list[ReportedAnalysis], *more: str) -> str:
    settings = analyses[0].settings
    deflation = f"{settings['deflation'].replace('_', '-')} deflation"
    if settings["deflation"] == "regression" and analyses[0].role != OUTCOME:
        deflation += f" towards {settings['blocks'][-1]}"
    count = counted(settings["components"], "component")
    if settings.get("stops_early"):
        count = f"up to {count} (added until one showed no promise in cross-validation)"
    return listed([count, deflation, *more])


def _links(settings: Mapping[str, Any]) -> str:
    blocks, has_outcome, weighting = settings["blocks"], settings["model"] == OUTCOME, settings["weighting"]
    matrix = link_matrix(blocks, settings["links"], has_outcome=has_outcome)
    links = {(a, b): matrix[i][j] for (i, a), (j, b) in combinations(enumerate(blocks), 2)}
    if len(strengths := set(links.values())) == 1:
        words = f"Every pair of blocks was linked with a strength of {strengths.pop():g}"
    else:
        named = (f"{a} and {b} ({strength:g})" for (a, b), strength in links.items() if strength)
        words = f"The linked blocks, with their strengths, were {'; '.join(named)}"
    words += ", and each block to the outcome with a strength of 1" * has_outcome
    if isinstance(weighting, Mapping):
        weights = (f"{weighting.get(name, 1):g} ({name})" for name in blocks)
        return f"{words}; the blocks had the weights {listed(weights, 100)}."
    return (
        words
        + "; each block was weighted by the inverse square root of its number of features"
        * (weighting == "size")
        + "."
    )


def sparse_pca(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if not (fitted := in_role(analyses, PCA)):
        return
    settings = fitted[0].settings
    options = {
        "orthogonal weights": settings["constraint"] == "orthogonal",
        "uncorrelated scores": settings["constraint"] == "uncorrelated",
        "non-negative weights": settings["nonnegative"],
        f"a ridge term of {settings['ridge']:g}": settings["ridge"],
        "Huber's loss": settings["robust"],
    }
    details = _details(fitted, *(words for words, is_on in options.items() if is_on))
    target = fitted[0].title if len(fitted) == 1 else f"each of {len(fitted)} blocks"
    source = cite("pmd" if settings["penalty"] == "l1_bound" else "spca")
    yield f"Sparse principal component analysis {source} was fitted to {target}, with {details}."
    yield f"Variance explained was adjusted for correlation between components {cite('adjusted variance')}."


def sparsity(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if between := in_role(analyses, PAIR, JOINT, OUTCOME):
        rule = (
            "the number of features whose correlation with the linked blocks' pilot scores passed a false "
            f"discovery rate of 5% {cite('fdr')} and explained at least half as much as the best feature"
        )
        place = "Between blocks" if in_role(between, PAIR, JOINT) else "Against the outcome"
        yield from _tuning(place, between, rule)
        if any(analysis.view["tuning"].groupby("component").size().gt(1).any() for analysis in between):
            yield (
                "That count and the plain search stood unless the pilot's size, or another search, had a "
                "held-out correlation that was higher by two standard errors, or twice as high."
            )
    if within := in_role(analyses, PCA):
        rule = (
            "the number of features that maximised the variance which they shared, divided by the square "
            "root of their number"
        )
        yield from _tuning("Within a block", within, rule)


def _tuning(place: str, analyses: list[ReportedAnalysis], rule: str) -> Iterator[str]:
    settings = analyses[0].settings
    what, plan = _PENALTIES[settings["penalty"]], settings["validation"]
    grids = {
        block: grid for analysis in analyses for block, grid in (analysis.settings["grid"] or {}).items()
    }
    by_values: dict[str, list[str]] = {}
    for block, by_component in grids.items():
        by_values.setdefault(_candidates(by_component), []).append(block)
    values = "; ".join(
        words if len(by_values) == 1 else f"{listed(blocks, 100)}: {words}"
        for words, blocks in by_values.items()
    )
    searches = {name for analysis in analyses for name in analysis.view["tuning"].get("search", ())}
    flattened = "in flattened blocks, whose largest tenth of singular values were capped"
    if grids and all(len(candidates) == 1 for grid in grids.values() for candidates in grid):
        yield f"{place}, {what} was fixed ({values})."
    elif any(len(analysis.view["tuning"]) for analysis in analyses):
        choices = f"a grid of {what} ({values or _candidates([defaults.COUNT_LADDER])})"
        choices += f", searching both in the plain blocks and {flattened}" * (len(searches) > 1)
        yield (
            f"{place}, a pilot fit of each component was chosen by {plan['folds']}-fold cross-validation "
            f"with {counted(plan['repeats'], 'repeat')}, from {choices}."
        )
        if grids:
            yield f"Each block then took the grid's value that came nearest to {rule}."
        else:
            yield f"Each block then kept {rule}, up to {defaults.MOST_KEPT}."
    else:
        yield f"{place}, the cohort was too small to tune {what}, so the middle of the grid was used."
    if searches == {"flattened"}:
        yield f"The components were searched for {flattened}."


def _candidates(by_component: list[Any]) -> str:
    each = [
        ", ".join("all" if value is None else f"{value:g}" for value in values) for values in by_component
    ]
    return each[0] if len(set(each)) == 1 else f"{listed(each, 100)} by component"


def starts(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    counts = sorted({row.n_starts for analysis in analyses for row in analysis.view.rows.values()})
    if counts == [1]:
        yield "Each component was fitted from its singular-vector start."
    elif counts:
        yield f"The best of {' to '.join(map(str, sorted({counts[0], counts[-1]})))} starts was kept."
