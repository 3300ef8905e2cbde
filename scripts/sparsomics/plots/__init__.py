"""A function a figure, from result tables to a matplotlib Figure whose `table` holds what it shows.

Most take one analysis's tables: an item of `load_results(folder).analyses`, or what `validate` returns.
"""

from sparsomics.plots.circle import circle_figure
from sparsomics.plots.circos import circos_figure
from sparsomics.plots.cohort import losses_figure, overlap_figure, pairs_figure, quality_figure
from sparsomics.plots.comparisons import replication_figure, variants_figure
from sparsomics.plots.covariates import covariates_figure
from sparsomics.plots.enrichment import enrichment_figure
from sparsomics.plots.features import features_figure
from sparsomics.plots.genome import genome_figure
from sparsomics.plots.heatmap import heatmap_figure
from sparsomics.plots.joint import links_figure
from sparsomics.plots.network import network_figure, network_graphml
from sparsomics.plots.outcome import performance_figure, predictions_figure
from sparsomics.plots.patterns import pattern_scores_figure, patterns_figure
from sparsomics.plots.plate import NothingToDraw, Plate
from sparsomics.plots.robustness import sensitivity_figure, starts_figure
from sparsomics.plots.scores import agreement_figure, scores_figure
from sparsomics.plots.signature import baselines_figure, calibration_figure, panel_sizes_figure
from sparsomics.plots.strength import null_figure, strength_figure
from sparsomics.plots.studies import studies_figure
from sparsomics.plots.survival import hazards_figure, pattern_hazards_figure, survival_figure
from sparsomics.plots.tuning import sparsity_figure, tuning_figure
from sparsomics.plots.view import View
from sparsomics.plots.weights import paths_figure, weights_figure

__all__ = [
    "NothingToDraw",
    "Plate",
    "View",
    "agreement_figure",
    "baselines_figure",
    "calibration_figure",
    "circle_figure",
    "circos_figure",
    "covariates_figure",
    "enrichment_figure",
    "features_figure",
    "genome_figure",
    "hazards_figure",
    "heatmap_figure",
    "links_figure",
    "losses_figure",
    "network_figure",
    "network_graphml",
    "null_figure",
    "overlap_figure",
    "pairs_figure",
    "panel_sizes_figure",
    "paths_figure",
    "pattern_hazards_figure",
    "pattern_scores_figure",
    "patterns_figure",
    "performance_figure",
    "predictions_figure",
    "quality_figure",
    "replication_figure",
    "scores_figure",
    "sensitivity_figure",
    "sparsity_figure",
    "starts_figure",
    "strength_figure",
    "studies_figure",
    "survival_figure",
    "tuning_figure",
    "variants_figure",
    "weights_figure",
]
