"""The objects in R's .rds and .RData files. rdata parses them, and only what is needed is converted."""

import bz2
import gzip
import lzma
from collections.abc import Iterator
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparsomics.io.limits import check_unpacked
from sparsomics.io.numbers import is_text
from sparsomics.io.problems import ReadError, readable_as

SUFFIXES = (".rds", ".rdata", ".rda")
_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_LATIN_1 = 1 << 2  # among the flags of a string


class RObject:
    """An R value. Indexing it gives an attribute or an S4 slot, or None."""

    def __init__(self, parsed: Any) -> None:
        while parsed.info.type.name == "REF":
            parsed = parsed.referenced_object
        self._parsed, self.type, self.value = parsed, parsed.info.type.name, parsed.value

    def __getitem__(self, name: str) -> Any:
        found = dict(_pairs(self._parsed.attributes)).get(name)
        return (
            None if found is None or found.type in ("NILVALUE", "SYM") else found
        )  # a NULL slot is a symbol

    @property
    def classes(self) -> list[str]:
        return self["class"].strings() if self["class"] else []

    @property
    def is_frame(self) -> bool:
        return "data.frame" in self.classes or bool(self["listData"] and self["nrows"])

    @property
    def is_matrix(self) -> bool:
        if self.type == "S4":
            return self.classes[0] in ("dgCMatrix", "dgeMatrix")
        return self.type in ("REAL", "INT", "LGL") and bool(self["dim"]) and len(self["dim"].value) == 2

    @property
    def is_experiment(self) -> bool:
        """A SummarizedExperiment, any of its subclasses, or an ExpressionSet."""
        return bool((self["assays"] and self["colData"]) or self["assayData"])

    def items(self) -> dict[str, "RObject"]:
        """The elements of a list, an S4 SimpleList or an environment. Unnamed ones are numbered."""
        if self.type == "S4":
            inner = self["listData"] or self["data"] or self[".xData"]
            return inner.items() if inner else {}
        if self.type == "ENV":
            chains = [self.value.frame, *(self.value.hash_table.value or ())]
            return {name: item for chain in chains for name, item in _pairs(chain)}
        return dict(_pairs(self._parsed) if self.type == "LIST" else self._elements())

    def _elements(self) -> list[tuple[str, "RObject"]]:
        values = self.value if self.type == "VEC" else []
        names = self["names"].strings() if self["names"] else [""] * len(values)
        return [
            (name or str(at), RObject(item))
            for at, (name, item) in enumerate(zip(names, values, strict=False), 1)
        ]

    def strings(self) -> list[str]:
        if self.type == "STR":
            return list(map(_decoded, self.value))
        return [] if self.type == "NILVALUE" else self.array().cast(pa.string()).fill_null("").to_pylist()

    def numbers(self) -> np.ndarray:
        """With NaN for NA, and no copy of complete doubles."""
        values = np.ma.filled(self.value.astype(float, copy=False), np.nan)
        # R's NA is a signalling NaN, on which all arithmetic warns.
        return np.where(missing, np.nan, values) if (missing := np.isnan(values)).any() else values

    def array(self) -> pa.Array:
        if self.type == "STR":
            return pa.array(self.strings(), pa.string())
        values = pa.array(np.ma.getdata(self.value), mask=np.isnan(self.numbers()))
        if self["levels"]:
            return pa.array(["", *self["levels"].strings()]).take(values)
        return values.cast(pa.int32()).cast(pa.date32()) if "Date" in self.classes else values

    def columns(self) -> list[tuple[str, pa.Array]]:
        """A data frame's plain columns, after its row names if it has any."""
        found = [
            (name, column.array())
            for name, column in (self["listData"] or self)._elements()
            if column.type in ("STR", "REAL", "INT", "LGL") and not column["dim"]
        ]
        names = self["rownames"] or self["row.names"]
        if names and names.type == "INT":
            # Rows 1 to n are stored as NA and n. Beside a column of ids, other numbers are left by a subset.
            starts_with_text = found and is_text(found[0][1].type)
            names = None if starts_with_text or np.isnan(names.numbers()).any() else names
        return [("", names.array()), *found] if names else found


def _pairs(parsed: Any) -> Iterator[tuple[str, RObject]]:
    while parsed is not None and parsed.info.type.name == "LIST":
        item, rest = parsed.value
        if parsed.tag is not None:
            yield _decoded(RObject(parsed.tag).value), RObject(item)
        parsed = rest


def _decoded(string: Any) -> str:
    return (string.value or b"").decode("latin-1" if string.info.gp & _LATIN_1 else "utf-8", "replace")


class Part(NamedTuple):
    """A matrix, data frame or experiment, with its name in the MultiAssayExperiment that holds it, if any."""

    content: RObject
    study: RObject | None = None
    assay: str = ""


def parts_of(path: Path) -> dict[str, Part]:
    """By name, which within lists is written as in R: data$train$mrna."""
    status = path.stat()
    return _read_parts(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)  # each block of a file opens it again
def _read_parts(path: Path, *_version: int) -> dict[str, Part]:
    from rdata.parser import parse_data

    faults = (EOFError, NotImplementedError, lzma.LZMAError, AssertionError, IndexError, RecursionError)
    with readable_as("an R file", *faults):
        with path.open("rb") as file:
            unpack = _PACKERS.get(file.read(2), open)
        unpacked = BytesIO()
        with unpack(path, "rb") as file:
            while unpacked.write(file.read(1 << 24)):
                check_unpacked(unpacked.tell())
        content = unpacked.getvalue()
        root = RObject(parse_data(content, extension=".rda" if content[:2] == b"RD" else ".rds").object)
    if root.type == "LIST" and len(objects := root.items()) == 1:
        [root] = objects.values()
    if parts := dict(_parts(root, "")):
        return parts
    if "Seurat" in root.classes:
        raise ReadError(
            "a Seurat object is not read. In R, save `Seurat::as.SingleCellExperiment(x)` with saveRDS."
        )
    raise ReadError(
        f"the file holds {f'a {root.classes[0]}, but ' if root.classes else ''}no matrix, data frame, "
        "SummarizedExperiment or MultiAssayExperiment. In R, save one of these with saveRDS."
    )


def _parts(content: RObject, name: str) -> Iterator[tuple[str, Part]]:
    prefix = f"{name}$" if name else ""
    if content.is_matrix or content.is_frame or content.is_experiment:
        yield name, Part(content)
    elif content["ExperimentList"]:
        for assay, inner in content["ExperimentList"].items().items():
            if inner.is_matrix or inner.is_experiment:
                yield prefix + assay, Part(inner, content, assay)
    elif content.type in ("VEC", "LIST"):
        for key, inner in content.items().items():
            yield from _parts(inner, prefix + key)
