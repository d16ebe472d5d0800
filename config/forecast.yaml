# What a future BAO and supernova survey would say if w crossed -1 as DESI hints.
# Every data set here is simulated without noise, so ln B is that of the expected data.
study: forecast
models: [LCDM, wCDM, 2CDM, CPL]
always: [future_cmb]
optional: [future_bao, future_supernovae]
datasets:
  future_cmb:
    kind: mock
    label: Planck-like CMB
    like: planck2015_summary
    truth: &truth {w0: -0.8, wa: -0.7}
  future_bao:
    kind: mock
    label: 0.4% BAO
    z: [0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.7, 2.0, 2.5, 3.0]
    errors: {DM_over_rs: [0.004], DH_over_rs: [0.006]}
    truth: *truth
  future_supernovae:
    kind: mock
    label: 0.01 mag SNe
    z: [0.03, 0.08, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.8, 1.0, 1.3, 1.6]
    errors: {mu: [0.01]}
    truth: *truth
