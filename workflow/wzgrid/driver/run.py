"""One run of a study: what is made sure of before any job, after each, and at the end."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from snakemake.shell import shell

from wzgrid.core.errors import WzgridError
from wzgrid.core.files import copy_file
from wzgrid.core.locks import lock
from wzgrid.driver import outdated
from wzgrid.driver.commands import forking_command
from wzgrid.driver.ledger import LACKING, UNFINISHED
from wzgrid.driver.lending import Lender
from wzgrid.driver.screen import Notes, Progress
from wzgrid.driver.staleness import Job, Staleness
from wzgrid.jobs.messages import Message
from wzgrid.jobs.snapshot import write_snapshot
from wzgrid.study.grid import Study

_JOB_LIMITS = ("tasks", "lanes")


def define_job(command: str) -> None:
    """Rules call this shell function, so that a moved checkout or environment reruns nothing."""
    # Snakemake fills in the braces from this function's names.
    shell.prefix('set -euo pipefail; job() {{ {command} "$@"; }}; ')


def claim(root: str) -> IO[str]:
    if (held := lock(Path(root, "lock"), wait=False)) is None:
        raise WzgridError(f"Another run is at work on {root}. Wait for it, or change `study`.")
    return held


@dataclass
class Run:
    workflow: Any
    studies: dict[str, Study]
    staleness: Staleness
    held: ExitStack
    """What lasts as long as the run."""
    progress: Progress | None = None
    lender: Lender | None = None
    failures: dict[str, list[str]] = field(default_factory=dict)
    """The causes, by log."""
    moved: set[str] = field(default_factory=set)
    earlier_results: Path | None = None
    worked: bool = False
    stop_explained: bool = False
    """Whether the log of a job that did not finish says why."""
    _notes: Notes = field(default_factory=Notes)
    _unfinished: dict[Job, None] = field(default_factory=dict)
    _lacking: set[Job] = field(default_factory=set)
    """Jobs that failed, or made do without one that did. The next run does them again."""

    @property
    def root(self) -> str:
        return self.studies[""].layout.root

    @property
    def planned(self) -> list[Job]:
        return list(filter(self.staleness.owns, self.workflow.dag.needrun_jobs()))

    def has_made(self, path: str) -> bool:
        """Whether the run needed the file, and made it or found it current."""
        dag = self.workflow.dag
        makers = (job for job in dag.jobs if path in job.output)
        return any(dag.finished(job) or not dag.needrun(job) for job in makers)

    def begin(self) -> None:
        self.earlier_results = outdated.keep_earlier_release(self.studies[""].layout)
        given = {name: self.workflow.global_resources.get(name) for name in _JOB_LIMITS}
        write_snapshot(
            self.studies[""],
            retries=self.workflow.execution_settings.retries,
            limits={name: limit.value for name, limit in given.items() if limit and limit.value},
        )
        self.moved = self.workflow.async_run(outdated.move_aside(self.root, self.staleness))
        self.workflow.iocache.clear()
        self.staleness.ledger.compact()
        if self.planned and not self.workflow.deployment_settings.deployment_method:
            define_job(self.held.enter_context(forking_command()))

    def started(self, job: Job) -> None:
        self.staleness.ledger.record(job.output, UNFINISHED)
        self._unfinished[job], self.worked = None, True
        if self.lender and self.staleness.is_check(job):
            self.lender.borrowers.append(str(job.output[0]))
        if self.progress:
            self.progress.started(job)

    def lend_idle_cores(self) -> None:
        if self.lender:
            waiting = any(True for _ in self.workflow.dag.ready_jobs)
            self.lender.offer(0 if waiting else self.workflow.scheduler.resources["_cores"])

    async def finished(self, job: Job) -> None:
        self._unfinished.pop(job, None)
        for log in job.log[:1]:
            self._notes.show(Message.NOTE.read(log), log)
        if self._read_failure(job) or self._lacking & self.workflow.dag.dependencies[job].keys():
            self._lacking.add(job)
        stamp = await self.staleness.stamp(job)
        self.staleness.ledger.record(job.output, stamp + LACKING * (job in self._lacking))
        if self.lender and self.staleness.is_check(job):
            self.lender.borrowers.remove(job.output[0])
        for path in self.moved.intersection(job.output):
            self.moved.remove(path)
            outdated.discard(self.root, path)
        if cell := self.staleness.cell_of(job):
            Path(cell[0].layout.raw_cell(*cell[1:])).unlink(missing_ok=True)
        if self.progress:
            self.progress.finished(job)

    def _read_failure(self, job: Job) -> bool:
        causes = {str(log): Message.FAILURE.read(log) for log in job.log}
        self.failures |= {log: lines for log, lines in causes.items() if lines}
        return any(causes.values())

    def end(self) -> None:
        for job in self._unfinished:
            self.stop_explained |= self._read_failure(job)
            # Snakemake has deleted what a cancelled group had finished.
            if (cell := self.staleness.cell_of(job)) and not Path(job.output[0]).exists():
                with suppress(FileNotFoundError):
                    copy_file(cell[0].layout.raw_cell(*cell[1:]), job.output[0])
        # A failure stands in for its cell in tables, but is not what was asked for by name.
        for job in filter(self.staleness.cell_of, self._lacking):
            if job.output[0] in self.workflow.dag.targetfiles:
                Path(job.output[0]).unlink()
