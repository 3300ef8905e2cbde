"""The results folder: where jobs keep their work, and how finished files get into place."""

import json
import os
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from sparsomics.errors import InputError
from sparsomics.files import NOT_CURRENT, atomic
from sparsomics.workflow.locks import lock

_NOT_CURRENT_TEXT = (
    "These results are those of the last run that finished. A later run has begun and has not\n"
    "finished, so they may not match the config and the data. This file goes when a run finishes.\n"
)


class Workspace:
    """Jobs write under `work` alone. The results change only in `publish`, once all is ready."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self.logs = results / "logs"
        self.record = results / "run.json"
        self.not_current = results / NOT_CURRENT
        self.work = results / ".work" / "sparsomics"
        self.analyses = self.work / "analyses"
        self.receipts = self.work / "published"
        self.messages = self.work / "messages"
        # Snakemake would delete a directory() output whole, with any notes that a user keeps in it.
        self._listing = results / ".written.json"

    def written(self, *parts: str) -> set[Path]:
        """Our files in the results folder: those of the named parts, or of all."""
        listing = self._read_listing()
        return {self.results / name for part in parts or listing for name in listing.get(part, [])}

    def refuse_foreign(self, files: Iterable[Path]) -> None:
        """Stop if one of the files that we are about to write is there and is not ours."""
        for file in sorted(set(files) - self.written()):
            if file.exists():
                raise InputError(
                    f"{file} exists, and sparsomics did not write it. "
                    "Move it, or set `results` to another folder."
                )

    def destinations(self, staged: Path) -> dict[Path, Path]:
        """The place in the results of each file in a job's finished folder."""
        files = (file for file in staged.rglob("*") if file.is_file() and file.name != ".snakemake_timestamp")
        return {file: self.results / file.relative_to(staged) for file in sorted(files)}

    def publish(self, parts: Mapping[str, Path | None]) -> None:
        """Put the files in each part's folder, or none, in place of that part's earlier files."""
        moves = {part: self.destinations(staged) if staged else {} for part, staged in parts.items()}
        earlier = {part: self.written(part) for part in parts}
        # The listing covers both sets meanwhile, so that a crash leaves no file of ours unlisted.
        self._list({part: {*earlier[part], *moves[part].values()} for part in parts})
        for file in set().union(*earlier.values()):
            file.unlink(missing_ok=True)
            with suppress(OSError):  # at the first folder that is not empty
                os.removedirs(file.parent)
        for part in parts:
            for source, destination in moves[part].items():
                _link(source, destination)
        self._list({part: moves[part].values() for part in parts})

    def mark_not_current(self) -> None:
        """Until the next `publish`, which the missing receipts call for."""
        shutil.rmtree(self.receipts, ignore_errors=True)
        if self.record.exists():
            self.not_current.write_text(_NOT_CURRENT_TEXT)

    def keep_other_cohort(self, fresh_record: Path) -> None:
        """Save the results from being replaced by those of a cohort that has no block's file in common."""
        if not self.record.exists() or _block_checksums(self.record) & _block_checksums(fresh_record):
            return
        date = time.strftime("%Y-%m-%d-%H%M%S", time.localtime(self.record.stat().st_mtime))
        kept = self.results / "earlier" / date
        for file in filter(Path.exists, self.written("collect", "report")):
            _link(file, kept / file.relative_to(self.results))
        self.leave_message(
            "earlier", f"The earlier results were those of other data. They are kept in {kept}"
        )

    def leave_message(self, name: str, text: str) -> None:
        """For the run to print last, where the user looks."""
        with suppress(OSError), atomic(self.messages / f"{name}.txt") as message:
            message.write_text(text, encoding="utf-8")

    def _read_listing(self) -> dict[str, list[str]]:
        return json.loads(self._listing.read_bytes()) if self._listing.exists() else {}

    def _list(self, parts: Mapping[str, Iterable[Path]]) -> None:
        names = {
            part: sorted(file.relative_to(self.results).as_posix() for file in files)
            for part, files in parts.items()
        }
        with lock(self.work / "listing.lock"), atomic(self._listing) as fresh:
            fresh.write_text(json.dumps(self._read_listing() | names, indent=1))


def sweep(current: Iterable[Path]) -> None:
    """Free the space of the outdated and half-written folders beside `current` ones."""
    current = set(current)
    for path in {path for parent in {path.parent for path in current} for path in parent.glob("*")} - current:
        shutil.rmtree(path, ignore_errors=True)


def _link(source: Path, destination: Path) -> None:
    """A copy that takes no time and no space, on the file systems that have hard links."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.unlink(missing_ok=True)
    try:
        destination.hardlink_to(source)
    except OSError:
        shutil.copy(source, destination)


def _block_checksums(record: Path) -> set[str]:
    blocks = json.loads(record.read_bytes())["inputs"]["blocks"].values()
    return {block["source"]["sha256"] for block in blocks}
