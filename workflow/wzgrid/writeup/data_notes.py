"""What the summary says of a study's data."""

from wzgrid.data.likelihood import Family
from wzgrid.inference.results import Results
from wzgrid.study.grid import Study


def _of_family(study: Study, names: list[str], family: Family) -> list[str]:
    sources = (study.sources[name] for name in names)
    return [one.label for one in sources if one.experiment.family == family]


def cmb_meaning(study: Study) -> str:
    """Papers since 2018 mostly include lensing when they say CMB."""
    primary, lensing = (
        ", ".join(_of_family(study, study.dataset_names, family))
        for family in (Family.CMB, Family.LENSING)
    )
    if not primary:
        return f"The only CMB data in this study are of lensing: {lensing}." if lensing else ""
    meaning = f"“CMB” in this study means {primary}"
    if not lensing:
        return f"{meaning}, without CMB lensing, which most papers since 2018 add."
    always = all(
        _of_family(study, combination.names, Family.LENSING)
        for combination in study.combinations
        if _of_family(study, combination.names, Family.CMB)
    )
    where = "" if always else " only in the combinations that name it"
    return f"{meaning}, with CMB lensing ({lensing}){where}."


def reading_notes(study: Study) -> list[str]:
    """The columns and rows that were used of each of the user's files."""
    lines = []
    for source in (study.sources[name] for name in study.dataset_names):
        for name in (one.name for one in (source.parent, source) if one):
            if name in study.sources.own:
                lines += Results(study).dataset(name).notes
    return list(dict.fromkeys(lines))
