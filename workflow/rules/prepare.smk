# One job for all blocks, whose orientation is inferred from each other. It is a checkpoint because
# each analysis is named by its own blocks' prepared content, and sized by their shape.
# The user's files are no inputs: their content, not their date, is in the name of `made`.
checkpoint prepare:
    output:
        manifest=plan.manifest,
        made=plan.prepared,
    log:
        LOGS / "prepare.log",
    conda:
        "../../envs/prepare.yaml"
    resources:
        mem_mb=memory(lambda wildcards: plan.reading_size()),
        runtime=minutes(lambda wildcards: plan.reading_size()),
    params:
        step=step("prepare", plan.cohort_settings),
    message:
        "Reading the cohort"
    shell:
        "{params.step} --output {output.made:q} --log {log:q}"
