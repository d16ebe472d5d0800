from wzgrid.inference.verdict import check_fingerprint


include: "launch.smk"


rule sample:
    input:
        data=lambda w: datasets(Combination(w.combination).names),
        emulator=sampled_emulator,
        accepted=ancient(rules.accept_data.output),
    output:
        CELL,
    log:
        f"{OUT}/{{side}}logs/sample/{{model}}/{{combination}}.log",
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
        fingerprint=lambda w: cell_spec(w).fingerprint,
        command=sample_command,
    shell:
        "{params.command} --log {log:q} --side={wildcards.side:q}"
        " --model={wildcards.model:q} --combination={wildcards.combination:q}"


rule check:
    input:
        cells=lambda w: cells(w.side, models=[w.model]),
        data=lambda w: datasets(STUDIES[w.side].dataset_names),
        emulator=sampled_emulator,
    output:
        CHECK,
    log:
        f"{OUT}/{{side}}logs/check/{{model}}.log",
    conda:
        ENV
    params:
        fingerprint=lambda w: [check_fingerprint(spec) for spec in STUDIES[w.side].specs(w.model)],
    shell:
        "job cells:check_model --log {log:q} --side={wildcards.side:q}"
        " --model={wildcards.model:q} --workers {threads}"
