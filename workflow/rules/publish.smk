# The tables and the report are finished out of sight. Only then do `report` or `collect` replace the
# earlier results, in a moment, so a run that fails leaves those whole.


# Adjusts the p-values across analyses and gives the verdicts.
rule collect_tables:
    input:
        cohort=plan.prepared,
        summaries=lambda wildcards: plan.summaries(),
    output:
        temp(directory(plan.staged_tables)),
    log:
        LOGS / "collect.log",
    conda:
        "../../envs/report.yaml"
    resources:
        mem_mb=memory(lambda wildcards: plan.writing_size()),
        runtime=minutes(lambda wildcards: plan.writing_size()),
    params:
        step=step("collect", plan.settings),
    message:
        "Writing the tables"
    shell:
        "{params.step} --summaries {input.summaries:q} --output {output:q} --log {log:q}"


rule draw_report:
    input:
        plan.staged_tables,
    output:
        temp(directory(plan.staged_report)),
    log:
        LOGS / "report.log",
    conda:
        "../../envs/report.yaml"
    threads: 4
    resources:
        mem_mb=memory(lambda wildcards: plan.writing_size()),
        runtime=minutes(lambda wildcards: plan.writing_size()),
    params:
        step=step("report", {"report": plan.settings["report"]}),
    message:
        "Drawing the report"
    shell:
        "{params.step} --results {input:q} --threads {threads} --output {output:q} --log {log:q}"


# A result that is asked for by its file name exists even when it is outdated. The checksums, which every
# run writes anew, then make it older than an input.
rule report:
    input:
        ancient(CHECKSUMS) if plan.reported.exists() else CHECKSUMS,
        tables=plan.staged_tables,
        page=plan.staged_report,
    output:
        plan.reported,
        captioned(plan.report, "Report"),
        captioned(plan.space.record, "Provenance"),
        [captioned(path, "Tables", analysis=name) for path, name in plan.tables.items()],
        other_results,
    log:
        LOGS / "publish.log",
    localrule: True
    conda:
        "../../envs/fit.yaml"
    params:
        step=step("publish", {}),
    message:
        "Putting the results in place"
    shell:
        "{params.step} --tables {input.tables:q} --report {input.page:q} --log {log:q}"


# A target for the tables without the report.
rule collect:
    input:
        tables=plan.staged_tables,
    output:
        plan.collected,
    log:
        LOGS / "publish.log",
    localrule: True
    conda:
        "../../envs/fit.yaml"
    params:
        step=step("publish", {}),
    message:
        "Putting the tables in place"
    shell:
        "{params.step} --tables {input.tables:q} --log {log:q}"
