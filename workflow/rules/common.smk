import importlib.util
import os
import re
import sys
from collections import ChainMap
from pathlib import Path

if importlib.util.find_spec("wzgrid") is None:
    sys.path.append(str(Path(workflow.current_basedir.get_path_or_uri(False)).parent))

# Otherwise cobaya starts MPI when a study's likelihoods make us import it.
os.environ.setdefault("COBAYA_NOMPI", "1")

from wzgrid.core.errors import WzgridError
from wzgrid.core.fingerprint import stage
from wzgrid.data.catalogue import CATALOGUE
from wzgrid.jobs.messages import cause_of
from wzgrid.jobs.snapshot import read_snapshot
from wzgrid.study.combination import Combination
from wzgrid.study.side_studies import SideStudies
from wzgrid.study.spec import TheoryKind
from wzgrid.study.validation import study_from

try:
    STUDY = study_from(config)
    if workflow.remote_exec:
        # A node reads the config anew, and it may have been edited since the run began.
        STUDY = read_snapshot(STUDY.layout.snapshot).main
    # By the value of the `side` wildcard, which is empty for the study itself.
    STUDIES = ChainMap({"": STUDY}, SideStudies(STUDY))
except (WzgridError, OSError) as error:
    sys.exit(f"wzgrid: {cause_of(error)}")

OUT = STUDY.layout.root
ANY_SIDE = STUDY.layout.of_side("{side}")
CELL = ANY_SIDE.cell("{model}", "{combination}")
CHECK = ANY_SIDE.check("{model}")
DATASET = STUDY.layout.dataset("{name}")
EVIDENCES = ANY_SIDE.table("evidences")
# The shipped one is in the cells' fingerprints, so that reinstalling wzgrid reruns nothing.
EMULATOR = [] if STUDY.config["emulator"] == "auto" else STUDY.emulator
# Beyond this, reading every cell is too much work for a cluster's login node.
FEW_CELLS = len(STUDY.cells) <= 200
ENV = "../../envs/wzgrid.yaml"


wildcard_constraints:
    side="|".join(map(re.escape, STUDIES)),
    model="[A-Za-z0-9_+-]+",
    name="[A-Za-z0-9_-]+",
    combination="[A-Za-z0-9_+-]+",


def table(name):
    return STUDY.layout.table(name)


def cells(side="", models=None, combinations=None):
    study = STUDIES[side]
    return [
        study.layout.cell(model, combination)
        for model, combination in study.cells
        if (models is None or model in models)
        and (combinations is None or combination in combinations)
    ]


def checks(side="", models=None):
    study = STUDIES[side]
    fast = study.models if study.theory == TheoryKind.EMULATOR else []
    return [study.layout.check(model) for model in fast if models is None or model in models]


def datasets(names):
    return [STUDY.layout.dataset(name) for name in names]


def any_of(names):
    return "|".join(sorted(names)) or "(?!)"


def own_files(wildcards):
    """Their contents are in the fingerprint, so their times do not matter."""
    return [] if wildcards.name in CATALOGUE else ancient(STUDY.sources[wildcards.name].files)


def parent_dataset(wildcards):
    parent = STUDY.sources[wildcards.name].parent
    return datasets([parent.name] if parent else [])


def labels(study):
    return {name: study.sources[name].label for name in study.dataset_names}, model_labels(study)


def model_labels(study):
    return {
        name: entry.get("label")
        for name, entry in study.config["dark_energy"].items()
        if "label" in entry
    }
