"""The report's figures: each one's file name, title, and how to read it."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from sparsomics import plots
from sparsomics.plots import Plate, View, rotation
from sparsomics.plots.colouring import Colouring
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.results.folder import Results


class Subject(NamedTuple):
    """What an analysis's figures are drawn from."""

    view: View
    colouring: Colouring
    most_points: int


class Spec(NamedTuple):
    name: str
    title: str
    reading: str
    draw: Callable[..., Figure]
    table: str = ""  # behind a figure that does not carry its own


def _of_samples(draw: Callable[[View, Colouring, int], Plate]) -> Callable[[Subject], Plate]:
    return lambda subject: draw(*subject)


def _of_view(draw: Callable[[View], Plate]) -> Callable[[Subject], Plate]:
    return lambda subject: draw(subject.view)


def _of_cohort(draw: Callable[..., Plate]) -> Callable[[Results], Plate]:
    return lambda results: draw(results.cohort)


PAIRS = Spec(
    "pairs",
    "Which blocks share signal",
    "Each cell is the held-out correlation of a pair's first component. Grey pairs did not pass the test.",
    plots.pairs_figure,
)
COHORT = [
    Spec(
        "overlap",
        "Samples in each combination of blocks",
        "A bar counts the samples that have exactly the blocks dotted below it. Each analysis uses every "
        "sample that has all of its own blocks.",
        _of_cohort(plots.overlap_figure),
    ),
    Spec(
        "losses",
        "What was left out",
        "Each bar is a block as read, split by what became of it. Feature filters are learnt again in every "
        "fit; these are from the block's fit with the most samples.",
        plots.losses_figure,
    ),
    Spec(
        "quality",
        "Sample quality",
        "A point is a sample. The total is taken before any transform. The outlier score is a robust "
        "z-score of the sample's distance from the block's mean. A large cohort is thinned, keeping its "
        "worst outliers.",
        _of_cohort(plots.quality_figure),
    ),
]

_CORRELATION = Spec(
    "strength",
    "Strength on unseen samples",
    "Quote the filled point: it comes from samples that neither the tuning nor the fit saw, while the "
    "training figure is high even for noise. A later component can correlate well and still not hold, if "
    "it may only repeat earlier ones.",
    _of_view(plots.strength_figure),
)
_VARIANCE = _CORRELATION._replace(
    title="Variance explained",
    reading="The filled point is the variance that a component adds on samples that its fit never saw. Its "
    "distance from the diamond, dense PCA, is the price of a short feature list. A few features hold "
    "little of a wide block's variance, even if they track a broad pattern: see the share by projection.",
)
_AGREEMENT = Spec(
    "agreement",
    "One block's scores against the other's",
    "A point is a sample. In a real shared pattern the points follow a diagonal in the held-out panel too, "
    "where each was scored by a fit that left it out.",
    _of_samples(plots.agreement_figure),
)
_SCORES = Spec(
    "scores",
    "Map of the samples",
    "A point is a sample, with its scores averaged over the blocks if there are several. Trust a separation "
    "only if it remains in the held-out panel. A shaded panel has a component that did not pass validation.",
    _of_samples(plots.scores_figure),
)
_WEIGHTS = Spec(
    "weights",
    "Weights and selection frequency",
    "A long bar is a feature that counts for much in the score, and the short bar beside it is the share of "
    "half-samples that select it. Name only the stable features, in bold: they must also return under a "
    "stricter selector, so one can be at 100% and not stable.",
    _of_view(plots.weights_figure),
)
_COVARIATES = Spec(
    "covariates",
    "Components against the sample sheet",
    "A dark cell is a column that explains much of a score's ranks; its R² is written where p < 0.01, "
    "unadjusted. That is a finding if the column is biology, and a warning if it is a batch or a total.",
    _of_view(plots.covariates_figure),
)
_PATTERNS = [
    Spec(
        "circle",
        "Correlation circle",
        "Features near the rim are well described by these two components. Those on the same side rise "
        "together, and those opposite move against each other. The correlations are from the training "
        "samples.",
        _of_view(plots.circle_figure),
    ),
    Spec(
        "heatmap",
        "Leading features, clustered",
        "Rows are features, stable ones in bold, and columns are samples (at most 200, spread along "
        "component 1). These samples chose the features, so the clusters describe the fit and do not test "
        "it.",
        lambda subject: plots.heatmap_figure(subject.view, subject.colouring),
    ),
    Spec(
        "network",
        "Links between the blocks",
        "Lines are the strongest correlations between the leading features of each pair of blocks, in the "
        "training samples. Thicker is stronger, and stable features are in bold. A link is not evidence of a "
        "direct interaction.",
        _of_view(plots.network_figure),
    ),
]
_SPARSITY = Spec(
    "sparsity",
    "Variance against sparsity",
    "Each curve shows what more features would add, on the training samples. No first component with that "
    "many features can rise above the dotted bound.",
    _of_view(plots.sparsity_figure),
)
_DIAGNOSTICS = [
    Spec(
        "null",
        "Permutation test",
        "The bars are what the same search finds when the samples are shuffled between blocks. The first "
        "component needs the real cohort to lie beyond nearly all of them. This p-value is "
        "before adjustment. The summary's can differ, where the test on held-out samples also had a say.",
        _of_view(plots.null_figure),
    ),
    Spec(
        "tuning",
        "Tuning",
        "The cross-validated score at each grid point. Where it is flat, the data say little about how many "
        "features there are. The choice need not be the peak, as the rule under Methods also weighs the "
        "list's length. The best score is optimistic, so do not quote it.",
        _of_view(plots.tuning_figure),
    ),
    Spec(
        "paths",
        "Stability paths",
        "A line is a selected feature. One that stays high as the fit gets sparser is the core of its "
        "component. If all are low, the tuning folds did not find this pattern.",
        _of_view(plots.paths_figure),
    ),
    Spec(
        "starts",
        "Starts",
        "Starts that end with like weights form a family. Curves that flatten early mean that more starts "
        "would not help. A distant family near 100% is a rival solution. This tests the optimiser, not the "
        "sampling.",
        _of_view(plots.starts_figure),
    ),
    Spec(
        "sensitivity",
        "Sensitivity to the settings",
        "A row is a refit with one setting changed. A dot near 1 with a square far below it is the same "
        "pattern, carried by another list of features.",
        _of_view(plots.sensitivity_figure),
    ),
]


_OUTCOME = [
    Spec(
        "performance",
        "Prediction of the outcome",
        "Each sample was predicted by a model that was tuned and fitted without it. An interval that "
        "reaches the chance mark is no better than guessing. The lower rows show which blocks carry the "
        "prediction.",
        _of_view(plots.performance_figure),
    ),
    Spec(
        "predictions",
        "Held-out predictions",
        "Right predictions lie on the diagonal. For classes, a curve that hugs the top left corner is a "
        "class that is told apart well at any threshold.",
        _of_view(plots.predictions_figure),
    ),
]
_LINKS = Spec(
    "links",
    "Which blocks each component joins",
    "A cell is the held-out correlation between two blocks' scores, in colour if it is significant. A "
    "block with no coloured cell is not part of that component, whatever weights it has. With an outcome, "
    "only the links to it are tested.",
    _of_view(plots.links_figure),
)
_ENRICHMENT = Spec(
    "enrichment",
    "Enriched sets",
    "A bar beyond the dotted line is a set with more of the stable features than chance would give. "
    "Features of a set are often correlated, so read this as a description of the component.",
    _of_view(plots.enrichment_figure),
)
_REPLICATION = [
    Spec(
        "replication",
        "Replication in the second cohort",
        "The second cohort was scored with the weights as they stand. A component replicates if it is "
        "significant there too, in the same direction.",
        _of_view(plots.replication_figure),
    ),
    Spec(
        "replication_performance",
        "Prediction in the second cohort",
        "The saved model's predictions for the second cohort, from the blocks that it has, against chance.",
        lambda subject: plots.performance_figure(subject.view, replication=True),
    ),
    _OUTCOME[1]._replace(
        name="replication_predictions",
        title="The second cohort's predictions",
        draw=lambda subject: plots.predictions_figure(subject.view, replication=True),
    ),
]
_ROTATION = [
    Spec(
        "rotation",
        "Rotated components beside the sparse ones",
        "Rotation turns the dense components until each feature loads on few of them, but sets nothing to "
        "zero. Where both panels show the same group of features, two routes agree. A veiled column did "
        "not pass validation.",
        lambda subject: rotation.pattern_figure(
            subject.view.part("rotation_loadings"), subject.view["weights"], subject.view.failed
        ),
        "rotation_loadings",
    ),
    Spec(
        "rotation_correlations",
        "Correlations between the rotated components",
        "A value near 1 or −1 off the diagonal means that two components have nearly merged.",
        lambda subject: rotation.correlation_figure(subject.view["rotation_correlations"]),
        "rotation_correlations",
    ),
]
_ROTATION_DIAGNOSTICS = [
    Spec(
        "rotation_starts",
        "Starts of the rotation",
        "Points on the line reached the best criterion. Several families mean that other rotations are "
        "nearly as simple.",
        lambda subject: rotation.starts_figure(subject.view["rotation_starts"]),
        "rotation_starts",
    ),
    Spec(
        "rotation_trace",
        "Path of the best rotation",
        "The gradient should fall towards zero. Inflation that keeps rising while the criterion falls is a "
        "collapse.",
        lambda subject: rotation.trace_figure(subject.view["rotation_trace"]),
        "rotation_trace",
    ),
]


def findings_of(view: View) -> list[Spec]:
    """Noise makes a convincing heatmap, so patterns are not pictured if every component failed."""
    first = [_VARIANCE] if view.is_pca else [*_OUTCOME, _CORRELATION, _LINKS, _AGREEMENT]
    patterns = _PATTERNS if view.holding or not view.is_validated else []
    rotated = (
        _ROTATION[: 1 + view["rotation_summary"]["oblique"].iloc[0]] if "rotation_summary" in view else []
    )
    return [
        *first,
        *_REPLICATION,
        _SCORES,
        _WEIGHTS,
        _COVARIATES,
        *patterns,
        _ENRICHMENT,
        _SPARSITY,
        *rotated,
    ]


def diagnostics_of(view: View) -> list[Spec]:
    return _DIAGNOSTICS + (_ROTATION_DIAGNOSTICS if "rotation_summary" in view else [])


def variants(results: Results, analysis: ReportedAnalysis, comparison: pd.DataFrame) -> Spec:
    return Spec(
        "variants",
        f"{analysis.title} ({analysis.method}) under each variant",
        "Below each main component is its nearest match in each variant. A robust finding holds in every "
        "row, with scores that match near 1.",
        lambda _: plots.variants_figure(results, analysis.id, comparison),
    )
