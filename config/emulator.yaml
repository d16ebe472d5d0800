# `snakemake train_emulator` makes the shipped emulator from this, as results/emulator/emulator.h5.
study: emulator
seed: 1
training: {spectra: 20000}
