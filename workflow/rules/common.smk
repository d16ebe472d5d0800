import importlib.util
import re
import shlex
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

if importlib.util.find_spec("wzgrid") is None:
    sys.path.append(str(Path(workflow.current_basedir.get_path_or_uri(False)).parent))

import wzgrid
from wzgrid.core.errors import WzgridError
from wzgrid.core.fingerprint import stage
from wzgrid.study.combination import Combination
from wzgrid.study.side_studies import side_studies
from wzgrid.study.spec import TheoryKind
from wzgrid.study.validation import study_from

try:
    STUDY = study_from(config)
    # By the value of the `side` wildcard, which is empty for the study itself.
    STUDIES = {"": STUDY} | side_studies(STUDY)
except WzgridError as error:
    sys.exit(f"wzgrid: {error}")

OUT = STUDY.layout.root
ANY_SIDE = STUDY.layout.of_side("{side}")
CELL = ANY_SIDE.cell("{model}", "{combination}")
CHECK = ANY_SIDE.check("{model}")
DATASET = STUDY.layout.dataset("{name}")
EVIDENCES = ANY_SIDE.table("evidences")
# Beyond this, reading every cell is too much work for a cluster's login node.
FEW_CELLS = len(STUDY.cells) <= 200
ENV = "../../envs/wzgrid.yaml"

IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if IN_CONDA else shlex.quote(sys.executable)
# Sums must not depend on the number of cores, and MPI ranks want one thread each.
ONE_THREAD = "env OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1"
JOB_FILE = shlex.quote(str(Path(wzgrid.__file__).with_name("jobs") / "main.py"))
# Otherwise cobaya starts MPI in every job that imports it. PolyChord's ranks turn it back on.
JOB = f"{ONE_THREAD} COBAYA_NOMPI=1 {PYTHON} -P {JOB_FILE} {shlex.quote(STUDY.layout.snapshot)}"

# Rules call this function, so that a moved checkout or environment reruns nothing.
shell.prefix('set -euo pipefail; job() {{ {JOB} "$@"; }}; ')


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
