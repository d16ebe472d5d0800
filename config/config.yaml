# The study of Hee et al. (arXiv:1607.00270). README.md in this folder explains every key.
study: paper
seed: 1
models: [LCDM, wCDM, tCDM, 1CDM, 2CDM, 3CDM]
always: [planck2015]
optional: [lya_cross, lya_auto, bao_dr11, jla]
priors:
  w: [-2, -0.01]
  z: [0.01, 3]
  ombh2: [0.019, 0.025]
  omch2: [0.095, 0.145]
  theta: [1.03, 1.05]
  tau: [0.01, 0.4]
  ns: [0.885, 1.04]
  logA: [2.5, 3.7]
  y_cal: [0.9, 1.1]
  H0: [20, 100]
theory: emulator
sampler: importance
