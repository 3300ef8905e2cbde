"""R's matrices, SummarizedExperiment and MultiAssayExperiment. A data frame is read as any other table."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.io.arrow_table import as_strings
from sparsomics.io.file import File
from sparsomics.io.formats.base import BlockFile, Format, in_runs
from sparsomics.io.ids import later_repeats
from sparsomics.io.layout import Columns, Layout, Outline, explained_by_means
from sparsomics.io.limits import check_size
from sparsomics.io.problems import ReadError, choose, needs, readable_as, some
from sparsomics.io.r_objects import SUFFIXES, Part, RObject, parts_of


def _part(file: File) -> Part:
    parts = parts_of(file.path)
    return parts[choose("modality", file.options.modality, parts)]


def _study(file: File) -> RObject | None:
    """The MultiAssayExperiment that holds the chosen part, or that is the whole file."""
    parts = list(parts_of(file.path).values())
    is_one_study = file.options.modality is None and all(
        part.study is parts[0].study is not None for part in parts
    )
    return (parts[0] if is_one_study else _part(file)).study


def _recognises(file: File) -> bool:
    return file.suffix in SUFFIXES and bool(_study(file) or not _part(file).content.is_frame)


def _as_text(frame: RObject | None) -> dict[str, list[str]]:
    return {name: as_strings(cells).to_pylist() for name, cells in (frame.columns() if frame else ())}


def _described(experiment: RObject, axis: str) -> dict[str, list[str]]:
    """The annotation of the "rows" or "columns", with their names, if any, under an empty heading."""
    if experiment["assayData"]:
        return _as_text(experiment["featureData" if axis == "rows" else "phenoData"]["data"])
    if axis == "columns":
        return _as_text(experiment["colData"])
    ranges = experiment["rowRanges"]
    columns = _as_text((ranges or experiment)["elementMetadata"])
    names = (ranges["ranges"] or ranges["partitioning"] if ranges else experiment)["NAMES"]
    return columns | ({"": names.strings()} if names else {})


def _sheet(file: File) -> Columns:
    source = _study(file) or _part(file).content
    if source.is_matrix or "" not in (columns := _described(source, "columns")):
        raise ReadError("this is no sample sheet. Check `path` and `modality`.")
    return Columns(list(columns), list(columns.values()))


def _transposed(matrix: RObject) -> tuple[Any, list[list[str]]]:
    """R stores columns, so they become rows without a copy. Also the names of R's rows and columns."""
    if not matrix.is_matrix:
        raise ReadError(
            f"the assay is a {some(matrix.classes or [matrix.type])}. In R, convert it with as.matrix."
        )
    n_rows, n_columns = map(int, (matrix["Dim"] or matrix["dim"]).value)
    names = matrix["Dimnames"] or matrix["dimnames"]
    axes = [RObject(axis).strings() for axis in names.value] if names else [[], []]
    values = (matrix["x"] or matrix).numbers()
    check_size(n_rows, n_columns, len(values) if matrix["p"] else None)
    if not matrix["p"]:
        return values.reshape(n_columns, n_rows), axes
    with readable_as("a sparse matrix"):
        stored = sparse.csr_array((values, matrix["i"].value, matrix["p"].value), shape=(n_columns, n_rows))
        stored.check_format()
    return stored, axes


def _read(file: BlockFile) -> Outline:
    part, options = _part(file), file.options
    content, annotation, described = part.content, {}, {}
    if content.is_experiment:
        assays = (content["assays"] or content["assayData"]).items()
        annotation, described = _described(content, "rows"), _described(content, "columns")
        # As in R, the first assay is the main one.
        content = assays[
            choose(
                "layer", options.layer or ("exprs" if "exprs" in assays else next(iter(assays), None)), assays
            )
        ]
    values, (rows, columns) = _transposed(content)
    rows, columns = annotation.pop("", rows), described.pop("", columns)
    if not (rows and columns):
        if options.id_column is not False and not (columns and (part.study or part.content.is_experiment)):
            raise needs(
                f"the matrix has no {'column' if rows else 'row'} names. Name them in R, or number them.",
                " to number them 1, 2, 3, so that samples pair by position",
                id_column=False,
            )
        rows, columns = (
            names or [str(at + 1) for at in range(size)]
            for names, size in zip((rows, columns), values.shape[::-1], strict=True)
        )
    if part.study or part.content.is_experiment:
        samples = _primary_ids(part, columns, options.exclude_samples or ()) if part.study else columns
        layout = Layout(file.path, samples, rows, "rows", partial(in_runs, values), annotation)
        layout.describes_samples = (
            len(_described(part.study, "columns")) > 1 if part.study else bool(described)
        )
        return Outline.of(layout)
    by_rows = values.T if isinstance(values, np.ndarray) else values.T.tocsr()
    outline = Outline.either_way(
        Layout(file.path, rows, columns, "rows", partial(in_runs, by_rows)), options.samples_in
    )
    corner = by_rows[:200, :2000]
    outline.explained = explained_by_means(corner if isinstance(corner, np.ndarray) else corner.toarray())
    return outline


def _primary_ids(part: Part, columns: list[str], excluded: Sequence[str]) -> list[str]:
    """The study's id for each column of an assay, by its sample map."""
    links = _as_text(part.study and part.study["sampleMap"])
    primary = {
        column: sample
        for assay, sample, column in zip(links["assay"], links["primary"], links["colname"], strict=True)
        if assay == part.assay and column not in excluded
    }
    if replicates := later_repeats(primary):
        raise needs(
            f"the sample map has several columns for {some(sorted({primary[name] for name in replicates}))}.",
            " to keep the first of each by name",
            exclude_samples=[*excluded, *replicates],
        )
    return [primary.get(column, column) for column in columns]


R_OBJECT = Format("R object", _recognises, _read, sheet=_sheet)
