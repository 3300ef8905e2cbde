# snakemake --profile profiles/generic
# For any scheduler that can submit a script, list a job and cancel it. The three commands here are
# PBS's. Copy the folder and edit them, or override them on the command line.
executor: cluster-generic
# Must print the job's id.
cluster-generic-submit-cmd: >-
  qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
# A job that has left the queue (35: finished, 153: unknown) counts as done. If it was killed, Snakemake
# misses its output and retries it. Without qstat (127) the run stops. After any other failure, such as
# a busy server, Snakemake asks again later.
cluster-generic-status-cmd: >-
  sh -c 'qstat "$0" >/dev/null 2>&1; case $? in 35|153) echo success;; 127) exit 1;; *) echo running;; esac'
cluster-generic-cancel-cmd: qdel
jobs: 200
# Each retry doubles a job's memory and time.
retries: 2
latency-wait: 60
