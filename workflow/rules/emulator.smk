TRAININGS = {
    study.emulator(prior): study.training_settings([prior])
    for study in STUDIES.values()
    for prior in study.priors
}


rule train_emulator:
    output:
        emulator=f"{OUT}/emulator.h5",
    log:
        f"{OUT}/logs/train_emulator.log",
    conda:
        ENV
    threads: 16
    params:
        settings=json.dumps(STUDY.training_settings(STUDY.priors)),
    message:
        "Training an emulator on CAMB spectra. It is kept for later runs: {output.emulator}"
    shell:
        "job theory.training:train_emulator --log {log:q} --settings {params.settings:q}"
        " --cache results/emulators/spectra --threads {threads} --emulator {output.emulator:q}"


# For a prior that the shipped emulator does not cover. Studies with that prior share the file.
use rule train_emulator as extend_emulator with:
    output:
        emulator="results/emulators/{key,[0-9a-f]+}.h5",
    log:
        "results/emulators/{key}.log",
    params:
        settings=lambda wildcards: json.dumps(TRAININGS[f"results/emulators/{wildcards.key}.h5"]),
