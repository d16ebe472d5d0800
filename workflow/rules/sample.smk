from wzgrid.inference.verdict import check_fingerprint


include: "launch.smk"


# The data are in the fingerprints, so reading the same file again reruns no cell or check.
rule sample:
    input:
        data=lambda w: ancient(datasets(Combination(w.combination).names)),
        emulator=trained_emulator,
        accepted=ancient(rules.accept_data.output),
    output:
        CELL,
    log:
        ANY_SIDE.cell_log("{model}", "{combination}"),
    priority: 1
    group:
        lambda w: None if cost(w).nested else "cells"
    conda:
        ENV
    resources:
        runtime=lambda w, attempt: cost(w).minutes(attempt),
        mem_mb=lambda w, attempt: cost(w).ranks * cost(w).megabytes(attempt),
        # Takes the place of mem_mb on Slurm, where ranks may lie on several nodes.
        mem_mb_per_cpu=lambda w, attempt: cost(w).megabytes(attempt) if cost(w).nested else None,
        lanes=lambda w: None if cost(w).nested else 1,
        tasks=lambda w: cost(w).ranks if cost(w).nested else None,
        mpi=mpi_launcher,
    params:
        fingerprint=lambda w: planned(cell_spec(w)).fingerprint,
        command=sample_command,
    shell:
        "{params.command}"


rule check:
    input:
        cells=lambda w: cells(w.side, models=[w.model]),
        data=lambda w: ancient(datasets(STUDIES[w.side].dataset_names)),
        emulator=trained_emulator,
    output:
        CHECK,
    log:
        ANY_SIDE.check_log("{model}"),
    priority: 2
    conda:
        ENV
    threads: 1
    params:
        fingerprint=lambda w: [
            check_fingerprint(planned(s)) for s in STUDIES[w.side].specs(w.model)
        ],
        command=check_command,
    shell:
        "{params.command}"
