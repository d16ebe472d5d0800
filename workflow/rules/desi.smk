from wzgrid.study.desi import desi_cells

DESI_CELLS = desi_cells(STUDY)
DESI_COMPARISON = [table("desi_comparison")] if DESI_CELLS else []


if DESI_CELLS:

    rule compare_with_desi:
        input:
            table("evidences"),
            table("parameters"),
        output:
            DESI_COMPARISON,
        log:
            f"{OUT}/logs/desi_comparison.log",
        localrule: True
        conda:
            ENV
        params:
            fingerprint=stage("wzgrid.jobs.desi", DESI_CELLS),
        shell:
            "job desi:compare --log {log:q}"
