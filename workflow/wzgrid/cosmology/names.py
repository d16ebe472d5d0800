"""Names that a user's own parameter cannot take, since they stand for a cosmological one."""

import re
from collections.abc import Collection

from wzgrid.core.errors import WzgridError, respelling_hint

_SPELLINGS = {
    "omegam": r"(omega|om|o)(m|matter)0?|(omega|om)0m?|om",
    "omegam h^2": r"(omega|om|o)(m|matter)0?h2|omegah2",
    "ombh2": r"(omega|om|o)b0?(h2)?",
    "omch2": r"(omega|om|o)(c|cdm|dm)0?(h2)?",
    "omk": r"(omega|om|o)k0?",
    "H0": r"h0|hubble",
    "rdrag": r"rd|rdrag|rsdrag",
    "theta": r"theta(mc|s)(100)?|cosmomctheta",
    "tau": r"taureio",
    "ns": r"ns",
    "logA": r"lnas?|logas|ln1010as?",
    "sigma8": r"sig(ma)?8",
    "S8": r"s8",
    "mnu": r"(sum|sigma)?mnu|mncdm",
    "nnu": r"nnu|neff",
}
"""Of each of our parameters, in lower case and without underscores."""
_DARK_ENERGY_TODAY = r"(omega|om|o)(de|l|lambda|phi)0?"
CAMB_PARAMETERS = frozenset(
    """
    Alens As H0 HMCode_A_baryon HMCode_eta_baryon HMCode_logT_AGN HMCode_wiggle_max_fnu TCMB YHe
    cosmomc_theta cs2 deltazrei m_wdm max_zrei meffsterile mnu nnu nrun nrunrun ns nt ntrun ombh2
    omch2 omk omnuh2 omnuh2_active omwdmh2 r tau thetastar w wa wde_a_array wde_w_array zrei
    """.split()  # noqa: SIM905
)
"""Its numerical inputs. They are listed here since CAMB is slow to import."""


def meant_parameter(name: str) -> str | None:
    """Find which of our parameters, or which formula in them, this is a usual spelling of."""
    plain = name.lower().replace("_", "")
    if re.fullmatch(_DARK_ENERGY_TODAY, plain):
        return "1 - omegam"
    return next((ours for ours, usual in _SPELLINGS.items() if re.fullmatch(usual, plain)), None)


def parameter_hint(name: str, known: Collection[str]) -> str:
    """Suggest the known parameter that is the same quantity, or else list them all."""
    meant = meant_parameter(name) or name
    return respelling_hint(meant if meant in known else name, known)


def require_nuisance_name(name: str) -> None:
    """Refuse a name under which a nuisance parameter would pass for a cosmological one."""
    meant = meant_parameter(name)
    if meant is None and name not in CAMB_PARAMETERS:
        return
    subject = "a parameter of CAMB" if name in CAMB_PARAMETERS else f"a usual spelling of {meant}"
    raise WzgridError(
        f"{name} is {subject}. As a nuisance parameter it would be sampled, but never reach the "
        "theory. If it is something else, rename it."
    )
