import pytest

from sparsomics.planning.locks import lock
from workflow.runs import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my project")


@pytest.fixture(scope="session")
def example(tmp_path_factory, worker_id):
    """The example, run with no config on 8 cores, once for all workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "example"
    with lock(folder / "lock"):
        made = Project(folder)
        if not (folder / "first run.txt").exists():
            (folder / "first run.txt").write_text(made.run("--cores", "8").text)
    return made
