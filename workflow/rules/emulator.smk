from wzgrid.study.spec import camb_version


rule train_emulator:
    input:
        # So that a bad file stops a run before it trains.
        ancient(rules.accept_data.output) if STUDY.emulator == STUDY.layout.emulator else [],
    output:
        STUDY.layout.emulator,
    log:
        f"{OUT}/logs/train_emulator.log",
    conda:
        ENV
    threads: 16
    params:
        fingerprint=stage(
            "wzgrid.theory.training",
            STUDY.config["training"],
            STUDY.seed,
            camb_version(),
        ),
    shell:
        "job emulator:train_emulator --log {log:q} --workers {threads}"
