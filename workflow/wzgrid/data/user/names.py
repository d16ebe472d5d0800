"""Column names. Case, punctuation and the expected unit mean nothing; all else is kept."""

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


def plain(name: str) -> str:
    """`H(z) [km/s/Mpc]` is h, but `H(z)/(1+z)` is h/1+z and `error [%]` is error%."""
    text = unicodedata.normalize("NFKC", name).lower().translate(_GREEK)
    text = _HUBBLE_UNIT.sub("", _HARMLESS.sub("", _PUNCTUATION.sub("", text)))
    return re.sub(r"[][()]", "", text)


def error_of(value: str) -> str:
    """The pattern of names such as e_DM, dmb, errHz and MUERR, from that of the value's."""
    return f"(?:(?:{ERROR}|[de]|delta)(?:of|on|in)?(?:{value})|(?:{value}){ERROR})"


def role_of(name: str, vocabulary: Vocabulary) -> str | None:
    """The role that a column of this name could fill. Any value's error counts as `error`."""
    values = "|".join(pattern for patterns in vocabulary.values() for pattern in patterns)
    roles = {role: "|".join(patterns) for role, patterns in vocabulary.items()}
    roles["error"] = f"{ERROR}|{error_of(values)}"
    return next(
        (role for role, pattern in roles.items() if re.fullmatch(pattern, plain(name))), None
    )
