"""Sets of features in GMT files."""

from collections.abc import Iterable
from pathlib import Path

from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, concerning
from sparsomics.io.records import COMMENT_MARKS, GAP, open_records
from sparsomics.io.sources import expand

Sets = dict[tuple[str, str], frozenset[str]]  # by file and name


def read_gmt(paths: str | Iterable[str | Path]) -> Sets:
    """A line is a set's name, a description and its members, with tabs between them."""
    sets: Sets = {}
    paths = [paths] if isinstance(paths, str) else paths
    for path in (file for pattern in paths for file in expand(pattern)):
        with concerning(path):
            for number, record in open_records(path, TableOptions(path, separator="\t"))():
                name, *rest = (cell.strip() for cell in record.split(GAP))
                if name and not rest and not name.startswith(COMMENT_MARKS):
                    raise ReadError(
                        f"line {number} ({name[:40]!r}) has no tab. In a GMT file each line is a set: "
                        "its name, a description and its members, with tabs between them."
                    )
                if members := frozenset(filter(None, rest[1:])):
                    sets[path.name, name] = members.union(sets.get((path.name, name), ()))
    return sets
