"""Writing that a crash cannot leave half done. Standard library only."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NOT_CURRENT = "NOT_CURRENT.txt"  # in a results folder, from the start of a run until it has finished


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield an unused path with the same file name, and rename it to `path` on success.

    The caller makes a file or a folder there. A folder replaces the whole of an existing one.
    Missing parents of `path` are made.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".sparsomics-partial-", dir=path.parent))
    try:
        fresh = staging / path.name
        yield fresh
        if fresh.is_dir() and path.is_dir():
            path.rename(staging / f"{path.name}.replaced")
        fresh.replace(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def sha256(path: Path) -> str:
    """The checksum of a file's content."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
