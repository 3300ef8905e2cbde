# The settings and the plan, checked before any job, and the helpers that rules share.

from snakemake.logging import logger as snakemake_logger
from snakemake.settings.types import DeploymentMethod

from sparsomics.config import load, source
from sparsomics.workflow import terminal
from sparsomics.workflow.fingerprints import CHECKSUMS
from sparsomics.workflow.plan import RunPlan

with terminal.plain_errors():
    # A module's config comes from the workflow that uses it, not from the command line.
    given = workflow.overwrite_configfiles if workflow.modifier.is_main_snakefile() else []
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    plan = RunPlan(load(*source.choose(config, given or [])), None if in_conda else sys.executable)

RESULTS = plan.space.results
LOGS = plan.space.logs
ANALYSES = plan.space.analyses
other_results = plan.other_results(deleting=any(word.startswith("--delete-a") for word in sys.argv))


def fits_are_forced():
    asked = workflow.dag_settings
    return asked.forceall or any("sparse_p" in name or "validate" in name for name in asked.forcerun)


if workflow.is_main_process and not workflow.output_settings.dryrun:
    snakemake_logger.addFilter(terminal.Attendant(plan, fits_are_forced))


def step(name, settings):
    """The start of a rule's command. `settings` may be a function of the wildcards.

    Snakemake does not track a param that takes `threads`, so moving Python reruns nothing.
    """
    return lambda wildcards, threads: plan.command(
        name, settings(wildcards) if callable(settings) else settings
    )


def of_job(field):
    """A function of the wildcards that gives a field of the plan's `Job`."""

    def get(wildcards):
        with terminal.plain_errors():
            return getattr(plan.job(wildcards.job), field)

    return get


def analysis_name(wildcards):
    return of_job("settings")(wildcards)["id"]


def memory(size):
    return lambda wildcards, attempt: size(wildcards).at_attempt(attempt).mem_mb


def minutes(size):
    return lambda wildcards, attempt: size(wildcards).at_attempt(attempt).minutes


def battery_records(*sizes):
    digests = {size: plan.fingerprint(BATTERY[size], "report", draws=True) for size in sizes}
    return [RESULTS / "battery" / size / f"battery-{digest}.json" for size, digest in digests.items()]


def captioned(path, category, **labels):
    """An output for `snakemake --report`, with the caption that is named after its file."""
    caption = f"../report/{path.stem}.rst"
    return report(str(path), caption=caption, category=category, labels=labels | {"file": path.name})
