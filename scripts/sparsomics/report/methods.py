"""A Methods paragraph with this run's own settings and numbers."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparsomics import defaults
from sparsomics.plots import text
from sparsomics.report.outline import JOINT, OUTCOME, PAIR, PCA, ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.report.references import cite
from sparsomics.results.folder import Results
from sparsomics.wording import counted

_TRANSFORMS = {
    "log": "log-transformed",
    "log_cpm": "normalised to a fixed total and log-transformed",
    "clr": "as centred log-ratios",
    "m_values": "as M-values",
    "tfidf": "TF-IDF-weighted",
}
_PENALTIES = {
    "keep": "the number of features kept",
    "l1": "the L1 penalty",
    "l1_bound": "the bound on the L1 norm",
}


def methods(results: Results, analyses: list[ReportedAnalysis]) -> list[str]:
    """The paragraphs. A sentence is there only if the run did what it says."""
    fitted = [own for own in analyses if own.view.rows]
    between, within = ([own for own in fitted if (own.role == PCA) == is_pca] for is_pca in (False, True))
    parts = _data(results), _sparse_pls(between), _sparse_pca(within), _afterwards(results, fitted)
    return [paragraph for part in parts if (paragraph := " ".join(part))]


def _data(results: Results) -> Iterator[str]:
    settings, read = results.run["settings"], results.run["inputs"]["blocks"]
    described = []
    for name, own in read.items():
        words = [counted(own["n_samples"], "sample"), counted(own["n_features"], "feature")]
        words += [_TRANSFORMS[own["transform"]]] if own["transform"] in _TRANSFORMS else []
        words += [
            f"{key.replace('_', ' ')} {text.number(settings['blocks'][name][key], 6)}"
            for key in ("target_sum", "pseudocount")
            if settings["blocks"][name].get(key) is not None
        ]
        described.append(f"{name} ({', '.join(words)})")
    yield f"We analysed {listed(described, 100)}."
    if len(read) > 1:
        yield "Samples were matched by id, and each analysis used all those present in its blocks."
    missing = results.cohort["quality"].groupby("block")["missing_fraction"].max()
    by_recipe: dict[str, list[str]] = {}
    for name, own in read.items():
        recipe = _recipe(settings["blocks"][name], own, missing[name] > 0, settings["design"]["covariates"])
        by_recipe.setdefault(recipe, []).append(name)
    for recipe, names in by_recipe.items():
        yield f"Features {'' if len(by_recipe) == 1 else f'of {listed(names, 100)} '}were {recipe}."
    yield "All preprocessing across samples was learnt on each fit's training samples only."
    if subject := settings["design"]["subject"]:
        yield f"Samples with the same {subject} were kept together in every fold, subsample and permutation."


def _recipe(block: Mapping[str, Any], read: Mapping[str, Any], has_gaps: bool, covariates: list[str]) -> str:
    top = block["top_variance"]
    steps = {
        f"dropped if missing in over {text.percent(block['max_missing'])} of samples": has_gaps,
        "mean-imputed": has_gaps,
        f"adjusted for {listed(covariates, 100)} by linear regression": covariates,
        f"filtered to the {top or 0:,} most variable": top
        and top < read["n_features"]
        and not read["standardised"],
        "centred": block["center"],
        "scaled to unit variance": block["scale"],
    }
    return listed(step for step, is_done in steps.items() if is_done) or "used as they were"


def _sparse_pls(analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if not analyses:
        return
    pairs, joint, outcome = ([own for own in analyses if own.role == role] for role in (PAIR, JOINT, OUTCOME))
    settings = (pairs or analyses)[0].settings
    targets = (
        [listed(own.settings["blocks"]) for own in pairs]
        if len(pairs) < 2
        else [f"{len(pairs)} pairs of blocks"]
    )
    targets += [f"{listed(own.settings['blocks'], 100)} jointly" for own in joint]
    method = "Sparse partial least squares"
    if (ridge := settings.get("cca_ridge")) is not None:
        method = f"Regularised sparse canonical correlation analysis (ridge: {ridge})"
    source = cite("spls" if settings["penalty"] == "keep" and ridge is None else "pmd")
    if targets:
        deflation = settings["deflation"].replace("_", "-")
        yield (
            f"{method} {source} was fitted to {' and to '.join(targets)}, with "
            f"{counted(settings['components'], 'component')} and {deflation} deflation."
        )
    if outcome:
        blocks, name = listed(outcome[0].settings["blocks"], 100), settings["design"]["outcome"]
        start = "It was also" if targets else f"{method} {source} was"
        yield (
            f"{start} fitted to {blocks} against {name}, with "
            f"{counted(outcome[0].settings['components'], 'component')} and regression deflation "
            f"{cite('outcome')}."
        )
    yield from _tuning(
        analyses, "the sparsest setting within one standard error of the best held-out correlation"
    )
    if settings["grid"] is None:
        yield (
            "Each count was then set to the number of features whose correlation with the linked scores "
            f"passed a false discovery rate of 5% {cite('fdr')}, from a third of that setting up to "
            f"{defaults.COUNT_LADDER[-1]}."
        )
    yield _starts(analyses)
    yield from _tests(analyses)


def _tests(analyses: list[ReportedAnalysis]) -> Iterator[str]:
    tested, plan = [own for own in analyses if own.view.is_validated], analyses[0].settings["validation"]
    if not tested:
        yield f"With fewer than {defaults.MIN_UNITS} independent samples, no component was tested."
        return
    yield (
        f"Correlations were estimated on held-out samples by {plan['outer_folds']}-fold nested "
        "cross-validation, which repeated any tuning within each training set, with 95% intervals from a "
        "jackknife over subjects."
    )
    if outcome := [own for own in tested if own.role == OUTCOME]:
        is_class = outcome[0].summary["outcome_kind"] == "class"
        model = "linear discriminants" if is_class else "least-squares fits"
        yield (
            f"The same folds scored the outcome's predictions, from a weighted combination of {model} on "
            "each block's scores."
        )
    if permuted := [own for own in tested if "permutations" in own.view]:
        yield (
            f"The first component was tested with {plan['permutations']:,} permutations "
            f"{cite('permutations')}, using the largest standardised objective over the grid so that the "
            "test stays valid after tuning."
        )
    if any(own.view.rows[1].p_value != own.view.rows[1].permutation_p_value for own in permuted):
        yield (
            "A one-sided test of the held-out correlation also had to pass where the same samples were noisy "
            "in both blocks, and stood in, at 100 times its p-value, where that was smaller."
        )
    if len(permuted) < len(tested):
        yield (
            "Where the design allowed too few permutations, the first component had a one-sided test of its "
            "held-out correlation."
        )
    if any(len(own.view.rows) > 1 for own in tested):
        yield "Each later component was tested on held-out scores, for association beyond the earlier ones."
    if (n_pairs := sum(own.role == PAIR for own in tested)) > 1:
        yield f"P-values were adjusted across the {n_pairs} pairs of blocks {cite('holm')}."
    yield f"Components were accepted in order at α = {plan['alpha']:g}, up to the first that failed."


def _sparse_pca(analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if not analyses:
        return
    settings = analyses[0].settings
    options = {
        "orthogonal weights": settings.get("constraint") == "orthogonal",
        "uncorrelated scores": settings.get("constraint") == "uncorrelated",
        "non-negative weights": settings.get("nonnegative"),
        f"a ridge term of {settings.get('ridge')}": settings.get("ridge"),
        "Huber's loss": settings.get("robust"),
    }
    details = [
        counted(settings["components"], "component"),
        *(words for words, is_on in options.items() if is_on),
    ]
    target = analyses[0].title if len(analyses) == 1 else f"each of {len(analyses)} blocks"
    source = cite("pmd" if settings["penalty"] == "l1_bound" else "spca")
    yield f"Sparse principal component analysis {source} was fitted to {target}, with {listed(details)}."
    rule = "maximised the variance shared by the features, divided by the square root of their number"
    if settings["grid"] is None:
        yield (
            f"Each component kept the number of features that {rule} (at most "
            f"{defaults.COUNT_LADDER[-1]}, or fewer for a pattern with no clear edge)."
        )
    else:
        yield from _tuning(analyses, f"the setting that {rule}, on held-out samples")
    yield _starts(analyses)
    yield f"Variance explained was adjusted for correlation between components {cite('adjusted variance')}."
    if any(own.view.is_validated for own in analyses):
        yield (
            f"It was also estimated by {settings['validation']['outer_folds']}-fold nested "
            "cross-validation. A component was said to recur if fits to complementary halves of the cohort "
            f"gave scores that correlated at {defaults.RECURRING_AGREEMENT} or more, singly or combined."
        )
    if rotated := [own.view for own in analyses if "rotation_summary" in own.view]:
        rotation = rotated[0]["rotation_summary"].iloc[0]
        kind = "oblique" if rotation["oblique"] else "orthogonal"
        kind += ", with Kaiser normalisation" if rotation["normalize"] else ""
        yield (
            f"Separately, the dense principal components were rotated to the {rotation['criterion']} "
            f"criterion ({kind}), without validation."
        )


def _tuning(analyses: list[ReportedAnalysis], rule: str) -> Iterator[str]:
    settings = analyses[0].settings
    what, plan = _PENALTIES[settings["penalty"]], settings["validation"]
    grids = {block: own for analysis in analyses for block, own in (analysis.settings["grid"] or {}).items()}
    by_values: dict[str, list[str]] = {}
    for block, by_component in grids.items():
        by_values.setdefault(_candidates(by_component), []).append(block)
    values = "; ".join(
        words if len(by_values) == 1 else f"{listed(blocks, 100)}: {words}"
        for words, blocks in by_values.items()
    )
    if grids and all(len(candidates) == 1 for own in grids.values() for candidates in own):
        yield f"{what[0].upper()}{what[1:]} was fixed ({values})."
    elif any(len(own.view["tuning"]) for own in analyses):
        yield (
            f"For each component, {what} was tuned over a grid "
            f"({values or _candidates([defaults.COUNT_LADDER])}) by {plan['folds']}-fold cross-validation "
            f"with {counted(plan['repeats'], 'repeat')}, taking {rule}."
        )
    else:
        yield f"The cohort was too small to tune {what}, so the middle of the grid was used."


def _candidates(by_component: list[Any]) -> str:
    each = [", ".join("all" if value is None else f"{value:g}" for value in own) for own in by_component]
    return each[0] if len(set(each)) == 1 else f"{listed(each, 100)} by component"


def _starts(analyses: list[ReportedAnalysis]) -> str:
    counts = sorted({row.n_starts for own in analyses for row in own.view.rows.values()})
    if counts == [1]:
        return "Each component was fitted from its singular-vector start."
    return f"The best of {' to '.join(map(str, sorted({counts[0], counts[-1]})))} starts was kept."


def _afterwards(results: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    settings, versions = results.run["settings"], results.run["versions"]
    if validated := [own for own in analyses if own.view.is_validated]:
        yield (
            f"Selection frequencies came from {validated[0].settings['validation']['stability_pairs']} "
            "complementary pairs of half-samples. A feature of an accepted component was called stable if "
            "it had one of the largest weights, was selected in at least half of them, and also passed the "
            "frequency at which a selector "
            "of fixed size is expected to admit at most one false feature for each block and accepted "
            f"component {cite('stability')}."
        )
    if files := sorted(
        {file for own in analyses if "enrichment" in own.view for file in own.view["enrichment"]["file"]}
    ):
        yield (
            f"Stable features were tested for over-representation in the sets of {listed(files)} with at "
            f"least {settings['report']['min_set_size']} members among the features that entered the fit, "
            "which were the background (one-sided hypergeometric test; false discovery rate within each "
            f"block and component {cite('fdr')})."
        )
    if any("replication" in own.view for own in analyses):
        yield "The fitted models were applied, without refitting, to a second cohort."
    if variants := list(settings["variants"]):
        yield f"The analysis was repeated under {counted(len(variants), 'variant')} ({listed(variants)})."
    libraries = {"python": "Python", "numpy": "NumPy", "scipy": "SciPy", "numba": "Numba"}
    used = ", ".join(f"{name} {versions[key]}" for key, name in libraries.items() if key in versions)
    runner = " ".join(filter(None, ["Snakemake", versions.get("snakemake"), cite("snakemake")]))
    yield f"We used sparsomics {versions['sparsomics']} ({used}; seed {settings['seed']}), run by {runner}."
