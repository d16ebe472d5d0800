"""The jobs that need PolyChord."""

import logging
from pathlib import Path

from cobaya.log import logger_setup

from wzgrid.core.records import write_record
from wzgrid.inference.polychord import run
from wzgrid.inference.polychord.installation import join_ranks, require_polychord
from wzgrid.jobs.cells import stored_data
from wzgrid.study.grid import Study
from wzgrid.theory.emulator import Emulator


def require(study: Study, ranks: int) -> None:
    """It runs before any other job is queued."""
    require_polychord(ranks)


def sample(study: Study, model: str, combination: str, ranks: int) -> None:
    """Every rank runs this."""
    with join_ranks(ranks):
        # cobaya adds a handler of its own, which would print every line twice.
        logging.root.handlers.clear()
        logger_setup()
        spec, layout = study.spec(model, combination), study.layout
        folder = Path(layout.path(f"polychord/{model}/{combination}"))
        data, emulator = stored_data(study, [spec]), Emulator.read(spec.emulator)
        if cell := run.sample(spec, data, emulator, folder):
            write_record(layout.cell(model, combination), cell)
            logging.info("ln Z = %.3f +- %.3f", cell.ln_z, cell.ln_z_err)
