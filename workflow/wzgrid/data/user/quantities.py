"""What a BAO file can measure, as DESI, SDSS, cobaya, CosmoMC and MontePython spell it."""

import re

from wzgrid.data.user.entry import Entry
from wzgrid.data.user.names import plain
from wzgrid.data.user.text import Format, blocks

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
"""Patterns of plain names."""
IN_MPC = ("DL", "DA")
"""Distances with no ruler, which measure H0."""


def quantity_named(name: str) -> str:
    """Give the quantity that a name spells, or an empty string."""
    return next((q for q, pattern in SPELLINGS.items() if re.fullmatch(pattern, plain(name))), "")


def may_hold_growth(entry: Entry) -> bool:
    """Look for f sigma8 without parsing the file, so a comment can make this true."""
    if not Format.of(entry.table).is_text:
        return True
    texts = (plain(block) for _, block in blocks(entry.table))
    return GROWTH_RATE in entry.columns or any(re.search(SPELLINGS[GROWTH_RATE], t) for t in texts)
