"""Methods: the blocks, their preprocessing, and the design."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparsomics.config.spec import preprocessing_of
from sparsomics.plots import text
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.results.folder import Results
from sparsomics.wording import counted

_IMPUTATIONS = {"mean": "the feature's mean", "minimum": "the feature's smallest observed value"}


def blocks(results: Results, _: list[ReportedAnalysis]) -> Iterator[str]:
    read = results.run["inputs"]["blocks"]
    sizes = [
        f"{name} ({counted(block['n_samples'], 'sample')}, {counted(block['n_features'], 'feature')})"
        for name, block in read.items()
    ]
    yield f"We analysed {listed(sizes, 100)}{', with samples matched by id' * (len(read) > 1)}."
    for words, names in _by_words({name: _transform(block) for name, block in read.items()}).items():
        if words:
            yield f"Values of {listed(names, 100)} were {words}."


def _transform(block: Mapping[str, Any]) -> str:
    used = {key: text.number(value, 6) for key, value in block.get("transform_parameters", {}).items()}
    match block["transform"]:
        case "log":
            return f"transformed to ln(x + {used.get('pseudocount', 'a pseudocount')})".replace(" + 0)", ")")
        case "log_cpm" | "tfidf":
            total = f"a total of {used['target_sum']}" if used else "a fixed total"
            return f"scaled to {total} in each sample and transformed to ln(1 + x)"
        case "clr" if "pseudocount" in used:
            return f"transformed to centred log-ratios, with a pseudocount of {used['pseudocount']}"
        case "clr":
            return (
                "transformed to centred log-ratios, with zeros set to half the sample's least positive value"
            )
        case "m_values":
            return "transformed to M-values, log2(β / (1 − β))"
    return ""


def preprocessing(results: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    read, gaps = (
        results.run["inputs"]["blocks"],
        results.cohort["quality"].groupby("block")["missing_fraction"].max(),
    )
    covariates = results.run["settings"]["design"]["covariates"]
    resolved = {
        name: steps for analysis in analyses for name, steps in analysis.settings["preprocess"].items()
    }
    recipes = {
        name: _recipe(resolved[name], read[name], gaps[name] > 0, covariates)
        for name in read
        if name in resolved
    }
    for words, names in (by_words := _by_words(recipes)).items():
        yield f"Features {'' if len(by_words) == 1 else f'of {listed(names, 100)} '}were {words}."
    if recipes:
        yield "All preprocessing across samples was learnt on each fit's training samples only."


def _recipe(steps: Mapping[str, Any], read: Mapping[str, Any], has_gaps: bool, covariates: list[str]) -> str:
    # Results of format 1 have neither key, and were filled with the mean.
    steps = preprocessing_of({"impute": "mean", **steps}, read.get("below_detection", False))
    top, is_tfidf = steps["top_variance"], read["transform"] == "tfidf"
    is_filtered = top and top < read["n_features"] and not read["standardised"]
    # Scaling cancels the inverse document frequency, which then only decides what the filter keeps.
    weighted = "weighted by inverse document frequency"
    ranking = f" when {weighted}" if is_tfidf and steps["scale"] else ""
    done = {
        f"dropped if missing in over {text.percent(steps['max_missing'])} of samples": has_gaps,
        f"otherwise imputed with {_IMPUTATIONS[steps['impute']]}": has_gaps,
        f"adjusted for {listed(covariates, 100)} by linear regression": covariates,
        weighted: is_tfidf and not steps["scale"],
        f"filtered to the {top or 0:,} most variable{ranking}": is_filtered,
        "centred": steps["center"],
        "scaled to unit variance": steps["scale"],
    }
    return listed(step for step, is_done in done.items() if is_done) or "used as they were"


def design(results: Results, _: list[ReportedAnalysis]) -> Iterator[str]:
    if subject := results.run["settings"]["design"]["subject"]:
        yield f"Samples with the same {subject} were kept together in every fold, subsample and permutation."


def _by_words(words_by_block: Mapping[str, str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name, words in words_by_block.items():
        grouped.setdefault(words, []).append(name)
    return grouped
