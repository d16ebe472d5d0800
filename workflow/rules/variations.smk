# What significance.smk asks of the study.
from wzgrid.side_studies import TENSION, prior_variations, tension_pairs

MOCKS = f"{OUT}/mocks/{{model}}/{{combination}}.h5"
IMPORTANCE = STUDY.config["sampler"] == "importance"


def unless(condition, problem):
    """An input that stops the run, and only when its target is asked for."""
    return lambda wildcards: [] if condition else sys.exit(f"wzgrid: {problem}")


def mock_emulator():
    """All models must see the same mocks, and so share one emulator that covers them all."""
    trained = {STUDY.emulator(prior) for prior in STUDY.priors} - {shipped_emulator()}
    if len(trained) > 1:
        return rules.train_emulator.output.emulator
    return min(trained, default=shipped_emulator())


def variations():
    """The label, cells and checks of the study itself, and of each other prior on w(z)."""
    chosen = STUDY.picked("sensitivity")
    listed = [{"label": "baseline", "cells": cells(combinations=chosen), "checks": checks()}]
    for side, variation in prior_variations(STUDY).items():
        models = variation["models"]
        paths = [CHECK.format(side=side, model=model) for model in models]
        listed.append(
            {
                "label": variation["label"],
                "cells": cells(side, models),
                "checks": [path for path in checks(side) if path in paths],
            }
        )
    return listed


OTHER_W_RANGES = [
    side
    for side, variation in prior_variations(STUDY).items()
    if IMPORTANCE and "priors" in variation["changes"]
]
VARIATIONS = variations()
