from wzgrid.study.side_studies import CROSSCHECK_FAST, CROSSCHECK_NESTED, crosscheck_cells

# A study that PolyChord samples already has the slow half of each pair.
CROSSCHECK_SIDES = (CROSSCHECK_FAST, CROSSCHECK_NESTED if CROSSCHECK_NESTED in STUDIES else "")
CROSSCHECK_CELLS = crosscheck_cells(STUDY)


def crosscheck_inputs(side):
    layout = STUDIES[side].layout
    models = {model for model, _ in CROSSCHECK_CELLS}
    return [*(layout.cell(*cell) for cell in CROSSCHECK_CELLS), *checks(side, models)]


rule crosscheck:
    input:
        lambda w: [path for side in CROSSCHECK_SIDES for path in crosscheck_inputs(side)],
    output:
        table("crosscheck"),
    log:
        f"{OUT}/logs/crosscheck.log",
    localrule: True
    conda:
        ENV
    params:
        fingerprint=stage("wzgrid.analysis.crosscheck", CROSSCHECK_CELLS),
    shell:
        "job crosscheck:tabulate --log {log:q}"
