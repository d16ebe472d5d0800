"""Data sets of kind cobaya."""

import logging
import sys
from copy import deepcopy

import numpy as np
import pytest
from cobaya.likelihood import Likelihood
from cobaya.model import get_model
from cobaya_files import EXACT, install, mine
from conftest import run_snakemake
from helpers import make_cell, make_spec, stored_data
from processes import stamps
from scipy import stats
from wzgrid.analysis.tables import read_csv
from wzgrid.api import fit
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import PLANCK_2018
from wzgrid.data.dataset import needs_of
from wzgrid.inference.cell import Cell
from wzgrid.inference.polychord.inputs import build_model, model_info
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import data_of
from wzgrid.study.cost import Cost
from wzgrid.study.validation import study_from
from wzgrid.theory.exact import ExactTheory
from wzgrid.theory.products import Needs

NEAR = PLANCK_2018 | {"omegam": 0.31, "H0": 68, "rdrag": 147, "y_cal": 1.002}
NEAR |= {"w0": -0.9, "wa": -0.3, "omk": 0.01, "mnu": 0.1}
DESI = "bao_data/desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb"
GENERIC = {"bao.generic": {"measurements_file": f"{DESI}_mean.txt", "cov_file": f"{DESI}_cov.txt"}}


def asking(requires):
    return {"x": {"external": "lambda _self: 0", "requires": requires}}


@pytest.fixture(scope="module")
def packages(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    install(store, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COBAYA_PACKAGES_PATH", str(folder))
        yield folder


def fast_log_like(spec, emulator):
    posterior = Posterior(spec.prior, data_of(spec, stored_data(spec)), emulator)
    rng, names = np.random.default_rng(1), spec.prior.names
    points = {name: NEAR[name] * rng.normal(1, 0.002, 5) for name in names}
    return posterior.log_likelihood(posterior.theory.predict(spec.prior.complete(points, 5)))


@pytest.mark.parametrize(
    ("theirs", "ours", "beside"),
    [
        (GENERIC, "desi_dr2", []),
        ({"bao.desi_dr2": None}, "desi_dr2", ["planck2018"]),
        ({"sn.union3": None}, "union3", []),
        ({"planck_2018_lensing.native": None}, "planck2018_lensing", ["planck2018"]),
        ({"planck_2018_lensing.CMBMarged": None}, "planck2018_lensing", []),
    ],
)
def test_cobayas_likelihoods_equal_ours(packages, emulator, theirs, ours, beside):
    foreign = make_spec("CPL+mnu+omk", ["mine", *beside], **mine(theirs))
    own = make_spec("CPL+mnu+omk", [ours, *beside])
    assert foreign.prior == own.prior
    found, expected = (fast_log_like(spec, emulator) for spec in (foreign, own))
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(found, expected, atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("requires", "changes", "names"),
    [
        ({"Hubble": {"z": [1]}, "rdrag": None}, {}, "omegam H0 rdrag"),
        (["zstar"], {}, "omegam H0 ombh2"),
        (["thetastar", "rdrag"], {}, "ombh2 omch2 theta"),
        ({"fsigma8": {"z": [0.5]}}, {}, "omegam H0 ombh2 ns logA"),
        ({"Cl": {"tt": 30}}, {}, "ombh2 omch2 theta tau ns logA"),
        (["H0"], {"cmb": True}, "ombh2 omch2 theta tau ns logA y_cal"),
    ],
)
def test_its_requirements_decide_what_is_sampled(requires, changes, names):
    spec = make_spec("LCDM", ["mine"], **mine(asking(requires), **changes))
    assert spec.prior.names == names.split()


class Recorder(Likelihood):
    """Its derived parameters are the numbers that it was given."""

    wanted: dict = {}

    def get_requirements(self):
        return deepcopy(self.wanted)

    def get_can_provide_params(self):
        return [f"seen_{name}" for name in self.wanted]

    def logp(self, _derived=None, **_):
        for name, options in self.wanted.items():
            if options:
                value = getattr(self.provider, f"get_{name}")(*options.values())[0]
            else:
                value = self.provider.get_param(name)
            if _derived is not None:
                _derived[f"seen_{name}"] = value
        return 0.0


DISTANCES = {name: {"z": [2.0]} for name in ("Hubble", "angular_diameter_distance")}
DISTANCES |= {"comoving_radial_distance": {"z": [3.0]}}
DISTANCES |= {"angular_diameter_distance_2": {"z_pairs": [(0.5, 2.0)]}}
LATE = DISTANCES | dict.fromkeys(["H0", "omegam", "omega_de", "age", "omk", "mnu"])
EARLY = dict.fromkeys(["rdrag", "zstar", "zdrag", "omegab"])
GROWTH = {"fsigma8": {"z": [0.7]}, "sigma8_z": {"z": [0.7]}, "sigma8": None, "As": None}


@pytest.mark.parametrize(
    "wanted",
    [LATE, LATE | EARLY, EARLY | dict.fromkeys(["thetastar", "omegac", "H0"]), GROWTH],
    ids=["late", "densities", "acoustic", "growth"],
)
def test_every_route_serves_what_plain_camb_does(tmp_path, emulator, wanted):
    likelihood = {"recorder": {"external": Recorder, "wanted": wanted}}
    params = {f"seen_{name}": None for name in wanted}
    spec = make_spec("CPL+mnu+omk", ["mine"], **mine(likelihood, params=params) | EXACT)
    prior, (data,) = spec.prior, data_of(spec, stored_data(spec))
    point = {name: NEAR[name] for name in prior.names}
    points = prior.complete(batch_of_one(point), 1)
    exact = ExactTheory(prior, needs_of([data])).predict(points)

    universe = ExactTheory(prior, Needs()).universe(point)
    inputs = {name: universe.values[name] for name in ("H0", "omch2")}
    inputs |= {name: NEAR[name] for name in ("ombh2", "wa", "omk", "mnu", "ns")}
    inputs |= {"w": NEAR["w0"], "As": 1e-10 * np.exp(NEAR["logA"])}
    if "fsigma8" not in wanted:
        del inputs["ns"], inputs["As"]
    options = {"dark_energy_model": "ppf", "num_massive_neutrinos": 3, "nnu": 3.046}
    theory = {"camb": {"extra_args": options}}
    plain = get_model({"likelihood": likelihood, "theory": theory, "params": inputs | params})
    expected = plain.loglikes({}, as_dict=True)[1]

    fast = Posterior(prior, [data], emulator).theory.predict(points)
    nested = build_model(model_info(spec, [data], tmp_path)).loglikes(point, as_dict=True)[1]
    for found in (data.derived(fast), data.derived(exact), nested):
        for name in params:
            tolerance = 2e-3 if "fsigma8" in wanted else 1e-4
            assert found[name] == pytest.approx(expected[name], rel=tolerance), name


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (mine({"sn.jlaa": None}), "sn.jlaa"),
        (mine({"sn.pantheon": None}), "Pantheon/full_long.dataset"),
        (mine({"des_y1.shear": None}), "cobaya-install des_y1.shear"),
        (mine({"one": None}, params={"H0": 70}), "cannot set H0"),
        (mine({"x": "lambda w0: 0"}, params={"w0": 1}), "cannot set w0"),
        (mine({"x": "lambda nrun: 0"}, params={"nrun": [2, 4]}), "nrun is a parameter of CAMB"),
        (mine({"x": "lambda YHe: 0"}, params={"YHe": 0.3}), "YHe is a parameter of CAMB"),
        (mine({"x": "lambda Om0: 0"}, params={"Om0": [0, 1]}), "Om0 is a usual spelling of omegam"),
        (mine(asking({"Pk_grid": {"z": [0], "k_max": 1}})), "Pk_grid.*theory: camb"),
        (mine(asking({"Cl": {"tp": 100}})), "Cl tp"),
        (mine(asking({"Cl": {"tt": 9000}})), "Cl tt beyond l = "),
        (mine(asking({"fsigma8": {"z": [8]}})), "fsigma8 beyond z = 5"),
        (mine({"x": "lambda slope: 0"}) | EXACT, "slope, which neither .* nor CAMB"),
        (mine({"x": "lambda H0: 1 / 0"}), "ZeroDivisionError"),
        (mine({"x": "lambda H0, _self: _self.provider.get_Hubble(1)"}), "calls get_Hubble without"),
        (mine({"x": "lambda H0: 0"}, prior={"p": "lambda H0: -np.inf"}), "cannot be normalised"),
    ],
)
def test_a_faulty_likelihood_is_named(packages, config, message):
    with pytest.raises(WzgridError, match=f"(?s)datasets.mine.*{message}"):
        make_cell("CPL", ["mine"], **config)


@pytest.mark.parametrize(
    ("name", "other", "message"),
    [
        ("sn.jla", "jla", "share supernovae"),
        ("planck_2018_lowl.TT", "planck2018", "same CMB sky"),
        ("planck_2018_lensing.native", "planck_pr4_lensing", "lensing of the same"),
        ("bao.desi_dr2", "desi_dr1", "count twice"),
    ],
)
def test_data_are_not_counted_twice(packages, name, other, message):
    with pytest.raises(WzgridError, match=message):
        make_spec("LCDM", ["mine", other], **mine({name: None}))


def test_a_formula_may_spell_one_of_our_parameters_another_way():
    config = mine(
        {"x": "lambda Om0: -(Om0 - 0.4)**2 / 2e-4"}, params={"Om0": "lambda omegam: omegam"}
    )
    cell = make_cell("LCDM", ["mine"], **config)
    assert np.average(cell.samples["omegam"], weights=cell.weights) == pytest.approx(0.4, abs=0.002)


def test_nuisance_parameters_give_the_closed_form_evidence():
    """H0 is measured as 70 +- 2, after three offsets of which each has another kind of prior."""
    likelihood = {"x": "lambda H0, a, b, c: -((H0 + a + b + c - 70) / 2) ** 2 / 2"}
    params = {
        "a": {"prior": {"dist": "norm", "loc": 1, "scale": 2}, "latex": r"\alpha"},
        "b": {"prior": {"min": -12, "max": 12}},
        "c": {"prior": {"dist": "expon", "scale": 1}},
        "total": {"derived": "lambda a, b, c: a + b + c"},
    }
    config = mine(likelihood, params=params, prior={"tight": "lambda b: 3 - b**2 / 8"})
    result = fit("LCDM", "mine", fixed={"omegam": 0.3, "rdrag": 147}, progress=False, **config)
    samples, weights = result.cell.samples, result.weights
    assert result.ln_z == pytest.approx(np.log(2 * np.sqrt(2 * np.pi) / 80), abs=0.03)
    for name, mean, variance in [("H0", 68, 13), ("b", 0, 4), ("c", 1, 1), ("total", 2, 9)]:
        assert weights @ samples[name] == pytest.approx(mean, abs=0.04 * variance**0.5)
        assert np.cov(samples[name], aweights=weights) == pytest.approx(variance, rel=0.08)
    data_alone = stats.norm(70, 2).logpdf(samples["H0"] + samples["total"])
    np.testing.assert_allclose(
        samples["log_like"], data_alone - stats.norm(0, 2).logpdf(0), atol=1e-3
    )


def assert_same_fit(theirs, ours):
    assert abs(theirs.ln_z - ours.ln_z) < 4 * np.hypot(theirs.ln_z_err, ours.ln_z_err) < 0.06
    assert theirs.best_fit["chi2"] == pytest.approx(ours.best_fit["chi2"], abs=0.05)
    assert theirs.samples.keys() == ours.samples.keys()


def test_the_default_sampler_finds_our_evidence_in_few_calls(packages):
    theirs = make_cell("CPL", ["desi_dr2", "mine"], **mine({"sn.union3": None}))
    assert_same_fit(theirs, make_cell("CPL", ["desi_dr2", "union3"]))
    assert theirs.diagnostics["evaluations"] < 6 * theirs.diagnostics["ess"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "likelihood", "name"),
    [
        ("CPL", GENERIC, "desi_dr2"),
        ("LCDM", {"planck_2018_lensing.native": None}, "planck2018_lensing"),
    ],
)
def test_it_passes_the_camb_check_beside_planck(packages, model, likelihood, name):
    result = fit(model, ["planck2018", "mine"], progress=False, **mine(likelihood))
    assert_same_fit(result.cell, make_cell(model, ["planck2018", name]))
    assert 0 < result.check.camb_scatter < 0.1


def test_a_likelihood_leaves_the_screen_as_it_was(monkeypatch):
    class Talkative(Likelihood):
        params = {"H0": None}

        def initialize(self):
            logging.debug("As cobaya does on import.")

    monkeypatch.setattr(logging.root, "handlers", [])
    make_spec("LCDM", ["mine"], **mine({"x": Talkative}))
    assert logging.root.handlers == []


def test_a_class_that_is_defined_again_is_set_up_again():
    for value in (-1.0, -2.0):

        class Constant(Likelihood):
            params = {"H0": None}

            def logp(self, H0, value=value, **_):
                return value

        config = mine({"x": Constant}) | {"fixed": {"omegam": 0.3, "H0": 70, "rdrag": 147}}
        assert make_cell("LCDM", ["mine"], **config).ln_z == value


USERS_MODULE = """
import numpy as np
from cobaya.likelihood import Likelihood
from rate_errors import ERROR

class Rate(Likelihood):
    params = {"scale": {"prior": {"dist": "norm", "loc": 1, "scale": 0.02}}}
    speed = 20

    def initialize(self):
        self.z, self.rates = np.loadtxt("rates.txt").T

    def get_requirements(self):
        return {"Hubble": {"z": self.z}}

    def logp(self, scale, **_):
        return -np.sum(((scale * self.provider.get_Hubble(self.z) - self.rates) / ERROR) ** 2) / 2
"""
USERS_STUDY = {"study": "s", "models": ["LCDM"], "always": ["mine"], "optional": []}
USERS_STUDY |= mine({"rate.Rate": {"python_path": "."}})


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    (tmp_path / "rate.py").write_text(USERS_MODULE)
    (tmp_path / "rate_errors.py").write_text("ERROR = 3\n")
    (tmp_path / "rates.txt").write_text("0.1 72\n0.5 89\n1.0 120\n")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    for name in ("rate", "rate_errors"):
        sys.modules.pop(name, None)


def test_each_file_of_a_likelihood_is_in_its_cells_fingerprint(users_folder):
    def spec():
        return study_from(USERS_STUDY).spec("LCDM", "mine")

    seen = {spec().fingerprint}
    (users_folder / "unrelated.txt").write_text("1")
    assert spec().fingerprint in seen
    for name, more in [("rates.txt", "2 200"), ("rate.py", "A = 1"), ("rate_errors.py", "A = 1")]:
        with open(name, "a") as file:
            file.write(more + "\n")
        assert spec().fingerprint not in seen, name
        seen.add(spec().fingerprint)
    # A cluster's time limit must allow for 15,000 samples at the declared 20 calls a second.
    assert Cost(spec()).minutes(attempt=1) > 2 * 15_000 / 20 / 60


@pytest.mark.slow
def test_an_edited_likelihood_reruns_its_cells_alone(users_folder):
    study = USERS_STUDY | {"always": [], "optional": ["mine", "jla_summary"]}
    tables = [f"results/s/tables/{name}.csv" for name in ("evidences", "parameters", "residuals")]

    def run():
        run_snakemake(users_folder, study, *tables)
        return read_csv(tables[1]).set_index(["combination", "parameter"])["sd"]

    before = run()
    assert before["mine", "scale"] == pytest.approx(0.02, rel=0.05)
    others = stamps(users_folder.glob("results/s/cells/LCDM/jla_summary.h5"))
    (users_folder / "rate_errors.py").write_text("ERROR = 0.5\n")
    assert run()["mine", "omegam"] < before["mine", "omegam"] / 3
    assert others and stamps(others) == others


SMALL = {"study": "s", "models": ["LCDM"], "always": ["mine"], "optional": []} | EXACT
SMALL |= {"polychord": {"nlive": 15, "repeats": 2, "precision_criterion": 0.02}}


@pytest.mark.cluster
def test_desi_through_cobaya_and_camb_gives_the_fast_routes_evidence(tmp_path, packages):
    path, fixed = "results/s/cells/LCDM/mine.h5", {"fixed": {"H0": 68}}
    run_snakemake(tmp_path, SMALL | fixed | mine({"bao.desi_dr2": None}), path)
    exact, fast = Cell.read(tmp_path / path), make_cell("LCDM", ["desi_dr2"], **fixed)
    assert abs(exact.ln_z - fast.ln_z) < 3 * exact.ln_z_err
    assert exact.best_fit["chi2"] == pytest.approx(fast.best_fit["chi2"], abs=0.05)


@pytest.mark.cluster
def test_jla_brings_its_nuisance_parameters_to_the_tables(tmp_path, packages):
    study = SMALL | {"fixed": {"H0": 70, "rdrag": 147}} | mine({"sn.jla": None})
    run_snakemake(tmp_path, study)
    table = read_csv(tmp_path / "results/s/tables/parameters.csv").set_index("parameter")
    # Betoule et al. 2014, from all 740.
    for name, value, width in [("alpha_jla", 0.141, 0.05), ("beta_jla", 3.1, 0.6)]:
        assert abs(table["mean"][name] - value) < 3 * table["sd"][name] < 3 * width
