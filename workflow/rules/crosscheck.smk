from wzgrid.study.side_studies import CROSSCHECK_FAST, CROSSCHECK_NESTED, crosscheck_cells

# A study that PolyChord samples already has the slow half of each pair.
CROSSCHECK_SIDES = (CROSSCHECK_FAST, CROSSCHECK_NESTED if CROSSCHECK_NESTED in STUDIES else "")
CROSSCHECK_CELLS = crosscheck_cells(STUDY)


rule crosscheck:
    input:
        [STUDIES[s].layout.cell(*cell) for s in CROSSCHECK_SIDES for cell in CROSSCHECK_CELLS],
        [path for s in CROSSCHECK_SIDES for path in checks(s, dict(CROSSCHECK_CELLS))],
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
