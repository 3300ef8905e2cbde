"""The figures of the whole cohort."""

from sparsomics import plots
from sparsomics.report.figures.spec import OF_SAMPLES, Spec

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
        OF_SAMPLES,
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
