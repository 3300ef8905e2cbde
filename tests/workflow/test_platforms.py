"""File systems without locks, homes that cannot be written, and Windows."""

import errno
import fcntl
import shutil
import subprocess
import sys

import pytest

from sparsomics.workflow.locks import lock
from workflow.runs import Run

AS_ON_WINDOWS = """
import os, sys
import numpy, pandas, psutil  # these know what system they are on
sys.modules["fcntl"] = None
del os.sysconf, os.uname
from sparsomics.cli import main
main(["init", "gene.tsv", "lipid.tsv"])
"""
NO_LOCKS = """
#include <errno.h>
int flock(int file, int operation) { errno = ENOLCK; return -1; }
"""


def test_init_needs_nothing_that_windows_lacks(project):
    Run([sys.executable, "-c", AS_ON_WINDOWS], project.folder).finish()
    assert "lipid.tsv" in (project.folder / "config.yaml").read_text()


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL])
def test_any_refusal_to_lock_is_a_warning(tmp_path, monkeypatch, caplog, code):
    def refuse(*arguments):
        raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", refuse)
    lock(tmp_path / "lock", wait=False).close()
    assert "cannot be locked" in caplog.text


@pytest.mark.slow
def test_a_run_finishes_without_file_locks(project, quick_tables, require, tmp_path):
    require(sys.platform == "linux" and shutil.which("cc"), "needs Linux and a C compiler")
    library = tmp_path / "no_locks.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=NO_LOCKS.encode(), check=True)
    run = project.configure().run("collect", environment={"LD_PRELOAD": str(library)})
    assert "cannot be locked" in run.text and project.tables() == quick_tables


@pytest.mark.slow
def test_a_run_finishes_where_the_home_cannot_be_written(project, quick_tables):
    # Not even root can make a folder under a file.
    environment = {"HOME": str(project.folder / "gene.tsv"), "XDG_CACHE_HOME": ""}
    run = project.configure().command("run", environment=environment).finish()
    assert "Traceback" not in run.text and project.tables() == quick_tables
