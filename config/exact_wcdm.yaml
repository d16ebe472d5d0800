# LCDM and wCDM on all the paper's data, by the paper's own route: PolyChord on CAMB.
# `snakemake crosscheck` compares them with the fast route. It takes about an hour of CPU.
study: exact_wcdm
models: [LCDM, wCDM]
always: [planck2015, lya_cross, lya_auto, bao_dr11, jla]
optional: []
# Narrower than the paper's, which halves the run and leaves ln B as it is.
priors:
  ombh2: [0.021, 0.0235]
  omch2: [0.108, 0.130]
  theta: [1.0385, 1.0435]
  tau: [0.01, 0.17]
  ns: [0.935, 0.995]
  logA: [2.9, 3.3]
theory: camb
sampler: polychord
polychord: {nlive: 20, repeats: 2, precision_criterion: 0.05}
