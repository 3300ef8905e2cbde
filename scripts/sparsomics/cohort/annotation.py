"""Feature annotation: from the block's own columns or a second table, to labels and flags."""

import re
from functools import partial
from pathlib import Path

from sparsomics.cohort.sheet import best_id_column
from sparsomics.defaults import MISSING_CELLS
from sparsomics.io.columns import is_named_like
from sparsomics.io.file import File
from sparsomics.io.formats.matrix_market import is_mtx
from sparsomics.io.ids import keep_apart
from sparsomics.io.layout import Layout
from sparsomics.io.options import BlockOptions, TableOptions
from sparsomics.io.problems import ReadError, SeveralModalitiesError, concerning, find_column, some
from sparsomics.io.r_objects import SUFFIXES
from sparsomics.io.sources import expand

_LABELS = re.compile(r"(\w+_)?(gene)?symbols?|(external_)?gene_?names?|(pg_)?genes|feature_name|label")
_RANKS = re.compile(r"(tax(on|onomy)?_?)?(rank|level|lvl)(_code)?")
_UNFLAGGED = MISSING_CELLS | {"0", "0.0", "false", "no"}


def annotate(layout: Layout, options: BlockOptions) -> dict[str, list[str]]:
    """Columns with a cell for each of the layout's features, `label` first."""
    columns = dict(layout.annotation)
    if options.features and not is_mtx(layout.path):  # a matrix has read its list already
        path = expand(options.features)[0]
        with concerning(path):
            try:
                part = {"modality" if path.suffix.lower() in SUFFIXES else "sheet": options.features_sheet}
                columns |= _joined(TableOptions.of({"path": path, **part}), layout)
            except ReadError as error:
                if "sheet" not in error.fix and not isinstance(error, SeveralModalitiesError):
                    raise
                raise ReadError(
                    "the file holds several tables. Set `features_sheet` to the annotation's."
                ) from None
    names = list(columns)
    chosen = next((name for name in names if is_named_like(_LABELS, name)), None)
    if options.label_column:
        chosen = names[find_column(names, options.label_column, "label_column")]
    labels = [""] * len(layout.features)
    if chosen is not None:
        labels = [
            "" if label.strip().lower() in MISSING_CELLS else label.strip() for label in columns[chosen]
        ]
    headings = keep_apart(["feature", "label", *names])[1:]
    return dict(zip(headings, [labels, *columns.values()], strict=True))


def flagged(annotation: dict[str, list[str]], options: BlockOptions) -> dict[int, str]:
    """The positions of the features that `drop_flagged` drops, each with the column that marks it."""
    names = list(annotation)
    marks: dict[int, str] = {}
    for name in options.drop_flagged or ():
        cells = annotation[names[find_column(names, name, "drop_flagged")]]
        marks |= {at: name for at, cell in enumerate(cells) if cell.strip().lower() not in _UNFLAGGED}
    return marks


def rank_column(annotation: dict[str, list[str]]) -> str | None:
    """The column that shows the features to be taxa of several ranks, as in Kraken's reports."""
    for name in filter(partial(is_named_like, _RANKS), annotation):
        ranks = {cell.lower() for cell in annotation[name]}
        if len(ranks) > 1 and not ranks.isdisjoint(("s", "g", "species", "genus")):
            return name
    return None


def _joined(options: TableOptions, layout: Layout) -> dict[str, list[str]]:
    headings, cells = File(Path(options.path), options).table.read_columns()
    features = [name.strip() for name in layout.features]
    at = best_id_column(headings, cells, features)
    # Repeated names pair up in order; a name listed once serves all its repeats.
    rows = {name: row for row, name in enumerate(keep_apart([name.strip() for name in cells[at]]))}
    found = [
        rows.get(unique, rows.get(name)) for name, unique in zip(features, keep_apart(features), strict=True)
    ]
    if all(row is None for row in found):
        raise ReadError(
            f"no column holds the block's features ({some(layout.features)}); "
            f"the first holds {some(cells[0]) or 'nothing'}. Check `features`."
        )
    return {
        heading: ["" if row is None else column[row] for row in found]
        for place, (heading, column) in enumerate(zip(headings, cells, strict=True))
        if place != at
    }
