"""What a reader should check before trusting the answer."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparsomics.plots import text
from sparsomics.report import prose
from sparsomics.report.cohort import outlying
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.summary import followed
from sparsomics.results.folder import Results
from sparsomics.wording import TOTAL_OF, counted

# Names by which sample sheets record how samples were handled.
_TECHNICAL = re.compile(
    r"batch|(?<![a-z])(plate|run|lane|flow.?cell|chip|slide|array|site|cent(er|re)|lab|date|"
    r"operator|instrument|platform|kit|rin|depth|n.?counts?|n.?umis?|lib(rary)?.?size)(?![a-z])",
    re.IGNORECASE,
)
_FEWEST_CONVERGED, LEAST_AGREEMENT = 0.9, 0.7
_TOTAL_SHARE = 0.5
_LARGEST_SHARE, _FEWEST_SAMPLES, _MOST_SAMPLES = 0.3, 20, 5000


class Note(NamedTuple):
    topic: str
    words: str


def cohort_notes(results: Results) -> list[Note]:
    quality = results.cohort["quality"]
    outliers = outlying(quality)
    if outliers.empty:
        return []
    names = [f"{block} ({prose.listed(own, 4)})" for block, own in outliers.groupby("block")["sample"]]
    words = (
        f"{counted(outliers['sample'].nunique(), 'sample')} of {quality['sample'].nunique():,}, in "
        f"{prose.listed(names, 5)}. They were kept: check that they are not faulty."
    )
    return [Note("Outlying samples", words)]


def analysis_notes(analysis: ReportedAnalysis, *, thorough: bool) -> list[Note]:
    """Only a `thorough` look reads the scores, which are large."""
    view = analysis.view
    if not view.rows:
        return []
    checks = [_optimiser, _collapse, _rotation, _noise_level]
    if view.holding:
        checks += [_batches, _grid_edge, _uncertainty, _sensitivity, *([_dominance] if thorough else [])]
    return [note for check in checks for note in check(analysis)]


def _about(numbers: list[int], topic: str, words: str) -> Iterator[Note]:
    if numbers:
        sentence = words.replace("{}", prose.components(numbers), 1)
        yield Note(topic, sentence[0].upper() + sentence[1:])


def _optimiser(analysis: ReportedAnalysis) -> Iterator[Note]:
    rows, holding, stage = analysis.view.rows.items(), analysis.view.holding, analysis.settings["stage"]
    yield from _about(
        [k for k, row in rows if row.stopping_reason == "iteration limit"],
        "No convergence",
        f"{{}} stopped at the iteration limit, with weights still changing. Raise {stage}.max_iter.",
    )
    yield from _about(
        [k for k, row in rows if row.stopping_reason == "empty"],
        "Empty component",
        "{} kept no feature: the penalty is too strong, or nothing was left to explain.",
    )
    yield from _about(
        [k for k, row in rows if k in holding and row.share_converged < _FEWEST_CONVERGED],
        "Resamples did not converge",
        "Over a tenth of the half-sample fits of {} stopped early, so the selection frequencies are rough.",
    )
    yield from _about(
        [k for k, row in rows if k in holding and row.n_starts > 1 and not row.starts_saturated],
        "Better optimum possible",
        f"Few starts reached the best solution of {{}}. Raise {stage}.n_starts.",
    )
    yield from _about(
        [k for k, row in rows if not getattr(row, "feasible", True)],
        "Constraint not met",
        "{} could not meet the constraint with so few features. Keep more, or fit fewer components.",
    )


def _collapse(analysis: ReportedAnalysis) -> Iterator[Note]:
    blocks = analysis.view["blocks"]
    yield from _about(
        list(blocks["component"][blocks["collapse"].isin(["duplicated", "collinear"])]),
        "Collapsed component",
        "The scores of {} nearly repeat earlier ones. Fit fewer components.",
    )


def _noise_level(analysis: ReportedAnalysis) -> Iterator[Note]:
    if analysis.view.is_pca:
        return
    first = analysis.view.rows[1]
    if first.permutation_p_value <= analysis.settings["validation"]["alpha"] < first.p_value:
        yield Note(
            "Shared noise, not a shared pattern",
            "The permutation test is significant, but no pattern holds on unseen samples. The same samples "
            "are noisy in both blocks, as with a shared sequencing depth or a bad specimen.",
        )


def _rotation(analysis: ReportedAnalysis) -> Iterator[Note]:
    if "rotation_summary" in analysis.view:
        yield from (
            Note("Rotation", own) for own in analysis.view["rotation_summary"]["problems"].dropna() if own
        )


def _batches(analysis: ReportedAnalysis) -> Iterator[Note]:
    batches, totals = [], []
    for k in analysis.view.holding:
        shares = followed(analysis, k)
        for variable, share in shares.items():
            words = f"Component {k} follows “{variable}” (R² {text.decimal(share)})."
            if variable.startswith(TOTAL_OF):
                # Biology moves the totals too, so a weak link beside a stronger one is no warning.
                totals += [(k, words)] if share >= min(_TOTAL_SHARE, max(shares.values())) else []
            elif _TECHNICAL.search(variable) and variable != analysis.settings["design"]["outcome"]:
                batches.append((k, words))
    for topic, found, remedy in (
        ("Possible batch effect", batches, "If that is technical, add it to design.covariates."),
        ("Follows the sample totals", totals, "Check the normalisation."),
    ):
        if strongest := sorted(dict(reversed(found)).values()):
            yield Note(topic, " ".join([*strongest, remedy]))


def _grid_edge(analysis: ReportedAnalysis) -> Iterator[Note]:
    # Sparse PCA's score has no peak, so its choice is a trade-off wherever it falls.
    blocks = analysis.view["blocks"]
    edges = blocks[blocks["at_grid_edge"] & blocks["component"].isin(analysis.view.holding)]
    if len(edges) and not analysis.view.is_pca:
        where = [f"{block} ({prose.components(own)})" for block, own in edges.groupby("block")["component"]]
        if analysis.settings["grid"]:
            words = f"The choice for {prose.listed(where, 4)} is the last on its grid. Try a wider one."
        else:
            words = (
                f"The list stops at its limit for {prose.listed(where, 4)}. More features may belong: "
                "set a larger spls.keep to see them."
            )
        yield Note("At the edge of the grid", words)


def _uncertainty(analysis: ReportedAnalysis) -> Iterator[Note]:
    view = analysis.view
    yield from _about(
        [k for k in view.holding if not view.is_pca and view.rows[k].heldout_correlation_low <= 0],
        "Uncertain strength",
        "The interval of the held-out correlation of {} includes zero, although the test is significant.",
    )
    yield from _about(
        [k for k in view.holding if "rests on a few samples" in view.rows[k].verdict],
        "Rests on a few samples",
        "The held-out correlation of {} halves without the few samples that add most to it.",
    )


def _sensitivity(analysis: ReportedAnalysis) -> Iterator[Note]:
    table = analysis.view["sensitivity"]
    changed = table[
        (table["setting"] != "penalty")
        & (table["score_correlation"] < LEAST_AGREEMENT)
        & table["component"].isin(analysis.view.holding)
    ]
    yield from _about(
        list(changed["component"]),
        "Depends on preprocessing",
        f"The scores of {{}} change under another setting ({', '.join(changed['setting'].unique())}).",
    )


def _dominance(analysis: ReportedAnalysis) -> Iterator[Note]:
    if not _FEWEST_SAMPLES <= analysis.summary["n_samples"] <= _MOST_SAMPLES:
        return
    view = analysis.view
    squares = view["scores"]["score"].to_numpy().reshape(len(view.blocks), len(view.rows), -1) ** 2
    shares = (squares / np.maximum(squares.sum(axis=-1, keepdims=True), 1e-300)).max(axis=0)
    for k in view.holding:
        if (share := shares[k - 1].max()) > _LARGEST_SHARE:
            sample = view["scores"]["sample"].iloc[shares[k - 1].argmax()]
            yield Note(
                "One sample dominates",
                f"{sample} carries {text.percent(share)} of the variance of a score of component {k}.",
            )
