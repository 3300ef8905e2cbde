# The wildcard `job` ends in a digest of the job's settings, data, code and environment, so an output
# that exists is current. The cohort is `ancient`, or a change to one block would refit them all.


# Tunes the sparsity by cross-validation, then fits all samples from many starts.
rule sparse_pls:
    input:
        ancient(plan.manifest),
    output:
        ANALYSES / "{job}" / "sparse_pls",
    log:
        LOGS / "sparse_pls" / "{job}.log",
    priority: of_job("priority")
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=memory(of_job("size")),
        runtime=minutes(of_job("size")),
    params:
        step=step("fit", of_job("settings")),
        analysis=analysis_name,
    message:
        "Tuning and fitting {params.analysis}"
    shell:
        "{params.step} --output {output:q} --log {log:q}"


use rule sparse_pls as sparse_pca with:
    output:
        ANALYSES / "{job}" / "sparse_pca",
    log:
        LOGS / "sparse_pca" / "{job}.log",


# A large analysis shares its permutations, outer folds and half-samples among several jobs.
rule validate_shard:
    input:
        fit=of_job("fit"),
    output:
        ANALYSES / "{job}" / "part-{shard}-of-{shards}",
    log:
        LOGS / "validate" / "{job}.{shard}-of-{shards}.log",
    priority: of_job("priority")
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=memory(of_job("size")),
        runtime=minutes(of_job("size")),
    params:
        step=step("validate", of_job("settings")),
        analysis=analysis_name,
    message:
        "Validating {params.analysis}, shard {wildcards.shard} of {wildcards.shards}"
    shell:
        "{params.step} --fit {input.fit:q} --shard $(({wildcards.shard} - 1)) --shards {wildcards.shards}"
        " --output {output:q} --log {log:q}"


# Held-out strength, tests, stability and sensitivity, from the shards. A small analysis needs none.
rule validate:
    input:
        fit=of_job("fit"),
        parts=of_job("parts"),
    output:
        ANALYSES / "{job}" / "summary",
    log:
        LOGS / "validate" / "{job}.log",
    priority: of_job("priority")
    conda:
        "../../envs/fit.yaml"
    resources:
        mem_mb=memory(of_job("size")),
        runtime=minutes(of_job("size")),
    params:
        step=step("summarise", of_job("settings")),
        analysis=analysis_name,
    message:
        "Validating {params.analysis}"
    shell:
        "{params.step} --fit {input.fit:q} --parts {input.parts:q} --output {output:q} --log {log:q}"
