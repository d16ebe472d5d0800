# Written by `snakemake fit_summaries`; docs/data.md has the method and the credits.
planck2015_summary:
- measures: cmb_amplitudes
  mean: [-0.689065, 2.0224, -1.53411, 1.01762, 1.21825, 1.25655, 3.9418, -0.0176227]
  sd: [0.725341, 1.56643, 1.40738, 1.337, 1.37473, 2.88425, 1.85193, 1.77529]
  correlations: [-0.409623, 0.851407, -0.702661, -0.428468, 0.610864, -0.608814, -0.891337,
    0.589542, -0.85262, 0.56804, -0.660428, 0.0791697, -0.341126, 0.178383, 0.619881,
    -0.114356, 0.0397084, -0.0245273, 0.0481804, 0.0507887, 0.0839558, -0.326299,
    -0.393265, 0.138095, -0.165327, 0.167678, 0.734724, 0.340539]
- measures: tau
  mean: [0.067]
  sd: [0.023]
lya_cross_summary:
- measures: bao
  z: [2.36, 2.36]
  quantities: [DM_over_rs, DH_over_rs]
  mean: [36.3199, 8.97894]
  sd: [1.67309, 0.329672]
  correlations: [-0.459298]
lya_auto_summary:
- measures: bao
  z: [2.34, 2.34]
  quantities: [DM_over_rs, DH_over_rs]
  mean: [39.0636, 9.15092]
  sd: [3.84957, 0.320608]
  correlations: [-0.515097]
bao_dr11_summary:
- measures: bao
  z: [0.106]
  quantities: [rs_over_DV]
  mean: [0.327049]
  sd: [0.0146004]
- measures: bao
  z: [0.15]
  quantities: [DV_over_rs]
  mean: [4.48393]
  sd: [0.216999]
- measures: bao
  z: [0.32]
  quantities: [DV_over_rs]
  mean: [8.46609]
  sd: [0.174453]
- measures: bao
  z: [0.57, 0.57]
  quantities: [DM_over_rs, DH_over_rs]
  mean: [14.9436, 20.7771]
  sd: [0.202758, 0.688069]
  correlations: [-0.51878]
jla_summary:
- measures: relative_moduli
  z: [0.01, 0.1, 0.25, 0.45, 0.75, 1.3]
  mean: [-0.000859067, -0.109949, -0.0996781, -0.169147, -0.196522]
  sd: [0.0332976, 0.0208583, 0.0235992, 0.0342578, 0.129877]
  correlations: [-0.376482, 0.167847, -0.470834, -0.0168213, -0.0114657, -0.0597796,
    0.0474995, -0.0764162, 0.0782994, -0.490568]
