# Written by `snakemake fit_summaries`; docs/data.md has the method and the credits.
planck2015_summary:
- measures: cmb_amplitudes
  mean: [-0.62885, 1.91803, -1.41969, 0.916686, 1.10649, 1.10426, 3.8827, -0.0521907]
  sd: [0.7227, 1.56448, 1.40493, 1.33336, 1.36775, 2.87066, 1.8363, 1.78418]
  correlations: [-0.405087, 0.850415, -0.700918, -0.425028, 0.606689, -0.606109, -0.890796,
    0.586208, -0.852268, 0.565115, -0.658397, 0.0717994, -0.337075, 0.173764, 0.615883,
    -0.106059, 0.0402933, -0.0207815, 0.0469802, 0.0436801, 0.0695654, -0.324226,
    -0.399215, 0.141816, -0.167494, 0.164043, 0.734018, 0.330343]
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
