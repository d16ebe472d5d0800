"""The dark energy models that a config can name."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from wzgrid.core.arrays import batch_size
from wzgrid.core.errors import WzgridError, concerning, respellings
from wzgrid.cosmology.dark_energy.constant import CosmologicalConstant, constant
from wzgrid.cosmology.dark_energy.cpl import cpl
from wzgrid.cosmology.dark_energy.defined import Defined
from wzgrid.cosmology.dark_energy.definitions import from_definition
from wzgrid.cosmology.dark_energy.forms import FORMS, ONE_PARAMETER_FORMS, form_definition
from wzgrid.cosmology.dark_energy.model import DarkEnergyModel, Ranges
from wzgrid.cosmology.dark_energy.nodal import MAX_NODES, Nodal
from wzgrid.cosmology.dark_energy.physical import PHYSICAL
from wzgrid.cosmology.dark_energy.vetting import vetted


def _nodal(internal: int, ranges: Ranges) -> Nodal:
    return Nodal.of(internal, ranges.w, ranges.z, ranges.placement)


def _form(name: str, ranges: Ranges) -> DarkEnergyModel:
    return from_definition(form_definition(name, ranges), ranges)


BUILT_IN: dict[str, Callable[[Ranges], DarkEnergyModel]] = {
    "LCDM": lambda _: CosmologicalConstant(),
    "wCDM": constant,
    "CPL": cpl,
    **{name: partial(_form, name) for name in FORMS | ONE_PARAMETER_FORMS},
    "tCDM": partial(_nodal, 0),
    **{f"{count}CDM": partial(_nodal, count) for count in range(1, MAX_NODES + 1)},
}
_SYNONYMS = {
    "CPL": ("w0wa", "w0wacdm", "wowa", "wowacdm", "wwa", "wwacdm"),
    "wCDM": ("w", "w0", "w0cdm", "xcdm"),
    "LCDM": ("lambda", "lambdacdm", "λcdm", "flatlcdm"),
    "LCDM+omk": ("olcdm", "klcdm", "okcdm"),
    "wCDM+omk": ("owcdm",),
    "CPL+omk": ("ow0wacdm",),
    "LCDM+mnu": ("nulcdm",),
}


def _hint(name: str, own: list[str]) -> str:
    """Suggest only the same model: in this field one letter more makes another."""
    plain = re.sub(r"[-_ ]", "", name.lower())
    same = [ours for ours, others in _SYNONYMS.items() if plain in others]
    if same := respellings(name, [*own, *BUILT_IN, *PHYSICAL]) or same:
        return f"Did you mean {same[0]!r}?"
    listed = [known for known in (*BUILT_IN, *PHYSICAL) if not known[0].isdigit()]
    yours = f"Under `dark_energy`: {', '.join(own)}." if own else "Your own go under `dark_energy`."
    return f"Built in: {', '.join(listed)}, and 1CDM to {MAX_NODES}CDM. {yours}"


def dark_energy_model(
    name: str, own: dict[str, dict[str, Any]], ranges: Ranges, fixed: dict[str, float]
) -> DarkEnergyModel:
    """`own` is the config's `dark_energy`. What comes back is safe to sample."""
    defined = PHYSICAL | own
    if name not in defined and name not in BUILT_IN:
        if re.fullmatch(r"[1-9][0-9]*CDM", name):
            raise WzgridError(f"Model {name} has too many nodes: the limit is {MAX_NODES}CDM.")
        raise WzgridError(f"Unknown model {name!r}. {_hint(name, [*own])}")
    with concerning(f"dark_energy.{name}" if name in own else name):
        model = (
            from_definition(defined[name], ranges) if name in defined else BUILT_IN[name](ranges)
        )
        model = model.holding(fixed)
        if model.restriction and not batch_size(model.probes):
            raise WzgridError(f"The priors leave no room for {model.restriction}.")
        if isinstance(model, Defined):
            return vetted(model).with_lcdm_values()
    return model
