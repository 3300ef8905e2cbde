"""numba's cache: a folder that cannot go stale, filled by one job while the others wait."""

import logging
import os
import sys
from pathlib import Path

from sparsomics.workflow.fingerprints import Fingerprints, digest
from sparsomics.workflow.locks import lock


def cache_folder(fingerprints: Fingerprints, fallback: Path) -> Path:
    """A folder for NUMBA_CACHE_DIR that all of a user's projects share, or one under `fallback`.

    numba does not notice an edit to a kernel that another file's kernel calls, so any edit gives a
    new folder. Paths and dates count too, as numba would then compile again without the lock.
    """
    sources = sorted(fingerprints.kernel_sources())
    name = digest(fingerprints.content(sources), [(str(file), int(file.stat().st_mtime)) for file in sources])
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sparsomics"
    nearest = next(folder for folder in (base, *base.parents) if os.access(folder, os.F_OK))
    return (base if os.access(nearest, os.W_OK) else fallback.absolute()) / "kernels" / name


def compile_once(folder: Path) -> None:
    """Fill the cache in `folder` for this Python, numba and processor, unless that has been done."""
    import llvmlite.binding
    import numba

    processor = llvmlite.binding.get_host_cpu_name(), llvmlite.binding.get_host_cpu_features().flatten()
    done = folder / f"compiled-{digest(sys.version_info[:2], numba.__version__, processor)}"
    if done.exists():
        return
    with lock(folder / "lock"):
        if not done.exists():
            from sparsomics.solvers.warm_up import compile_kernels

            logging.getLogger(__name__).info("Compiling the solvers. Later runs skip this.")
            compile_kernels()
            done.touch()
