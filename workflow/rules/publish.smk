# Both steps write more files than are listed. They finish them in a staging folder, move them into
# place, and remove their own earlier files that are no longer current.


rule collect:
    input:
        summaries=summaries,
    output:
        [captioned(path, "Tables", analysis=name) for (name, _), path in plan.tables.items()],
        captioned(plan.record, "Provenance"),
        plan.mudata,
        plan.collected,
        plan.lost["collect"],
    log:
        LOGS / "collect.log",
    conda:
        "../../envs/report.yaml"
    resources:
        mem_mb=memory(lambda wildcards: plan.writing_size()),
        runtime=minutes(lambda wildcards: plan.writing_size()),
    params:
        step=step("collect"),
        settings=plan.settings_file(plan.settings),
    message:
        "Writing the tables"
    shell:
        "{params.step} --settings {params.settings:q} --summaries {input.summaries:q} --log {log:q}"


rule report:
    input:
        plan.collected,
        plan.record,
    output:
        html=captioned(plan.report, "Report"),
        stamp=plan.reported,
        lost=plan.lost["report"],
    log:
        LOGS / "report.log",
    conda:
        "../../envs/report.yaml"
    threads: 4
    resources:
        mem_mb=memory(lambda wildcards: plan.writing_size()),
        runtime=minutes(lambda wildcards: plan.writing_size()),
    params:
        step=step("report"),
        settings=plan.settings_file(plan.settings),
    message:
        "Drawing the report"
    shell:
        "{params.step} --settings {params.settings:q} --threads {threads}"
        " --output {output.html:q} --log {log:q}"
