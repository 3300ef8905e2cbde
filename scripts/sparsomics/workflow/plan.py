"""The jobs of a run, each named by a digest of everything that its result depends on."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sparsomics.config.effort import count_fits
from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.home import PACKAGE
from sparsomics.io.sources import input_files
from sparsomics.workflow import sizing
from sparsomics.workflow.fingerprints import STATE, Checksums, data_digests, digest, environment, sources
from sparsomics.workflow.steps.jobs import CHANGED_DURING_RUN
from sparsomics.workflow.workspace import Workspace

# Cores are filled with processes. Threads on top of those slow everything, and make rounding vary.
_THREAD_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM", "ARROW_IO")
_VARIABLES = [
    *(f"{pool}_THREADS=1" for pool in _THREAD_POOLS),
    "JE_ARROW_MALLOC_CONF=background_thread:false",  # pandas loads Arrow, whose allocator starts a thread
    "HDF5_USE_FILE_LOCKING=FALSE",  # no two jobs write one file, and some file systems have no locks
]
_FIT_RULES = {"spls": "sparse_pls", "spca": "sparse_pca"}


class Job(NamedTuple):
    """One stage of one analysis."""

    settings: Mapping[str, Any]
    size: sizing.Size
    priority: int
    fit: Path
    parts: tuple[Path, ...] = ()


class RunPlan:
    """The paths, settings and commands that the rules use.

    An analysis's digest takes in its own blocks' prepared content, so that a change to one block refits
    no other. Until `prepare` has run, its jobs have provisional names, which that checkpoint replaces.
    """

    def __init__(self, settings: Mapping[str, Any], python: str | None = None) -> None:
        """The jobs run in `python` or, without one, in conda environments."""
        self.settings, self._python = settings, python or "python"
        self.space = space = Workspace(Path(settings["results"]))
        self._paths = {path for paths in settings["files"].values() for path in paths}
        checksums = Checksums()
        self._content = cache(lambda paths, draws: checksums.of(sources(paths, draws)))
        self._environment = cache(lambda name: environment(name, in_conda=python is None))
        self._jobs: dict[str, Job] = {}
        self._manifest: dict[str, Any] = {}

        self.cohort_settings = {section: settings[section] for section in ("blocks", "samples", "design")}
        self.cohort_settings["exclude_samples"] = settings.get("exclude_samples")
        self.cohort_settings["report"] = {"colour_by": settings["report"].get("colour_by")}
        self.manifest = space.work / "cohort" / self.fingerprint({}, "prepare") / "manifest.json"
        self.prepared = self.manifest.with_name(f"made-{self.fingerprint(self.cohort_settings, 'prepare')}")
        self.stores = space.work / "store" / self.fingerprint({}, "fit")
        tables = digest(self.prepared.name, self.stores.name, self.fingerprint(settings, "report"))
        page = digest(tables, self.fingerprint({}, "report", draws=True))
        self.staged_tables, self.staged_report = space.work / "tables" / tables, space.work / "report" / page
        self.collected, self.reported = space.receipts / tables, space.receipts / page
        checksums.save()

        self.report = space.results / "report.html"
        self.tables = {
            space.results / name / f"{table}.tsv": name
            for name in settings["analyses"]
            for table in ("components", "weights", "scores")
        }
        self._outputs = {self.report, space.record, space.results / "cohort.h5mu", *self.tables}
        self._protect_users_files()

    def _protect_users_files(self) -> None:
        """Snakemake deletes a job's outputs and log before it starts, so none may be a user's file."""
        space = self.space
        overwritten = {file.resolve() for file in self._outputs | space.written()}
        for file in (file for path in self._paths for file in input_files({"path": path})):
            if file.resolve() in overwritten:
                raise InputError(
                    f"{file} is an input that this run would overwrite. Set `results` to another folder."
                )
        logs = [space.logs / f"{step}.log" for step in ("prepare", "collect", "report", "publish")]
        space.refuse_foreign([*self._outputs, *([] if space.written() or space.work.exists() else logs)])

    def other_results(self, deleting: bool) -> list[Path]:
        """The results besides the report, its record and the main tables.

        Which there are depends on the data, so they can be declared only once they have been written.
        """
        known = self.space.written("collect", "report") if deleting or self.reported.exists() else set()
        known |= {self.space.not_current} if deleting else set()
        return sorted((self._outputs | known) - {self.report, self.space.record, *self.tables})

    def fingerprint(self, settings: Mapping[str, Any], environment: str, draws: bool = False) -> str:
        """A digest of `settings`, the files that they name, the code and the environment."""
        return digest(
            settings, self._content(self._named_in(settings), draws), self._environment(environment)
        )

    def command(self, step: str, settings: Mapping[str, Any]) -> str:
        """The start of a job's shell command. Users' text stays out of it, in a JSON file."""
        paths, draws = self._named_in(settings), step in ("report", "battery")
        folders = (self.space.analyses / name for name in self._jobs)
        job = {
            "settings": settings,
            "sources": {"paths": paths, "draws": draws},
            "content": self._content(paths, draws),
            "results": self.space.results,
            "prepared": self.prepared,
            "store": self.stores / self._content(paths, False),
            "current": [self.stores, *folders] if step == "collect" else [],
        }
        text = json.dumps(job, default=str)
        if not (file := STATE / "jobs" / f"{digest(text)}.json").exists():
            with atomic(file) as fresh:
                fresh.write_text(text)
        # Run as a file, so that a conda environment sees this package and nothing else of the host's.
        # -P keeps that file's folder off the import path.
        words = [self._python, "-P", str(PACKAGE / "workflow" / "steps" / "__main__.py"), step, str(file)]
        return " ".join([*_VARIABLES, shlex.join(words)])

    def reading_size(self) -> sizing.Size:
        """Memory and time for prepare."""
        paths = self._named_in(self.cohort_settings)
        return sizing.for_reading(file for path in paths for file in input_files({"path": path}))

    def writing_size(self) -> sizing.Size:
        """Memory and time for the tables and the report. Until prepare has run, those of a small cohort."""
        blocks = list(self._manifest.get("blocks", {}).values())
        return sizing.for_writing(blocks, len(self.settings["analyses"]))

    def summaries(self) -> list[Path]:
        """Plan the analyses from what is known of the cohort. Gives each one's last output, in order."""
        if self.prepared.exists() and self.manifest.exists():
            self._manifest = json.loads(self.manifest.read_bytes())
        return [self._plan(analysis) for analysis in self.settings["analyses"].values()]

    def job(self, name: str) -> Job:
        """The job that a wildcard names."""
        if name not in self._jobs:
            self.summaries()
        if name not in self._jobs:  # a cluster job reads the config again, and must not do other work
            raise InputError(CHANGED_DURING_RUN)
        return self._jobs[name]

    def _plan(self, analysis: Mapping[str, Any]) -> Path:
        manifest, folder = self._manifest, self.space.analyses
        blocks = [manifest["blocks"][name] for name in analysis["blocks"]] if manifest else []
        if analysis["model"] != "outcome":  # so that naming an outcome refits nothing else
            analysis = {**analysis, "design": analysis["design"] | {"outcome": None, "event": None}}
        fitting = {**analysis, "rotation": None}  # only the summary reads it
        # Schedulers put wildcards in file patterns of their own, where % and / have meanings.
        label = re.sub(r"[^A-Za-z0-9]+", "-", analysis["id"])[:60].strip("-")
        data = data_digests(manifest, analysis) if manifest else "provisional"
        fit = f"{label}.{digest(data, self.fingerprint(fitting, 'fit'))}"
        shard, summary = f"{label}.{digest(fit)}", f"{label}.{digest(fit, analysis)}"

        tuning_seconds, validation_seconds = (sizing.seconds(fits, blocks) for fits in count_fits(analysis))
        shards = self.settings["jobs"]["shards"]
        shards = sizing.shards(validation_seconds) if shards == "auto" else shards
        parts = tuple(folder / shard / f"part-{k}-of-{shards}" for k in range(1, shards + 1) if shards > 1)
        # The longest task, an outer fold, tunes from scratch and cannot be split.
        shard_seconds = validation_seconds / shards + tuning_seconds
        # The job with the most work still behind it goes first, so that all cores stay busy to the end.
        ahead = round(10 * shard_seconds) + 1
        fitted = folder / fit / _FIT_RULES[analysis["kind"]]
        short, long = (sizing.for_fitting(blocks, seconds) for seconds in (tuning_seconds, shard_seconds))
        self._jobs[fit] = Job(fitting, short, 2 * ahead, fitted)
        self._jobs[shard] = Job(fitting, long, ahead, fitted)
        self._jobs[summary] = Job(analysis, short if parts else long, ahead, fitted, parts)
        return folder / summary / "summary"

    def _named_in(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(sorted(self._paths.intersection(_texts(settings))))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
