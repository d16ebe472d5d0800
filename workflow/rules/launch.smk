# How a cell is started, and what is made sure of before any is.
from functools import cache
from subprocess import CalledProcessError

from wzgrid.cost import Cost
from wzgrid.locks import lock

# So that PolyChord's progress reaches the log as it is made.
UNBUFFERED = "env GFORTRAN_UNBUFFERED_PRECONNECTED=y"
HELD_LOCKS = []


@cache
def cell_settings(side, model, combination):
    try:
        return STUDIES[side].cell_settings(model, combination)
    except WzgridError as error:
        sys.exit(f"wzgrid: {error}")


def cost(wildcards):
    """`--resources tasks=N` is the most MPI ranks that a cell may have."""
    most = workflow.global_resources.get("tasks").value or 1
    return Cost(cell_settings(*wildcards), most)


def sampled_emulator(wildcards):
    """Left out under CAMB, where a new emulator must not rerun a cell."""
    fast = cell_settings(*wildcards)["theory"] == "emulator"
    return cell_emulator(wildcards.model, wildcards.combination, wildcards.side) if fast else []


def mpi_launcher(wildcards):
    """Only for a cell with several ranks, since the Slurm executor refuses `mpi` with one."""
    if cost(wildcards).ranks > 1:
        defaults = workflow.resource_settings.default_resources
        return (defaults and defaults.get("launcher").raw) or "mpirun"


def sample_command(wildcards, resources):
    """It depends on `resources`, so Snakemake reruns nothing when the ranks change."""
    if not cost(wildcards).nested:
        return f"{JOB} sampling.run:sample_cell"
    ranks = resources.get("tasks", 1)
    launcher = f"{resources.mpi} -n {ranks} " if ranks > 1 else ""
    state = "{}/{side}polychord/{model}/{combination}".format(OUT, **wildcards)
    job = f"{UNBUFFERED} {JOB} nested.run:sample_cell"
    return f"{launcher}{job} --ranks {ranks} --state {state}"


def claim_study():
    HELD_LOCKS.append(lock(Path(OUT, "lock"), wait=False))
    if HELD_LOCKS[-1] is None:
        sys.exit(f"wzgrid: Another run is at work on {OUT}. Wait for it, or change `study`.")


def require_polychord():
    """Asked of the environment that the jobs will have."""
    planned = workflow.dag.needrun_jobs()
    jobs = [job for job in planned if job.rule is rules.sample.rule and cost(job.wildcards).nested]
    if not jobs:
        return
    try:
        shell(
            "job nested.installation:require_polychord --log {log:q} --ranks {ranks}",
            log=f"{OUT}/polychord.log",
            ranks=max(job.resources.get("tasks", 1) for job in jobs),
            conda_env=jobs[0].conda_env.address if IN_CONDA else None,
        )
    except CalledProcessError:
        sys.exit(1)


# This runs before any job is queued, and not in a dry run.
onstart:
    claim_study()
    require_polychord()
