"""The job that sets PolyChord's cells beside the importance sampler's."""

from wzgrid.analysis.crosscheck import crosscheck_table, headline
from wzgrid.analysis.tables import data_origin, write_csv
from wzgrid.study.grid import Study


def tabulate(study: Study) -> str:
    table, path = crosscheck_table(study), study.layout.table("crosscheck")
    table["data"] = [data_origin(study, combination) for combination in table["combination"]]
    write_csv(path, table)
    return f"{headline(table)} See {path}"
