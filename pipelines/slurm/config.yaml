# Snakemake profile for Slurm. It needs `pip install snakemake snakemake-executor-plugin-slurm`.
#   snakemake -s pipelines/Snakefile --profile pipelines/slurm --config study=mine.toml
executor: slurm
jobs: 100
# A shared file system may show a finished job's files late.
latency-wait: 60

default-resources:
  runtime: 120 # minutes
  # slurm_account: my-project
  # slurm_partition: compute

# The rules are simulate, grid, merge, likelihood, statistics, convergence, solve, search, trace, explore
# and report.
set-threads:
  merge: 1
  trace: 1
set-resources:
  simulate:
    runtime: 1440 # a simulation that is cut off resumes from its checkpoint

# On a cluster without accounting, finished jobs go unnoticed unless you set this.
# slurm-status-command: squeue
