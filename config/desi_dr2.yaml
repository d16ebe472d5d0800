# The rows of DESI DR2's tables that the built-in data allow. tables/desi_comparison.csv sets the
# results beside the published ones, and docs/desi.md explains the gaps.
study: desi_dr2
models: [LCDM, wCDM, CPL, LCDM+omk, LCDM+mnu, CPL+mnu, BA, EXP, LOG, JBP, thawing, mirage]
always: []
optional:
  - - desi_dr2
    - desi_dr2+bbn
    - desi_dr2+pantheon_plus
    - desi_dr2+union3
    - desi_dr2+cmb_early
    - planck_pr4+act_planck_lensing
    - planck_pr4+act_planck_lensing+desi_dr2
    - planck_pr4+act_planck_lensing+desi_dr2+pantheon_plus
    - planck_pr4+act_planck_lensing+desi_dr2+union3
