"""What to offer for the name of a data set that does not exist."""

import difflib
import re

from wzgrid.data.catalogue import CATALOGUE, RELEASED
from wzgrid.data.likelihood import Family

_MISSPELT = 0.85
"""Names at least this alike differ by a slip of the hand. des_y5 and desi_dr2 reach 0.6."""


def _survey(name: str) -> str:
    """The letters before the first digit or underscore, as in des, desi or planck."""
    return re.split(r"[^a-z]", name.lower())[0]


def _families(name: str) -> list[Family]:
    """Those of the survey whose name it starts with, such as des for desy5; else all."""
    surveys = [_survey(one.name) for one in RELEASED]
    longest = max((s for s in surveys if name.lower().startswith(s)), key=len, default="")
    meant = (one for one in RELEASED if longest in ("", _survey(one.name)))
    return list(dict.fromkeys(one.family for one in meant))


def _release(name: str) -> list[str]:
    """Give the digits of a name. With other digits it is another release, and no misspelling."""
    return re.findall(r"\d", name)


def what_was_meant(name: str, own: list[str]) -> str:
    """The sets of its kind, after the one that it is a misspelling of, if there is one."""
    by_lower = {known.lower(): known for known in (*CATALOGUE, *own)}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=_MISSPELT)
    misspelt = [known for known in close if _release(known) == _release(name)]
    sentences = [f"Did you mean {by_lower[known]!r}?" for known in misspelt]
    kinds = [CATALOGUE[known].family for known in close if known in CATALOGUE]
    for family in kinds if close else _families(name):
        members = ", ".join(one.name for one in RELEASED if one.family == family)
        sentences.append(f"Built in ({family}): {members}.")
    if own:
        sentences.append(f"Under `datasets`: {', '.join(own)}.")
    return " ".join(sentences)
