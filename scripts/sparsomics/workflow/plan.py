"""The jobs of a run, each named by a digest of everything that its result depends on."""

import json
import re
import shlex
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sparsomics.config.effort import count_fits
from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.home import PACKAGE, ROOT
from sparsomics.io.sources import input_files
from sparsomics.workflow import kernels, sizing
from sparsomics.workflow.fingerprints import Fingerprints, data_digests, digest, versions
from sparsomics.workflow.workspace import CHANGED_DURING_RUN, Workspace

_STATE = Path(".snakemake/sparsomics")
_COHORT_SECTIONS = ("blocks", "samples", "design")
# Another version may round differently, or be unable to read the work that this one saved.
_NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "pandas")
# Cores are filled with processes. Threads on top of those slow everything, and make rounding vary.
_THREAD_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMBA_NUM", "ARROW_IO")
_ONE_THREAD = [
    *(f"{pool}_THREADS=1" for pool in _THREAD_POOLS),
    "JE_ARROW_MALLOC_CONF=background_thread:false",  # pandas loads Arrow, whose allocator starts a thread
]
_TUNING_EFFORT = ("folds", "repeats")
TABLES = ("components", "weights", "scores")


class Job(NamedTuple):
    """One step of one analysis. Its `name` is its folder and its wildcard."""

    name: str
    settings: Mapping[str, Any]
    size: sizing.Size
    fit: Path
    priority: int
    parts: tuple[Path, ...] = ()
    file: str = "summary"


class RunPlan:
    """The paths and settings that the rules use.

    Prepare, collect and report write to fixed paths, so each also leaves a stamp named by its
    digest. An analysis's digest takes in its own blocks' prepared content, which prepare's stamp
    records, so `jobs` and `summaries` are known only once that exists.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self.space = space = Workspace(Path(settings["results"]))
        self.fingerprints = prints = Fingerprints(_STATE / "fingerprints.json")
        files = {
            section: [file for path in paths for file in input_files({"path": path})]
            for section, paths in settings["files"].items()
        }
        self._cohort_files = [file for section in _COHORT_SECTIONS for file in files.get(section, [])]
        libraries = versions(_NUMERICAL_LIBRARIES), prints.content([ROOT / "envs" / "fit.yaml"])
        self._code = {
            step: digest(prints.code(f"workflow.steps.{step}"), libraries)
            for step in ("fit", "validate", "summarise", "analyse")
        }
        self.cohort_settings = {section: settings[section] for section in _COHORT_SECTIONS}

        self.cohort = space.work / "cohort" / prints.code("workflow.steps.prepare")
        self.store = space.work / "store" / digest(self._code["fit"], self._code["validate"])
        self.kernels = kernels.cache_folder(prints, space.work)
        content = {str(file): prints.content([file]) for section in files.values() for file in section}
        # Paths count too, since a folder's name can be a sample's id.
        cohort_content = {str(file): content[str(file)] for file in self._cohort_files}
        prepared = digest(self.cohort_settings, cohort_content, self.cohort.name)
        collected = digest(prepared, settings, content, self._code, prints.code("workflow.steps.collect"))
        self.prepared = space.work / "stamps" / f"prepare-{prepared}"
        self.collected = space.work / "stamps" / f"collect-{collected}"
        self.reported = (
            space.work / "stamps" / f"report-{digest(collected, prints.code('workflow.steps.report'))}"
        )
        prints.save()

        self.report, self.record, self.mudata = (
            space.results / name for name in ("report.html", "run.json", "cohort.h5mu")
        )
        self.tables = {
            (name, table): space.results / name / f"{table}.tsv"
            for name in settings["analyses"]
            for table in TABLES
        }
        self.outputs = [self.report, self.record, self.mudata, *self.tables.values()]
        self._protect([file for section in files.values() for file in section])

    def _protect(self, inputs: list[Path]) -> None:
        """Snakemake deletes a job's outputs before it starts, so none may be a user's file."""
        overwritten = {file.resolve() for file in (*self.outputs, *self.space.owned())}
        for file in inputs:
            if file.resolve() in overwritten:
                raise InputError(
                    f"{file} is an input that this run would overwrite. Set `results` to another folder."
                )
        self.space.refuse_foreign(self.outputs)

    @cached_property
    def lost(self) -> dict[str, list[Path]]:
        """For collect and report, the current files that no rule lists and that have since been deleted."""
        stamps = {"collect": self.collected, "report": self.reported}
        return {
            step: sorted(self.space.missing(step) - set(self.outputs)) if stamp.exists() else []
            for step, stamp in stamps.items()
        }

    def settings_file(self, settings: Mapping[str, Any]) -> str:
        """A JSON file of `settings`, named by its content. It keeps users' text out of shell commands."""
        text = json.dumps(settings)
        path = _STATE / "settings" / f"{digest(text)}.json"
        if not path.exists():
            with atomic(path) as fresh:
                fresh.write_text(text)
        return str(path)

    def command(self, step: str, python: str) -> str:
        """The start of the shell command that runs a step as a job of this plan."""
        stamps = {"prepare": self.prepared, "collect": self.collected, "report": self.reported}
        context = {
            "results": str(self.space.results),
            "cohort": str(self.cohort),
            "store": str(self.store),
            "kernels": str(self.kernels),
            "prepared": str(self.prepared),
            "stamp": str(stamps.get(step, "")),
            "jobs": list(self._jobs) if step == "collect" and self.prepared.exists() else [],
        }
        # Run as a file, so that a conda environment sees this package and nothing else of the host's.
        # -P keeps that file's folder off the import path.
        words = [
            python,
            "-P",
            PACKAGE / "workflow" / "steps" / "__main__.py",
            step,
            "--context",
            self.settings_file(context),
        ]
        return " ".join([*_ONE_THREAD, shlex.join(map(str, words))])

    def reading_size(self) -> sizing.Size:
        """Memory and time for prepare."""
        return sizing.for_reading(self._cohort_files)

    def writing_size(self) -> sizing.Size:
        """Memory and time for collect and report. Until prepare has run, those of a small cohort."""
        blocks = list(self._manifest["blocks"].values()) if self.prepared.exists() else []
        return sizing.for_writing(blocks, len(self.settings["analyses"]))

    def job(self, name: str) -> Job:
        """The job that a wildcard names."""
        # A cluster job reads the config again, and must not do other work under this name.
        if not self.prepared.exists() or name not in self._jobs:
            raise InputError(CHANGED_DURING_RUN)
        return self._jobs[name]

    def summaries(self) -> list[Path]:
        """Each analysis's summary, in the order of the settings."""
        return [self.space.analyses / jobs[-1].name / jobs[-1].file for jobs in self._chains]

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        return json.loads(self.prepared.read_bytes())

    @cached_property
    def _chains(self) -> list[tuple[Job, ...]]:
        return [self._chain(analysis) for analysis in self.settings["analyses"].values()]

    @cached_property
    def _jobs(self) -> dict[str, Job]:
        return {job.name: job for chain in self._chains for job in chain}

    def _chain(self, analysis: Mapping[str, Any]) -> tuple[Job, ...]:
        """An analysis's fit, validate and summarise jobs, then any one job that stands for all three."""
        blocks = [self._manifest["blocks"][name] for name in analysis["blocks"]]
        data = data_digests(self._manifest, analysis)
        if analysis.get("model") != "outcome":
            # The data's digests cover subjects and covariates, so naming an outcome refits nothing else.
            analysis = {key: value for key, value in analysis.items() if key != "design"}
        # Only the summary reads the rotation, so trying another refits nothing.
        fitting = {key: value for key, value in analysis.items() if key != "rotation"}
        tuning = {**fitting, "validation": {key: analysis["validation"][key] for key in _TUNING_EFFORT}}
        # Schedulers put wildcards in file patterns of their own, where % and / have meanings.
        label = re.sub(r"[^A-Za-z0-9]+", "-", analysis["id"])[:60].strip("-")
        fit = f"{label}.{digest(tuning, data, self._code['fit'])}"
        validate = f"{label}.{digest(fit, fitting, self._code['validate'])}"
        summarise = f"{label}.{digest(validate, analysis, self._code['summarise'])}"

        tuning_seconds, validation_seconds = (sizing.seconds(fits, blocks) for fits in count_fits(analysis))
        shards = self.settings["jobs"]["shards"]
        shards = sizing.shards(validation_seconds) if shards == "auto" else shards
        fitted = self.space.analyses / fit / "fit"
        parts = tuple(
            self.space.analyses / validate / f"part-{shard + 1}-of-{shards}" for shard in range(shards)
        )
        # The longest task, an outer fold, tunes from scratch and cannot be split.
        shard_seconds = validation_seconds / shards + tuning_seconds
        # The job with the most work still behind it goes first, so that all cores stay busy to the end.
        ahead = round(10 * shard_seconds) + 1
        chain = (
            Job(fit, tuning, sizing.for_fitting(blocks, tuning_seconds), fitted, 2 * ahead),
            Job(validate, fitting, sizing.for_fitting(blocks, shard_seconds), fitted, ahead),
            Job(summarise, analysis, sizing.for_fitting(blocks, tuning_seconds), fitted, 0, parts),
        )
        if shards > 1:
            return chain
        steps = {"fit": tuning, "validate": fitting, "summarise": analysis}
        whole = {"id": analysis["id"], **steps, "fitted": str(fitted), "part": str(parts[0])}
        name = f"{label}.{digest(summarise, self._code['analyse'])}"
        size = sizing.for_fitting(blocks, shard_seconds + tuning_seconds)
        return (*chain, Job(name, whole, size, fitted, ahead, parts, "analysis"))
