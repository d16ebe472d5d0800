# The paper's grid on the paper's own route: cobaya, CAMB and PolyChord. It needs a cluster,
# and docs/polychord.md gives its cost.
study: exact
theory: camb
sampler: polychord
