# The wildcard `job` ends in a digest of the job's settings, data and code, so an output that exists
# is current. These rules do not list the prepared cohort as an input: a change to one block would
# then refit them all.


# An analysis that needs only one shard is one job. A larger one goes through the three rules below.
rule analyse:
    output:
        ANALYSES / "{job}" / "analysis",
    log:
        LOGS / "analyse" / "{job}.log",
    priority: lambda wildcards: job(wildcards).priority
    conda:
        "../../envs/report.yaml"
    resources:
        mem_mb=memory(job_size),
        runtime=minutes(job_size),
    params:
        step=step("analyse"),
        settings=job_settings,
    message:
        "Tuning, fitting and validating {wildcards.job}"
    shell:
        "{params.step} --settings {params.settings:q} --output {output:q} --log {log:q}"


rule fit:
    output:
        ANALYSES / "{job}" / "fit",
    log:
        LOGS / "fit" / "{job}.log",
    priority: lambda wildcards: job(wildcards).priority
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=memory(job_size),
        runtime=minutes(job_size),
    params:
        step=step("fit"),
        settings=job_settings,
    message:
        "Tuning and fitting {wildcards.job}"
    shell:
        "{params.step} --settings {params.settings:q} --output {output:q} --log {log:q}"


rule validate:
    input:
        fit=lambda wildcards: job(wildcards).fit,
    output:
        ANALYSES / "{job}" / "part-{shard}-of-{shards}",
    log:
        LOGS / "validate" / "{job}.{shard}-of-{shards}.log",
    priority: lambda wildcards: job(wildcards).priority
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=memory(job_size),
        runtime=minutes(job_size),
    params:
        step=step("validate"),
        settings=job_settings,
    message:
        "Validating {wildcards.job}, shard {wildcards.shard} of {wildcards.shards}"
    shell:
        "{params.step} --settings {params.settings:q} --fit {input.fit:q}"
        " --shard $(({wildcards.shard} - 1)) --shards {wildcards.shards} --output {output:q} --log {log:q}"


rule summarise:
    input:
        fit=lambda wildcards: job(wildcards).fit,
        parts=lambda wildcards: job(wildcards).parts,
    output:
        ANALYSES / "{job}" / "summary",
    log:
        LOGS / "summarise" / "{job}.log",
    conda:
        "../../envs/report.yaml"
    resources:
        mem_mb=memory(job_size),
        runtime=minutes(job_size),
    params:
        step=step("summarise"),
        settings=job_settings,
    message:
        "Summarising {wildcards.job}"
    shell:
        "{params.step} --settings {params.settings:q} --fit {input.fit:q}"
        " --parts {input.parts:q} --output {output:q} --log {log:q}"
