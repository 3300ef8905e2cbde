"""The files behind a block or sample sheet. The Snakefile imports this, so it needs no other package."""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from sparsomics.errors import InputError

Settings: TypeAlias = Mapping[str, Any]
PATH_KEYS = ("path", "features", "sample_ids")


def expand(path: str | Path) -> list[Path]:
    """The file or folder at `path` or, if it holds a `*`, all that match."""
    if Path(path).exists():
        return [Path(path)]
    if matches := matching_paths(path):
        return matches
    raise InputError(
        f"{path}: no such file. Correct the path in the config; a relative path starts from {Path.cwd()}."
    )


def matching_paths(path: str | Path) -> list[Path]:
    pattern = "*".join(map(glob.escape, str(path).split("*")))
    return list(map(Path, sorted(glob.glob(pattern))))  # noqa: PTH207 (Path.glob refuses absolute patterns)


def input_files(settings: Settings) -> list[Path]:
    """Every file that is read for a block or sample sheet."""
    files = []
    for key in PATH_KEYS:
        for path in expand(settings[key]) if settings.get(key) else []:
            within = path.rglob("*") if path.suffix.lower() == ".zarr" else path.glob("*")
            files += sorted(filter(Path.is_file, within)) if path.is_dir() else [path]
    return files
