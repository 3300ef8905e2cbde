"""Defaults that the estimators and the workflow share. This module imports nothing."""

SEED = 0
COMPONENTS = 3
MOST_COMPONENTS = 10  # under "auto", the workflow's default

CENTER = True
SCALE = True
WORKFLOW_TOP_VARIANCE = 5000
IMPUTE = "auto"
# By what fills the gaps. One below detection is a measurement of a kind, so far more of them are allowed.
MAX_MISSING = {"mean": 0.5, "minimum": 0.9}

PLS_DEFLATION = "canonical"
PCA_DEFLATION = "score"
PLS_SHRINK = True
PCA_SHRINK = False
TOLERANCE = 1e-10
RESAMPLE_TOLERANCE = 1e-6
MAX_ITERATIONS = 2000
RESAMPLE_MAX_ITERATIONS = 500

# Without a grid, the pattern is searched for with these counts. The limit keeps a list short enough to read.
COUNT_LADDER = (1, 5, 20, 100)
MOST_KEPT = 200
# A block with groups or a graph tries these beside the plain fit.
GROUP_LADDER = (1, 2, 3, 5, 10)
SMOOTHNESS_LADDER = (3, 30)
SEARCHES = ("plain", "flattened")
# In a larger cohort chance correlations are too small to distract a search, and held-out tests are accurate.
LARGE_COHORT = 2000

# Beside an outcome the blocks are only weakly linked, so that predicting it comes first.
LINK_BESIDE_OUTCOME = 0.1
# A link is dropped if fewer subjects have both its blocks, unless the other links have hardly more.
MIN_LINK_UNITS = 10
# With more pairs of blocks than this, the joint model alone is fitted.
MOST_PAIRS = 10

FOLDS = 5
REPEATS = 2
OUTER_FOLDS = 5
STABILITY_PAIRS = 50
STARTS = 20
MAX_STARTS = 100
PERMUTATIONS = 999
PERMUTATIONS_PER_PAIR = 40
ALPHA = 0.05
# With fewer samples than this, nothing is fitted.
MIN_SAMPLES = 3
# With fewer independent samples than this, a cohort gets its fit and no verdict.
MIN_UNITS = 15
# Two halves of the cohort must give scores that correlate this well for a sparse PCA component to recur.
# Components of about equal variance mix, so all of one half's scores together may stand in for one of them.
RECURRING_AGREEMENT = 0.8
# Held-out scores must follow the reported ones this well, or the folds have tested another pattern.
HELD_OUT_AGREEMENT = 0.5
# A held-out correlation whose interval includes zero must be this large, however related the blocks are.
HELD_OUT_CORRELATION = 0.2
# A class must keep a member when an outer fold, and then an inner one, is held out.
MIN_CLASS_UNITS = 3
# Each of the five outer folds must be able to hold an event, and its inner folds some more.
MIN_EVENTS = 10
# A signature takes at most one of these numbers of features from each block, or else all of them.
PANEL_SIZES = (1, 2, 3, 5, 10, 15, 20, 30, 40, 60, 100, 150)
# The elastic net that it is compared with is tuned over these.
ELASTIC_NET_SIZES = (*PANEL_SIZES, 250)
# Cells that mean no value, in any case.
MISSING_CELLS = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null"])


def outer_repeats(n_subjects: int) -> int:
    """How often the outer folds are drawn. In a small cohort, one draw would depend on the seed."""
    return 5 if n_subjects <= 60 else 3 if n_subjects <= 120 else 1
