"""The `sparsomics` command."""

import argparse
import logging
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from sparsomics import __version__
from sparsomics.config.second_cohort import second_cohort
from sparsomics.config.source import YAML_SUFFIXES, read
from sparsomics.errors import InputError
from sparsomics.home import ROOT
from sparsomics.workflow.terminal import plain_errors

_CORE_OPTIONS = ("-c", "--cores", "-j", "--jobs", "--profile")


def main(argv: Sequence[str] | None = None) -> None:
    """Run one subcommand."""
    parser = argparse.ArgumentParser(
        "sparsomics", description="Sparse PLS and sparse PCA for multi-omics cohorts, validated by default."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_init(commands)
    _add_run(commands)
    _add_project(commands)
    options, rest = parser.parse_known_args(argv)
    if rest and options.action is not _run:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    options.rest = rest
    os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")  # some file systems have no locks
    try:
        with plain_errors():
            options.action(options)
    except KeyboardInterrupt:
        sys.exit(130)


def _add_init(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("init", help="inspect data files and write a config for them")
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="the blocks, and any sample sheet"
    )
    parser.add_argument("--samples", type=Path, metavar="FILE", help="the sample sheet")
    parser.add_argument("-o", "--output", type=Path, default=Path("config.yaml"), help="default: %(default)s")
    parser.set_defaults(action=_init)


def _init(options: argparse.Namespace) -> None:
    from sparsomics.cohort.starter import draft_config

    if options.output.exists():
        raise InputError(f"{options.output} exists. Remove it, or name another file with --output.")
    text = draft_config(options.files, options.samples)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(text, encoding="utf-8")
    print(f"Wrote {options.output}. Read it, then run: sparsomics run {shlex.quote(str(options.output))}")


def _add_project(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "project",
        help="apply saved models to a new cohort",
        description="Score a new cohort, predict its outcome, and test whether each component replicates.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a results folder, or one model.json")
    parser.add_argument(
        "blocks",
        nargs="+",
        metavar="NAME=FILE",
        help="the new blocks, named as in training; or a YAML file with `blocks` and `samples`",
    )
    parser.add_argument("--samples", metavar="FILE", help="the sample sheet, for any outcome and covariates")
    parser.add_argument("--subject", metavar="COLUMN", help="its subjects, if not named as in training")
    parser.add_argument("--force", action="store_true", help="predict even from data in other units")
    parser.add_argument("-o", "--output", type=Path, default=Path("projection"), help="default: %(default)s")
    parser.set_defaults(action=_project)


def _project(options: argparse.Namespace) -> None:
    from sparsomics.replication.project import describe, project_files

    logging.getLogger("sparsomics").addHandler(logging.StreamHandler())
    logging.getLogger("sparsomics").setLevel(logging.INFO)
    cohort = second_cohort(options.blocks)
    samples, subject = options.samples or cohort.get("samples"), options.subject or cohort.get("subject")
    found = project_files(options.model, cohort["blocks"], samples, subject, options.output, options.force)
    print(describe(found))
    print(f"Tables: {options.output.absolute()}")


def _add_run(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "run",
        help="analyse a cohort and write the report",
        usage="%(prog)s [CONFIG] [--verbose] [SNAKEMAKE OPTION ...]",
        description="Analyse the cohort in CONFIG, by default config.yaml, config/config.yaml or else the "
        "example. --verbose shows every job's messages. Other options go to Snakemake: for example "
        "--cores 4 (default: all), --dry-run, --config seed=1, or --profile slurm.",
        allow_abbrev=False,
    )
    parser.set_defaults(action=_run)


def snakemake_arguments(words: Sequence[str]) -> list[str]:
    """Snakemake's command line for the words after `sparsomics run`."""
    words, config = list(words), []
    if (position := _config_position(words)) is not None:
        read(Path(words[position]))  # for the line of a syntax error, which Snakemake does not give
        config = ["--configfile", words.pop(position)]
    for position, word in enumerate(words[1:], 1):
        shipped = ROOT / "profiles" / word
        if words[position - 1] == "--profile" and shipped.is_dir() and not Path(word).exists():
            words[position] = str(shipped)
    cores = [] if any(word.startswith(_CORE_OPTIONS) for word in words) else ["--cores", "all"]
    return [*config, *cores, "--snakefile", str(ROOT / "Snakefile"), *words]


def _config_position(words: Sequence[str]) -> int | None:
    """Snakemake would take a file among the words for a target, and find nothing to be done."""
    if words and Path(words[0]).suffix.lower() in (*YAML_SUFFIXES, ".json"):
        return 0
    if words and Path(words[0]).is_file():
        raise InputError(
            f"{words[0]} is not a .yaml config. `sparsomics init FILE...` writes one for your data."
        )
    for position, word in enumerate(words):
        if word.startswith("--configfile"):
            break
        is_yaml = Path(word).suffix.lower() in YAML_SUFFIXES
        if is_yaml and "=" not in word and "profile" not in words[position - 1]:
            return position
    return None


def _run(options: argparse.Namespace) -> None:
    from sparsomics.workflow.launch import launch

    sys.exit(launch(snakemake_arguments(options.rest)))
