import importlib.util
import json
import re
import shlex
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

if importlib.util.find_spec("wzgrid") is None:
    sys.path.append(str(Path(workflow.current_basedir.get_path_or_uri(False)).parent))

import wzgrid
from wzgrid.catalogue import CATALOGUE, PAPER_DATA
from wzgrid.common import WzgridError
from wzgrid.side_studies import side_studies
from wzgrid.study import Study, shipped_emulator

try:
    STUDY = Study.from_config(config)
    # By the value of the `side` wildcard, which is empty for the study itself.
    STUDIES = {"": STUDY} | side_studies(STUDY)
except WzgridError as error:
    sys.exit(f"wzgrid: {error}")

OUT = f"results/{STUDY.name}"
CELL = f"{OUT}/{{side}}cells/{{model}}/{{combination}}.h5"
CHECK = f"{OUT}/{{side}}checks/{{model}}.csv"
DATASET = f"{OUT}/data/{{name}}.h5"
EVIDENCES = f"{OUT}/{{side}}tables/evidences.csv"
# Beyond this, reading every cell is too much work for a cluster's login node.
FEW_CELLS = len(STUDY.models) * len(STUDY.combinations) <= 200
ENV = "../../envs/wzgrid.yaml"

IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if IN_CONDA else shlex.quote(sys.executable)
# Sums must not depend on the number of cores, and MPI ranks want one thread each.
ONE_THREAD = "env OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1"
JOB_FILE = shlex.quote(str(Path(wzgrid.__file__).with_name("job.py")))
# Otherwise cobaya starts MPI in every job that imports it. PolyChord's ranks turn it back on.
JOB = f"{ONE_THREAD} COBAYA_NOMPI=1 {PYTHON} -P {JOB_FILE}"

# Rules call this function, so that a moved checkout or environment reruns nothing.
shell.prefix('set -euo pipefail; job() {{ {JOB} "$@"; }}; ')


wildcard_constraints:
    side="|".join(STUDIES) + "|",
    model="[A-Za-z0-9]+",
    name="[A-Za-z0-9_-]+",
    combination="[A-Za-z0-9_+-]+",


def table(name):
    return f"{OUT}/tables/{name}.csv"


def cells(side="", models=None, combinations=None):
    study = STUDIES[side]
    return [
        CELL.format(side=side, model=model, combination=combination)
        for combination in combinations or study.combinations
        for model in models or study.models
        if study.samples(model, combination)
    ]


def checks(side=""):
    study = STUDIES[side]
    fast = study.models if study.config["theory"] == "emulator" else []
    return [CHECK.format(side=side, model=model) for model in fast]


def datasets(names):
    return [DATASET.format(name=name) for name in names if name]


def cell_emulator(model, combination, side=""):
    study = STUDIES[side]
    return study.emulator(study.prior(model, combination))


def settings(side="", **values):
    """Settings for a job that tabulates or draws a study. A change in them reruns it."""
    text = json.dumps({"outline": STUDIES[side].outline(), **values})
    # In a label, {x} would be read as a wildcard, and </script> would end the report's script.
    return re.sub(r'<|\{(?!["}])', lambda found: f"\\u{ord(found[0]):04x}", text)
