"""What the tables, the summary and Python say of models that w alone does not describe."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import run_snakemake
from helpers import make_prior, make_spec, stored_data
from wzgrid.analysis.averages import with_averages
from wzgrid.analysis.bands import band_columns
from wzgrid.analysis.marginals import Marginals
from wzgrid.api import fit, likelihood
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.errors import WzgridError
from wzgrid.inference.polychord.inputs import build_model, model_info
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import current_emulator, data_of
from wzgrid.theory.products import Product
from wzgrid.theory.resolution import follows, grid_for

Z = np.linspace(0, 3, 31)
RANGES = {"omegam": [0.28, 0.32], "H0": [60, 80]}


def marginals(model, size=2000, **held):
    prior = make_prior(model, "late", **RANGES)
    points = prior.draw(size, np.random.default_rng(0))
    points |= {name: np.full(size, float(x)) for name, x in held.items()}
    return Marginals.of(Z, prior, points, np.full(size, 1 / size))


def test_a_density_that_changes_sign_has_bands_of_that_and_of_the_rate_but_no_w():
    columns = band_columns(Z, marginals("LsCDM", omegam=0.3, H0=70))
    assert not columns.keys() & {"mean", "q50", "p_phantom", "sigma_lcdm"}
    # The switch is uniform from z = 1 to 3.
    assert columns["p_negative"] == pytest.approx(np.clip((Z - 1) / 2, 0, 1), abs=0.03)
    assert columns["rho_q50"][[15, 25]] == pytest.approx([1, -1], abs=0.02)
    expected = 70 * np.sqrt(0.3 * (1 + Z[[5, 30]]) ** 3 + [0.7, -0.7])
    assert columns["hubble_q50"][[5, 30]] == pytest.approx(expected, rel=1e-3)


def test_an_average_has_every_density_but_only_the_finite_ws():
    parts = {name: marginals(name) for name in ("LCDM", "wCDM", "LsCDM")}
    even = dict.fromkeys(parts, 1.0)
    found = with_averages(parts, even, even)
    average, constant = (band_columns(Z, found[name]) for name in ("average", "wCDM"))
    assert average["p_lcdm"] == pytest.approx(0.5)
    assert average["p_negative"][-1] == pytest.approx(1 / 3, abs=0.01)
    assert average["mean"] == pytest.approx((constant["mean"] - 1) / 2)
    del parts["wCDM"], even["wCDM"]
    assert not with_averages(parts, even, even)["average"].has_w


def test_a_coupling_has_its_true_and_its_apparent_w():
    columns, xi = band_columns(Z, marginals("interacting", xi=0.2, omegam=0.3)), 0.2
    # rho_de goes as (1 + z)^xi, and dark matter lacks xi / (3 - xi) of (1 + z)^3 less that.
    apparent = -1 / (1 - xi / (3 - xi) * ((1 + Z) ** (3 - xi) - 1))
    assert (columns["q50"] == -1).all()
    assert columns["apparent_q50"][:12] == pytest.approx(apparent[:12], rel=1e-3)
    assert (np.isnan(columns["apparent_q50"]) == (apparent > 0)).all()


def test_python_gives_a_signed_density_and_no_w_beyond_its_zero():
    result = fit("LsCDM", "bao_dr11_summary", fixed={"z_s": 2}, priors=RANGES, progress=False)
    assert (result.density([1, 2.5]) == [[1], [-1]]).all()
    assert result.bands([1, 2.5])["mean"].tolist() == pytest.approx([-1, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("model", "truth"),
    [("exponential", {"lam": 1.0}), ("interacting", {"xi": 0.1}), ("GP", {"c1": 1, "c2": -1})],
)
def test_a_physical_model_is_a_mocks_truth_and_its_likelihood_pickles(model, truth):
    point = truth | {"omegam": 0.31, "H0": 67.0}
    mock = {"kind": "mock", "z": [0.5, 1, 2], "errors": {"H": [0.001]}}
    datasets = {"future": mock | {"truth": {"model": model} | point}}
    spec = make_spec(model, ["future"], datasets=datasets)
    assert stored_data(spec)["future"].terms
    like = pickle.loads(pickle.dumps(likelihood(model, "future", datasets=datasets)))
    point = dict.fromkeys(spec.prior.names, 0.0) | {"rdrag": 147.0} | point
    heights = (like(batch_of_one(point | {"H0": 67 * scale})).item() for scale in (0.999, 1, 1.001))
    low, middle, high = heights
    assert (middle - low, middle - high) == pytest.approx((1.5, 1.5), abs=0.15)


@pytest.mark.slow
def test_a_study_of_physical_models_says_what_it_left_out_and_claims_no_w_at_a_pole(tmp_path):
    hill = {"potential": "1 - (k * phi)**2 / 2", "phi_initial": 0.3, "parameters": {"k": [0, 2.5]}}
    config = {
        "study": "physics",
        "models": ["hill", "interacting", "LsCDM"],
        "always": ["bao_dr11_summary", "jla_summary"],
        "optional": [],
        "priors": RANGES,
        "dark_energy": {"hill": hill | {"label": "Hill $x^ & 5%"}},
    }
    run_snakemake(tmp_path, config)
    folder = tmp_path / "results" / "physics"
    summary = (folder / "summary.md").read_text()
    evidences = pd.read_csv(folder / "tables" / "evidences.csv").set_index("model")
    lost = 1 - evidences["prior_volume"]["hill"]
    assert rf"In Hill \$x^ \& 5%, {lost:.0%} of the prior is left out, where the field" in summary
    assert "An observer who ignored the coupling" in summary and "There w diverges" in summary
    bands = pd.read_csv(folder / "tables" / "bands.csv").set_index("model")
    assert bands.loc["LsCDM", "mean"].isna().all() and bands.loc["LsCDM", "kl_prior"].notna().all()
    assert "LsCDM" not in set(pd.read_csv(folder / "tables" / "crossing.csv")["model"])
    drawn = {path.stem for path in folder.glob("figures/*/*.png")}
    assert {"expansion_LsCDM", "expansion_interacting", "reconstruction_hill"} <= drawn
    assert not drawn & {"reconstruction_LsCDM", "expansion_hill"}


@pytest.mark.parametrize(
    ("model", "theory", "own"),
    [
        ("exponential", "emulator", {"lam": 0.9}),
        ("exponential", "camb", {"lam": 0.9}),
        ("interacting", "emulator", {"xi": 0.1}),
        ("LsCDM", "emulator", {"z_s": 2.5}),
    ],
)
def test_polychord_is_given_the_same_likelihood(model, theory, own, tmp_path):
    data, point = ["cmb_early", "bao_dr11_summary"], {"ombh2": 0.0222, "omch2": 0.119} | own
    point["theta"] = 1.0408
    spec = make_spec(model, data, sampler="polychord", theory=theory)
    datasets = data_of(spec, stored_data(spec))
    theirs = build_model(model_info(spec, datasets, tmp_path))
    ours = Posterior(spec.prior, datasets, current_emulator(spec.emulator))
    expected = ours.log_likelihood(ours.theory.predict(batch_of_one(point))).item()
    assert theirs.loglike(point, return_derived=False) == pytest.approx(expected, abs=0.05)


def test_a_nan_is_an_error_unless_its_point_is_far_from_any_fit(store):
    spec = make_spec("LCDM", ["desi_dr2", "sh0es"])
    datasets = data_of(spec, stored_data(spec))
    posterior = Posterior(spec.prior, datasets, current_emulator(spec.emulator))

    def log_like(distance, hubble):
        point = batch_of_one({"omegam": 0.3, "H0": hubble, "rdrag": 140})
        prediction = posterior.theory.predict(point)
        prediction.values[Product.DISTANCE][:] = distance
        return posterior.log_likelihood(prediction)

    assert log_like(np.inf, 70) == log_like(-1, 70) == log_like(np.nan, 300) == -np.inf
    with pytest.raises(WzgridError, match=r"not a number at omegam = 0\.3, H0 = 70"):
        log_like(np.nan, 70)


def test_camb_is_no_theory_for_a_coupling():
    with pytest.raises(WzgridError, match="theory: camb cannot take interacting"):
        make_spec("interacting", ["bbn"], sampler="polychord", theory="camb")


@pytest.mark.parametrize(("width", "followed"), [(0.01, True), (0.0004, False)])
def test_a_bump_gets_a_grid_that_follows_it_or_is_known_to_be_too_narrow(width, followed):
    bump = {"density": f"1 + 5 * exp(-((z - at) / {width})**2)", "parameters": {"at": [0.1, 0.25]}}
    prior = make_prior("mine", "late", dark_energy={"mine": bump})
    assert grid_for(prior).late_fineness > 1
    assert follows(prior, prior.draw(32, np.random.default_rng(0))) == followed
