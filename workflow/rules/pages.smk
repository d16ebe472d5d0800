# What writeup.smk asks of the study.
import snakemake

from wzgrid.core.paths import ROOT
from wzgrid.study.targets import State, state
from wzgrid.writeup.advice import repeated_options


def advised_options(wildcards, resources):
    """It takes `resources`, so that another spelling of the same run redoes nothing."""
    return repeated_options(sys.argv[1:])


def stems(tables):
    return [Path(path).stem for path in tables]


def pages(tables):
    return [f"{OUT}/pages/{name}.html" for name in stems(tables)]


def reported_as(path, form):
    name = Path(path).stem
    return report(
        path, f"../report/tables/{name}.rst", "6. Tables", labels=dict(table=name, form=form)
    )


def reported(paths, form):
    """Tables or their pages, marked for the report."""
    return [reported_as(path, form) for path in paths]


def pages_fingerprint(tables):
    captions = (ROOT / "workflow" / "report" / "tables" / f"{name}.rst" for name in stems(tables))
    return stage("wzgrid.writeup.pages", [path.read_text("utf-8") for path in captions])


def summary_fingerprint(wildcards):
    """With all that outdates a named target and no cell, since the summary must then drop it."""
    try:
        tension = target_fingerprint(STUDY, "tension")
    except WzgridError:
        tension = None
    settings = STUDY.model_prior, STUDY.config["priors"]
    others = (
        stage("wzgrid.analysis.false_alarms", STUDY.config["calibration"]),
        stage("wzgrid.analysis.sensitivity", STUDY.config["sensitivity"]),
    )
    return stage("wzgrid.writeup.summary", DETAILED, settings, tension, others)


def target_outputs(target):
    return [*target_tables(target), *figures(target), *pages(target_tables(target))]


def finished_targets(wildcards):
    """For the report, the named targets that are up to date. A run must not renew them unasked."""
    if workflow.execution_settings:
        return []
    current = (target for target in TARGETS if state(STUDY, target) == State.CURRENT)
    return [path for target in current for path in target_outputs(target) if Path(path).exists()]
