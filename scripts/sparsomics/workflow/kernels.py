"""numba's cache, filled by one job while the others wait."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from sparsomics.workflow.locks import lock


def cache_home() -> Path:
    """The user's cache folder or, where that cannot be written, one in the working directory."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    with suppress(OSError, RuntimeError):  # the latter for a user who has no home
        usual.expanduser().mkdir(parents=True, exist_ok=True)
        if os.access(usual.expanduser(), os.W_OK):
            return usual.expanduser()
    return Path(".snakemake/cache").absolute()


def compile_once(folder: Path) -> None:
    """Fill the cache in `folder` for this code, Python, numba and processor, unless that has been done."""
    from sparsomics.solvers.compiled import cache_key
    from sparsomics.solvers.warm_up import compile_kernels

    done = folder / f"compiled-{cache_key()}"
    if done.exists():
        return
    with lock(done.with_suffix(".lock")):
        if not done.exists():
            logging.getLogger(__name__).info("Compiling the solvers. Later runs skip this.")
            compile_kernels()
            done.touch()
