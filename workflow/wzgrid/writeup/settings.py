"""What a study holds, or has changed from the defaults. It goes wherever its numbers do."""

from wzgrid.cosmology.prior import Prior
from wzgrid.study.config import default_priors
from wzgrid.study.grid import Study
from wzgrid.study.written_priors import unused_ranges


def _held(values: dict[str, float]) -> str:
    return ", ".join(f"{name} = {value:g}" for name, value in values.items())


def _ranges(ranges: dict[str, tuple[float, float]]) -> str:
    return ", ".join(f"{name} in [{low:g}, {high:g}]" for name, (low, high) in ranges.items())


def setting_notes(study: Study) -> list[str]:
    """A sentence for each kind of setting that is not the default, and that changes a cell."""
    notes, unused = [], unused_ranges(study)
    if fixed := study.config["fixed"]:
        notes.append(f"Held fixed: {_held(fixed)}.")
    chosen = {name: x for name, x in study.definitions.chosen.items() if name not in unused}
    if chosen:
        notes.append(f"Priors that differ from the defaults: {_ranges(chosen)}.")
    nodal = any(study.definitions.dark_energy(model).nodes is not None for model in study.models)
    if nodal and study.config["nodes"] == "a":
        notes.append("Nodes are spread and joined in the scale factor, not in z.")
    return notes


def summary_notes(study: Study) -> list[str]:
    """With the prior over models, and the ranges that had nothing to act on."""
    notes = setting_notes(study)
    if len(set(study.model_prior.values())) > 1:
        weights = ", ".join(f"{model} {share:.3g}" for model, share in study.model_prior.items())
        notes.append(f"The prior over models is not even: {weights}.")
    if unused := unused_ranges(study):
        keys = ", ".join(f"priors.{name}" for name in unused)
        notes.append(f"No cell of the grid has a parameter for {keys}.")
    return notes


def prior_notes(prior: Prior) -> list[str]:
    """The same for one cell, as phrases: what it holds, and its base ranges that were chosen."""
    usual = default_priors()
    ranges = {p.name: p.edges for p in prior.others if p.edges} | prior.derived_ranges
    chosen = {name: x for name, x in ranges.items() if tuple(x) != usual.get(name, tuple(x))}
    held = f"held at {_held(prior.fixed)}" if prior.fixed else ""
    assumed = prior.dark_energy.assumption if prior.basis.has_amplitude else ""
    return [note for note in (held, _ranges(chosen), assumed) if note]
