"""The figures of an analysis's diagnostics."""

from sparsomics import plots
from sparsomics.plots import rotation
from sparsomics.report.figures.spec import ONE_ROW, Spec

DIAGNOSTICS = [
    Spec(
        "weights",
        "Weights and selection frequency",
        "A long bar is a feature that counts for much in the score, and the short bar beside it is the share "
        "of half-samples that select it. Stable features, in bold, also return under a stricter selector. Of "
        "many features that follow one pattern, few may be stable, as any can stand in for the others.",
        plots.weights_figure,
        most_components=ONE_ROW,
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
        most_components=ONE_ROW,
    ),
    Spec(
        "sparsity",
        "Variance against sparsity",
        "Each curve shows what more features would add, on the training samples. No first component with "
        "that many features can rise above the dotted bound.",
        plots.sparsity_figure,
        most_components=ONE_ROW,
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
        most_components=ONE_ROW,
    ),
    Spec(
        "sensitivity",
        "Sensitivity to the settings",
        "A row is a refit with one setting changed. A dot near 1 with a square far below it is the same "
        "pattern, carried by another list of features.",
        plots.sensitivity_figure,
        most_components=ONE_ROW,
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
