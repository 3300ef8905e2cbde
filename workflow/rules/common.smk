# The settings and the plan, checked before any job, and the helpers that rules share.

import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

# A checkout brings the library, so the host needs only Snakemake. Otherwise the installed one is used.
scripts = Path(str(workflow.current_basedir)).parents[1] / "scripts"
if scripts.is_dir():
    sys.path.insert(0, str(scripts))

from sparsomics.config import load, source
from sparsomics.workflow import terminal
from sparsomics.workflow.fingerprints import digest
from sparsomics.workflow.plan import RunPlan

with terminal.plain_errors():
    # A module's config comes from the workflow that uses it, not from the command line.
    given = workflow.overwrite_configfiles if workflow.modifier.is_main_snakefile() else []
    plan = RunPlan(load(*source.choose(config, given or [])))

RESULTS = plan.space.results
LOGS = plan.space.logs
ANALYSES = plan.space.analyses
fingerprint = plan.fingerprints.code
held_locks = []


def step(name):
    """The start of a rule's command.

    Snakemake does not track a param that takes `threads`, so moving Python reruns nothing.
    """
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    python = "python" if in_conda else sys.executable
    return lambda wildcards, threads: plan.command(name, python)


def job(wildcards):
    with terminal.plain_errors():
        return plan.job(wildcards.job)


def job_settings(wildcards):
    return plan.settings_file(job(wildcards).settings)


def job_size(wildcards):
    return job(wildcards).size


def memory(size):
    return lambda wildcards, attempt: size(wildcards).at_attempt(attempt).mem_mb


def minutes(size):
    return lambda wildcards, attempt: size(wildcards).at_attempt(attempt).minutes


def summaries(wildcards):
    checkpoints.prepare.get()
    return plan.summaries()


def battery_records(*sizes):
    code = fingerprint("workflow.steps.battery")
    return [RESULTS / "battery" / size / f"battery-{digest(BATTERY[size], code)}.json" for size in sizes]


def captioned(path, category, **labels):
    """An output for `snakemake --report`, with the caption that is named after its file."""
    caption = f"../report/{path.stem}.rst"
    return report(str(path), caption=caption, category=category, labels=labels | {"file": path.name})
