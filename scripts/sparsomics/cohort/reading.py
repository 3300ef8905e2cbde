"""Read a cohort with the settings of the config's `blocks`, `samples`, `design` and `exclude_samples`.

Names are read and matched first, so most mistakes stop the run before any number is parsed. Values are then
loaded a block at a time.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sparsomics.cohort.block import FinishedBlock, load
from sparsomics.cohort.matching import check_other_columns, match_samples, translate
from sparsomics.cohort.orientation import Axes, matches, orient
from sparsomics.cohort.plan import BlockPlan, Ids, make_plan
from sparsomics.cohort.sheet import Sheet, best_id_column, read_sheet
from sparsomics.cohort.subjects import assume_subjects
from sparsomics.errors import InputError
from sparsomics.io.columns import plausible_samples
from sparsomics.io.file import File
from sparsomics.io.formats.registry import recognise, sheet_columns
from sparsomics.io.ids import apply_pattern
from sparsomics.io.kinds import literal, preferred
from sparsomics.io.layout import AXES, Columns, Layout, Outline
from sparsomics.io.options import BlockOptions, FileSetting, SheetOptions
from sparsomics.io.problems import ReadError, concerning, needs, some
from sparsomics.io.sources import expand
from sparsomics.wording import counted


@dataclass(frozen=True)
class Cohort:
    """Blocks whose samples are matched, and whose values are still in their files."""

    plans: dict[str, BlockPlan]
    sheet: Sheet | None

    def load(self, name: str, keep_constant: bool = False) -> FinishedBlock:
        """Read and transform one block. `keep_constant` keeps all features, for another cohort's fit."""
        with concerning(self.plans[name].options.path, name):
            return load(name, self.plans[name], keep_constant)


def read_block(path: str | Path, *, keep_constant: bool = False, **settings: Any) -> FinishedBlock:
    """Read one block on its own.

    Parameters
    ----------
    path
        A file in any of the formats of docs/inputs.md.
    keep_constant
        Keep the features that do not vary, as you need to apply a fit to a second cohort.
    **settings
        The keys of a block in the config. A plain table usually needs `samples_in`.

    Returns
    -------
    FinishedBlock
        With `values`, `samples`, `features`, `annotation`, `quality`, `dropped`, `notes` and `to_anndata()`.

    Examples
    --------
    >>> rna = read_block("counts.tsv", samples_in="columns", transform="log_cpm")  # doctest: +SKIP
    """
    name = Path(path).name
    return read_cohort({name: {"path": path, **settings}}, design={"subject": False}).load(
        name, keep_constant
    )


def read_cohort(
    blocks: Mapping[str, FileSetting],
    samples: FileSetting | None = None,
    design: Mapping[str, Any] | None = None,
    exclude_samples: Collection[str] | None = None,
) -> Cohort:
    """Match the samples of several blocks and a sample sheet.

    Parameters
    ----------
    blocks, samples, design, exclude_samples
        As in the config. Each block, and `samples`, is a path or a mapping of settings.

    Returns
    -------
    Cohort
        Its `load(name)` reads one block's values.

    Examples
    --------
    >>> cohort = read_cohort({"gene": "gene.tsv", "lipid": "lipid.csv"}, "samples.tsv")  # doctest: +SKIP
    >>> cohort.load("lipid").values.shape  # doctest: +SKIP
    (40, 21)
    """
    options, outlines = {}, {}
    for name in sorted(blocks):
        with concerning(block=name):
            options[name] = BlockOptions.of(blocks[name])
            outlines[name] = outline(options[name])
    design, excluded = design or {}, set(map(str, exclude_samples or ()))
    sheet_options = None if samples is None else SheetOptions.of(samples)
    sheet_for = _sheet_reader(sheet_options, options, outlines, design, excluded)
    sheet = sheet_for(design)

    layouts, written, ids = _orient_blocks(options, outlines, sheet)
    ids = match_samples(ids, options, sheet and sheet.ids, sheet_options and sheet_options.path)
    if unknown := sorted(excluded.difference(*written.values(), *ids.values(), sheet.ids if sheet else ())):
        raise InputError(f"`exclude_samples` lists {some(unknown)}, which no file has. Correct it.")
    plans = {}
    for name in options:
        with concerning(options[name].path, name):
            block_ids = Ids(written[name], ids[name], excluded)
            plans[name] = make_plan(layouts[name], block_ids, options[name], sheet, outlines[name][0].assay)
    if sheet and (unused := sorted(set(sheet.ids).difference(*ids.values()))):
        sheet.notes.append(
            f"No block has {counted(len(unused), 'sample')} of the sample sheet: {some(unused)}."
        )
    if design.get("subject") is None:
        used = sorted({sample for plan in plans.values() for sample in plan.samples})
        sheet = assume_subjects(sheet, used, lambda column: sheet_for({**design, "subject": column}))
    return Cohort(plans, sheet)


def outline(options: BlockOptions) -> list[Outline]:
    """The names in each of a block's files."""
    paths, parts = expand(options.path), []
    for path in paths:
        with concerning(path):
            file = File(path, options)
            known = recognise(file)
            parts.append(replace(known.read(file), assay=known.assay))
    first = parts[0]
    alike = all((part.rows[:20], part.columns) == (first.rows[:20], first.columns) for part in parts)
    if len(parts) > 1 < len(first.columns) and alike and (kind := preferred(first.columns)):
        with concerning(options.path):
            cause = f"each file seems to hold one sample, with the columns {some(first.columns, 8)}."
            raise needs(cause, ", or another of them", sample_columns=f"^{literal(kind)}$")
    if len(parts) > 1 and all(len(part.columns) == 1 for part in parts):  # a file for each sample
        by_heading = len({part.columns[0] for part in parts}) == len(parts)
        for part, path in zip(parts, paths, strict=True):
            part.samples_in = part.samples_in or "columns"
            if part.samples_in == "columns" and not by_heading:
                part.columns[0] = str(path)
    return parts


def _orient_blocks(
    options: dict[str, BlockOptions], outlines: dict[str, list[Outline]], sheet: Sheet | None
) -> tuple[dict[str, list[Layout]], dict[str, list[str]], dict[str, list[str]]]:
    """Each block's layouts, its sample ids as written, and those after `id_pattern` and `match_column`."""
    sheet_ids = sheet.ids if sheet else []
    axes, aliases = {}, {}
    for name in options:
        with concerning(options[name].path, name):
            aliases[name] = _aliases(options[name], sheet)
            outlines[name] = _with_matching_ids(
                outlines[name], options[name], list(aliases[name]) or sheet_ids
            )
            axes[name] = _axes(outlines[name], options[name], aliases[name])
            if sheet and not aliases[name]:
                check_other_columns(axes[name], sheet)
    orient(axes, sheet_ids)

    layouts, written, ids = {}, {}, {}
    for name, parts in outlines.items():
        known = set(sheet_ids).union(
            aliases[name], *(_vouched(axes[other]) for other in axes if other != name)
        )
        with concerning(options[name].path, name):
            layouts[name] = [
                part.layout(str(axes[name].samples_in), known, sheet.columns if sheet else ())
                for part in parts
            ]
            written[name] = [sample for layout in layouts[name] for sample in layout.samples]
            if len(written[name]) == len(parts) > 1 and axes[name].samples_in == "columns":
                written[name] = [part.columns[0] for part in parts]
            ids[name] = translate(
                apply_pattern(written[name], options[name].id_pattern), aliases[name], sheet_ids
            )
    return layouts, written, ids


def _aliases(options: BlockOptions, sheet: Sheet | None) -> dict[str, str]:
    if options.match_column is None:
        return {}
    if sheet is None:
        raise ReadError("`match_column` names a column of the sample sheet, but `samples` is not set.")
    return sheet.aliases_in(options.match_column)


def _axes(parts: list[Outline], options: BlockOptions, aliases: Mapping[str, str] | None = None) -> Axes:
    names = {
        axis: apply_pattern(
            list(dict.fromkeys(name for part in parts for name in getattr(part, axis))), options.id_pattern
        )
        for axis in AXES
    }
    if aliases:
        names = {axis: [aliases.get(name, name) for name in listed] for axis, listed in names.items()}
    first = parts[0]
    return Axes(
        str(options.path), names, first.row_heading, first.explained, first.samples_in, first.top_rows
    )


def _vouched(axes: Axes) -> list[str]:
    return axes.names["rows"] if axes.samples_in == "rows" else plausible_samples(axes.names["columns"])


def _sheet_reader(
    source: SheetOptions | None,
    options: dict[str, BlockOptions],
    outlines: dict[str, list[Outline]],
    design: Mapping[str, Any],
    excluded: Collection[str],
) -> Callable[[Mapping[str, Any]], Any]:
    """A function from a design to the sample sheet, or to None if there is none."""
    if source is None:
        if used := [key for key, column in design.items() if column]:
            raise InputError(
                f"`design.{used[0]}` names a column of the sample sheet, but `samples` is not set."
            )
        return lambda _: None
    path = expand(source.path)[0]
    names: set[str] = set()
    measured: set[str] = set()
    for name, parts in outlines.items():
        block, axes = options[name], _axes(parts, options[name])
        if block.match_column is None:
            names.update(*(axes.names[axis] for axis in AXES if axes.samples_in in (None, axis)))
        if len(parts) > 1:  # a sample may be named by its file or its folder
            names.update(
                piece for file in expand(block.path) for piece in (*file.parts, file.name.split(".")[0])
            )
        if (Path(block.path), block.sheet, block.modality) == (path, source.sheet, source.modality):
            measured.update({*parts[0].rows, *parts[0].columns}.difference(block.exclude_features or ()))
    with concerning(path):
        table = _sheet_table(File(path, source), sorted(names))
    # A block's own file describes the samples with its other columns, and with those that the config names.
    wanted = str([design, source.id_column, source.numeric, source.categorical]).casefold()
    kept = [
        at
        for at, name in enumerate(table.headings)
        if not at or name not in measured or repr(name.casefold()) in wanted
    ]
    table = table.select(kept)

    def sheet_for(design: Mapping[str, Any]) -> Sheet:
        with concerning(path):
            return read_sheet(table, source, names, design, excluded)

    return sheet_for


def _sheet_table(file: File[SheetOptions], names: list[str]) -> Columns:
    """With a row for each sample, which it is turned to have if only its header matches the blocks."""
    table, options = sheet_columns(file), file.options
    in_columns = options.samples_in == "columns"
    header = apply_pattern(table.headings[1:], options.id_pattern)
    if options.samples_in is None and table.cells[0] and len(header) > 2 and matches(header, names):
        ids = table.cells[best_id_column(*table, names, options.id_pattern)]
        in_columns = not matches(apply_pattern(ids, options.id_pattern), names)
    return table.transposed() if in_columns else table


def _with_matching_ids(parts: list[Outline], options: BlockOptions, sheet_ids: list[str]) -> list[Outline]:
    """Read again with another id column, if that is the only one to match the sample sheet."""
    first = parts[0]
    if sheet_ids and first.other_ids:
        if first.row_heading in sheet_ids:  # the first column is a sample, so the names come later
            return outline(
                replace(
                    options, id_column=max(first.other_ids, key=lambda name: len(set(first.other_ids[name])))
                )
            )
        if any(matches(names, sheet_ids) for names in _axes(parts, options).names.values()):
            return parts
        for heading, cells in first.other_ids.items():
            if matches(apply_pattern(cells, options.id_pattern), sheet_ids):
                return outline(replace(options, id_column=heading))
    return parts
