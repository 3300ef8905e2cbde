"""Snakemake as `sparsomics run` starts it."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr

from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import print_exception
from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

from sparsomics.workflow import progress
from sparsomics.workflow.kernels import cache_home
from sparsomics.workflow.steps.dispatch import QUIET


def launch(words: Sequence[str]) -> int:
    """Run Snakemake's command line in this process, with a progress display. Gives the exit status."""
    os.environ["XDG_CACHE_HOME"] = str(cache_home())  # Snakemake fails without a cache that it can write
    try:
        with redirect_stderr(io.StringIO()) as said:  # it names the profiles, or a wrong option
            parser, options = parse_args(list(words))
        if not (
            options.verbose or options.dryrun or options.touch or options.printshellcmds or options.logger
        ):
            LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_sparsomics", progress)
            options.logger, os.environ[QUIET] = ["sparsomics"], "1"
        options.verbose = False  # Snakemake's own is for debugging Snakemake
        return 0 if args_to_api(options, parser) else 1
    except SystemExit as stop:
        if "error:" in said.getvalue():
            print(said.getvalue().splitlines()[-1], file=sys.stderr)
        raise stop
    except Exception as error:
        print_exception(error)
        return 1
