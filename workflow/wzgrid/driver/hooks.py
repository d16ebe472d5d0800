"""Where a study's run joins Snakemake's.

Snakemake's public hooks are too few: `onstart` comes after the plan is fixed and not at all when
it is empty, a module's hooks are ignored, and none can set the exit status. So this file, and no
other, wraps methods of Snakemake's `Workflow` and `DAG`.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from snakemake.exceptions import WorkflowError

from wzgrid.core.errors import WzgridError
from wzgrid.driver import outdated
from wzgrid.driver.ending import conclude
from wzgrid.driver.ledger import Ledger
from wzgrid.driver.lending import Lender
from wzgrid.driver.run import Run, claim
from wzgrid.driver.screen import Progress, snakemake_muted
from wzgrid.driver.staleness import Job, Staleness, is_our_rule
from wzgrid.jobs.messages import cause_of
from wzgrid.study.grid import Study


def _wrap(owner: Any, name: str, wrapper: Callable) -> None:
    """`wrapper` is called in the method's place, with the method as its first argument."""
    setattr(owner, name, partial(wrapper, getattr(owner, name)))


@contextmanager
def _without_ancient_edges(dag: Any, owns: Callable[[Job], bool]) -> Iterator[None]:
    """Snakemake neither examines nor runs a job whose `ancient` input is to be made again."""
    hidden = [
        (job, later, files)
        for job in filter(owns, dag.jobs)
        for later, files in dag.depending[job].items()
        if all(path.is_ancient for path in files)
    ]
    for job, later, _ in hidden:
        del dag.depending[job][later]
    yield
    for job, later, files in hidden:
        dag.depending[job][later] = files


@contextmanager
def _interruptions() -> Iterator[list[int]]:
    """Snakemake reports Ctrl-C as it does a failed job."""
    seen: list[int] = []

    def note(number: int, _frame: Any) -> None:
        seen.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield seen
        return
    signal.signal(signal.SIGINT, note)
    try:
        yield seen
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class Hooks:
    def __init__(self, workflow: Any, studies: dict[str, Study]) -> None:
        self._workflow, self._studies, self._local = workflow, studies, True
        self._run: Run | None = None
        self._held: ExitStack | None = None
        self._reporting = False

    def attach(self) -> None:
        _wrap(self._workflow, "_build_dag", self._build_dag)
        _wrap(self._workflow, "execute", self._execute)
        _wrap(self._workflow, "create_report", self._create_report)

    @property
    def _brief(self) -> bool:
        """Snakemake speaks for itself if asked to, on a cluster, and for others' rules."""
        workflow, output = self._workflow, self._workflow.output_settings
        asked = output.verbose or output.printshellcmds or output.quiet or output.debug_dag
        alone = all(is_our_rule(rule) for rule in workflow.rules if rule.output)
        return alone and not asked and self._local

    def _execute(self, execute: Callable, executor_plugin: Any, **settings: Any) -> None:
        kind = executor_plugin.common_settings
        if kind.dryrun_exec or kind.touch_exec:
            return execute(executor_plugin=executor_plugin, **settings)
        self._local, stopped = kind.local_exec, False
        if self._local:
            # It is meant for queues, and its timers wake the scheduler once more for each job.
            self._workflow.scheduling_settings.max_jobs_per_timespan = None
        try:
            with _interruptions() as interrupted, ExitStack() as self._held:
                errors = self._held.enter_context(snakemake_muted()) if self._brief else []
                try:
                    execute(executor_plugin=executor_plugin, **settings)
                except WorkflowError:
                    if not (self._run and self._run.worked):
                        raise
                    stopped = True
                if self._run:
                    self._run.end()
            if interrupted:
                raise KeyboardInterrupt
            return conclude(self._run, stopped, errors, self._brief)
        except KeyboardInterrupt:
            sys.exit("wzgrid: Interrupted. The same command goes on from here.")
        except (WzgridError, OSError) as error:
            sys.exit(f"wzgrid: {cause_of(error)}")

    def _create_report(self, create: Callable, *arguments: Any, **settings: Any) -> None:
        self._held, self._reporting = None, True
        create(*arguments, **settings)

    def _build_dag(self, build: Callable) -> None:
        dag, root = self._workflow.dag, self._studies[""].layout.root
        if self._held:
            self._held.enter_context(claim(root))
        staleness = Staleness(self._studies, dag, Ledger(root))

        async def update_needrun(update: Callable, create_inventory: bool = False) -> None:
            # Only the first call takes inventory. Later ones follow others' checkpoints.
            stale = await staleness.stale_jobs() if create_inventory else []
            with _without_ancient_edges(dag, staleness.owns):
                dag.forcefiles.update(p for job in stale for p in job.output if os.path.exists(p))
                await update(create_inventory)
                # What is missing is forced last, so that a dry run gives the plainer reason.
                if passed_over := [job for job in stale if not dag.needrun(job)]:
                    dag.forcefiles.update(path for job in passed_over for path in job.output)
                    await update()

        _wrap(dag, "update_needrun", update_needrun)
        build()
        if self._reporting and (stale := self._workflow.async_run(outdated.found(root, staleness))):
            needed = {path for job in dag.jobs for path in job.output}
            for path in sorted(stale & needed):
                sys.exit(f"wzgrid: {path} is out of date. Run the study before its report.")
        if self._held and any(map(staleness.owns, dag.jobs)):
            self._begin(Run(self._workflow, self._studies, staleness, self._held))

    def _begin(self, run: Run) -> None:
        def members(job: Job) -> Iterator[Job]:
            return filter(run.staleness.owns, job if job.is_group() else [job])

        def register_running(register: Callable, jobs: set[Job]) -> None:
            for member in (member for job in jobs for member in members(job)):
                run.started(member)
            register(jobs)
            run.lend_idle_cores()

        async def finish(tell: Callable, job: Job, **options: Any) -> Any:
            for member in members(job):
                await run.finished(member)
            answer = await tell(job, **options)
            run.lend_idle_cores()
            return answer

        run.begin()
        self._run = run
        lender = Lender(self._studies[""].layout.lent_cores)
        # A killed run may have left its offer.
        lender.close()
        if self._local:
            run.lender = lender
            run.held.callback(lender.close)
        if self._brief and run.planned:
            run.progress = Progress(run.planned)
            run.held.callback(run.progress.close)
        _wrap(self._workflow.dag, "register_running", register_running)
        _wrap(self._workflow.dag, "finish", finish)
