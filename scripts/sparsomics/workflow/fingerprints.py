"""Digests of settings, input files, code and environments: everything that may make a result stale.

Snakemake's own triggers miss edited libraries, changed files with old dates and swapped values.
So each job's output is named by a digest of all that it depends on, and is current if it exists.
"""

import hashlib
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from sparsomics.files import atomic, sha256
from sparsomics.home import PACKAGE, ROOT
from sparsomics.io.sources import input_files

STATE = Path(".snakemake/sparsomics")
CHECKSUMS = STATE / "checksums.json"
# No number depends on these packages, as the import contract ensures.
_DRAWING = {"plots", "report", "battery"}
# A file this fresh could change again within one tick of the file system's clock.
_SETTLED_SECONDS = 2


def digest(*values: Any) -> str:
    """Sixteen hexadecimal digits that depend on the values but not on the order of their keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def versions(packages: Iterable[str]) -> dict[str, str]:
    """The versions of those packages that are installed, without importing them."""
    return {name: found.version for name in packages for found in metadata.distributions(name=name)}


def environment(name: str, in_conda: bool) -> str:
    """A digest of a file in envs/ or, without conda, of the installed versions of the packages it lists."""
    text = (ROOT / "envs" / f"{name}.yaml").read_text(encoding="utf-8")
    packages = re.findall(r"- ([\w-]+?)(?:-base)?=", text)
    return digest(text) if in_conda else digest(sys.version_info[:2], versions(packages))


def data_digests(manifest: Mapping[str, Any], analysis: Mapping[str, Any]) -> list[str]:
    """Those of the prepared cohort's digests that an analysis depends on."""
    outcome = [manifest["outcome_digest"]] if analysis.get("model") == "outcome" else []
    blocks = [manifest["blocks"][name]["digest"] for name in analysis["blocks"]]
    return [manifest["design_digest"], *outcome, *blocks]


def sources(paths: Iterable[str], draws: bool) -> list[Path]:
    """The files that a job reads: those behind the config's `paths`, and the package's own."""
    skipped, code = {"__pycache__", "bundle", *([] if draws else _DRAWING)}, []
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = set(subfolders) - skipped
        code += [Path(folder, name) for name in names if not name.startswith(".")]
    return [*(file for path in paths for file in input_files({"path": path})), *sorted(code)]


def state(file: Path) -> list[int]:
    """Differs after any write. Unlike the other times, `cp -p`, rsync and unzip cannot set ctime back."""
    status = file.stat()
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


class Checksums:
    """Checksums of files, remembered from run to run for as long as a file's `state` holds."""

    def __init__(self, memory: Path = CHECKSUMS) -> None:
        self._memory = memory
        self._known = json.loads(memory.read_bytes()) if memory.exists() else {}

    def save(self) -> None:
        with atomic(self._memory) as fresh:
            fresh.write_text(json.dumps(self._known))

    def of(self, files: Iterable[Path]) -> str:
        """One digest. Paths count, as a folder's name can be a sample's id; the package's place does not."""
        return digest([(str(file).removeprefix(str(PACKAGE)), self._checksum(file)) for file in files])

    def _checksum(self, file: Path) -> str:
        known_state, checksum = self._known.get(str(file), (None, ""))
        if known_state != (present := state(file)):
            settled = time.time() - file.stat().st_ctime > _SETTLED_SECONDS
            checksum = sha256(file)
            self._known[str(file)] = (present if settled else None, checksum)
        return checksum
