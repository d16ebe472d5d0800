# What named_targets.smk asks of the study.
from wzgrid.data.foreign.declaration import Foreign
from wzgrid.study.spec import Importance
from wzgrid.study.targets import TARGETS, mocks_path, stamp, target_fingerprint
from wzgrid.study.data_pairs import tension_pairs, tension_studies
from wzgrid.study.variations import prior_variations

MOCKS = mocks_path(STUDY, "{model}", "{combination}")
TENSIONS = list(tension_studies(STUDY))
VARIATIONS = prior_variations(STUDY)
NARROWED = [
    one.side for one in VARIATIONS if one.may_narrow and isinstance(STUDY.sampler, Importance)
]


def unless(condition, problem):
    """An input that stops the run, and only when its target is asked for."""
    return lambda wildcards: [] if condition else sys.exit(f"wzgrid: {problem}")


def target_tables(target):
    return [table(name) for name in TARGETS[target]]


def varied_results(wildcards):
    """Worked out only when the target is asked for, since it vets every variation's models."""
    return [path for one in VARIATIONS for path in cells(one.side) + checks(one.side)]


def findings_fingerprint(target):
    """Worked out only when the target is asked for, since it builds every side study's models."""

    def found(wildcards):
        try:
            return target_fingerprint(STUDY, target)
        except WzgridError as error:
            sys.exit(f"wzgrid: {target}: {error}")

    return found


def simulated_data(wildcards):
    for likelihood in STUDY.likelihoods(wildcards.combination):
        if isinstance(likelihood, Foreign):
            sys.exit(
                f"wzgrid: calibration cannot simulate {likelihood.name}, a cobaya likelihood. "
                "Leave it out of calibration.combinations."
            )
    return datasets(Combination(wildcards.combination).names)
