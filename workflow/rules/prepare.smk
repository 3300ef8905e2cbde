# One job for all blocks, whose orientation is inferred from each other. It is a checkpoint because
# each analysis is named by its own blocks' prepared content, and sized by their shape.
checkpoint prepare:
    output:
        plan.prepared,
    log:
        LOGS / "prepare.log",
    conda:
        "../../envs/prepare.yaml"
    resources:
        mem_mb=memory(lambda wildcards: plan.reading_size()),
        runtime=minutes(lambda wildcards: plan.reading_size()),
    params:
        step=step("prepare"),
        settings=plan.settings_file(plan.cohort_settings),
    message:
        "Reading the cohort"
    shell:
        "{params.step} --settings {params.settings:q} --log {log:q}"
