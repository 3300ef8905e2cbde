"""Read a cohort with the settings of the config's `blocks`, `samples` and `design`.

Names are read and matched first, so most mistakes stop the run before any number is parsed. Values are then
loaded a block at a time.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sparsomics.cohort.block import FinishedBlock, load
from sparsomics.cohort.matching import check_other_columns, match_samples, translate
from sparsomics.cohort.orientation import AXES, Axes, matches, orient
from sparsomics.cohort.plan import BlockPlan, make_plan
from sparsomics.cohort.sheet import Sheet, read_sheet
from sparsomics.errors import InputError
from sparsomics.io.columns import plausible_samples
from sparsomics.io.containers import is_container, open_container
from sparsomics.io.ids import apply_pattern
from sparsomics.io.layout import Layout, Outline
from sparsomics.io.options import BlockOptions, FileSetting, SheetOptions
from sparsomics.io.problems import ReadError, concerning, setting, some
from sparsomics.io.sources import expand
from sparsomics.io.table_block import TableOutline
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
    """One block on its own, with the keys of a block in the config. A table needs `samples_in`."""
    name = Path(path).name
    return read_cohort({name: {"path": path, **settings}}).load(name, keep_constant)


def read_cohort(
    blocks: Mapping[str, FileSetting],
    samples: FileSetting | None = None,
    design: Mapping[str, Any] | None = None,
) -> Cohort:
    """Each block, and `samples`, is a path or a mapping as in the config."""
    options, outlines = {}, {}
    for name in sorted(blocks):
        with concerning(block=name):
            options[name] = BlockOptions.of(blocks[name])
            outlines[name] = outline(options[name])
    sheet_options = None if samples is None else SheetOptions.of(samples)
    design = design or {}
    sheet = _read_sheet(sheet_options, design, options, outlines)
    sheet_ids = sheet.ids if sheet else None

    axes, aliases = {}, {}
    for name in options:
        with concerning(options[name].path, name):
            aliases[name] = _aliases(options[name], sheet)
            listed = list(aliases[name]) or sheet_ids or []
            outlines[name] = _with_matching_ids(outlines[name], options[name], listed)
            axes[name] = _axes(outlines[name], options[name], aliases[name])
            if sheet and not aliases[name]:
                check_other_columns(axes[name], sheet)
    orient(axes, sheet_ids or [])

    layouts, ids = {}, {}
    for name, own in axes.items():
        known = set(sheet_ids or []).union(*(_vouched(other) for other in axes.values() if other is not own))
        with concerning(options[name].path, name):
            layouts[name] = [
                part.layout(str(own.samples_in), known.union(aliases[name]), sheet.columns if sheet else ())
                for part in outlines[name]
            ]
            written = apply_pattern(_sample_ids(layouts[name]), options[name].id_pattern)
            ids[name] = translate(written, aliases[name], sheet_ids or [])
    ids = match_samples(ids, options, sheet_ids, sheet_options and sheet_options.path)

    used = sorted(
        {sample for name in ids for sample in set(ids[name]) - set(options[name].exclude_samples or ())}
    )
    if sheet and design.get("subject") is None and (column := sheet.likely_subject(used)):
        note = _assume_subject(sheet, column, used)
        sheet = _read_sheet(sheet_options, {**design, "subject": column}, options, outlines) or sheet
        sheet.notes.append(note)

    plans = {}
    for name in options:
        with concerning(options[name].path, name):
            plans[name] = plan = make_plan(layouts[name], ids[name], options[name], sheet)
        if sheet and (unlisted := sorted(set(plan.samples) - set(sheet.ids))):
            plan.notes.append(
                f"Kept {counted(len(unlisted), 'sample')} that the sample sheet lacks: {some(unlisted)}."
            )
    if sheet and (unused := sorted(set(sheet.ids).difference(*ids.values()))):
        sheet.notes.append(
            f"No block has {counted(len(unused), 'sample')} of the sample sheet: {some(unused)}."
        )
    return Cohort(plans, sheet)


def outline(options: BlockOptions) -> list[Outline]:
    """The names in each of a block's files."""
    parts: list[Outline] = []
    for path in expand(options.path):
        with concerning(path):
            parts.append(open_container(path, options) if is_container(path) else TableOutline(path, options))
    return parts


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
        names = {axis: [aliases.get(name, name) for name in own] for axis, own in names.items()}
    file_a_sample = len(parts) > 1 and all(len(part.columns) == 1 for part in parts)
    samples_in = parts[0].samples_in or ("columns" if file_a_sample else None)
    return Axes(str(options.path), names, parts[0].row_heading, parts[0].explained, samples_in)


def _vouched(axes: Axes) -> list[str]:
    return axes.names["rows"] if axes.samples_in == "rows" else plausible_samples(axes.names["columns"])


def _read_sheet(
    source: SheetOptions | None,
    design: Mapping[str, Any],
    options: dict[str, BlockOptions],
    outlines: dict[str, list[Outline]],
) -> Sheet | None:
    if source is None:
        if used := [key for key, column in design.items() if column]:
            raise InputError(
                f"`design.{used[0]}` names a column of the sample sheet, but `samples` is not set."
            )
        return None
    names: set[str] = set()
    for name, parts in outlines.items():
        if options[name].match_column is None:
            axes = _axes(parts, options[name])
            names.update(*(axes.names[axis] for axis in AXES if axes.samples_in in (None, axis)))
    path = expand(source.path)[0]
    with concerning(path):
        return read_sheet(path, source, names, design)


def _assume_subject(sheet: Sheet, column: str, samples: list[str]) -> str:
    """The note for a subject column that the config did not name. No sample is dropped on that guess."""
    subjects = sheet.columns[column].values
    off = "`design.subject: false` treats the samples as independent."
    if gaps := [sample for sample in samples if sample not in subjects]:
        raise ReadError(
            f"The sample sheet's column {column!r} seems to name subjects, but has no value for "
            f"{some(gaps)}. Fill it, or set {setting('design.subject', column)} to drop those samples; {off}"
        )
    count = len({subjects[sample] for sample in samples})
    return (
        f"Column {column!r} was taken to name {count:,} subjects, and each one's samples are held out "
        f"together; {off}"
    )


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


def _sample_ids(layouts: list[Layout]) -> list[str]:
    ids = [sample for layout in layouts for sample in layout.samples]
    if len(ids) == len(layouts) > len(set(ids)):
        return [str(layout.path) for layout in layouts]  # a file a sample, all under one heading
    return ids
