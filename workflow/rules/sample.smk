include: "launch.smk"


rule sample:
    input:
        data=lambda w: datasets(w.combination.split("+")),
        emulator=sampled_emulator,
        accepted=ancient(rules.accept_data.output),
    output:
        cell=CELL,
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
        settings=lambda w: json.dumps(cell_settings(*w)),
        command=sample_command,
    shell:
        "{params.command} --log {log:q} --settings {params.settings:q}"
        " --data {input.data:q} --emulator {input.emulator:q} --cell {output.cell:q}"


rule check:
    input:
        cells=lambda w: cells(w.side, models=[w.model]),
        data=lambda w: datasets(STUDIES[w.side].dataset_names),
        emulators=lambda w: [
            cell_emulator(w.model, combination, w.side)
            for combination in STUDIES[w.side].combinations
            if STUDIES[w.side].samples(w.model, combination)
        ],
    output:
        table=CHECK,
    log:
        f"{OUT}/{{side}}logs/check/{{model}}.log",
    conda:
        ENV
    params:
        settings=json.dumps(
            {key: STUDY.config[key] for key in ("seed", "precision")} | STUDY.config["check"]
        ),
    shell:
        "job sampling.check:check_model --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --data {input.data:q} --emulators {input.emulators:q}"
        " --table {output.table:q}"
