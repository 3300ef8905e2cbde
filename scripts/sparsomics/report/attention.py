"""What a reader should check before trusting the answer.

Each concern is said once, with every place that it touches. It says whether the result can still be used,
and what to do. To add one, give it a `Concern`, and a line in `_CAVEATS` or `_CHECKS`.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.comparisons import LEAST_AGREEMENT
from sparsomics.report import prose
from sparsomics.report.cohort import MOSTLY_MISSING, outlying
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.results.folder import Results
from sparsomics.results.status import Caveat, Status, caveats_of
from sparsomics.wording import counted

_FEWEST_CONVERGED = 0.9
# Of the share in a pattern that the other studies' sizes would give them.
_LEAST_OF_OTHERS = 0.4
_LARGEST_SHARE, _FEWEST_SAMPLES, _MOST_SAMPLES = 0.3, 20, 5000


class Concern(NamedTuple):
    topic: str
    advice: str
    is_technical: bool = False  # it changes no finding, so it stands only among the diagnostics


class Note(NamedTuple):
    concern: Concern
    places: list[str]


Found = Iterator[tuple[Concern, int, str]]  # with the component, and any detail

_OUTLIERS = Concern(
    "Outlying samples",
    "These samples lie far from the rest, and were kept. The results can be used. If a sample is faulty, "
    "list it under its block's exclude_samples and run again.",
)
_IMPUTED = Concern(
    "Mostly imputed samples",
    "Over half of these samples' values were missing, and were filled in. The tests remain valid, but such a "
    "sample's score in that block says little about it, and correlations with the block are understated.",
)
_FEW_SAMPLES = Concern(
    "Rests on a few samples",
    "One to three samples carry much of this pattern. Do not report it as a trend of the whole cohort: find "
    "them in the map of the samples, and check whether they are a real subgroup or faulty.",
)
_REPEATS = Concern(
    "Samples entered twice",
    "These have nearly the same values under different ids. Each set was treated as one subject, so the "
    "tests remain valid. If a copy is a mistake, list it under its block's exclude_samples and run again.",
)
_THIN_LINK = Concern(
    "Blocks not linked",
    "Too few samples have both blocks, so the joint fit says nothing of how these two relate. Its other "
    "links can be used.",
)
_ONE_STUDY = Concern(
    "Carried by one study",
    "One study gives most of this pattern, far more than its size explains. Do not report it as common to "
    "the studies.",
)
_VARIANT = Concern(
    "Does not return under a variant",
    "The variant has no validated component with much the same scores. The finding can be reported for the "
    "main settings, if you say that it depends on them.",
)
_PREPROCESSING = Concern(
    "Depends on preprocessing",
    "Other scaling or filtering gives another pattern in this place. The component still passed its test.",
    is_technical=True,
)
_ROUGH_FREQUENCIES = Concern(
    "Resamples did not converge",
    "The verdict stands, but the selection frequencies are rough.",
    is_technical=True,
)
_OPTIMUM = Concern(
    "A better optimum is possible",
    "Few starts reached the best solution. The verdict stands; more n_starts may change some weights.",
    is_technical=True,
)
_GRID_EDGE = Concern(
    "At the edge of the grid",
    "Tuning chose the grid's last value. The result can be used; a wider grid might predict better.",
    is_technical=True,
)
_COLLAPSE = Concern(
    "Collapsed component",
    "Its scores nearly repeat earlier ones, so it adds nothing. Fit fewer components.",
    is_technical=True,
)
_EMPTY = Concern(
    "Empty component",
    "It kept no feature, so it says nothing about the data. Weaken the penalty, or fit fewer components.",
)
_ROTATION = Concern("The rotation is in doubt", "The sparse components are not affected.")
_CAVEATS = {
    Caveat.FOLLOWS_BATCH: Concern(
        "Possible batch effect",
        "This pattern goes when the column is adjusted for. If the column is technical, do not use the "
        "pattern: add the column to design.covariates and run again.",
    ),
    Caveat.FOLLOWS_DEPTH: Concern(
        "Follows the sample totals",
        "The blocks agree only through sequencing depth, so this component was not counted. The others can "
        "be used. Check the blocks' normalisation.",
    ),
    Caveat.FEW_SAMPLES: _FEW_SAMPLES,
    Caveat.UNCERTAIN_STRENGTH: Concern(
        "Uncertain strength",
        "The test is passed, but the interval of the held-out correlation includes zero. Report the pattern "
        "with that interval, and confirm it on more samples.",
    ),
    Caveat.CONSTRAINT_UNMET: Concern(
        "Constraint not met",
        "With so few features these components are not orthogonal or uncorrelated, as was asked. Keep more "
        "features, or fit fewer components.",
    ),
    Caveat.NOT_CONVERGED: Concern(
        "No convergence",
        "The weights were still changing at the iteration limit. Raise max_iter before you quote them.",
    ),
}


def notes(
    results: Results, analyses: list[ReportedAnalysis], comparisons: Mapping[str, pd.DataFrame]
) -> list[Note]:
    """What bears on the findings, for the top of the page."""
    places: dict[Concern, list[str]] = {}
    for analysis in analyses:
        found = [*_found(analysis), *_variants(analysis, comparisons.get(analysis.id))]
        for note in _gathered(item for item in found if not item[0].is_technical):
            places.setdefault(note.concern, []).append(f"{analysis.label}, {prose.listed(note.places)}")
    return [
        *map(Note, places, places.values()),
        *_of_design(analyses),
        *_of_samples(results.cohort["quality"]),
    ]


def topics(analysis: ReportedAnalysis, component: int) -> list[str]:
    """Of the warnings at the top of the page that touch one component."""
    found = (concern for concern, k, _ in _caveats(analysis) if k == component)
    return list(dict.fromkeys(concern.topic for concern in found))


def technical_notes(analysis: ReportedAnalysis) -> list[Note]:
    return _gathered(item for item in _found(analysis) if item[0].is_technical)


def _gathered(found: Found) -> list[Note]:
    components: dict[Concern, dict[str, list[int]]] = {}
    for concern, k, detail in found:
        components.setdefault(concern, {}).setdefault(detail, []).append(k)
    return [
        Note(
            concern, [prose.components(ks) + f" ({detail})" * bool(detail) for detail, ks in details.items()]
        )
        for concern, details in components.items()
    ]


def _of_design(analyses: list[ReportedAnalysis]) -> Iterator[Note]:
    copies, thin = set(), set()
    for view in (analysis.view for analysis in analyses):
        if "repeats" in view:
            copies |= {
                prose.listed(names.unique()) for _, names in view["repeats"].groupby("group")["sample"]
            }
        if "dropped" in view.get("links", ()):
            thin |= {
                f"{link.block} and {link.other_block}" for link in view["links"].itertuples() if link.dropped
            }
    yield from (
        Note(concern, sorted(places))
        for concern, places in [(_REPEATS, copies), (_THIN_LINK, thin)]
        if places
    )


def _of_samples(quality: pd.DataFrame) -> Iterator[Note]:
    sparse = quality[quality["missing_fraction"] > MOSTLY_MISSING]
    sizes = quality.groupby("block").size()
    if len(sparse):
        counts = sparse.groupby("block").size()
        yield Note(
            _IMPUTED, [f"{block}, {n:,} of {counted(sizes[block], 'sample')}" for block, n in counts.items()]
        )
    if len(outliers := outlying(quality)):
        by_block = outliers.groupby("block")["sample"]
        yield Note(_OUTLIERS, [f"{block}, {prose.listed(samples, 4)}" for block, samples in by_block])


def _found(analysis: ReportedAnalysis) -> Found:
    for check in _CHECKS if analysis.view.rows else []:
        yield from check(analysis)


def _caveats(analysis: ReportedAnalysis) -> Found:
    for k, row in analysis.view.rows.items():
        if row.status == Status.EMPTY and not analysis.view.holding:
            yield _EMPTY, k, ""
        for caveat in caveats_of(row.caveats):
            if caveat in _CAVEATS and (caveat != Caveat.NOT_CONVERGED or row.status == Status.HOLDS):
                yield _CAVEATS[caveat], k, f"“{row.batch}”" if caveat == Caveat.FOLLOWS_BATCH else ""


def _optimiser(analysis: ReportedAnalysis) -> Found:
    view = analysis.view
    for k in view.holding:
        if view.rows[k].share_converged < _FEWEST_CONVERGED:
            yield _ROUGH_FREQUENCIES, k, ""
        if view.rows[k].n_starts > 1 and not view.rows[k].starts_saturated:
            yield _OPTIMUM, k, ""
    for row in view["blocks"].itertuples():
        if row.collapse in ("duplicated", "collinear"):
            yield _COLLAPSE, row.component, row.block
        # Sparse PCA's score has no peak, so its choice is a trade-off wherever it falls.
        if (
            row.at_grid_edge
            and row.component in view.holding
            and analysis.settings["grid"]
            and not view.is_pca
        ):
            yield _GRID_EDGE, row.component, row.block


def _rotation(analysis: ReportedAnalysis) -> Found:
    if "rotation_summary" in analysis.view:
        for problem in filter(None, analysis.view["rotation_summary"]["problems"].dropna()):
            yield from ((_ROTATION, k, problem) for k in analysis.view["rotation_components"]["component"])


def _sensitivity(analysis: ReportedAnalysis) -> Found:
    if analysis.view.holding:
        rows = analysis.view["sensitivity"]
        changed = rows[(rows["setting"] != "penalty") & (rows["score_correlation"] < LEAST_AGREEMENT)]
        for k, settings in changed[changed["component"].isin(analysis.view.holding)].groupby("component")[
            "setting"
        ]:
            yield _PREPROCESSING, k, ", ".join(settings.unique())


def _dominance(analysis: ReportedAnalysis) -> Found:
    if analysis.view.holding and _FEWEST_SAMPLES <= analysis.summary["n_samples"] <= _MOST_SAMPLES:
        scores = analysis.view["scores"]
        squares = scores["score"] ** 2
        shares = squares / squares.groupby([scores["block"], scores["component"]]).transform("sum")
        dominant = scores.assign(share=shares)[shares > _LARGEST_SHARE].sort_values("share", ascending=False)
        for row in dominant.drop_duplicates("component").itertuples():
            if row.component in analysis.view.holding:
                yield (
                    _FEW_SAMPLES,
                    row.component,
                    f"{row.sample} has {text.percent(row.share)} of a score's variance",
                )


def _one_study(analysis: ReportedAnalysis) -> Found:
    for row in analysis.view["studies"].itertuples() if "studies" in analysis.view else []:
        others = 1 - row.n_samples / analysis.summary["n_samples"]
        if row.component in analysis.view.holding and 1 - row.share < _LEAST_OF_OTHERS * others:
            yield _ONE_STUDY, row.component, str(row.study)


def _variants(analysis: ReportedAnalysis, comparison: pd.DataFrame | None) -> Found:
    for match in [] if comparison is None else comparison.itertuples():
        if match.component in analysis.view.holding and not match.returns:
            yield _VARIANT, match.component, f"“{match.variant}”"


_CHECKS: list[Callable[[ReportedAnalysis], Found]] = [
    _caveats,
    _dominance,
    _one_study,
    _optimiser,
    _rotation,
    _sensitivity,
]
