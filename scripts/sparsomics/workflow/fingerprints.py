"""Digests of settings, input files and code: everything that may make a result stale.

Snakemake's own triggers miss edited libraries, changed files with old dates and swapped values.
So each job's output is named by a digest of all that it depends on, and is current if it exists.
"""

import ast
import hashlib
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from sparsomics.files import atomic, sha256
from sparsomics.home import PACKAGE

# A file this fresh could change again within one tick of the file system's clock.
_SETTLED_SECONDS = 2
_COMPILERS = {"numba", "sparsomics.solvers.compiled"}


def digest(*values: Any) -> str:
    """Sixteen hexadecimal digits that depend on the values but not on the order of their keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def versions(packages: Iterable[str]) -> dict[str, str]:
    """The versions of those packages that are installed, without importing them."""
    return {name: found.version for name in packages for found in metadata.distributions(name=name)}


def data_digests(manifest: Mapping[str, Any], analysis: Mapping[str, Any]) -> list[str]:
    """Those of the prepared cohort's digests that an analysis depends on."""
    outcome = [manifest["outcome_digest"]] if analysis.get("model") == "outcome" else []
    blocks = [manifest["blocks"][name]["digest"] for name in analysis["blocks"]]
    return [manifest["design_digest"], *outcome, *blocks]


class Fingerprints:
    """Digests of files and modules. What is slow to work out is remembered in `memory`, a JSON file.

    An entry holds while a file's size, inode, and both its modification and change times do. Unlike
    the modification time, the change time cannot be set back by `cp -p`, rsync or unzip.
    """

    def __init__(self, memory: Path | None = None, package: Path = PACKAGE) -> None:
        self._memory, self._package, self._learnt = memory, package, False
        self._files_of, self._imported_by = cache(self._find_files), cache(self._find_imported)
        self._known: dict[str, Any] = {}
        if memory is not None and memory.exists():
            self._known = json.loads(memory.read_bytes())

    def save(self) -> None:
        """Keep what was learnt for the next run."""
        if self._memory is not None and self._learnt:
            with atomic(self._memory) as fresh:
                fresh.write_text(json.dumps(self._known))
            self._learnt = False

    def content(self, paths: Iterable[Path]) -> str:
        """A digest of the names and content of files."""
        return digest([(file.name, self._remembered(sha256, file)) for file in sorted(paths)])

    def code(self, *modules: str) -> str:
        """A digest of the modules (such as "report.page") and of all that they reach in the package."""
        return self.content(self.reached(*modules))

    def reached(self, *modules: str) -> set[Path]:
        """The modules' files, those that they import in turn, and those packages' data files."""
        sources: set[Path] = set()
        pending = [file for module in modules for file in self._files_of(tuple(module.split(".")))]
        while pending:
            if (file := pending.pop()) not in sources:
                sources.add(file)
                pending += self._imported_by(file)
        folders = {file.parent for file in sources} - {self._package}
        return sources | {file for folder in folders for file in folder.rglob("*") if _is_data(file)}

    def kernel_sources(self) -> set[Path]:
        """Every module that can define kernels, with all that it reaches."""
        modules = [
            ".".join(file.relative_to(self._package).with_suffix("").parts)
            for file in self._package.glob("*/**/*.py")
            if _COMPILERS.intersection(self._remembered(_imports, file)) and file.parent.name != "workflow"
        ]
        return self.reached(*modules)

    def _find_files(self, parts: tuple[str, ...]) -> list[Path]:
        """What importing a name runs: its module, and the __init__.py of each package above it."""
        home = self._package.joinpath(*parts)
        own = filter(Path.is_file, [home / "__init__.py", home.with_suffix(".py")])
        return [*(self._files_of(parts[:-1]) if parts else []), *own]

    def _find_imported(self, file: Path) -> set[Path]:
        here = file.relative_to(self._package).parent.parts
        found: set[Path] = set()
        for name in self._remembered(_imports, file):
            parts = tuple(name.lstrip(".").split("."))
            if level := len(name) - len(name.lstrip(".")):
                found.update(self._files_of(here[: len(here) - level + 1] + parts))
            elif parts[0] == self._package.name:
                found.update(self._files_of(parts[1:]))
        return found

    def _remembered(self, compute: Callable[[Path], Any], file: Path) -> Any:
        status = file.stat()
        state = [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]
        key = f"{compute.__name__} {file.absolute()}"
        if key in self._known and self._known[key][0] == state:
            return self._known[key][1]
        settled = time.time() - status.st_ctime > _SETTLED_SECONDS
        value = compute(file)
        if settled:
            self._known[key], self._learnt = [state, value], True
        return value


def _imports(file: Path) -> list[str]:
    """Every name that a module imports, also inside functions. Relative ones keep their dots."""
    names = set()
    for node in _statements(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
            names |= {module + alias.name for alias in node.names} | ({module[:-1]} if node.module else set())
    return sorted(names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, but several times faster, since it stays out of expressions."""
    yield node
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for child in getattr(node, field, ()):
            yield from _statements(child)


def _is_data(file: Path) -> bool:
    hidden = file.name.startswith(".") or "__pycache__" in file.parts
    return file.suffix != ".py" and not hidden and file.is_file()
