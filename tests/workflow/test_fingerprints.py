import os

import pytest

from sparsomics.workflow import fingerprints
from sparsomics.workflow.fingerprints import Fingerprints
from sparsomics.workflow.kernels import cache_folder

FILES = {
    "__init__.py": "",
    "steps/__init__.py": "",
    "steps/fit.py": "def run():\n try: pass\n except OSError: from toy.solvers import sweep\n",
    "steps/report.py": "import toy.plots.scores\n",
    "solvers/__init__.py": "",
    "solvers/sweep.py": "from numba import njit\nfrom .penalty import shrink\n",
    "solvers/penalty.py": "from .. import defaults\n",
    "solvers/unused.py": "",
    "solvers/__pycache__/version/solvers/sweep.nbi": "",
    "defaults.py": "",
    "plots/__init__.py": "",
    "plots/scores.py": "",
    "plots/styles/house.mplstyle": "",
}


@pytest.fixture
def package(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "toy" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "toy" / name).write_text(text)
    return tmp_path / "toy"


@pytest.mark.parametrize(
    ("edited", "affected"),
    [
        ("steps/fit.py", {"fit"}),
        ("solvers/sweep.py", {"fit", "kernels"}),
        ("solvers/penalty.py", {"fit", "kernels"}),
        ("defaults.py", {"fit", "kernels"}),
        ("solvers/unused.py", set()),
        ("solvers/__pycache__/version/solvers/sweep.nbi", set()),
        ("plots/scores.py", {"report"}),
        ("plots/styles/house.mplstyle", {"report"}),
        ("__init__.py", {"fit", "report", "kernels"}),
    ],
)
def test_an_edit_changes_the_digests_of_what_reaches_it(package, edited, affected):
    def digests():
        prints = Fingerprints(package=package)
        steps = {step: prints.code(f"steps.{step}") for step in ("fit", "report")}
        return steps | {"kernels": cache_folder(prints, package)}

    before = digests()
    (package / edited).write_text(FILES[edited] + "# edited\n")
    assert {name for name, value in digests().items() if value != before[name]} == affected


def test_remembered_checksums_notice_new_content_of_the_same_size_and_date(tmp_path, monkeypatch):
    read = []
    checksum = fingerprints.sha256
    monkeypatch.setattr(fingerprints, "sha256", lambda path: read.append(path) or checksum(path))
    monkeypatch.setattr(fingerprints, "_SETTLED_SECONDS", -1)
    table = tmp_path / "table.tsv"

    def digest():
        prints = Fingerprints(tmp_path / "memory.json")
        value = prints.content([table])
        prints.save()
        return value

    table.write_text("1.0")
    old = table.stat()
    first = digest()
    assert digest() == first and len(read) == 1

    while table.stat().st_ctime_ns == old.st_ctime_ns:
        table.write_text("2.0")
        os.utime(table, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert digest() != first
    table.write_text("1.0")
    assert digest() == first


def test_kernels_are_cached_with_the_results_where_home_is_read_only(package, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode == os.F_OK)
    assert cache_folder(Fingerprints(package=package), package / "work").is_relative_to(package / "work")
