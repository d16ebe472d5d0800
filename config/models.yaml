# The built-in forms of dark energy on today's data. docs/models.md has their formulas.
study: models
models: [LCDM, wCDM, CPL, BA, JBP, EXP, LOG, thawing, mirage]
always: [planck2018, desi_dr2, union3]
optional: []
figures: {model: CPL}
