"""How columns and quantities are spelt. Case, punctuation and the expected unit mean nothing."""

import re
import unicodedata
from collections.abc import Mapping

Vocabulary = Mapping[str, tuple[str, ...]]
"""For each role, patterns of the plain names that can fill it, the preferred one first."""

REDSHIFT = ("z", "zeff(ective)?", "(effective)?redshifts?z?|zredshift")
ERROR = "(?:1?sig(?:ma)?|err(?:ors?)?|sd|std(?:dev)?|unc(?:ert(?:ainty)?)?|±)+"
_GREEK = str.maketrans({"σ": "sigma", "μ": "mu", "δ": "d", "ρ": "rho", "θ": "theta"})
_PUNCTUATION = re.compile(r"\\(?:mathrm|rm|text)|[\s_{}$\\.,:'\"#\-\N{MINUS SIGN}]")
_HUBBLE_UNIT = re.compile(r"(?:in)?km[/(*·]*(?:s(?:ec)?\^?1?[/*·]?mpc|mpc\^?1?[/*·]?s(?:ec)?)\^?1?")
_HARMLESS = re.compile(
    r"(?<=.)[\[(](?:z|mags?|mpc|deg(?:rees?)?|°|km/s|1sigma|68%(?:cl)?|stat\+syst?|dimensionless)[\])]"
)

GROWTH_RATE = "f_sigma8"
_RULER = "r(?:s|d|drag)"
_OVER_RULER = f"(?:(?:over|/)?{_RULER}|[*×]?{_RULER}\\^?fid/{_RULER})"
SPELLINGS = {
    name: f"(?:bao)?(?:{pattern})"
    for name, pattern in {
        "DM_over_rs": f"dm{_OVER_RULER}",
        "DH_over_rs": f"dh{_OVER_RULER}",
        "DV_over_rs": f"dv{_OVER_RULER}",
        "DA_over_rs": f"da{_OVER_RULER}",
        "rs_over_DV": f"{_RULER}(?:over|/)dv",
        "H_rs": f"hz?(?:[*×·]|times)?{_RULER}(?:/{_RULER}\\^?fid)?",
        "F_AP": "fap|dm(?:over|/)dh",
        "theta_BAO": "theta(?:bao)?",
        "DL": "dl|lum(?:inosity)?dist(?:ance)?",
        "DA": "da|angular(?:diameter)?distance",
        GROWTH_RATE: "f[*×·]?s(?:ig(?:ma)?)?8",
    }.items()
}
"""Patterns of plain names, as DESI, SDSS, cobaya, CosmoMC and MontePython write them."""


def plain(name: str) -> str:
    """Reduce a name to what counts: `H(z) [km/s/Mpc]` is h, but `error [%]` is error%."""
    text = unicodedata.normalize("NFKC", name).lower().translate(_GREEK)
    text = _HUBBLE_UNIT.sub("", _HARMLESS.sub("", _PUNCTUATION.sub("", text)))
    return re.sub(r"[][()]", "", text)


def error_of(value: str) -> str:
    """Give the pattern of names such as e_DM, dmb, errHz and MUERR, from that of the value's."""
    return f"(?:(?:{ERROR}|[de]|delta)(?:of|on|in)?(?:{value})|(?:{value}){ERROR})"


def role_of(name: str, vocabulary: Vocabulary) -> str | None:
    """Find the role that a column of this name could fill. Any value's error is `error`."""
    values = "|".join(pattern for patterns in vocabulary.values() for pattern in patterns)
    roles = {role: "|".join(patterns) for role, patterns in vocabulary.items()}
    roles["error"] = f"{ERROR}|{error_of(values)}"
    return next(
        (role for role, pattern in roles.items() if re.fullmatch(pattern, plain(name))), None
    )


def quantity_named(name: str) -> str:
    """Give the quantity that a name spells, or an empty string."""
    return next((q for q, pattern in SPELLINGS.items() if re.fullmatch(pattern, plain(name))), "")
