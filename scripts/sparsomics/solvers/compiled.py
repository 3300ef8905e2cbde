"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

_FOLDER = Path(__file__).parent
# numba notices an edit only in a kernel's own file. These are the files whose kernels others call.
_CALLED_ACROSS_FILES = ("compiled.py", "operators/operand.py", "penalties.py", "alternating/sweep.py")
_VERSION = hashlib.sha256(b"".join((_FOLDER / name).read_bytes() for name in _CALLED_ACROSS_FILES))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing, and cache it under the version of all that it may call."""
    config: Any = numba.config
    # Without reference counting (_nrt), passing tuples of arrays between kernels costs nothing.
    options: dict[str, Any] = {"cache": True, "fastmath": True, "error_model": "numpy", "_nrt": False}
    users_folder = config.CACHE_DIR
    config.CACHE_DIR = str(Path(users_folder or _FOLDER / "__pycache__", _VERSION.hexdigest()[:12]))
    try:
        return numba.njit(**options)(function)
    finally:
        config.CACHE_DIR = users_folder


@intrinsic
def _maxnum(_: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = values[0].type
        function = builder.module.declare_intrinsic(
            "llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind])
        )
        return builder.call(function, values, fastmath=("fast",))

    return first(first, first), generate


# The larger of two floats, for kernels. A loop over this is vectorised; one over `max` is not.
larger: Any = _maxnum
