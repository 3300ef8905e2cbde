"""How kernels are compiled and cached."""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding, ir
from numba.extending import intrinsic

# For each module with kernels, a digest of its source and of the kernels that it imports.
_versions = {__name__: hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]}


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached under the version of all that the function may call.

    numba itself notices an edit only in a function's own file.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        users_folder = config.CACHE_DIR
        base = users_folder or Path(__file__).parent / "__pycache__"
        config.CACHE_DIR = str(Path(base, _version(function.__globals__)))
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no folder can be written to
            return numba.njit(**options)(function)
        finally:
            config.CACHE_DIR = users_folder

    return decorate


# For a function that allocates nothing. Without reference counting (_nrt), passing tuples of arrays is free.
kernel = compiled(fastmath=True, error_model="numpy", _nrt=False)


def cache_key() -> str:
    """Changes whenever numba would compile any imported kernel again, which a new path or date causes too."""
    files = {name: Path(str(sys.modules[name].__file__)) for name in sorted(_versions)}
    sources = [(_versions[name], str(file), file.stat().st_mtime) for name, file in files.items()]
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return _digest(sources, sys.version_info[:2], numba.__version__, processor)


def _version(namespace: dict[str, Any]) -> str:
    if (name := namespace["__name__"]) not in _versions:
        origins = {
            getattr(value, "__module__", getattr(value, "__name__", "")) for value in namespace.values()
        }
        imported = sorted(_versions[origin] for origin in _versions.keys() & origins)
        _versions[name] = _digest(Path(namespace["__file__"]).read_bytes(), imported)
    return _versions[name]


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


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
