"""What the summary says of a study's data."""

from wzgrid.data.catalogue import CATALOGUE
from wzgrid.data.likelihood import Family, Likelihood
from wzgrid.inference.results import Results
from wzgrid.study.grid import Study
from wzgrid.theory.products import PRIMARY


def _of_family(study: Study, names: list[str], family: Family) -> list[Likelihood]:
    sources = (study.sources[name] for name in names)
    return [one for one in sources if one.experiment.family == family]


def _alternatives(study: Study, family: Family) -> str:
    held = (_of_family(study, combination.names, family) for combination in study.combinations)
    return " or ".join(dict.fromkeys(" + ".join(x.label for x in sets) for sets in held if sets))


def _described(source: Likelihood) -> str:
    spectra = source.products.intersection(PRIMARY)
    form = "" if spectra else ": a few parameters in place of the spectra"
    return f"{source.label} is from {source.credit}{form}." if source.name in CATALOGUE else ""


def cmb_meaning(study: Study) -> str:
    """Papers since 2018 mostly include lensing when they say CMB."""
    primary, lensing = (_alternatives(study, family) for family in (Family.CMB, Family.LENSING))
    if not primary and lensing:
        return f"The only CMB data in this study are of lensing: {lensing}."
    if not primary:
        # A user's own Gaussian on the acoustic scale is CMB data of a kind.
        acoustic = any(study.basis(combination).solves_hubble for combination in study.combinations)
        return "" if acoustic else "No CMB data are used."
    always = all(
        _of_family(study, combination.names, Family.LENSING)
        for combination in study.combinations
        if _of_family(study, combination.names, Family.CMB)
    )
    where = "" if always else " only in the combinations that name it"
    added = (
        f"with CMB lensing ({lensing}){where}"
        if lensing
        else "without CMB lensing, which most papers since 2018 add"
    )
    details = map(_described, _of_family(study, study.dataset_names, Family.CMB))
    return " ".join([f"“CMB” in this study means {primary}, {added}.", *filter(None, details)])


def reading_notes(study: Study) -> list[str]:
    """The columns and rows that were used of each of the user's files."""
    lines = []
    for source in (study.sources[name] for name in study.dataset_names):
        for name in (one.name for one in (source.parent, source) if one):
            if name in study.sources.own:
                lines += Results(study).dataset(name).notes
    return list(dict.fromkeys(lines))
