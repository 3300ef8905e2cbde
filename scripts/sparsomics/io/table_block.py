"""A block that comes as a table. One pass reads its names, and a second its numbers."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from sparsomics.io import columns as roles
from sparsomics.io.ids import apply_pattern
from sparsomics.io.layout import Dropped, Layout
from sparsomics.io.limits import check_table_size
from sparsomics.io.matrix import SPARSE_BELOW
from sparsomics.io.numbers import NUMBER_LIKE
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, needs, setting, some
from sparsomics.io.records import GAP, PARQUET, WORKBOOKS, Record
from sparsomics.io.survey import Survey
from sparsomics.io.table import Table, find_column
from sparsomics.wording import counted

CHUNK_CHARACTERS = 1 << 20


class TableOutline:
    """See `layout.Outline`. Masks run over all the table's columns."""

    def __init__(self, path: Path, options: BlockOptions) -> None:
        self._path, self._options = path, options
        self._table = table = Table(path, options, pad_rows=bool(options.pad_rows))
        self._names = names = table.columns
        declared_rows, declared_columns = _gct_annotation(table.titles)
        if skipped := declared_rows if options.annotation_rows is None else options.annotation_rows:
            table.skip_rows(skipped)
        self._survey = survey = Survey(table, options)
        self._id = survey.id_column()
        self.row_heading = "" if self._id is None else names[self._id]

        positions = np.arange(len(names))
        self._aside = survey.void | (positions == self._id)
        described = (positions > 0) & (positions <= declared_columns)
        described[self._named_in_settings()] = True
        if options.id_column is None and survey.counter is not None:
            described[survey.counter] = True
        self._sample_names = names
        if options.sample_columns:
            self._values = self._match_samples(options.sample_columns) & ~self._aside & ~described
            described |= survey.text & (positions < self._values.argmax())
        else:
            described |= survey.text
            self._values = ~self._aside & ~described
        self._described = described & ~self._aside
        survey.require_numbers(self._values)
        self.columns = [self._sample_names[at] for at in np.flatnonzero(self._values)]
        if not options.sample_columns and options.samples_in != "rows":
            roles.check_families(self.columns)
        implied = options.sample_columns or declared_columns
        self.samples_in = options.samples_in or ("columns" if implied else None)
        self._read_names()
        self.explained = survey.explained(self._values & ~self._usual)

    def _named_in_settings(self) -> list[int]:
        options = self._options
        listed = [
            find_column(self._names, name, "annotation_columns") for name in options.annotation_columns or ()
        ]
        used = {options.label_column, *(options.drop_flagged or ())}
        return listed + [at for at, name in enumerate(self._names) if name in used]

    def _match_samples(self, pattern: str) -> np.ndarray:
        found = [re.search(pattern, name) for name in self._names]
        if not any(found):
            raise ReadError(
                f"{setting('sample_columns', pattern)} matches no column. There are {some(self._names, 12)}."
            )
        if self._options.samples_in == "rows":
            raise ReadError("`sample_columns` and `samples_in: rows` contradict each other. Remove one.")
        self._sample_names = [(hit[1] or "" if hit.re.groups else hit.string) if hit else "" for hit in found]
        return np.array([hit is not None for hit in found])

    def _read_names(self) -> None:
        """The one pass over the file that reads the ids and every column that may be annotation."""
        names, width = self._names, len(self._names)

        self._usual = np.zeros(width, bool)
        if not self._options.sample_columns:
            for at in roles.near_ends(width):
                self._usual[at] = self._values[at] and roles.is_named_like(
                    roles.DESCRIBES_FEATURES, names[at]
                )
        wanted = np.flatnonzero(self._described | self._usual).tolist()
        wanted += [] if self._id is None else [self._id]
        rows = []
        self._check_size(self._estimate_rows())
        for row in self._table.text(wanted):
            rows.append(row)
            if len(rows).bit_count() == 1:  # a compressed file's size says little, so keep checking
                self._check_size(len(rows))
        self._check_size(len(rows))
        self._written = {at: [row[place] for row in rows] for place, at in enumerate(wanted)}
        self.rows = (
            [str(row + 1) for row in range(len(rows))] if self._id is None else self._written[self._id]
        )
        if self._options.id_column is None and self._id == 0 and roles.starts_with_region(names):
            self.rows = [f"{name}:{start}-{end}" for name, start, end in self._table.text([0, 1, 2])]
        self.other_ids = {
            names[at]: self._written[at]
            for at in np.flatnonzero(self._described).tolist()
            if self._options.id_column is None
        }

    def _estimate_rows(self) -> int:
        if self._path.suffix.lower() in (*WORKBOOKS, *PARQUET):
            return 0
        lengths = [len(text) + 1 for _, text in self._table.preview]
        return int(self._path.stat().st_size / np.mean(lengths))

    def _check_size(self, rows: int) -> None:
        density = self._survey.density
        nonzero = rows * len(self.columns) * density if density < SPARSE_BELOW else None
        check_table_size(rows, len(self.columns), nonzero)

    def layout(self, samples_in: str, known: Collection[str], sheet_columns: Collection[str]) -> Layout:
        values, described, pattern = self._values.copy(), self._described, self._options.id_pattern
        if samples_in == "columns":
            if self.row_heading in known and self._options.id_column is None:
                raise needs(
                    f"the first column, {self.row_heading!r}, is a sample, so nothing names the features.",
                    " to number them",
                    id_column=False,
                )
            sample = np.array([name in known for name in apply_pattern(self._names, pattern)])
            sample[self._named_in_settings()] = False
            # A sample's column is read whatever it holds, so that text in it is reported.
            values = (values & ~self._usual) | (sample & (values | described))
        else:
            values |= self._enclosed(described & self._survey.text, values)
        described = (described | self._usual) & ~values
        places = np.flatnonzero(values)
        names = [self._sample_names[at] for at in places]
        if self._options.annotation_columns is None and not self._options.sample_columns and names:
            odd = self._stands_out(places, described, samples_in)
            if samples_in == "columns":
                roles.check_samples(names, pattern, odd, known)
            else:
                roles.check_features(names, odd, sheet_columns)

        if self._options.annotation_rows is None:
            roles.check_rows(self.rows, samples_in, known, sheet_columns)

        samples, features = (self.rows, names) if samples_in == "rows" else (names, self.rows)
        layout = Layout(self._path, samples, features, samples_in, lambda: self._chunks(values))
        aside = [self._names[at] for at in np.flatnonzero(~values & ~self._aside)]
        axis = "feature" if samples_in == "rows" else "sample"
        layout.dropped = [Dropped(axis, name, "annotation column") for name in aside]
        if aside:
            layout.notes.append(f"Taken as annotation, not as {axis}s: {some(aside, 10)}.")
        if samples_in == "columns":
            layout.annotation = {
                self._names[at]: self._written[at] for at in np.flatnonzero(described).tolist()
            }
        elif both := [name for name in names if name in sheet_columns]:
            layout.notes.append(f"Kept as features, though the sample sheet has them too: {some(both, 10)}.")
        if stray := self._table.stray_lines:
            layout.notes.append(f"Skipped {counted(len(stray), 'line')} of one cell: {some(stray.values())}.")
        return layout

    def _enclosed(self, text: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Text columns deep among the features, which are more likely features with an unknown code."""
        text = text.copy()
        text[self._named_in_settings()] = False
        before = np.cumsum(values & ~self._survey.whole)
        return text & (before > 2) & (before < before[-1] - 2)

    def _stands_out(self, places: np.ndarray, described: np.ndarray, samples_in: str) -> np.ndarray:
        """Which of `places` lie among the leading annotation, or hold whole numbers where few others do."""
        leading = [
            at for at in (*np.flatnonzero(described).tolist(), self._id or 0) if at < places[len(places) // 2]
        ]
        odd = places < max(leading, default=0)
        whole = self._survey.whole[places]
        if whole.mean() <= 0.25:
            # Among features, whole numbers are common enough (clinical chemistry) to mean nothing first.
            odd |= whole if samples_in == "columns" else whole & (places > places[len(places) // 2])
        return odd

    def _chunks(self, wanted: np.ndarray) -> Iterator[np.ndarray]:
        chunk: list[Record] = []
        size = 0
        for record in self._table.rows():
            chunk.append(record)
            size += len(record[1])
            if size >= CHUNK_CHARACTERS:
                yield self._parse(chunk, wanted)
                chunk, size = [], 0
        if chunk:
            yield self._parse(chunk, wanted)

    def _parse(self, chunk: list[Record], wanted: np.ndarray) -> np.ndarray:
        values, text = self._table.notation.parse([record for _, record in chunk], wanted)
        if not text.any():
            return values
        row, place = np.argwhere(text)[0]
        (line, record), at = chunk[row], np.flatnonzero(wanted)[place]
        cells = record.split(GAP)
        cell, column = cells[at].strip(), self._names[at]
        where = f"line {line}" if self._id is None else f"line {line} ({some([cells[self._id]])})"
        cause = f"{where}, column {column!r}, holds {some([cell])}"
        if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
            raise ReadError(
                f"{cause}, which could be a decimal or thousands. "
                f"Set {setting('decimal', ',')} or {setting('decimal', '.')}, whichever is the decimal mark."
            )
        cause += ", which is not a number."
        if NUMBER_LIKE.fullmatch(cell) and self._table.notation.other_mark in cell:
            mark = self._table.notation.decimal
            raise ReadError(
                f"{cause} The decimal mark was taken to be {mark!r}. Correct the cell, or set `decimal`."
            )
        words = text[row].sum() > max(2, text.shape[1] / 2) and not NUMBER_LIKE.fullmatch(cell)
        if words and line == self._table.preview[0][0]:
            rows = (self._options.annotation_rows or 0) + 1
            raise needs(
                f"{cause} Nor is most of the row.", " if it describes the columns", annotation_rows=rows
            )
        codes = [*(self._options.missing_values or ()), cell]
        raise ReadError(
            f"{cause} Correct it; or set {setting('missing_values', codes)} if it means missing; "
            "or list the column under `annotation_columns` if it holds no measurements.",
            **({} if NUMBER_LIKE.fullmatch(cell) else {"missing_values": codes}),
        )


def _gct_annotation(titles: list[str]) -> tuple[int, int]:
    """The numbers of annotation rows and columns that a GCT file declares above its header."""
    version, sizes = ([title.split() for title in titles] + [[], []])[:2]
    if version == ["#1.3"] and len(sizes) == 4 and all(map(str.isdecimal, sizes)):
        return int(sizes[3]), int(sizes[2])
    return 0, int(version == ["#1.2"])
