# The paper's fullest combination with plik TT from its clik file, and so with its foregrounds.
# This is Planck's 2018 release, the one that cobaya installs. First:
#   cobaya-install planck_2018_highl_plik.TT planck_2018_lowl.TT planck_2018_lowl.EE \
#     --packages-path DIR
# and set COBAYA_PACKAGES_PATH to DIR.
study: exact_plik
theory: camb
sampler: polychord
always: [plik, lya_cross, lya_auto, bao_dr11, jla]
optional: []
datasets:
  plik:
    kind: cobaya
    label: Planck 2018 (plik TT)
    cmb: true
    likelihood:
      planck_2018_highl_plik.TT:
        clik_file: baseline/plc_3.0/hi_l/plik/plik_rd12_HM_v22_TT.clik
      planck_2018_lowl.TT:
      planck_2018_lowl.EE:
    params:
      # plik's name for the calibration that wzgrid samples as y_cal.
      A_planck: {value: "lambda y_cal: y_cal", derived: false}
