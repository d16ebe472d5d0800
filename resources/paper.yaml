# The numbers published by Hee et al. (arXiv:1607.00270), by the paper's names for its data:
# P is Planck, a and b the Lyman-alpha sets, B is BAO and S is JLA.

# Figure 2: ln B against LCDM on PabBS.
ln_bayes: {wCDM: -2.34, tCDM: -2.68, 1CDM: -2.68, 2CDM: -2.82, 3CDM: -3.36}
ln_bayes_err: 0.29

# Section 3: the Occam factor estimated for the step from 2CDM to 3CDM.
occam_factor: 0.72

# Figure 4: 2CDM's D_KL in nats, from the prior and (in brackets there) from a flat plane.
kl:
  P: [0.42, 0.33]
  Pa: [0.60, 0.45]
  Pb: [0.59, 0.42]
  Pab: [0.70, 0.47]
  PB: [0.35, 0.64]
  PaB: [0.39, 0.67]
  PbB: [0.42, 0.65]
  PabB: [0.47, 0.73]
  PS: [0.43, 0.63]
  PaS: [0.45, 0.64]
  PbS: [0.61, 0.74]
  PabS: [0.59, 0.73]
  PBS: [0.46, 0.82]
  PaBS: [0.46, 0.83]
  PbBS: [0.51, 0.84]
  PabBS: [0.57, 0.91]

# Section 4: peaks of 2CDM's D_KL(z), as [nats, z].
peaks:
  PB: {kl_prior: [0.6, 0.3]}
  PS: {kl_prior: [1.2, 0.2]}
  # The first is given as "almost 2", and the second without a redshift.
  Pab: {kl_prior: [2.0, 0.4], kl_flat: [0.6, .nan]}
  PabBS: {kl_prior: [1.5, 0.2], kl_flat: [2.1, 0.25]}
