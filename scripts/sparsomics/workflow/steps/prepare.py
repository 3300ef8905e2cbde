"""Read the blocks and the sample sheet, and write the prepared cohort."""

import logging
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sparsomics import defaults
from sparsomics.cohort.prepared import block_folder, read_json
from sparsomics.cohort.reading import Cohort, read_cohort
from sparsomics.cohort.sheet import Sheet
from sparsomics.cohort.storage import digest, write_block, write_json
from sparsomics.cohort.structure_files import read_structure
from sparsomics.config.report import colour_columns
from sparsomics.config.structure import structure_paths
from sparsomics.files import atomic, sha256
from sparsomics.io.problems import ReadError, concerning
from sparsomics.io.sources import Settings, expand, input_files
from sparsomics.wording import counted

log = logging.getLogger(__name__)


def run(settings: dict[str, Any], output: Path) -> None:
    """Fill `output` from the settings' `blocks`, `samples` and `design`, reusing unchanged blocks."""
    # The manifest vouches for the rest, so it goes first and comes back last.
    (output / "manifest.json").unlink(missing_ok=True)
    cohort = read_cohort(settings["blocks"], *map(settings.get, ("samples", "design", "exclude_samples")))
    colour_columns(settings.get("report", {}), cohort.sheet.columns if cohort.sheet else [])  # before any fit
    blocks = {name: _prepare_block(cohort, name, output) for name in cohort.plans}
    for folder in set((output / "blocks").iterdir()) - {block_folder(output, name) for name in blocks}:
        shutil.rmtree(folder)

    ids = sorted({sample for plan in cohort.plans.values() for sample in plan.samples})
    sheet = cohort.sheet or Sheet([], "", {})
    columns = {"samples": ids, "columns": {name: column.of(ids) for name, column in sheet.columns.items()}}
    write_json(output / "sheet.json", columns)
    write_json(output / "design.json", {"samples": ids, **sheet.design(ids)})
    for note in sheet.notes:
        log.info("%s", note)
    # Over the sheet's own samples, and only those with a design, so that a new block leaves it unchanged.
    designed = sorted(sheet.ids) if sheet.subject or sheet.covariates else []
    source = _source(settings["samples"]) if settings.get("samples") else None
    manifest = {
        "blocks": blocks,
        "samples": {
            "digest": digest(columns),
            "source": source,
            "subject": sheet.subject,
            "notes": sheet.notes,
        },
        "design_digest": digest([designed, sheet.design(designed) | {"outcome": None, "event": None}]),
        "outcome_digest": digest([ids, *(sheet.design(ids)[role] for role in ("outcome", "event"))]),
    }
    write_json(output / "manifest.json", manifest)


def _prepare_block(cohort: Cohort, name: str, output: Path) -> dict[str, Any]:
    plan, folder = cohort.plans[name], block_folder(output, name)
    options = asdict(plan.options)
    source = _source(options)
    # The other files can change which samples and columns a block keeps, so the plan is part of the key.
    places = [rows.tolist() for rows, _ in plan.places]
    key = digest([source, options, plan.samples, plan.features, places, plan.dropped, plan.notes])
    record = folder / "entry.json"
    if not record.exists() or read_json(record)["key"] != key:
        block = cohort.load(name)
        if len(block.samples) < defaults.MIN_SAMPLES:
            with concerning(plan.options.path, name):
                raise ReadError(
                    f"it has only {counted(len(block.samples), 'sample')}. Check `samples_in`; or, if each "
                    "sample has its own file, put a * in `path` to read them all."
                )
        with concerning(block=name):
            block = replace(block, structure=read_structure(plan.options, block.features, block.annotation))
        with atomic(folder) as fresh:
            write_json(fresh / record.name, {"entry": write_block(block, fresh), "key": key})
    entry = read_json(record)["entry"]
    log.info("%s: %d samples × %d features", name, entry["n_samples"], entry["n_features"])
    for note in entry["notes"]:
        log.info("  %s", note)
    found = {"transform": plan.options.transform or "none", "samples_in": plan.layouts[0].samples_in}
    return entry | found | {"source": source}


def _source(settings: Settings) -> dict[str, Any]:
    """`sha256` is the file's checksum or, for several, the checksum of their checksums."""
    files = {str(path): sha256(path) for path in input_files({"path": settings["path"]})}
    checksums = list(files.values())
    files |= {str(path): sha256(path) for path in input_files({**settings, "path": None})}
    files |= {str(file): sha256(file) for path in structure_paths(settings) for file in expand(path)}
    return {
        "path": str(settings["path"]),
        "sha256": checksums[0] if len(checksums) == 1 else digest(checksums),
        "files": files,
    }
