"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_FOLDER = Path(__file__).parent
# numba notices an edit only in a kernel's own file. These are the files whose kernels others call.
_CALLED_ACROSS_FILES = ("compiled.py", "operand.py", "penalties.py", "sweep.py")
_VERSION = hashlib.sha256(b"".join((_FOLDER / name).read_bytes() for name in _CALLED_ACROSS_FILES))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, and cache it under the version of all that it may call."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(users_folder or _FOLDER / "__pycache__", _VERSION.hexdigest()[:12]))
    try:
        # Without reference counting (_nrt), passing tuples of arrays between kernels costs nothing.
        return numba.njit(cache=True, fastmath=True, error_model="numpy", _nrt=False)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
