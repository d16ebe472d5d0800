# Written by `snakemake fit_summaries`; docs/data.md has the method and the credits.
planck2015_summary:
- measures: cmb_amplitudes
  mean: [-0.627502, 1.91781, -1.4153, 0.906477, 1.10586, 1.10666, 3.87636, -0.047358]
  sd: [0.72416, 1.56106, 1.40644, 1.33355, 1.37038, 2.85492, 1.82632, 1.77753]
  correlations: [-0.407126, 0.851547, -0.700578, -0.426323, 0.606838, -0.60623, -0.891773,
    0.586045, -0.852346, 0.56551, -0.660743, 0.0786325, -0.342934, 0.179052, 0.620781,
    -0.109754, 0.0420495, -0.0220484, 0.0451895, 0.0489668, 0.075992, -0.325685, -0.394413,
    0.13813, -0.165072, 0.168855, 0.731659, 0.336216]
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
