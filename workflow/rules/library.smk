# The library comes with the rules, so the host needs only Snakemake. A wheel's copy uses the installed one.

import sys
import tempfile
import zipfile
from pathlib import Path


def checkout(source):
    """The folder of the workflow's files. A module from github(), gitlab() or gitfile() is unpacked."""
    import git

    repository = source.hosted_repo.repo if hasattr(source, "hosted_repo") else git.Repo(source.repo_path)
    commit = repository.commit(source.ref)
    folder = Path(".snakemake/sparsomics/source", commit.hexsha).absolute()
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            repository.git.archive(commit, output=f"{scratch}/files.zip")
            with zipfile.ZipFile(f"{scratch}/files.zip") as archive:
                archive.extractall(f"{scratch}/files")
            Path(scratch, "files").rename(folder)
    return folder / source.path


here = workflow.current_basedir
scripts = (checkout(here) if hasattr(here, "ref") else Path(str(here))).parents[1] / "scripts"
if scripts.is_dir():
    sys.path.insert(0, str(scripts))
