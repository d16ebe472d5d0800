# Written by `snakemake fit_summaries`; docs/data.md has the method and the credits.
planck2015_summary:
- measures: cmb_amplitudes
  mean: [-0.628216, 1.92013, -1.41899, 0.909523, 1.10805, 1.0992, 3.87331, -0.0538411]
  sd: [0.724092, 1.5607, 1.40668, 1.33448, 1.37007, 2.85072, 1.82856, 1.77988]
  correlations: [-0.407425, 0.851256, -0.700969, -0.426569, 0.607484, -0.606824, -0.891749,
    0.586359, -0.852175, 0.565849, -0.660402, 0.0788723, -0.342111, 0.178665, 0.620396,
    -0.111679, 0.0416293, -0.022885, 0.0454357, 0.050698, 0.0775155, -0.325408, -0.394412,
    0.139057, -0.165885, 0.168496, 0.731345, 0.338128]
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
