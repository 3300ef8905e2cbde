"""The report's figures: each one's file name, title, and how to read it.

A figure is one `Spec` in one of the lists here. It is left out wherever it raises `NothingToDraw`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from sparsomics import plots
from sparsomics.plots import View, rotation
from sparsomics.plots.view import MOST_COMPONENTS

EVERY_COMPONENT = None
_ONE_ROW = 3  # of panels, which are most of what a figure costs


class Export(NamedTuple):
    """One more file of what a figure shows."""

    label: str
    suffix: str
    write: Callable[[View], str]


class Spec(NamedTuple):
    """`draw` takes an analysis's `View` or, for a figure of the whole cohort, the `Results`."""

    name: str
    title: str
    reading: str
    draw: Callable[..., Figure]
    takes: tuple[str, ...] = ()  # of `colour_by` and `most_points`
    most_components: int | None = MOST_COMPONENTS
    needs_finding: bool = False  # noise makes a convincing heatmap, so none is drawn if nothing holds
    table: str = ""  # behind a figure that is no `Plate`, and so does not carry its own
    export: Export | None = None


_OF_SAMPLES = ("colour_by", "most_points")

COHORT = [
    Spec(
        "overlap",
        "Samples in each combination of blocks",
        "A bar counts the samples that have exactly the blocks dotted below it.",
        lambda results: plots.overlap_figure(results.cohort),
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
        "A point is a sample. The total is taken before any transform. The outlier score says how far the "
        "sample lies from the block's mean, in robust standard deviations. A large cohort is thinned, "
        "keeping its worst outliers.",
        lambda results: plots.quality_figure(results.cohort),
    ),
]
PATTERNS = [
    Spec(
        "patterns",
        "Where each pattern lies, and what it follows",
        "A blank cell on the left is a block in which there is no evidence of the pattern. On the right "
        "are the columns of the sample sheet that it follows: check that none is a batch.",
        lambda results: plots.patterns_figure(results.patterns),
    ),
    Spec(
        "pattern_scores",
        "The samples along the leading patterns",
        "A point is a sample, scored from the blocks that it has, or at 0 if those tell nothing of "
        "the pattern. These samples chose the features, so the picture is a description and not a "
        "test.",
        lambda results, **options: plots.pattern_scores_figure(results.patterns, **options),
        _OF_SAMPLES,
    ),
    Spec(
        "pattern_hazards",
        "Patterns and survival",
        "These patterns were found without the outcome. Above 1, a higher score goes with an earlier event, "
        "at the same values of the covariates. Grey rows are not significant.",
        lambda results: plots.pattern_hazards_figure(results.patterns),
    ),
]
PAIRS = [
    Spec(
        "pairs",
        "Which blocks share signal",
        "Each cell is the held-out correlation of a pair's first component. Grey pairs did not pass.",
        plots.pairs_figure,
    )
]

_PREDICTIONS = Spec(
    "predictions",
    "Held-out predictions",
    "Right predictions lie on the diagonal. For classes, a curve that hugs the top left corner is a class "
    "that is told apart well at any threshold.",
    plots.predictions_figure,
)
_SURVIVAL = Spec(
    "survival",
    "Survival of the held-out risk groups",
    "Each sample was put above or below the median risk by a model that never saw it. A curve is the share "
    "of the group that is still without the event. Trust it less where few are still at risk.",
    plots.survival_figure,
)
_CALIBRATION = Spec(
    "calibration",
    "Calibration of the held-out probabilities",
    "A point is a set of samples with similar probabilities. If those are risks, the points follow the "
    "diagonal.",
    plots.calibration_figure,
)
FINDINGS = [
    Spec(
        "performance",
        "Prediction of the outcome",
        "Each sample was predicted by a model that was tuned and fitted without it. An interval that "
        "reaches the chance mark is no better than guessing. The lower rows show which blocks carry the "
        "prediction. Balanced accuracy is the mean share of each class that is called rightly, and AUC is "
        "the chance that a member of a class outranks a non-member. Concordance is the chance that, of two "
        "samples, the one with the earlier event was given the higher risk.",
        plots.performance_figure,
    ),
    _PREDICTIONS,
    _SURVIVAL,
    Spec(
        "baselines",
        "What the omics add",
        "All models were tuned and scored on the same folds. Judge by the paired differences on the right, "
        "which are more precise than the overlap of the intervals suggests. The thin line is chance.",
        plots.baselines_figure,
    ),
    Spec(
        "panel_sizes",
        "Performance against the number of features",
        "Where the curve levels off, a smaller panel would do for an assay: set spls.panel_size. Its highest "
        "point is a little optimistic, having been picked from many.",
        plots.panel_sizes_figure,
    ),
    _CALIBRATION,
    Spec(
        "hazards",
        "Components and survival",
        "These scores were learnt without the outcome. Above 1, a higher score goes with an earlier event, "
        "at the same values of the covariates. Grey rows are not significant.",
        plots.hazards_figure,
        most_components=EVERY_COMPONENT,
    ),
    Spec(
        "features",
        "Associated features",
        "These features follow the component's held-out score, and are the ones to quote. A q-value is the "
        "share of false findings to expect in a list that ends at that feature. The sparse score is made of "
        "the dark ones only.",
        plots.features_figure,
    ),
    Spec(
        "strength",
        "Strength on unseen samples",
        "Quote the filled point: it comes from samples that neither the tuning nor the fit saw, while the "
        "training figure is high even for noise. Its distance from the diamond is what the short feature "
        "list gains or costs.",
        plots.strength_figure,
        most_components=EVERY_COMPONENT,
    ),
    Spec(
        "studies",
        "Strength in each study",
        "Each study was scored by a fit on the others. A pattern that the studies share is strong in every "
        "row. One that a single study carries has a high training figure there, and little anywhere else.",
        plots.studies_figure,
        most_components=EVERY_COMPONENT,
    ),
    Spec(
        "links",
        "Which blocks each component joins",
        "A cell is the held-out correlation between two blocks' scores, in colour if it is significant. A "
        "block with no coloured cell is not part of that component, whatever weights it has. With an "
        "outcome, only the links to it are tested.",
        plots.links_figure,
    ),
    Spec(
        "agreement",
        "One block's scores against the other's",
        "A point is a sample. In a real shared pattern the points follow a diagonal in the held-out panel "
        "too, where each was scored by a fit that left it out.",
        plots.agreement_figure,
        _OF_SAMPLES,
        _ONE_ROW,
    ),
    Spec(
        "replication",
        "Replication in the second cohort",
        "The second cohort was scored with the weights as they stand, in the blocks that it has. A component "
        "replicates if it is significant there too, in the same direction.",
        plots.replication_figure,
        most_components=EVERY_COMPONENT,
    ),
    Spec(
        "replication_performance",
        "Prediction in the second cohort",
        "The saved model's predictions for the second cohort, from the blocks that it has, against chance.",
        partial(plots.performance_figure, replication=True),
    ),
    _PREDICTIONS._replace(
        name="replication_predictions",
        title="The second cohort's predictions",
        draw=partial(plots.predictions_figure, replication=True),
    ),
    _SURVIVAL._replace(
        name="replication_survival",
        title="Survival of the second cohort's risk groups",
        draw=partial(plots.survival_figure, replication=True),
    ),
    _CALIBRATION._replace(
        name="replication_calibration",
        title="Calibration in the second cohort",
        draw=partial(plots.calibration_figure, replication=True),
    ),
    Spec(
        "scores",
        "Map of the samples",
        "A point is a sample, with its scores averaged over the blocks if there are several. Trust a "
        "separation only if it remains in the held-out panel. A shaded panel has a component that did not "
        "pass validation.",
        plots.scores_figure,
        _OF_SAMPLES,
    ),
    Spec(
        "covariates",
        "Components against the sample sheet",
        "A dark cell is a column that explains much of a score's ranks; its share (R²) is written where "
        "p < 0.01, unadjusted. That is a finding if the column is biology, and a warning if it is a batch.",
        plots.covariates_figure,
    ),
    Spec(
        "circle",
        "Correlation circle",
        "Features near the rim are well described by the first two components. Those on the same side rise "
        "together, and those opposite move against each other. The correlations are from the training "
        "samples.",
        plots.circle_figure,
        needs_finding=True,
    ),
    Spec(
        "heatmap",
        "Leading features, clustered",
        "Rows are the features with the largest weights, associated ones in bold, and columns are samples. "
        "These samples chose the features, so the clusters describe the fit and do not test it.",
        plots.heatmap_figure,
        ("colour_by",),
        needs_finding=True,
    ),
    Spec(
        "circos",
        "Circos plot",
        "The ring holds each block's leading features, and a line joins two that correlate in the training "
        "samples. Outside it, a group's line bulges where its mean is above the cohort's.",
        plots.circos_figure,
        ("colour_by",),
        needs_finding=True,
    ),
    Spec(
        "network",
        "Links between the blocks",
        "Lines are the strongest correlations between a component's leading features, in the training "
        "samples. Thicker is stronger, and associated features are in bold. A link is not evidence of a "
        "direct interaction.",
        plots.network_figure,
        most_components=_ONE_ROW,
        needs_finding=True,
        export=Export("Cytoscape", "graphml", plots.network_graphml),
    ),
    Spec(
        "genome",
        "Weights along the genome",
        "Each line is a selected feature at its place. A stretch is a run of selected neighbours. One long "
        "stretch with weights of one sign suggests that a region is gained or lost as a whole.",
        plots.genome_figure,
        table="genome",
    ),
    Spec(
        "enrichment",
        "Enriched sets",
        "A bar beyond the dotted line is a set that follows the component more than chance would give. "
        "Features of a set are often correlated, so read this as a description of the component.",
        plots.enrichment_figure,
        most_components=EVERY_COMPONENT,
    ),
    Spec(
        "rotation",
        "Rotated components beside the sparse ones",
        "Rotation turns the dense components until each feature loads on few of them, but sets nothing to "
        "zero. Where both panels show the same group of features, two routes agree. A veiled column did "
        "not pass validation.",
        lambda view: rotation.pattern_figure(view.part("rotation_loadings"), view["weights"], view.failed),
        most_components=EVERY_COMPONENT,
        table="rotation_loadings",
    ),
    Spec(
        "rotation_correlations",
        "Correlations between the rotated components",
        "A value near 1 or −1 off the diagonal means that two components have nearly merged.",
        lambda view: _oblique_correlations(view),
        table="rotation_correlations",
    ),
]

DIAGNOSTICS = [
    Spec(
        "weights",
        "Weights and selection frequency",
        "A long bar is a feature that counts for much in the score, and the short bar beside it is the share "
        "of half-samples that select it. Stable features, in bold, also return under a stricter selector. Of "
        "many features that follow one pattern, few may be stable, as any can stand in for the others.",
        plots.weights_figure,
        most_components=_ONE_ROW,
    ),
    Spec(
        "null",
        "Permutation test",
        "The bars are what the same search finds when the samples are shuffled between blocks. The blocks "
        "are related if the real cohort lies beyond nearly all of them. This p-value is before adjustment.",
        plots.null_figure,
    ),
    Spec(
        "tuning",
        "Tuning",
        "The cross-validated score at each grid point. A flattened search damps each block's own strongest "
        "modules, so that they cannot distract it. Where a line is flat, the data say little about how many "
        "features there are. The choice need not be the peak, as the rule under Methods also weighs the "
        "list's length. The best score is optimistic, so do not quote it.",
        plots.tuning_figure,
        most_components=_ONE_ROW,
    ),
    Spec(
        "sparsity",
        "Variance against sparsity",
        "Each curve shows what more features would add, on the training samples. No first component with "
        "that many features can rise above the dotted bound.",
        plots.sparsity_figure,
        most_components=_ONE_ROW,
    ),
    Spec(
        "paths",
        "Stability paths",
        "A line is a selected feature. One that stays high as the fit gets sparser is the core of its "
        "component. If all are low, the tuning folds did not find this pattern.",
        plots.paths_figure,
        most_components=1,
    ),
    Spec(
        "starts",
        "Starts",
        "Starts that end with like weights form a family. Curves that flatten early mean that more starts "
        "would not help. A distant family near 100% is a rival solution. This tests the optimiser, not the "
        "sampling.",
        plots.starts_figure,
        most_components=_ONE_ROW,
    ),
    Spec(
        "sensitivity",
        "Sensitivity to the settings",
        "A row is a refit with one setting changed. A dot near 1 with a square far below it is the same "
        "pattern, carried by another list of features.",
        plots.sensitivity_figure,
        most_components=_ONE_ROW,
    ),
    Spec(
        "rotation_starts",
        "Starts of the rotation",
        "Points on the line reached the best criterion. Several families mean that other rotations are "
        "nearly as simple.",
        lambda view: rotation.starts_figure(view.part("rotation_starts")),
        table="rotation_starts",
    ),
    Spec(
        "rotation_trace",
        "Path of the best rotation",
        "The gradient should fall towards zero. Inflation that keeps rising while the criterion falls is a "
        "collapse.",
        lambda view: rotation.trace_figure(view.part("rotation_trace")),
        table="rotation_trace",
    ),
]

# This one takes the results and an analysis's name.
VARIANTS = [
    Spec(
        "variants",
        "Each component under each variant",
        "Below each main component is its nearest match in each variant. It returns if that match passes "
        "validation, and their scores agree at 0.7 or more.",
        plots.variants_figure,
    )
]


def _oblique_correlations(view: View) -> Figure:
    view.require(view.part("rotation_summary")["oblique"].iloc[0], "These components are uncorrelated.")
    return rotation.correlation_figure(view["rotation_correlations"])
