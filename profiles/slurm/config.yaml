# snakemake --profile profiles/slurm
# Name a partition or account with: --default-resources slurm_partition=NAME slurm_account=NAME
executor: slurm
jobs: 200
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
# squeue works with or without accounting; the plugin's default, sacct, hangs without it.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
