# Planck 2018 and DESI DR2, alone and with each supernova sample in turn.
study: desi
models: [LCDM, wCDM, tCDM, 1CDM, 2CDM, 3CDM, CPL]
always: [planck2018, desi_dr2]
optional:
  - [union3, pantheon_plus, des_dovekie]
