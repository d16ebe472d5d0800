"""For tests only: pypolychord's interface over the PolyChord 1.14 that cosmosis bundles."""

import ctypes as ct
import importlib.util
import os
import traceback
from pathlib import Path

import numpy as np
from cobaya import mpi

# The oldest interface that cobaya accepts.
__version__ = "1.20.1+cosmosis"

COSMOSIS = Path(importlib.util.find_spec("cosmosis").origin).parent
DOUBLES, INT = ct.POINTER(ct.c_double), ct.c_int
LIKELIHOOD = ct.CFUNCTYPE(ct.c_double, DOUBLES, INT, DOUBLES, INT)
PRIOR = ct.CFUNCTYPE(None, DOUBLES, DOUBLES, INT)
DUMPER = ct.CFUNCTYPE(None, INT, INT, INT, DOUBLES, DOUBLES, DOUBLES, ct.c_double, ct.c_double)
view = np.ctypeslib.as_array


def run_polychord(loglikelihood, n_dims, n_derived, s, prior, dumper):
    def likelihood(theta, size, phi, derived):
        try:
            value, view(phi, (derived,))[:] = loglikelihood(view(theta, (size,)).copy())
        except BaseException:
            # ctypes would print the exception and go on.
            traceback.print_exc()
            os._exit(1)
        return value

    def transform(cube, theta, size):
        view(theta, (size,))[:] = prior(view(cube, (size,)))

    name = "libchord_mpi.so" if mpi.more_than_one_process() else "libchord.so"
    library = ct.CDLL(COSMOSIS / "samplers/polychord/polychord_src" / name, ct.RTLD_GLOBAL)
    Path(s.base_dir, "clusters").mkdir(parents=True, exist_ok=True)
    flags = [s.posteriors, s.equals, s.cluster_posteriors, s.write_resume, False, s.read_resume]
    flags += [s.write_stats, s.write_live, s.write_dead, s.write_prior]
    # One block: this version would set the repeats of the others by timing them.
    repeats = s.grade_frac[0] * n_dims // s.grade_dims[0]
    library.polychord_c_interface(
        *(LIKELIHOOD(likelihood), PRIOR(transform), DUMPER(lambda *_: None)),
        *(s.nlive, repeats, s.nprior, ct.c_bool(s.do_clustering), s.feedback),
        *(ct.c_double(s.precision_criterion), ct.c_double(float(s.logzero)), s.max_ndead),
        *(ct.c_double(s.boost_posterior), *map(ct.c_bool, flags)),
        *(ct.c_double(s.compression_factor), n_dims, n_derived),
        *(s.base_dir.encode(), s.file_root.encode()),
        *(1, (ct.c_double * 1)(1), (INT * 1)(n_dims)),
        *(0, (ct.c_double * 0)(), (INT * 0)(), s.seed),
    )
    # cobaya wants this file. Its numbers are false, so a result that leaned on them would be too.
    if mpi.is_main_process():
        Path(s.base_dir, f"{s.file_root}.prior_info").write_text("nprior = 1\nndiscarded = 1000\n")
