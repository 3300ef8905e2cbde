import shutil

import pytest

from sparsomics.workflow.locks import lock
from workflow.runs import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my project")


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """A project whose first run all workers share. That run's text is in "first run.txt"."""
    base = tmp_path_factory.getbasetemp()

    def made(name, run):
        folder = (base if worker_id == "master" else base.parent) / name
        with lock(folder / "lock"):
            shared = Project(folder)
            if not (folder / "first run.txt").exists():
                (folder / "first run.txt").write_text(run(shared).text)
        return shared

    return made


@pytest.fixture(scope="session")
def example(once):
    """The example, run with no config by `sparsomics run`."""
    return once("example", lambda project: project.command("run").finish())


@pytest.fixture(scope="session")
def quick(once):
    """An undisturbed run of the quick settings, without its report."""
    return once("quick", lambda project: project.configure().run("collect"))


@pytest.fixture(scope="session")
def quick_tables(quick):
    return quick.tables()


@pytest.fixture
def finished(quick, project):
    """A copy of that run to change, as when a project is moved to another disk."""
    shutil.copytree(quick.folder, project.folder, dirs_exist_ok=True)
    return project
