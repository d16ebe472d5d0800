"""One cell from Python, by the functions that the workflow's rules call."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from wzgrid.analysis.evidence import imprecision
from wzgrid.analysis.tables import NO_FIT_SIGMA
from wzgrid.api.request import Model, request
from wzgrid.api.samples import ResultWarning, Samples
from wzgrid.core.errors import WzgridError
from wzgrid.core.fingerprint import code_fingerprint
from wzgrid.inference.check import check_cells
from wzgrid.inference.run import sample

THREADS = ThreadpoolController()
"""Made after CAMB has loaded. On batches this small, BLAS's threads only spin."""
_STEPS, _BAR = 3, "{desc} |{bar:12}| {elapsed}{postfix}"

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
    asked = request(model, data, **settings)
    spec = asked.spec
    with (
        THREADS.limit(limits={"blas": 1, "openmp": threads}),
        tqdm(None, str(spec), _STEPS, bar_format=_BAR, disable=not progress) as bar,
    ):
        bar.set_postfix_str("reading the data")
        stored, emulator = asked.data(), asked.emulator
        for note in (note for one in stored.values() for note in one.notes if progress):
            bar.write(note, sys.stderr)
        bar.update()
        bar.set_postfix_str("sampling")
        raw = sample(spec, stored, emulator)
        bar.update()
        bar.set_postfix_str("checking against CAMB")
        # With one worker nothing forks, which is unsafe once OpenMP or a notebook has threads.
        ((cell, verdict),) = check_cells([spec], [raw], stored, emulator, workers=1)
        if verdict.failure:
            raise WzgridError(f"{spec} failed its check against CAMB: {verdict.failure}")
        bar.update()
        bar.set_postfix_str("done")
    result = Samples(cell, verdict)
    if cause := imprecision(asked.study, result.ln_z_err):
        raise WzgridError(f"{spec}: {cause}")
    if (misfit := cell.diagnostics["misfit_sigma"]) > NO_FIT_SIGMA:
        caveat = f"the model does not fit these data, by {misfit:.1f}σ"
        warnings.warn(f"{spec}: {caveat}.", ResultWarning, stacklevel=2)
        return Samples(cell, verdict, (caveat,))
    return result
