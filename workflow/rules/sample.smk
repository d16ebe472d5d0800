rule sample:
    input:
        data=lambda w: datasets(w.combination.split("+")),
        emulator=lambda w: cell_emulator(w.model, w.combination, w.side),
        accepted=ancient(rules.accept_data.output),
    output:
        cell=CELL,
    log:
        f"{OUT}/{{side}}logs/sample/{{model}}/{{combination}}.log",
    conda:
        ENV
    params:
        settings=lambda w: json.dumps(STUDIES[w.side].cell_settings(w.model, w.combination)),
    shell:
        "{JOB} sampling.run:sample_cell --log {log:q} --settings {params.settings:q}"
        " --data {input.data:q} --emulator {input.emulator:q} --cell {output.cell:q}"


rule check:
    input:
        cells=lambda w: cells(w.side, models=[w.model]),
        data=lambda w: datasets(STUDIES[w.side].dataset_names),
        emulators=lambda w: [
            cell_emulator(w.model, combination, w.side)
            for combination in STUDIES[w.side].combinations
        ],
    output:
        table=CHECK,
    log:
        f"{OUT}/{{side}}logs/check/{{model}}.log",
    conda:
        ENV
    params:
        settings=json.dumps(
            {key: STUDY.config[key] for key in ("seed", "precision")}
            | STUDY.config["check"]
        ),
    shell:
        "{JOB} sampling.check:check_model --log {log:q} --settings {params.settings:q}"
        " --cells {input.cells:q} --data {input.data:q} --emulators {input.emulators:q}"
        " --table {output.table:q}"
