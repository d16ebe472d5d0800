"""Which files no longer follow from the config, the data and the code.

Snakemake's own tests need its metadata and true file times, and pass over all that lies behind an
`ancient` input or a missing intermediate file. Here a job's stamp covers its `params.fingerprint`,
its job module and the stamps of its inputs, and a file is current if it was made under that stamp.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from snakemake.exceptions import MissingRuleException

from wzgrid.core.fingerprint import fingerprint, module_fingerprint
from wzgrid.core.paths import ROOT
from wzgrid.driver.ledger import LACKING, UNFINISHED, Ledger
from wzgrid.inference.results import holds_result
from wzgrid.study.grid import Study

Job = Any
"""One of Snakemake's, which has no types."""
_RULES = (ROOT / "workflow" / "rules").resolve()


def is_our_rule(rule: Any) -> bool:
    """A larger workflow may add rules of its own."""
    return Path(rule.snakefile).resolve().parent == _RULES


@dataclass
class Staleness:
    studies: dict[str, Study]
    dag: Any
    ledger: Ledger
    _makers: dict[str, Job | None] = field(default_factory=dict)
    _stamps: dict[Job, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._rules = set(filter(is_our_rule, self.dag.rules))
        self._root = f"{self.studies[''].layout.root}/"

    def owns(self, job: Job) -> bool:
        return job.rule in self._rules and any(path.startswith(self._root) for path in job.output)

    def cell_of(self, job: Job) -> tuple[Study, str, str] | None:
        """The side study, model and combination, if the job samples a cell."""
        wildcards = job.wildcards_dict
        if wildcards.keys() == {"side", "model", "combination"}:
            study = self.studies[wildcards["side"]]
            cell = wildcards["model"], wildcards["combination"]
            if job.output[0] == study.layout.cell(*cell):
                return study, *cell
        return None

    def is_check(self, job: Job) -> bool:
        wildcards = job.wildcards_dict
        if wildcards.keys() != {"side", "model"}:
            return False
        return job.output[0] == self.studies[wildcards["side"]].layout.check(wildcards["model"])

    async def stale_jobs(self) -> list[Job]:
        """Among this run's jobs, whether or not Snakemake means to run them."""
        jobs = list(filter(self.owns, self.dag.jobs))
        self._makers |= {path: job for job in jobs for path in job.output}
        return [job for job in jobs if not await self._is_current(job)]

    async def holds(self, path: str) -> bool:
        """Whether the file is current, even if this run has no need of it."""
        try:
            job = await self.maker(path)
            made_under = self.ledger.stamps.get(path, "").removesuffix(LACKING)
            return job is not None and made_under == await self.stamp(job)
        except (Exception, SystemExit):
            # Its rule refuses it under this config, as for a model that is gone.
            return False

    async def _is_current(self, job: Job) -> bool:
        stamp, stamps = await self.stamp(job), self.ledger.stamps
        if cell := self.cell_of(job):
            # A cell carries its own fingerprint, and so outlives a lost ledger. The ledger
            # catches one whose data file was edited between the plan and the job.
            (study, model, combination), path = cell, str(job.output[0])
            as_planned = stamps.get(path, UNFINISHED) in (stamp, UNFINISHED)
            return as_planned and holds_result(path, study.spec(model, combination))
        return all(stamps.get(path) == stamp and Path(path).exists() for path in job.output)

    async def maker(self, path: str) -> Job | None:
        if path not in self._makers:
            try:
                jobs = await self.dag.file2jobs(path) if path.startswith(self._root) else []
            except MissingRuleException:
                jobs = []
            self._makers[path] = next(filter(self.owns, jobs), None)
        return self._makers[path]

    async def stamp(self, job: Job) -> str:
        if job not in self._stamps:
            # An ancient input only says when a job may start.
            makers = [await self.maker(path) for path in job.input if not path.is_ancient]
            upstream = [await self.stamp(maker) for maker in makers if maker is not None]
            modules = re.findall(r"\bjob (\w+):", job.rule.shellcmd or "")
            code = [module_fingerprint(f"wzgrid.jobs.{module}") for module in modules]
            self._stamps[job] = fingerprint(job.params.get("fingerprint"), code, upstream)
        return self._stamps[job]
