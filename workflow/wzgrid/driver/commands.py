"""The shell commands that start a job."""

import os
import shlex
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wzgrid.core.paths import PACKAGE

_ENVIRONMENT = {
    # Sums must not depend on the number of cores, and MPI ranks want one thread each.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # Otherwise glibc maps and unmaps every batch's arrays, which costs a tenth of a cell's time.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    # Otherwise cobaya starts MPI in every job that imports it. PolyChord's ranks turn it back on.
    "COBAYA_NOMPI": "1",
    # So that PolyChord's progress reaches the log as it is made.
    "GFORTRAN_UNBUFFERED_PRECONNECTED": "y",
}
_ALLOCATION = "JOB_NODELIST|NODELIST|TASKS_PER_NODE|JOB_CPUS_PER_NODE|JOB_NUM_NODES|NNODES"
"""The SLURM_ variables from which Open MPI, MPICH and Intel MPI learn where ranks may run."""


def plain_command(python: str) -> str:
    """A new interpreter for the job."""
    settings = [f"{name}={value}" for name, value in _ENVIRONMENT.items()]
    return shlex.join(["env", *settings, python, "-P", str(PACKAGE / "jobs" / "main.py")])


def mpi_command(launcher: str, ranks: int, in_slurm: bool) -> str:
    """Snakemake's Slurm plugin hides the allocation from all but srun, so srun is asked for it."""
    command = f"{launcher} -n {ranks}"
    if not in_slurm or Path(launcher.split()[0]).name == "srun":
        return command
    return f"env $(srun --mpi=none -n {ranks} env | grep -E '^SLURM_({_ALLOCATION})=') {command}"


@contextmanager
def forking_command() -> Iterator[str]:
    """A command that takes the words of `plain_command`, and serves until the block ends."""
    with TemporaryDirectory(prefix="wzgrid") as folder:
        with socket.socket(socket.AF_UNIX) as listener:
            # A socket's path may have only about 100 bytes.
            with chdir(folder):
                listener.bind("jobs")
            listener.listen(socket.SOMAXCONN)
            server = subprocess.Popen(
                [sys.executable, "-P", PACKAGE / "driver" / "server.py", str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                env=os.environ | _ENVIRONMENT,
            )
        with server:
            client = str(PACKAGE / "driver" / "client.py")
            yield shlex.join([sys.executable, "-I", "-S", client, f"{folder}/jobs"])
