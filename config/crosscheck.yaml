# Four cells of the paper under PolyChord on the emulator, for `snakemake crosscheck`.
polychord: {nlive: 125, repeats: 2, precision_criterion: 0.01}
crosscheck:
  cells:
    - [LCDM, planck2015+lya_cross+lya_auto+bao_dr11+jla]
    - [wCDM, planck2015+lya_cross+lya_auto+bao_dr11+jla]
    - [2CDM, planck2015+lya_cross+lya_auto+bao_dr11+jla]
    - [2CDM, planck2015]
