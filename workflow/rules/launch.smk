# How cells and checks are started, and what is made sure of before any is.
import shlex
from dataclasses import replace
from subprocess import CalledProcessError

from snakemake.settings.types import DeploymentMethod

from wzgrid.driver.commands import mpi_command, plain_command
from wzgrid.driver.hooks import Hooks
from wzgrid.driver.run import define_job
from wzgrid.jobs.messages import Message
from wzgrid.study.cost import Cost

IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
NEW_PYTHON = plain_command("python" if IN_CONDA else sys.executable)
ON_NODE = workflow.remote_exec
TRAINS_FIRST = STUDY.emulator == STUDY.layout.emulator

define_job(NEW_PYTHON)
if workflow.is_main_process:
    Hooks(workflow, STUDIES).attach()
if ON_NODE:
    for limit in read_snapshot(STUDY.layout.snapshot).limits.items():
        workflow.register_resource(*limit)


def cell_spec(wildcards):
    try:
        return STUDIES[wildcards.side].spec(wildcards.model, wildcards.combination)
    except WzgridError as error:
        sys.exit(f"wzgrid: {error}")


def planned(spec):
    """An emulator that the run may train first counts through its rule, and not its contents."""
    return replace(spec, emulator=f"{OUT}/untrained") if TRAINS_FIRST else spec


def trained_emulator(wildcards):
    """Any other is in the fingerprint. Under CAMB, a new emulator must not rerun a cell."""
    fast = STUDIES[wildcards.side].theory == TheoryKind.EMULATOR
    return STUDY.emulator if fast and TRAINS_FIRST else []


def cost(wildcards):
    """`--resources tasks=N` is the most MPI ranks that a cell may have."""
    most = workflow.global_resources.get("tasks")
    return Cost(cell_spec(wildcards), (most and most.value) or 1)


def mpi_launcher(wildcards):
    """Only for a cell with several ranks, since the Slurm executor refuses `mpi` with one."""
    if cost(wildcards).ranks > 1:
        defaults = workflow.resource_settings.default_resources
        return (defaults and defaults.get("launcher").raw) or "mpirun"


def options(log, wildcards):
    return shlex.join([f"--log={log}", *(f"--{key}={value}" for key, value in wildcards.items())])


def is_last_try():
    return not ON_NODE or workflow.attempt > read_snapshot(STUDY.layout.snapshot).retries


# These two take `resources` or `threads`, so Snakemake reruns nothing when the command changes.
def sample_command(wildcards, resources):
    layout = STUDIES[wildcards.side].layout
    words = options(layout.cell_log(wildcards.model, wildcards.combination), wildcards)
    give_up = f"job cells:record_failure {words}"
    if not cost(wildcards).nested:
        command = f"job cells:{'sample_in_group' if ON_NODE else 'sample_cell'} {words}"
        # Status 1 is an error that would come again. After a kill, more memory may help.
        return f"{command} || ({'' if is_last_try() else 'test $? = 1 && '}{give_up})"
    ranks = resources.get("tasks", 1)
    launcher = f"{mpi_command(resources.mpi, ranks, ON_NODE)} " if ranks > 1 else ""
    command = f"{launcher}{NEW_PYTHON} polychord:sample --ranks {ranks} {words}"
    return f"{command} || {give_up}" if is_last_try() else command


def check_command(wildcards, threads):
    words = options(STUDIES[wildcards.side].layout.check_log(wildcards.model), wildcards)
    command = f"job checks:check_model --workers {threads} {words}"
    return f"{command} || job checks:record_failure {words}" if is_last_try() else command


def require_polychord():
    """Asked of the environment that the jobs will have."""
    planned = workflow.dag.needrun_jobs()
    jobs = [job for job in planned if job.rule is rules.sample.rule and cost(job.wildcards).nested]
    if not jobs:
        return
    log = Path(OUT, "polychord.log")
    log.unlink(missing_ok=True)
    try:
        shell(
            "{NEW_PYTHON} polychord:require --log {log:q} --ranks {ranks}",
            ranks=max(job.resources.get("tasks", 1) for job in jobs),
            conda_env=jobs[0].conda_env.address if IN_CONDA else None,
        )
    except CalledProcessError:
        sys.exit("\n".join(["wzgrid:", *Message.FAILURE.read(log), f"(details in {log})"]))


# This runs before any job is queued, and not in a dry run.
onstart:
    require_polychord()
