# The smallest run on exact CAMB spectra: tCDM's two amplitudes, with Planck's best fit held.
# `snakemake crosscheck` compares it with the fast route.
study: exact_tcdm
models: [tCDM]
always: [planck2015]
optional: []
fixed: {ombh2: 0.02222, omch2: 0.1197, theta: 1.04085, tau: 0.078, ns: 0.9655, logA: 3.089, y_cal: 1}
theory: camb
sampler: polychord
polychord: {nlive: 20, repeats: 2, precision_criterion: 0.05}
crosscheck:
  cells: [[tCDM, planck2015]]
