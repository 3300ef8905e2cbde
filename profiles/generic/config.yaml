# snakemake --profile profiles/generic
# For any scheduler with a command that submits a script and prints the job's id. The commands here
# are for PBS. Copy the folder and edit them, or override them on the command line.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
cluster-generic-cancel-cmd: qdel
jobs: 200
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
