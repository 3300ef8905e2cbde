# snakemake --profile profiles/slurm
# Name a partition or account with: --default-resources slurm_partition=NAME slurm_account=NAME
__use_yte__: true
__definitions__:
  - from subprocess import getoutput
executor: slurm
jobs: 200
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
# squeue can forget a finished job between two checks, which then seems to run for ever.
# sacct never does, but hangs on a cluster without accounting.
slurm-status-command: ?"sacct" if "accounting_storage/slurmdbd" in getoutput("scontrol show config") else "squeue"
slurm-init-seconds-before-status-checks: 10
