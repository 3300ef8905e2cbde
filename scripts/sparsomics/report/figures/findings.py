"""The figures of an analysis's findings, in their order on the page."""

from functools import partial

from matplotlib.figure import Figure

from sparsomics import plots
from sparsomics.plots import View, rotation
from sparsomics.report.figures.spec import EVERY_COMPONENT, OF_SAMPLES, ONE_ROW, Export, Spec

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
        OF_SAMPLES,
        ONE_ROW,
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
        OF_SAMPLES,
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
        most_components=ONE_ROW,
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
