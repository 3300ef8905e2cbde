"""How kernels are compiled and cached."""

import os
import subprocess
import sys

import numpy as np

from sparsomics.solvers.alternating.state import DeflationState
from sparsomics.solvers.alternating.sweep import advance
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.resamples import resample
from sparsomics.solvers.penalties.keep import Keep

KERNEL = "from sparsomics.solvers.compiled import kernel\n{}\n@kernel\ndef {}():\n    return {}\n"


def test_the_sweep_compiles_once_for_any_number_of_blocks():
    rng, compiled = np.random.default_rng(0), []
    for n_blocks in (1, 2, 3, 9):
        resamples = resample(
            [Source(rng.normal(size=(8, 5))) for _ in range(n_blocks)], np.ones((1, 8), bool)
        )
        state = DeflationState.begin(Method(all_linked(n_blocks), Keep(), "score"), resamples, seed=0)
        assert [np.count_nonzero(w) for w in state.fit(np.full(n_blocks, 2.0)).weights] == [2] * n_blocks
        compiled.append(len(advance.signatures))
    assert len(set(compiled)) == 1


def test_an_edit_reaches_the_cached_kernels_that_call_it(tmp_path):
    (tmp_path / "caller.py").write_text(KERNEL.format("from callee import inner", "outer", "inner()"))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for value in ("1", "22"):
        (tmp_path / "callee.py").write_text(KERNEL.format("", "inner", value))
        command = [sys.executable, "-c", "from caller import outer; print(outer())"]
        assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip() == value
