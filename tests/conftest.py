import os
from pathlib import Path

import pytest

# The workers inherit this. They fill the cores, and threads on top would slow them all.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def require():
    """Skip with a reason on a user's machine; in CI, where everything is installed, fail."""

    def check(available, reason):
        if not available:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def shared(require):
    folder = Path(__file__).resolve().parents[2] / "shared"
    require(folder.is_dir(), "needs the cohorts and reference outputs in ../shared")
    return folder


@pytest.fixture(params=["float64", "float32 then float64"])
def either_precision(request, monkeypatch):
    """Small blocks are fitted in float64 throughout. This also sends them down the path of large ones."""
    if request.param != "float64":
        monkeypatch.setattr("sparsomics.fitting.final._SMALL_CELLS", 0)
