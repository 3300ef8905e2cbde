"""The general reader of a block that comes as a table. One pass reads its names, and a second its numbers."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from sparsomics.io import columns as roles
from sparsomics.io.ids import apply_pattern
from sparsomics.io.kinds import best_kind
from sparsomics.io.layout import Dropped, Layout, Outline
from sparsomics.io.limits import check_table_size
from sparsomics.io.matrix import SPARSE_BELOW
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, find_column, needs, setting, some
from sparsomics.io.records import GAP, TextRecords
from sparsomics.io.survey import Survey
from sparsomics.io.table import Table
from sparsomics.wording import counted

# The settings of a known layout that are the user's choice, and that `init` therefore writes down.
_CHOICES = ("sample_columns", "missing_values", "drop_flagged", "label_column")


def read_table(
    path: Path, table: Table, options: BlockOptions, controls: Collection[str] = (), **known: Any
) -> Outline:
    """`known` are the settings that a known layout implies. The user's own come first."""
    chosen = {key: known[key] for key in _CHOICES if key in known}
    block = _TableBlock(path, table, options.with_defaults(known))

    def layout(samples_in: str, ids: Collection[str], sheet_columns: Collection[str]) -> Layout:
        found = block.layout(samples_in, ids, sheet_columns)
        found.settings, found.controls = {"samples_in": samples_in, **chosen}, controls
        return found

    return Outline(
        block.rows,
        block.columns,
        layout,
        block.samples_in,
        block.row_heading,
        block.top_rows,
        block.other_ids,
        block.explained,
    )


class _TableBlock:
    """Masks run over all the table's columns."""

    def __init__(self, path: Path, table: Table, options: BlockOptions) -> None:
        self._path, self._table, self._options = path, table, options
        self._names = names = table.columns
        table.pad_rows = bool(options.pad_rows)
        self._top = table.take_rows(options.annotation_rows or 0)
        self._survey = survey = Survey(table, options)
        if options.annotation_rows is None and (count := self._rows_of_words()):
            self._top = table.take_rows(count)
            self._survey = survey = Survey(table, options)
        self._id = survey.id_column()
        self.row_heading = "" if self._id is None else names[self._id]

        positions = np.arange(len(names))
        self._aside = survey.void | (positions == self._id)
        described = self._named_in_settings()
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
        self.top_rows = [row[self._id or 0] for row in self._top]
        self.samples_in = options.samples_in or ("columns" if options.sample_columns else None)
        self._read_names()
        self.explained = survey.explained(self._values & ~self._usual)

    def _rows_of_words(self) -> int:
        """The number of rows of words under the header. Numbers among them are a question."""
        words = np.flatnonzero(self._survey.text_rows)
        unbroken = len(roles.edge_runs(self._survey.text_rows)[0])
        if len(words) > unbroken and 3 * len(words) > (count := int(words[-1]) + 1):
            names = [record.partition(GAP)[0] for _, record in self._table.preview[:count]]
            raise needs(
                f"the first rows, {some(names, 10)}, hold words, and so seem to describe the columns.",
                " to set them aside",
                annotation_rows=count,
            )
        if self._options.header_line is None and 2 * len(set(self._names)) <= len(self._names):
            for line, record in self._table.preview[:unbroken]:
                if len(set(cells := record.split(GAP))) > 0.9 * len(cells):
                    raise needs(
                        f"the header's names repeat, but those on line {line} ({some(cells[1:])}) do not.",
                        f", or `header_line: {self._table.header_line}` if the first are meant",
                        header_line=line,
                    )
        return unbroken

    def _named_in_settings(self) -> np.ndarray:
        options, names = self._options, self._names
        listed = {
            names[find_column(names, name, "annotation_columns")] for name in options.annotation_columns or ()
        }
        used = {*listed, options.label_column, *(options.drop_flagged or ())}
        return np.array([name in used for name in names])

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
        if isinstance(self._table.records, TextRecords):
            lengths = [len(text) + 1 for _, text in self._table.preview]
            self._check_size(int(self._path.stat().st_size / np.mean(lengths)))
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

    def _check_size(self, rows: int) -> None:
        density = self._survey.density
        nonzero = rows * len(self.columns) * density if density < SPARSE_BELOW else None
        check_table_size(rows, len(self.columns), nonzero)

    def layout(self, samples_in: str, known: Collection[str], sheet_columns: Collection[str]) -> Layout:
        sheet_columns = set(sheet_columns).difference(self._options.exclude_features or ())
        if samples_in == "columns":
            values = self._sample_columns(known)
        else:
            values = self._values | self._enclosed(self._described & self._survey.text)
        described = (self._described | self._usual) & ~values
        places = np.flatnonzero(values)
        names = [self._sample_names[at] for at in places]
        if self._options.annotation_columns is None and not self._options.sample_columns and names:
            odd = self._stands_out(places, described, samples_in)
            if samples_in == "columns":
                roles.check_samples(names, self._options.id_pattern, odd, known)
            else:
                roles.check_features(names, odd, sheet_columns)
        if self._options.annotation_rows is None:
            roles.check_rows(self.rows, samples_in, known, sheet_columns, len(self._top))

        samples, features = (self.rows, names) if samples_in == "rows" else (names, self.rows)
        layout = Layout(
            self._path, samples, features, samples_in, lambda: self._table.numbers(values, self._id)
        )
        aside = [self._names[at] for at in np.flatnonzero(~values & ~self._aside)]
        top = self.top_rows
        axis, other = ("feature", "sample") if samples_in == "rows" else ("sample", "feature")
        layout.dropped = [Dropped(axis, name, "annotation column") for name in aside]
        for kind, headings in ((axis, aside), (other, top)):
            if headings:
                layout.notes.append(f"Taken as annotation, not as {kind}s: {some(headings, 10)}.")
        layout.describes_samples = any(aside if samples_in == "rows" else top)
        if samples_in == "columns":
            layout.annotation = {
                self._names[at]: self._written[at] for at in np.flatnonzero(described).tolist()
            }
        else:
            layout.annotation = {
                name: [row[at] for at in places] for name, row in zip(top, self._top, strict=True)
            }
            if both := [name for name in names if name in sheet_columns]:
                layout.notes.append(
                    f"Kept as features, though the sample sheet has them too: {some(both, 10)}."
                )
        if stray := self._table.stray_lines:
            layout.notes.append(f"Skipped {counted(len(stray), 'line')} of one cell: {some(stray.values())}.")
        return layout

    def _sample_columns(self, known: Collection[str]) -> np.ndarray:
        options = self._options
        if self.row_heading in known and options.id_column is None:
            raise needs(
                f"the first column, {self.row_heading!r}, is a sample, so nothing names the features.",
                " to number them",
                id_column=False,
            )
        sample = np.array([name in known for name in apply_pattern(self._names, options.id_pattern)])
        described = options.sample_columns or options.annotation_columns is not None
        if not described and (pattern := best_kind(self.columns)):
            examples = list(filter(re.compile(pattern).search, self.columns))
            raise needs(
                f"each sample seems to have several columns, such as {some(examples, 2)}.",
                ", or a pattern for another kind, or `annotation_columns: []` if each column is a sample",
                sample_columns=pattern,
            )
        # A sample's column is read whatever it holds, so that text in it is reported.
        sample &= ~self._named_in_settings() & (self._values | self._described)
        return (self._values & ~self._usual) | sample

    def _enclosed(self, text: np.ndarray) -> np.ndarray:
        """Text columns deep among the features, which are more likely features with an unknown code."""
        before = np.cumsum(self._values & ~self._survey.whole)
        return text & ~self._named_in_settings() & (before > 2) & (before < before[-1] - 2)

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
