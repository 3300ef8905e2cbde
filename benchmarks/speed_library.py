"""The estimators beside cca-zoo and mixOmics: CPU time on one thread."""

import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from cca_zoo.model_selection import GridSearchCV
from cca_zoo.sparse import PMDCCA
from sklearn.model_selection import RepeatedKFold

from sparsomics import SparsePLS, SparsePLSCV
from sparsomics.solvers.operators import resamples


def cpu_seconds(work):
    """The median of the runs that fill a second. The first loads code, so it counts only if it is long."""

    def once():
        begun = time.process_time()
        work()
        return time.process_time() - begun

    if (first := once()) > 10:
        return first
    times = []
    while sum(times) < 1:
        times.append(once())
    return float(np.median(times))


def our_fit(case):
    return lambda: SparsePLS(case.components, keep=case.keep, n_starts=1).fit(case.x, case.y)


def peer_fit(case):
    return lambda: PMDCCA(case.components, l1_bound=case.peer_bounds, random_state=0).fit([case.x, case.y])


def our_tuning(case, n_starts=1, penalty="keep"):
    grid = tuple(map(list, case.keep_grid if penalty == "keep" else case.peer_grid))
    return lambda: SparsePLSCV(case.components, n_starts=n_starts, **{penalty: grid}).fit(case.x, case.y)


def peer_tuning(case):
    grid = {f"l1_bound__{b}": list(bounds) for b, bounds in enumerate(case.peer_grid)}
    folds = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0)
    return lambda: GridSearchCV(PMDCCA(case.components, random_state=0), grid, cv=folds).fit([case.x, case.y])


def r_seconds(rscript, case):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in "xy"]
        for file, block in zip(files, (case.x, case.y), strict=True):
            np.savetxt(file, block)
        command = [rscript, Path(__file__).with_name("speed_peers.R"), *files]
        return float(subprocess.check_output([*command, *map(str, (case.components, *case.keep))]))


def multiple_of_products(work):
    """The time of `work`, over that of its full passes through the data."""
    spent = []

    def timed(product):
        def call(*arguments):
            begun = time.process_time()
            result = product(*arguments)
            spent.append(time.process_time() - begun)
            return result

        return call

    products = {name: timed(getattr(resamples, name)) for name in ("against_samples", "against_features")}
    with mock.patch.multiple(resamples, **products):
        begun = time.process_time()
        work()
        return (time.process_time() - begun) / sum(spent)
