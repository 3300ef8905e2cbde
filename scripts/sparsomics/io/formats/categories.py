"""Columns of text, such as clinical variables or genotypes, which `encode_text` turns into numbers."""

import re
from collections.abc import Collection

import numpy as np

from sparsomics.io.formats.base import BlockFile, Format
from sparsomics.io.layout import Dropped, Layout, Outline
from sparsomics.io.limits import PARSED_GROWTH, check_size, check_unpacked
from sparsomics.io.numbers import NUMBER_LIKE, Notation
from sparsomics.io.problems import ReadError, find_column, needs, setting, some

MAX_LEVELS = 30
_GENOTYPE = re.compile(r"([ACGTB])[ /|]?([ACGTB])|([01])[/|]([01])")
_NO_CALL = ("./.", ".|.", "--", "NC", "NoCall")


def _read(file: BlockFile) -> Outline:
    check_unpacked(PARSED_GROWTH * file.path.stat().st_size)
    options, table = file.options, file.table.read_columns()
    check_size(len(table.cells[0]), len(table.headings))
    at = (
        find_column(table.headings, options.id_column, "id_column")
        if isinstance(options.id_column, str)
        else 0
    )
    table = table.select(sorted(range(len(table.headings)), key=lambda place: place != at))

    def layout(samples_in: str, *_: Collection[str]) -> Layout:
        headings, (samples, *columns) = table if samples_in == "rows" else table.transposed()
        aside = [
            headings[find_column(headings, name, "annotation_columns")]
            for name in options.annotation_columns or ()
        ]
        features: list[str] = []
        values: list[np.ndarray] = []
        free_text: list[str] = []
        for name, cells in zip(headings[1:], columns, strict=True):
            if name not in aside:
                coded = _encoded(name, [cell.strip() for cell in cells], file.table.notation)
                features += coded
                values += coded.values()
                free_text += [] if coded else [name]
        if free_text:
            raise needs(
                f"the words in {some(free_text)} are too varied to be categories.",
                " to leave them out",
                annotation_columns=[*aside, *free_text],
            )
        matrix = np.array(values).reshape(len(features), len(samples))
        found = Layout(
            file.path,
            samples,
            features,
            samples_in,
            lambda: iter([matrix.T if samples_in == "rows" else matrix]),
        )
        found.settings["samples_in"] = samples_in
        found.dropped = [Dropped("feature", name, "listed in annotation_columns") for name in aside]
        return found

    return Outline(table.cells[0], table.headings[1:], layout, options.samples_in, table.headings[0])


def _encoded(name: str, cells: list[str], notation: Notation) -> dict[str, np.ndarray]:
    """Numbers as they are, a genotype as a count of an allele, and a category as a 0/1 for each level."""
    numbers = {cell: np.nan if cell in _NO_CALL else notation.number(cell) for cell in set(cells)}
    words = sorted(cell for cell, number in numbers.items() if number is None)
    if not words:
        return {name: np.array([numbers[cell] for cell in cells], float)}
    levels = sorted(cell for cell, number in numbers.items() if number is None or not np.isnan(number))
    if len(levels) > 4 and 2 * sum(bool(NUMBER_LIKE.fullmatch(level)) for level in levels) > len(levels):
        raise ReadError(
            f"{name!r} holds numbers, but also {some(words)}. Correct these, or set "
            f"{setting('missing_values', words[:5])} if they mean missing."
        )
    calls = {level: [*filter(None, hit.groups())] for level in levels if (hit := _GENOTYPE.fullmatch(level))}
    if len(calls) == len(levels):
        alleles = sorted({allele for call in calls.values() for allele in call})
        counts = {allele: {level: call.count(allele) for level, call in calls.items()} for allele in alleles}
    elif len(levels) > min(MAX_LEVELS, max(3, 0.75 * len(cells))):
        return {}
    else:
        counts = {kept: {level: int(level == kept) for level in levels} for kept in levels}
    # Of two, the second says it all.
    kept_levels = list(counts)[1:] if len(counts) == 2 else counts
    return {
        f"{name}={level}": np.array([counts[level].get(cell, np.nan) for cell in cells])
        for level in kept_levels
    }


CATEGORIES = Format("table with text", lambda file: bool(getattr(file.options, "encode_text", None)), _read)
