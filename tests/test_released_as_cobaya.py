"""The built-in data sets against cobaya's own likelihoods, on the same files and predictions."""

import logging

import numpy as np
import pytest
from released_data import beside, chi2
from wzgrid.core.arrays import batch_of_one
from wzgrid.data.catalogue import RELEASED
from wzgrid.data.dataset import needs_of
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import SPECTRA, Product


def cobaya_likelihoods(store, folder):
    """For each of our names, theirs with its options. All read the same files."""
    # Fetched for cobaya's sake.
    for address in store.pins:
        if address.endswith((".dataset", ".paramnames")):
            store(address.split("/", 1)[1])
    plik = store("planck2018_plik_lite/blmin.dat").parent
    names = {"data": "cl_cmb_plik_v22", "blmin": "blmin", "blmax": "blmax", "weights": "bweight"}
    lines = [f"{key} = {plik / name}.dat" for key, name in names.items()]
    lines += [f"cov_file_binary = {plik}/c_matrix_plik_v22.dat", "use_cl = tt te ee", "lmax = 2508"]
    lines += ["nbintt = 215", "nbinte = 199", "nbinee = 199", "bin_lmin_offset = 30"]
    (folder / "plik.dataset").write_text("\n".join(lines))
    (folder / "data").mkdir()
    inside = {
        "bao_data": "desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb_mean.txt",
        "sn_data": "DES-Dovekie/config.dataset",
        "planck_supp_data_and_covmats": "covmats/base_plikHM_TT_lowTEB.covmat",
    }
    for name, ending in inside.items():
        (folder / "data" / name).symlink_to(store(ending).parents[1])
    tables = ["dr7_mgs", "dr16_bao_elg", "dr16_baoplus_lyauto", "dr16_baoplus_lyxqso"]
    bao = ["dr12_lrg_bao_dmdh", "dr16_lrg_bao_dmdh", "dr16_qso_bao_dmdh"]
    plus = ["dr16_baoplus_lrg", "dr16_baoplus_qso"]
    return {
        "desi_dr1": {"bao.desi_2024_bao_all": None},
        "desi_dr2": {"bao.desi_dr2": None},
        "sdss_bao": dict.fromkeys(f"bao.sdss_{name}" for name in bao + tables),
        "sdss_baoplus": dict.fromkeys(f"bao.sdss_{name}" for name in plus + tables),
        "union3": {"sn.union3": None},
        "pantheon_plus": {"sn.pantheonplus": None},
        "pantheon_plus_shoes": {"sn.pantheonplusshoes": None},
        "des_dovekie": {"sn.desdovekie": None},
        "planck2018_lensing": {"planck_2018_lensing.native": None},
        "planck2018": {
            "planck_2018_highl_plik.TTTEEE_lite_native": {
                "path": str(folder),
                "dataset_file": str(folder / "plik.dataset"),
            }
        },
    }


def from_provider(provider, needs, y_cal):
    at = {
        Product.DISTANCE: lambda z: (1 + z) * provider.get_angular_diameter_distance(z),
        Product.HUBBLE: provider.get_Hubble,
        Product.F_SIGMA8: provider.get_fsigma8,
    }
    values = {product: at[product](z)[:, None] for product, z in needs.redshifts.items()}
    spectra = provider.get_Cl(ell_factor=True, units="FIRASmuK2")
    values |= {product: spectra[product][:, None] for product in SPECTRA}
    parameters = batch_of_one({"rdrag": provider.get_param("rdrag"), "y_cal": y_cal})
    return Prediction(needs, parameters, np.array([True]), values)


@pytest.mark.slow
def test_todays_data_agree_with_cobayas_likelihoods(store, tmp_path, monkeypatch):
    from cobaya.likelihoods.base_classes import InstallableLikelihood
    from cobaya.model import get_model

    # cobaya would look for the version files that its own installer leaves.
    monkeypatch.setattr(InstallableLikelihood, "is_installed", classmethod(lambda *a, **k: True))
    ours = {one.name: beside(one.name, "planck2018") for one in RELEASED}
    theirs = cobaya_likelihoods(store, tmp_path)
    ours = {name: ours[name] for name in theirs}
    needs, y_cal = needs_of(list(ours.values())), 1.001
    params = {"H0": 67.5, "ombh2": 0.0224, "omch2": 0.12, "tau": 0.055, "ns": 0.965, "As": 2.1e-9}
    params |= {"A_planck": y_cal, "w": {"prior": {"min": -2, "max": 0}}}
    info = {"params": params, "theory": {"camb": None}, "debug": logging.ERROR}
    info["likelihood"] = {name: more for parts in theirs.values() for name, more in parts.items()}
    model = get_model(info | {"packages_path": str(tmp_path)})
    model.add_requirements({"angular_diameter_distance": {"z": needs.redshifts[Product.DISTANCE]}})
    offsets = []
    for w in (-0.95, -1.05):
        expected = model.loglikes({"w": w}, as_dict=True, return_derived=False)
        prediction = from_provider(model.provider, needs, y_cal)
        differences = {
            name: sum(chi2(ours[name], prediction, len(parts))) + 2 * sum(map(expected.get, parts))
            for name, parts in theirs.items()
        }
        # Union3 alone keeps the constant of its marginalised offset in cobaya.
        offsets.append(differences.pop("union3"))
        assert differences == pytest.approx(dict.fromkeys(differences, 0), abs=4e-3)
    assert offsets[0] == pytest.approx(offsets[1], abs=4e-3)
