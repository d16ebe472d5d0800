"""One cell from Python, by the functions that the workflow's rules call."""

import warnings
from collections.abc import Iterable
from typing import Any

from threadpoolctl import ThreadpoolController

from wzgrid.analysis.evidence import imprecision
from wzgrid.api.request import Model, request
from wzgrid.api.samples import ResultWarning, Samples, misfit_caveats
from wzgrid.api.steps import showing
from wzgrid.core.errors import WzgridError
from wzgrid.core.fingerprint import code_fingerprint
from wzgrid.inference.check import check_cells
from wzgrid.inference.run import sample

THREADS = ThreadpoolController()
"""Made after CAMB has loaded. On batches this small, BLAS's threads only spin."""
_STEPS = 3

# Now, so that results carry the fingerprint of the code that was imported, and not of a later edit.
code_fingerprint(check_cells.__module__)


def fit(
    model: Model,
    data: str | Iterable[str],
    *,
    progress: bool = True,
    threads: int = 1,
    **settings: Any,
) -> Samples:
    """Sample one model on some data sets, and check the result against CAMB.

    `model` is a name such as "CPL+mnu", an entry of `dark_energy` as a dict, a formula for w, or
    a function w(z, **parameters). The last three take the keywords `parameters`, `require`,
    `extensions` and `name`. Every other keyword is a config key, but `threads`, which are CAMB's.
    """
    if not (isinstance(threads, int) and threads > 0):
        raise WzgridError(f"threads is {threads!r}, but must be a whole number, 1 or more.")
    asked = request(model, data, **settings)
    spec = asked.spec
    with (
        THREADS.limit(limits={"blas": 1, "openmp": threads}),
        showing(str(spec), _STEPS, progress) as steps,
    ):
        steps.begin("reading the data")
        stored, emulator = asked.data(), asked.emulator
        for note in (note for one in stored.values() for note in one.notes):
            steps.note(note)
        steps.begin("sampling")
        raw = sample(spec, stored, emulator)
        steps.begin("checking against CAMB")
        # With one worker nothing forks, which is unsafe once OpenMP or a notebook has threads.
        ((cell, verdict),) = check_cells([spec], [raw], stored, emulator, workers=1)
        if cell.walls:
            raise WzgridError(f"{spec}: {cell.wall_failure}")
        if verdict.failure:
            raise WzgridError(verdict.failure)
        steps.begin("done")
    result = Samples(cell, verdict, tuple(misfit_caveats(cell)))
    if cause := imprecision(asked.study, result.ln_z_err):
        raise WzgridError(f"{spec}: {cause}")
    for caveat in result.caveats:
        warnings.warn(f"{spec}: {caveat}.", ResultWarning, stacklevel=2)
    return result
