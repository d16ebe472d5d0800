from wzgrid.side_studies import CROSSCHECK_FAST, CROSSCHECK_NESTED, crosscheck_cells

# A study that PolyChord samples already has the slow half of each pair.
NESTED_SIDE = CROSSCHECK_NESTED if CROSSCHECK_NESTED in STUDIES else ""
FAST_CELLS, NESTED_CELLS = (
    [CELL.format(side=side, model=m, combination=c) for m, c in crosscheck_cells(STUDY)]
    for side in (CROSSCHECK_FAST, NESTED_SIDE)
)


rule crosscheck:
    input:
        fast=FAST_CELLS,
        nested=NESTED_CELLS,
        checks=lambda w: checks(CROSSCHECK_FAST),
    output:
        table=table("crosscheck"),
    log:
        f"{OUT}/logs/crosscheck.log",
    localrule: True
    conda:
        ENV
    params:
        settings=lambda w: settings(CROSSCHECK_FAST),
    shell:
        "job analysis.crosscheck:crosscheck --log {log:q} --settings {params.settings:q}"
        " --fast {input.fast:q} --nested {input.nested:q} --checks {input.checks:q}"
        " --table {output.table:q}"
