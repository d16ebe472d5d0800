# How a cell is started, and what is made sure of before any is.
from subprocess import CalledProcessError

from wzgrid.core.locks import lock
from wzgrid.jobs.snapshot import write_snapshot
from wzgrid.study.cost import Cost

# So that PolyChord's progress reaches the log as it is made.
UNBUFFERED = "env GFORTRAN_UNBUFFERED_PRECONNECTED=y"
HELD_LOCKS = []


def cell_spec(wildcards):
    try:
        return STUDIES[wildcards.side].spec(wildcards.model, wildcards.combination)
    except WzgridError as error:
        sys.exit(f"wzgrid: {error}")


def cost(wildcards):
    """`--resources tasks=N` is the most MPI ranks that a cell may have."""
    return Cost(cell_spec(wildcards), workflow.global_resources.get("tasks").value or 1)


def sampled_emulator(wildcards):
    """Left out under CAMB, where a new emulator must not rerun a cell."""
    study = STUDIES[wildcards.side]
    return study.emulator if study.theory == TheoryKind.EMULATOR else []


def mpi_launcher(wildcards):
    """Only for a cell with several ranks, since the Slurm executor refuses `mpi` with one."""
    if cost(wildcards).ranks > 1:
        defaults = workflow.resource_settings.default_resources
        return (defaults and defaults.get("launcher").raw) or "mpirun"


def sample_command(wildcards, resources):
    """It depends on `resources`, so Snakemake reruns nothing when the ranks change."""
    if not cost(wildcards).nested:
        return "job cells:sample_cell"
    ranks = resources.get("tasks", 1)
    launcher = f"{resources.mpi} -n {ranks} " if ranks > 1 else ""
    return f"{launcher}{UNBUFFERED} {JOB} polychord:sample --ranks {ranks}"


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
            "job polychord:require --log {log:q} --ranks {ranks}",
            log=f"{OUT}/polychord.log",
            ranks=max(job.resources.get("tasks", 1) for job in jobs),
            conda_env=jobs[0].conda_env.address if IN_CONDA else None,
        )
    except CalledProcessError:
        sys.exit(1)


# This runs before any job is queued, and not in a dry run.
onstart:
    claim_study()
    write_snapshot(STUDY)
    require_polychord()
