"""The jobs that tabulate a study's evidences and parameters."""

from wzgrid.analysis.evidence import evidence_table
from wzgrid.analysis.tables import write_csv
from wzgrid.study.grid import Study


def tabulate_evidences(study: Study) -> None:
    write_csv(study.layout.table("evidences"), evidence_table(study), study)
