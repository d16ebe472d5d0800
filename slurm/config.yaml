# snakemake --profile slurm. docs/clusters.md explains it. No key here changes a result.
default-resources:
  # Your account and partition go here. Without them, the cluster's defaults apply.
  # slurm_account: my_account
  # slurm_partition: my_partition
  launcher: srun # starts MPI ranks; some sites need "srun --mpi=pmix" or mpirun
  runtime: 30 * attempt
  mem_mb: 2000 * attempt
  disk_mb: 1000

resources:
  tasks: 32 # the most MPI ranks for one PolyChord cell
  lanes: 1 # fast cells that run side by side in one Slurm job
set-resource-scopes:
  tasks: local
  lanes: local
group-components:
  cells: 16 # fast cells in one Slurm job

# `sample` sizes itself from its settings, in workflow/wzgrid/study/cost.py.
set-resources:
  read_data:
    # A covariance in text takes several times its size to parse and factorise.
    mem_mb: (1000 + 6 * input.size_mb) * attempt
  check:
    runtime: 60 * attempt
  reconstruct:
    runtime: 60 * attempt
    mem_mb: 4000 * attempt
  train_emulator:
    runtime: 60 * attempt
    mem_mb: (2000 + 600 * threads) * attempt

executor: slurm
jobs: 100
local-cores: 2
retries: 3
keep-going: true
latency-wait: 60
# Works without an accounting database. If the cluster's MinJobAge is under 300 s, use sacct.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
seconds-between-status-checks: 10
