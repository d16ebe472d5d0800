# The built-in physical models beside CPL, on today's data. docs/physics.md has the results.
# The CMB is compressed, since CAMB cannot compute spectra for a coupling or a negative density.
study: physics
models: [LCDM, CPL, exponential, hilltop, inverse_power, interacting, LsCDM, DGP, GP]
always: [cmb_early, desi_dr2, des_dovekie]
optional: []
figures: {model: exponential}
