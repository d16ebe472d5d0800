"""The job that sets a study's results beside DESI DR2's."""

from wzgrid.analysis.desi_comparison import desi_table
from wzgrid.analysis.tables import read_table, write_csv
from wzgrid.study.grid import Study


def compare(study: Study) -> None:
    table = desi_table(study, read_table(study, "evidences"), read_table(study, "parameters"))
    write_csv(study.layout.table("desi_comparison"), table, study)
