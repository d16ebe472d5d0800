# Numbers published for DESI DR2. They are for comparison alone: no result depends on them.

# What stands in here for each of DESI's data sets. Its CamSpec is not binned.
data:
  DESI: [desi_dr2]
  BBN: [bbn]
  early CMB: [cmb_early]
  CMB: [planck_pr4, act_planck_lensing]
  PantheonPlus: [pantheon_plus]
  Union3: [union3]

# A value is [mean, error], [mean, plus, minus] or [value]. delta_chi2 and sigma are against LCDM.
# Second-hand numbers were seen quoted in other people's public notes or code, not in the paper.
tables:
  - source: arXiv:2503.14738, Tables 5 and 6
    second_hand: true
    rows:
      LCDM:
        DESI: {omegam: [0.2975, 0.0086], hrd: [101.54, 0.73]}
        DESI+BBN: {omegam: [0.2977, 0.0086], H0: [68.51, 0.58]}
        DESI+CMB: {omegam: [0.3027, 0.0036], H0: [68.17, 0.28]}
        CMB: {omegam: [0.3169, 0.0065], H0: [67.14, 0.47]}
      LCDM+omk:
        DESI: {omegam: [0.293, 0.012], omk: [0.025, 0.041]}
        DESI+CMB: {omegam: [0.3034, 0.0037], H0: [68.50, 0.33], omk: [0.0023, 0.0011]}
      wCDM:
        DESI: {omegam: [0.2969, 0.0089], w: [-0.916, 0.078]}
        DESI+CMB: {H0: [69.51, 0.92], w: [-1.055, 0.036]}
        DESI+CMB+PantheonPlus: {H0: [67.97, 0.57], w: [-0.995, 0.023]}
        DESI+CMB+Union3: {H0: [68.01, 0.68], w: [-0.997, 0.027]}
      CPL:
        DESI: {delta_chi2: [-4.7], sigma: [1.7]}
        DESI+PantheonPlus:
          w0: [-0.888, 0.055, 0.064]
          wa: [-0.17, 0.46]
          delta_chi2: [-4.9]
          sigma: [1.7]
        DESI+early CMB:
          omegam: [0.353, 0.022]
          H0: [63.7, 1.7, 2.2]
          w0: [-0.43, 0.22]
          wa: [-1.72, 0.64]
          delta_chi2: [-8.0]
        DESI+CMB:
          omegam: [0.353, 0.021]
          H0: [63.6, 1.6, 2.1]
          w0: [-0.42, 0.21]
          wa: [-1.75, 0.58]
          delta_chi2: [-12.5]
          sigma: [3.1]
        DESI+CMB+PantheonPlus:
          omegam: [0.3114, 0.0057]
          H0: [67.51, 0.59]
          w0: [-0.838, 0.055]
          wa: [-0.62, 0.22, 0.19]
          delta_chi2: [-10.7]
          sigma: [2.8]
        DESI+CMB+Union3:
          omegam: [0.3275, 0.0086]
          H0: [65.91, 0.84]
          w0: [-0.667, 0.088]
          wa: [-1.09, 0.31, 0.27]
          delta_chi2: [-17.4]
          sigma: [3.8]
  - source: arXiv:2503.14738, abstract
    second_hand: false
    rows:
      LCDM+mnu:
        DESI+CMB: {mnu_upper_95: [0.064]}
      CPL+mnu:
        DESI+CMB: {mnu_upper_95: [0.16]}
  - source: arXiv:2503.14743
    second_hand: true
    rows:
      BA:
        DESI+CMB+Union3: {delta_chi2: [-17.3]}
      EXP:
        DESI+CMB+Union3: {delta_chi2: [-17.5]}
      LOG:
        DESI+CMB+Union3: {delta_chi2: [-17.6]}
      JBP:
        DESI+CMB+Union3: {delta_chi2: [-13.6]}
      thawing:
        DESI+CMB+PantheonPlus: {delta_chi2: [-1.6]}
        DESI+CMB+Union3: {delta_chi2: [-2.5]}
      mirage:
        DESI+CMB+PantheonPlus: {delta_chi2: [-10.5]}
        DESI+CMB+Union3: {delta_chi2: [-16.2]}
