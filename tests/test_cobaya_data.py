"""Data sets of kind cobaya."""

import shutil

import numpy as np
import pytest
import yaml
from cobaya.likelihood import Likelihood
from conftest import run_snakemake
from wzgrid.analysis.tables import read_csv
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import ROOT
from wzgrid.core.records import write_record
from wzgrid.inference.cell import Cell
from wzgrid.inference.polychord.foreign import prepare
from wzgrid.inference.polychord.inputs import build_model, model_info, sampler_info
from wzgrid.study.grid import Study

EXACT = {"study": "s", "optional": [], "theory": "camb", "sampler": "polychord"}
COVARIANCES = {"v0": 0.15**2, "va": 0.3**2, "vb": 0.03**2, "v0a": 0, "v0b": 0, "vab": 0}


def study_of(spec, *others, **changes):
    config = {"always": ["mine", *others], "datasets": {"mine": {"kind": "cobaya"} | spec}}
    return EXACT | config | changes


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Makes a data folder as cobaya-install would."""
    monkeypatch.setenv("COBAYA_PACKAGES_PATH", str(tmp_path / "packages"))

    def make(name):
        folder = tmp_path / "packages" / "data" / name
        folder.mkdir(parents=True)
        (folder.parent / "version.dat").write_text("99")
        return folder

    return make


@pytest.fixture
def desi(store, installed):
    folder = installed("bao_data/desi_bao_dr2")
    for part in ("mean", "cov"):
        shutil.copy(store(f"desi_gaussian_bao_ALL_GCcomb_{part}.txt"), folder)
    return {"likelihood": {"bao.desi_dr2": None}}


@pytest.fixture
def jla(store, installed):
    """Every eighth real light curve, with made-up diagonal covariances."""
    folder = installed("sn_data/JLA")
    shutil.copy(store("JLA/jla.dataset"), folder)
    header, *rows = store("JLA/jla_lcparams.txt").read_text().splitlines()
    rows = rows[::8]
    (folder / "jla_lcparams.txt").write_text("\n".join([header, *rows]) + "\n")
    for name, variance in COVARIANCES.items():
        values = [len(rows), *(variance * np.eye(len(rows))).ravel()]
        np.savetxt(folder / f"jla_{name}_covmatrix.dat", values, "%g")
    return {"likelihood": {"sn.jla": None}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"theory": "emulator", "sampler": "importance"}, "fast route cannot evaluate"),
        ({"theory": "emulator"}, "needs theory: camb"),
        ({"optional": ["jla"]}, "share supernovae"),
    ],
)
def test_a_cobaya_likelihood_is_refused_where_it_cannot_serve(changes, message):
    with pytest.raises(WzgridError, match=message):
        Study.from_config(study_of({"likelihood": {"sn.jla": None}}, **changes))


def test_its_params_cannot_change_the_prior():
    with pytest.raises(WzgridError, match="cannot set H0"):
        Study.from_config(study_of({"likelihood": {"one": None}, "params": {"H0": 70}}))


def wants_spectra(_self=None):
    return 0.0


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        ({"sn.jlaa": None}, "sn.jlaa"),
        ({"sn.jla": None}, "cobaya-install sn.jla"),
        ({"x": {"external": wants_spectra, "requires": {"Cl": {"tt": 30}}}}, "cmb: true"),
    ],
)
def test_a_faulty_likelihood_is_named_before_sampling(tmp_path, installed, likelihood, message):
    settings = Study.from_config(study_of({"likelihood": likelihood})).trial_settings("mine")
    with pytest.raises(WzgridError, match=f"(?s)datasets.mine.*{message}"):
        prepare("mine", settings, tmp_path / "mine.h5")


@pytest.mark.parametrize("combination", ["desi_dr2", "planck2015"], ids=["late", "cmb"])
def test_cobayas_desi_equals_ours(tmp_path, released, desi, combination):
    prior = Study.from_config({}).prior("1CDM", combination)
    write_record(tmp_path / "desi.h5", released("desi_dr2"))
    model = build_model(model_info(prior, [tmp_path / "desi.h5"], None, [desi]))
    points = prior.draw(4, np.random.default_rng(1))
    rows = [model.loglikes({n: points[n][i] for n in prior.names})[0] for i in range(4)]
    ours, theirs = np.array(rows).T
    assert np.isfinite(ours).any()
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)


class CalibratedBand(Likelihood):
    """Stands in for plik, with its calibration and a foreground."""

    params = {
        "A_planck": {"prior": {"dist": "norm", "loc": 1, "scale": 0.0025}},
        "A_sz": {"prior": {"min": 0, "max": 10}},
    }
    speed = 50

    def get_requirements(self):
        return {"Cl": {"tt": 2508}}

    def logp(self, A_planck, A_sz, **_):
        return self.provider.get_Cl(ell_factor=True)["tt"][220] / A_planck**2 + A_sz


def test_the_plik_config_ties_the_calibration_and_samples_foregrounds_fast():
    config = yaml.safe_load((ROOT / "config" / "exact_plik.yaml").read_text())
    study = Study.from_config(config)
    spec = config["datasets"]["plik"] | {"likelihood": {"band": {"external": CalibratedBand}}}
    prior = study.prior("LCDM", "plik")
    model = build_model(model_info(prior, [], None, [spec]))
    blocking = sampler_info(model, study.config["polychord"], 1)["polychord"]["blocking"]
    assert {name for factor, block in blocking if factor > 3 for name in block} == {"y_cal", "A_sz"}
    point = {"ombh2": 0.0222, "omch2": 0.12, "theta": 1.041, "tau": 0.07, "ns": 0.96, "logA": 3.08}
    peak, scaled = (model.loglike(point | {"y_cal": y, "A_sz": 0})[0] for y in (1, 1.01))
    assert 5500 < peak < 6000 and scaled == pytest.approx(peak / 1.01**2)


def test_the_worked_configs_are_valid_studies():
    for name in ("jla", "plik"):
        config = yaml.safe_load((ROOT / "config" / f"exact_{name}.yaml").read_text())
        study = Study.from_config(config)
        assert study.cell_settings("2CDM", study.fullest[0])["cobaya"]


@pytest.mark.cluster
def test_desi_through_cobaya_and_camb_gives_the_fast_routes_evidence(tmp_path, desi):
    small = {"models": ["LCDM"], "fixed": {"H0": 68}, "polychord": {"nlive": 20, "repeats": 2}}
    run_snakemake(tmp_path, study_of(desi, **small), "results/s/cells/LCDM/mine.h5")
    run_snakemake(
        tmp_path,
        {"study": "f", "always": ["desi_dr2"], "optional": []} | small,
        "results/f/cells/LCDM/desi_dr2.h5",
    )
    fast, exact = map(Cell.read, sorted(tmp_path.glob("results/*/cells/LCDM/*.h5")))
    assert abs(exact.ln_z - fast.ln_z) < 3 * exact.ln_z_err
    assert exact.best_fit["chi2"] == pytest.approx(fast.best_fit["chi2"], abs=0.05)


@pytest.mark.cluster
def test_jla_brings_its_nuisance_parameters_to_the_tables(tmp_path, jla):
    small = {"models": ["LCDM"], "fixed": {"H0": 70, "rdrag": 147}}
    small["polychord"] = {"nlive": 20, "repeats": 2}
    run_snakemake(tmp_path, study_of(jla, **small))
    table = read_csv(tmp_path / "results/s/tables/parameters.csv").set_index("parameter")
    # Betoule et al. 2014, from all 740.
    for name, value, width in [("alpha_jla", 0.141, 0.05), ("beta_jla", 3.1, 0.6)]:
        assert abs(table["mean"][name] - value) < 3 * table["sd"][name] < 3 * width
