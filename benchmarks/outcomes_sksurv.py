"""scikit-survival's Cox models on the folds that outcomes_tasks.py writes: FOLDER KIND L1_RATIO.

It runs in an environment of its own, as scikit-survival is under the GPL. The penalty is the one with the
best concordance in five inner folds.
"""

import sys
import time

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

folder, _, ratio = sys.argv[1], sys.argv[2], float(sys.argv[3])
times, events = np.loadtxt(f"{folder}/y").T
y, x = Surv.from_arrays(events > 0, times), np.fromfile(f"{folder}/x").reshape(-1, len(times)).T
print("repeat,row,size,seconds,output")
for tested in np.loadtxt(f"{folder}/folds").T[1:]:
    rows = np.flatnonzero(tested == 0)
    spread = np.nanstd(x[rows], axis=0)
    z = np.nan_to_num((x - np.nanmean(x[rows], axis=0)) / np.where(spread > 0, spread, np.inf))
    options = {"l1_ratio": ratio, "n_alphas": 30, "alpha_min_ratio": 0.05}
    if not ratio:  # ridge regression is the same on the principal components, and much quicker
        z = z @ np.linalg.svd(z[rows], full_matrices=False)[2].T
        options = {"l1_ratio": 1e-9, "alphas": np.geomspace(1e4, 0.1, 16)}
    start = time.process_time()
    full_fit = CoxnetSurvivalAnalysis(**options).fit(z[rows], y[rows])
    scores = np.zeros(len(full_fit.alphas_))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(rows, events[rows]):
        inner = CoxnetSurvivalAnalysis(**options | {"alphas": full_fit.alphas_}).fit(
            z[rows[train]], y[rows[train]]
        )
        for step, risk in enumerate((z[rows[test]] @ inner.coef_).T):
            scores[step] += concordance_index_censored(events[rows[test]] > 0, times[rows[test]], risk)[0]
    chosen, seconds = full_fit.coef_[:, scores.argmax()], time.process_time() - start
    for row in np.flatnonzero(tested):
        print(int(tested[row]) - 1, row, np.count_nonzero(chosen), seconds, z[row] @ chosen, sep=",")
