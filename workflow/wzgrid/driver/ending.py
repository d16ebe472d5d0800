"""A run's last lines and its exit status."""

import sys
from pathlib import Path

from wzgrid.driver import outdated
from wzgrid.driver.run import Run
from wzgrid.driver.screen import say, show_failures

_NOTHING = "Nothing to be done (all requested files are present and up to date)."


def _show_findings(run: Run) -> None:
    # Late, since planning a study must not import pandas.
    from wzgrid.writeup.headlines import failures, screen_findings

    study = run.studies[""]
    if not run.workflow.output_settings.quiet:
        say("\n".join(["", *screen_findings(study)]))
    summary, evidences = Path(run.root, "summary.md"), study.layout.table("evidences")
    say(f"The findings are in {summary if summary.exists() else evidences}")
    # Only the table knows of an error in ln B that is above `precision`.
    if not run.failures and (causes := failures(study)):
        run.failures[evidences] = causes


def conclude(run: Run | None, stopped: bool, errors: list[str], brief: bool) -> None:
    """The findings, then any failure. `errors` are those that Snakemake was kept from showing."""
    if brief and not (run and run.worked):
        say(_NOTHING)
    if run is None:
        return
    if run.earlier_results:
        say(f"The results of the earlier release are kept whole in {run.earlier_results}/.")
    if run.moved:
        say(f"Tables and figures that no longer hold are now in {run.root}/{outdated.FOLDER}/.")
    if run.has_made(run.studies[""].layout.table("evidences")):
        _show_findings(run)
    if stopped and not run.stop_explained:
        logs = run.workflow.logger_manager.get_logfile()
        cause = errors[0].splitlines() if errors else ["The run did not finish."]
        run.failures = {logs[0] if logs else run.root: cause} | run.failures
    if run.failures:
        show_failures(run.failures)
        sys.exit(1)
