# The paper's fullest combination with all 740 JLA supernovae, and so with alpha and beta.
# First: cobaya-install sn.jla --packages-path DIR, and set COBAYA_PACKAGES_PATH to DIR.
study: exact_jla
theory: camb
sampler: polychord
always: [planck2015, lya_cross, lya_auto, bao_dr11, jla_full]
optional: []
datasets:
  jla_full:
    kind: cobaya
    label: JLA (740 supernovae)
    likelihood:
      sn.jla:
