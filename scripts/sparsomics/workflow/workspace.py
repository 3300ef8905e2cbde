"""The results folder: where jobs keep their work, and how finished files get into place."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sparsomics.errors import InputError
from sparsomics.files import PARTIAL_PREFIX, atomic
from sparsomics.workflow.locks import lock

CHANGED_DURING_RUN = "The config, an input or the code changed during the run. Start it again."
# The other logs have a digest in their names, so none can be a user's.
_LOGGED_BY_NAME = ("prepare", "collect", "report")


class Workspace:
    """Names the parts of a results folder. `work` may be deleted between runs; the ledger should stay."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self.logs = results / "logs"
        self.work = results / ".work"
        self.analyses = self.work / "analyses"
        self.problems = self.work / "problems"
        self.run_lock = self.work / "run.lock"
        self.job_lock = self.work / "jobs.lock"
        self._ledger = results / ".written.json"

    def written(self) -> dict[str, list[str]]:
        """The files that each step has put in the results folder, relative to it."""
        return json.loads(self._ledger.read_bytes()) if self._ledger.exists() else {}

    def owned(self) -> set[Path]:
        """The files of every step."""
        return {self.results / name for names in self.written().values() for name in names}

    def missing(self, step: str) -> set[Path]:
        """Those of a step's files that are no longer there."""
        files = (self.results / name for name in self.written().get(step, []))
        return {file for file in files if not file.exists()}

    def refuse_foreign(self, files: Iterable[Path]) -> None:
        """Stop if one of the files that we are about to write is there and is not ours."""
        present = [file for file in files if file.exists()]
        ours = self.owned()
        if not (ours or self.work.exists()):
            present += [log for step in _LOGGED_BY_NAME if (log := self.logs / f"{step}.log").exists()]
        for file in present:
            if file not in ours:
                raise InputError(
                    f"{file} exists, and sparsomics did not write it. "
                    "Move it, or set `results` to another folder."
                )

    @contextmanager
    def publishing(self, step: str) -> Iterator[Path]:
        """Yield an empty folder, then move its files into the results in place of the step's earlier ones."""
        staging = self.work / "staging" / step
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        yield staging
        fresh = sorted(file.relative_to(staging).as_posix() for file in staging.rglob("*") if file.is_file())
        self.refuse_foreign(self.results / name for name in fresh)
        earlier = self.written().get(step, [])
        # The ledger covers both sets meanwhile, so that a crash leaves no file of ours unlisted.
        self._record(step, {*earlier, *fresh})
        for name in set(earlier) - set(fresh):
            self._remove(Path(name))
        for name in fresh:
            (self.results / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.results / name)
        self._record(step, fresh)
        shutil.rmtree(staging)

    def withdraw(self, step: str) -> None:
        """Remove all the files that a step has published."""
        for name in self.written().get(step, []):
            self._remove(Path(name))
        self._record(step, [])

    def sweep(self, current: Iterable[Path]) -> None:
        """Free the space of killed jobs' partial files, and of the folders beside `current` ones."""
        current = set(current)
        stale = [path for parent in {path.parent for path in current} for path in parent.glob("*")]
        stale += [*self.results.glob(f"{PARTIAL_PREFIX}*"), *self.work.rglob(f"{PARTIAL_PREFIX}*")]
        for path in stale:
            if path not in current:
                shutil.rmtree(path, ignore_errors=True)

    def _record(self, step: str, names: Iterable[str]) -> None:
        with lock(self.work / "ledger.lock"), atomic(self._ledger) as fresh:
            fresh.write_text(json.dumps(self.written() | {step: sorted(names)}, indent=1))

    def _remove(self, name: Path) -> None:
        (self.results / name).unlink(missing_ok=True)
        for folder in (self.results / parent for parent in name.parents[:-1]):
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
