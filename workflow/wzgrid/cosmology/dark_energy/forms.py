"""The built-in formulas (DESI, arXiv:2503.14743), written as a config would have them.

Each is restricted to w < 0 in the far past.
"""

from typing import Any

from wzgrid.cosmology.dark_energy.model import Ranges

FORMS = {
    # Barboza & Alcaniz 2008
    "BA": ("w0 + wa * ((1 - a) / (a**2 + (1 - a)**2))", "w0 + wa < 0"),
    # Jassal, Bagla & Padmanabhan 2005
    "JBP": ("w0 + wa * (a * (1 - a))", "w0 < 0"),
    "EXP": ("w0 + wa * (exp(1 - a) - 1)", "w0 + wa * (e - 1) < 0"),
    "LOG": ("w0 - wa * log(a)", "wa < 0 or (wa <= 0 and w0 < 0)"),
}
ONE_PARAMETER_FORMS = {
    # CPL along wa = -1.58 (1 + w0), which thawing scalar fields follow.
    "thawing": ("w0 - 1.58 * (1 + w0) * (1 - a)", "w0 - 1.58 * (1 + w0) < 0"),
    # CPL along wa = -3.66 (1 + w0), which keeps LCDM's distance to the CMB.
    "mirage": ("w0 - 3.66 * (1 + w0) * (1 - a)", "w0 - 3.66 * (1 + w0) < 0"),
}


def form_definition(name: str, ranges: Ranges) -> dict[str, Any]:
    formula, condition = (FORMS | ONE_PARAMETER_FORMS)[name]
    parameters = {"w0": ranges.w0} | ({"wa": ranges.wa} if name in FORMS else {})
    return {"w": formula, "parameters": parameters, "require": condition}
