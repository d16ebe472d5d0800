"""The built-in data sets: what they are, whom to credit and what they overlap."""

from dataclasses import dataclass, replace

SUMMARY_SUFFIX = "_summary"

_PLANCK = "measure the same CMB sky"
SUPERNOVAE = "share supernovae, or may"
_GALAXIES = "cover much of the same volume with galaxies"
_CROSS = "cross-correlate many of the same quasars with the forest"
_AUTO = "use many of the same Lyman-alpha sight lines"


@dataclass(frozen=True)
class Entry:
    label: str
    credit: str
    overlaps: frozenset[str] = frozenset()
    """Two data sets that share one of these reasons cannot be combined."""
    cmb: bool = False
    letter: str = ""
    """The name that Hee et al. use."""


CATALOGUE = {
    "planck2015": Entry(
        "Planck 2015",
        "Planck Collaboration XI 2016 (plik_lite TT); low-l bins of Prince & Dunkley 2019",
        frozenset({_PLANCK}),
        cmb=True,
        letter="P",
    ),
    "lya_cross": Entry(
        "Lyα cross", "BOSS DR11, Font-Ribera et al. 2014", frozenset({_CROSS}), letter="a"
    ),
    "lya_auto": Entry("Lyα auto", "BOSS DR11, Delubac et al. 2015", frozenset({_AUTO}), letter="b"),
    "bao_dr11": Entry(
        "BAO DR11",
        "6dFGS, Beutler et al. 2011; MGS, Ross et al. 2015; BOSS DR11, Anderson et al. 2014",
        frozenset({_GALAXIES}),
        letter="B",
    ),
    "jla": Entry("JLA", "Betoule et al. 2014", frozenset({SUPERNOVAE}), letter="S"),
    "planck2018": Entry(
        "Planck 2018",
        "Planck Collaboration V 2020 (plik_lite TT, TE, EE); low-l bins of Prince & Dunkley",
        frozenset({_PLANCK}),
        cmb=True,
    ),
    "desi_dr2": Entry(
        "DESI DR2", "DESI Collaboration 2025, DR2 BAO", frozenset({_GALAXIES, _CROSS, _AUTO})
    ),
    "union3": Entry("Union3", "Rubin et al. 2023", frozenset({SUPERNOVAE})),
    "pantheon_plus": Entry("Pantheon+", "Brout et al. 2022", frozenset({SUPERNOVAE})),
    "des_dovekie": Entry(
        "DES-Dovekie", "Dark Energy Survey, Popovic et al. 2025", frozenset({SUPERNOVAE})
    ),
}
PAPER_DATA = [name for name, entry in CATALOGUE.items() if entry.letter]
CATALOGUE |= {
    name + SUMMARY_SUFFIX: replace(CATALOGUE[name], label=f"{CATALOGUE[name].label} (summary)")
    for name in PAPER_DATA
}
