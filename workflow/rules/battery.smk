# The recovery battery needs no cohort. Each size fills a folder, whose record is named by a digest
# of its settings and code, so a record that exists is current.

BATTERY = {
    f"{features}x{components}": dict(
        features=features, components=components, starts=starts, seed=plan.settings["seed"]
    )
    for features, components, starts in [(60, 6, 20), (500, 20, 10), (2000, 50, 6)]
}


rule battery:
    input:
        lambda wildcards: battery_records(*BATTERY),


rule battery_small:
    input:
        lambda wildcards: battery_records("60x6"),


rule battery_size:
    output:
        RESULTS / "battery" / "{size}" / "battery-{digest}.json",
    log:
        LOGS / "battery" / "{size}.{digest}.log",
    conda:
        "../../envs/report.yaml"
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("battery", lambda wildcards: BATTERY[wildcards.size]),
    message:
        "Running the recovery battery at {wildcards.size}"
    shell:
        "{params.step} --output {output:q} --log {log:q}"
