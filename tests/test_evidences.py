"""Evidences of every kind of model, against integrals that share no code with them."""

import camb
import numpy as np
import pytest
from direct import LIGHT, Distances
from helpers import make_cell, make_spec, stored_data
from scipy import stats
from wzgrid.api import fit
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import data_of

DATA = ["desi_dr2", "union3"]
SYSTEMATIC = 0.004
"""What the direct integral's fixed radiation and neutrinos can move ln Z by."""


@pytest.fixture(scope="module")
def direct(store):
    return Distances.desi_and_union3(store)


def flat(**ranges):
    return {name: stats.uniform(low, high - low) for name, (low, high) in ranges.items()}


def assert_agrees(cell, ln_z, error):
    assert cell.ln_z == pytest.approx(
        ln_z, abs=3.5 * np.linalg.norm([error, cell.ln_z_err, SYSTEMATIC])
    )
    assert error < 0.02 and cell.ln_z_err < 0.011 and cell.diagnostics["pareto_k"] < 0.7


def test_bayes_factors_match_the_values_of_a_separate_program(direct):
    cells = {model: make_cell(model, DATA) for model in ("LCDM", "CPL", "BA", "LCDM+omk")}
    assert_agrees(cells["LCDM"], *direct.evidence(lambda z: -1, {}))
    ln_bayes = [cell.ln_z - cells["LCDM"].ln_z for cell in cells.values()]
    assert ln_bayes == pytest.approx([0, 0.52, -0.21, -0.89], abs=0.035)
    curved = cells["LCDM+omk"]
    assert curved.weights @ curved.samples["omk"] == pytest.approx(0.052, abs=0.002)


CASES = {
    "normal and require": (
        {
            "w": "w0 + wa * z**2 / (1 + z**2)",
            "parameters": {"w0": [-3, 1], "wa": {"normal": [0, 1], "latex": "w_a"}},
            "require": "w0 + wa < 0",
        },
        lambda z, w0, wa: w0 + wa * z**2 / (1 + z**2),
        flat(w0=[-3, 1]) | {"wa": stats.norm(0, 1)},
        lambda w0, wa: w0 + wa < 0,
    ),
    "a require that cuts the posterior": (
        {"w": "x", "parameters": {"x": {"normal": [-1, 0.2]}}, "require": "x < -0.87"},
        lambda z, x: x,
        {"x": stats.norm(-1, 0.2)},
        lambda x: x < -0.87,
    ),
    "density": (
        {"density": "2 + 2 * b * (1 - a)", "parameters": {"b": [-0.9, 2]}},
        lambda z, b: -1 + b / (3 * (1 + z + b * z)),
        flat(b=[-0.9, 2]),
        None,
    ),
    "bins": (
        {"bins": [0.51]},
        lambda z, w0, w1: np.where(z < 0.51, w0, w1),
        flat(w0=[-2, -0.01], w1=[-2, -0.01]),
        None,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_users_model_has_the_evidence_of_a_direct_integral(case, direct):
    entry, *integrand = CASES[case]
    cell = make_cell("mine", DATA, dark_energy={"mine": entry})
    assert_agrees(cell, *direct.evidence(*integrand, size=8192 if len(integrand[1]) > 1 else 2048))


def test_a_node_held_at_a_redshift_has_the_evidence_of_a_direct_integral(direct):
    def w(z, w0, w1):
        return np.where(z < 0.5, w0 + (w1 - w0) * z / 0.5, w1 + (-1 - w1) * (z - 0.5) / 2.5)

    cell = make_cell("1CDM", DATA, fixed={"z1": 0.5, "w2": -1})
    assert_agrees(cell, *direct.evidence(w, flat(w0=[-2, -0.01], w1=[-2, -0.01])))


def step(width):
    return lambda z, w0, w1, zt: w0 + (w1 - w0) * (1 + np.tanh((z - zt) / width)) / 2


def oscillation(z, A, f, phi):
    return -1 + A * np.sin(f * np.log1p(z) + phi)


STEP = {"w0": [-1.5, -0.5], "w1": [-3, 0], "zt": [0, 2.5]}
WAVE = "-1 + A * sin(f * log(1 + z) + phi)"
MODES = {
    "step": ("w0 + (w1 - w0) * (1 + tanh((z - zt) / 0.1)) / 2", step(0.1), STEP),
    "oscillation": (WAVE, oscillation, {"A": [0, 1], "f": [0, 30], "phi": [0, 2 * np.pi]}),
    "bump": (
        "-1 + A * exp(-(z - zc)**2 / (2 * s**2))",
        lambda z, A, zc, s: -1 + A * np.exp(-((z - zc) ** 2) / (2 * s**2)),
        {"A": [-2, 2], "zc": [0, 2.5], "s": [0.02, 0.5]},
    ),
}
SHARP_MODES = {
    "sheer step": ("where(z < zt, w0, w1)", step(1e-9), STEP),
    "fast oscillation": (WAVE, oscillation, {"A": [0, 2], "f": [0, 100], "phi": [0, 2 * np.pi]}),
    "spike": (
        "-1 + A * exp(-(z - zc)**2 / (2 * 0.02**2))",
        lambda z, A, zc: -1 + A * np.exp(-((z - zc) ** 2) / (2 * 0.02**2)),
        {"A": [-5, 5], "zc": [0, 2.5]},
    ),
}


@pytest.mark.parametrize(
    "case", [*MODES, *(pytest.param(case, marks=pytest.mark.slow) for case in SHARP_MODES)]
)
def test_several_modes_have_the_evidence_of_brute_force_on_every_seed(case, direct):
    formula, w, ranges = (MODES | SHARP_MODES)[case]
    expected = direct.evidence(w, flat(**ranges), size=32768 if case in MODES else 65536)
    own = {"mine": {"w": formula, "parameters": ranges}}
    for seed in (1, 2):
        assert_agrees(make_cell("mine", DATA, dark_energy=own, seed=seed), *expected)


def test_a_sheer_step_passes_the_check_against_camb(store):
    """CAMB splines its table of w, which rings unless the nodes close in on the step."""
    priors = {"zt": [0.2, 1.5]}
    result = fit("where(z < zt, -0.8, -1.4)", DATA, parameters=priors, progress=False)
    raw = make_cell(
        "m", DATA, dark_energy={"m": {"w": "-0.8 - 0.6 * (z >= zt)", "parameters": priors}}
    )
    assert result.ln_z == pytest.approx(raw.ln_z, abs=0.035)


@pytest.mark.slow
def test_a_narrow_mode_among_many_is_found_on_every_seed(direct, tmp_path):
    """Distances to 0.2% fix the frequency to a few parts in a thousand of its range."""
    z, quantities = np.linspace(0.1, 2.2, 15).repeat(2), np.array(["DM_over_rs", "DH_over_rs"] * 15)
    survey = Distances(
        z, quantities, z, np.eye(30), direct.sn_z, direct.moduli, direct.sn_covariance
    )
    truth = survey.density(lambda z: oscillation(z, 1.8, 45, 1))
    mean = survey.predicted(truth, 0.31)[0][:, 0] / (68 * 147)
    np.savetxt(tmp_path / "mean.txt", np.column_stack([z, mean, quantities]), "%s")
    np.savetxt(tmp_path / "cov.txt", np.diag((0.002 * mean) ** 2))
    files = {"kind": "bao", "mean": tmp_path / "mean.txt", "covariance": tmp_path / "cov.txt"}
    files |= {"trust_errors": True}

    def cell(seed, **ranges):
        own = {"mine": {"w": WAVE, "parameters": {"A": [0, 2]} | ranges}}
        return make_cell("mine", ["survey"], dark_energy=own, datasets={"survey": files}, seed=seed)

    around = cell(0, f=[42.5, 47.5], phi=[-0.5, 2.5])
    for seed in (1, 2, 3):
        wide = cell(seed, f=[0, 100], phi=[-2, 4])
        assert_agrees(wide, around.ln_z - np.log(20 * 2), around.ln_z_err)


def test_the_neutrino_mass_means_next_to_nothing_with_a_free_sound_horizon(direct):
    cell = make_cell("LCDM+mnu", DATA)
    assert cell.ln_z == pytest.approx(direct.evidence(lambda z: -1, {})[0], abs=0.04)
    assert cell.weights @ cell.samples["mnu"] == pytest.approx(0.5, abs=0.02)


def camb_log_like(direct, point, early):
    """DESI with BBN or the early-universe prior, from plain CAMB."""
    names = ("H0", "ombh2", "omch2", "mnu", "omk")
    params = camb.set_params(
        **{name: point[name] for name in names}, num_massive_neutrinos=3, nnu=3.046
    )
    results, z = camb.get_background(params), direct.bao_z
    derived = results.get_derived_params()
    transverse, radial = (
        results.angular_diameter_distance(z) * (1 + z),
        LIGHT / results.hubble_parameter(z),
    )
    kinds = [direct.quantities == kind for kind in ("DM_over_rs", "DH_over_rs")]
    bao = np.select(kinds, [transverse, radial], np.cbrt(z * transverse**2 * radial))
    residual = bao / derived["rdrag"] - direct.bao
    chi2 = residual @ np.linalg.solve(direct.bao_covariance, residual)
    assert params.omegam == pytest.approx(point["omegam"], rel=1e-3)
    if not early:
        return -(chi2 + ((point["ombh2"] - 0.02218) / 0.00055) ** 2) / 2
    values = [derived["thetastar"] / 100, point["ombh2"], point["ombh2"] + point["omch2"]]
    residual = np.subtract(values, [0.010410274, 0.02223, 0.14208])
    covariance = [
        [0.006621, 0.12444, -1.1929],
        [0.12444, 21.344, -94.001],
        [-1.1929, -94.001, 1488.4],
    ]
    return -(chi2 + 1e9 * residual @ np.linalg.solve(covariance, residual)) / 2


@pytest.mark.parametrize("ruler", ["bbn", "cmb_early"])
def test_both_extensions_without_the_cmb_match_camb_and_a_plain_integral(ruler, direct, emulator):
    model, names, rng = "LCDM+mnu+omk", ["desi_dr2", ruler], np.random.default_rng(0)
    cell, spec = make_cell(model, names), make_spec(model, names)
    draws = cell.draw(16, rng)
    points = [{name: x[row] for name, x in draws.items()} for row in range(16)]
    errors = draws["log_like"] - [camb_log_like(direct, p, ruler == "cmb_early") for p in points]
    assert abs(errors.mean()) < 0.03 and errors.std() < 0.06

    posterior = Posterior(spec.prior, data_of(spec, stored_data(spec)), emulator)
    x = np.array([cell.samples[name] for name in spec.prior.names], float)
    mean, covariance = x @ cell.weights, np.cov(x, aweights=cell.weights)
    scale = np.sqrt(np.diag(covariance))
    spread = stats.multivariate_t(shape=covariance / np.outer(scale, scale), df=5)
    white = spread.rvs(50_000, random_state=rng)
    low, high = np.transpose([p.bounds for p in spec.prior.sampled])
    white = white[((low < mean + scale * white) & (mean + scale * white < high)).all(axis=1)]
    points = dict(zip(spec.prior.names, (mean + scale * white).T, strict=True))
    log_like = posterior.log_likelihood(posterior.theory.predict(points))
    weights = np.exp(log_like - spread.logpdf(white)) * np.prod(scale / (high - low)) / 50_000
    expected = np.log(weights.sum() / cell.diagnostics["prior_volume"])
    assert_agrees(cell, expected, np.linalg.norm(weights) / weights.sum())
