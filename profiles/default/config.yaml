# Snakemake applies this on top of any --profile, so it must not set cores or resources.

# After a crash the next plain run finishes the work. Snakemake's own lock would outlive the crash,
# so the workflow takes one that the system drops with the process.
rerun-incomplete: true
nolock: true

# The jobs are single-threaded, so solving a linear program to choose among them only costs time.
scheduler: greedy
quiet: [host, reason]
