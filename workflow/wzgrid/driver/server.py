"""Fork each local job from one process, so that a run imports each library once.

The server belongs to one run: it listens in a folder that only the user can enter, and it ends,
with its jobs, when its standard input closes, as it does when Snakemake ends or is killed.
"""

import gc
import os
import select
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

if __name__ == "__main__":
    # Ctrl-C ends Snakemake, and that ends this.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Snakemake may have found the package by the Snakefile's path alone.
    sys.path.append(str(Path(__file__).resolve().parents[2]))

from wzgrid.inference.verdict import check_fingerprint
from wzgrid.jobs.main import Call
from wzgrid.study.grid import Study


def _work_out(study: Study) -> None:
    """What nearly every job needs. Cells' own fingerprints wait, as an emulator may be trained."""
    specs = [study.spec(*cell) for cell in study.cells]
    for likelihood in (likelihood for spec in specs for likelihood in spec.likelihoods):
        _ = likelihood.fingerprint
    check_fingerprint(replace(specs[0]))


def _prepare(call: Call) -> None:
    # The job will meet the same error, and put it in its log.
    with suppress(Exception):
        module, study = call.module(), call.study()
        _work_out(study)
        if hasattr(module, "warm_up"):
            module.warm_up(study)
    # Or each child's collector would touch, and so copy, every page.
    gc.freeze()


def _run_and_exit(call: Call, client: socket.socket) -> NoReturn:
    """The client takes silence, as after a crash, for a failure."""
    try:
        # An exception, unlike a signal, lets a job end its own workers.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        status = call.run()
        sys.stdout.flush()
        client.sendall(str(status).encode())
        client.shutdown(socket.SHUT_RDWR)
    finally:
        os._exit(0)


def serve(listener: socket.socket) -> None:
    jobs: set[int] = set()
    prepared = set()
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as client, client.makefile("rb") as request:
            try:
                call = Call.parse(os.fsdecode(request.read()).split("\0"))
            except SystemExit:
                continue
            if (key := (call.target, call.side)) not in prepared:
                _prepare(call)
                prepared.add(key)
            if not (job := os.fork()):
                listener.close()
                _run_and_exit(call, client)
        jobs = {job for job in jobs | {job} if not os.waitpid(job, os.WNOHANG)[0]}
    for job in jobs:
        os.kill(job, signal.SIGTERM)
    for job in jobs:
        os.waitpid(job, 0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
    # Tearing down numpy, pandas and matplotlib would only keep the user waiting.
    os._exit(0)
