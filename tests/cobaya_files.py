"""Configs with a cobaya likelihood, and the files that it reads."""

import shutil
from pathlib import Path

import numpy as np

_JLA_VARIANCES = {"v0": 0.15**2, "va": 0.3**2, "vb": 0.03**2, "v0a": 0, "v0b": 0, "vab": 0}
_WANTED = ("desi_bao_dr2/", "BAOplus_LRG", "Union3/", "JLA/", "lensing/2018/")
EXACT = {"theory": "camb", "sampler": "polychord"}


def mine(likelihood, **blocks):
    return {"datasets": {"mine": {"kind": "cobaya", "likelihood": likelihood} | blocks}}


def install(store, packages):
    """Lays the released files out as cobaya-install would."""
    for name in store.pins:
        owner, repository, commit, path = name.split("/", 3)
        if owner == "CobayaSampler" and any(part in path for part in _WANTED):
            target = Path(packages, "data", repository, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(store(f"{repository}/{commit}/{path}"), target)
            Path(packages, "data", repository, "version.dat").write_text("99")
    _thin_jla(Path(packages, "data/sn_data/JLA"))


def _thin_jla(folder):
    """Every eighth real light curve, with made-up diagonal covariances."""
    header, *rows = (folder / "jla_lcparams.txt").read_text().splitlines()
    rows = rows[::8]
    (folder / "jla_lcparams.txt").write_text("\n".join([header, *rows]) + "\n")
    for name, variance in _JLA_VARIANCES.items():
        values = [len(rows), *(variance * np.eye(len(rows))).ravel()]
        np.savetxt(folder / f"jla_{name}_covmatrix.dat", values, "%g")
