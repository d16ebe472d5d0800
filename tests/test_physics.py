"""Fields, couplings, signed densities, E2 and processes, against scipy, closed forms and CAMB."""

import numpy as np
import pytest
from helpers import make_cell, make_prior, make_spec, valid_draws
from scipy.integrate import quad, solve_ivp
from scipy.optimize import brentq
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.descriptions import describe
from wzgrid.core.errors import WzgridError
from wzgrid.core.paths import SHIPPED_EMULATOR
from wzgrid.cosmology.dark_energy.coupling import Coupled
from wzgrid.cosmology.dark_energy.physical import PHYSICAL
from wzgrid.cosmology.dark_energy.process import Process
from wzgrid.cosmology.prior import Prior
from wzgrid.theory import background
from wzgrid.theory.background import Background
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.exact import ExactTheory
from wzgrid.theory.fast import FastTheory
from wzgrid.theory.products import Accuracy, Needs, Product

Z = np.array([0, 0.3, 1.0, 2.33, 5.0])
TODAY = {"omegam": 0.3, "H0": 68.0, "rdrag": 147.0}
RADIATION = 3.62e-5 / 0.68**2
"""Photons and the two massless neutrinos. The third counts as matter."""
DATA, RANGES = ["desi_dr2", "union3"], {"omegam": [0.2, 0.5], "H0": [60, 80]}
HILL = {
    "potential": "1 + cos(phi / f)",
    "phi_initial": "f * angle",
    "parameters": {"f": [0.2, 1], "angle": [0, 2]},
}
SWITCH = {"density": "tanh(20 * (zt - z))", "parameters": {"zt": [1, 3]}}
NONLINEAR = {"transfer": "b * rho_c * rho_de / E**2", "parameters": {"b": [-1, 1]}}
EARLY = {
    "density": "1 + 0.9 * f * 10**(3 * x) * (1 + 10**x / 3400) / (1 + (10**x * a)**4.5)",
    "parameters": {"f": [0, 0.3], "x": [3, 4]},
}


def prior_of(model, basis="late", suffix="", **ranges):
    if isinstance(model, str):
        return make_prior(model + suffix, basis, **ranges)
    return make_prior(f"mine{suffix}", basis, dark_energy={"mine": model}, **ranges)


def rolled(potential, slope, start, omk=0.0, omegam=0.3):
    """rho / rho(0) and w at `Z`, or None: scipy's DOP853 for each factor, scanned upwards."""
    wanted = 1 - omegam - omk - RADIATION

    def solve(log_factor):
        factor = np.exp(log_factor)

        def slopes(x, y):
            rest = omegam * np.exp(-3 * x) + RADIATION * np.exp(-4 * x) + omk * np.exp(-2 * x)
            rate = np.sqrt(rest + y[1] ** 2 / 6 + factor * potential(y[0]))
            return [y[1] / rate, -3 * y[1] - 3 * factor * slope(y[0]) / rate]

        times = -np.log1p(Z[::-1])
        phi, u = solve_ivp(slopes, (-16, 0), [start, 0], "DOP853", times, rtol=1e-7, atol=1e-10).y
        density = (u**2 / 6 + factor * potential(phi))[::-1]
        return density, u[::-1] ** 2 / (3 * density) - 1

    low = np.log(wanted / potential(start)) - 1e-3
    # A field that starts next to a pole needs a far larger factor.
    for step in (0.1, 0.2, 0.3, 0.4, 0.5, 0.5, 0.5) if potential(start) < 1e3 else (8, 8):
        if solve(low + step)[0][0] > wanted:
            root = brentq(lambda x: solve(x)[0][0] - wanted, low, low + step, xtol=1e-6)
            density, w = solve(root)
            return density / density[0], w
        low += step
    return None


def cosine(f):
    return lambda phi: 1 + np.cos(phi / f), lambda phi: -np.sin(phi / f) / f


@pytest.mark.parametrize(
    ("model", "point", "functions", "start"),
    [
        (
            "exponential",
            {"lam": 1.4},
            (lambda p: np.exp(-1.4 * p), lambda p: -1.4 * np.exp(-1.4 * p)),
            0,
        ),
        ("exponential", {"lam": 1, "omk": -0.2}, (lambda p: np.exp(-p), lambda p: -np.exp(-p)), 0),
        ("hilltop", {"k": 2, "phi_i": 0.05}, (lambda p: 1 - 2 * p**2, lambda p: -4 * p), 0.05),
        ("inverse_power", {"alpha": 1.5}, (lambda p: p**-1.5, lambda p: -1.5 * p**-2.5), 0.001),
        (HILL, {"f": 0.5, "angle": 0.9}, cosine(0.5), 0.45),
        (HILL, {"f": 0.5, "angle": 0.8, "omk": 0.1}, cosine(0.5), 0.4),
        (
            {"potential": "1 + (m * phi)**2", "phi_initial": 0.3, "parameters": {"m": [0, 9]}},
            {"m": 8},
            (lambda p: 1 + 64 * p**2, lambda p: 128 * p),
            0.3,
        ),
    ],
)
def test_a_field_rolls_as_scipy_finds(model, point, functions, start):
    history = prior_of(model).history(batch_of_one(TODAY | point))
    density, w = rolled(*functions, start, point.get("omk", 0))
    assert history.exists
    assert history.density(Z)[:, 0] == pytest.approx(density, rel=5e-4)
    assert history.w(Z)[:, 0] == pytest.approx(w, abs=2e-3)


def test_a_field_that_never_reaches_todays_density_is_no_universe():
    angles = np.linspace(0.3, 0.9, 61)
    points = {name: np.full(61, x) for name, x in (TODAY | {"f": 0.35}).items()}
    exists = Background.of(prior_of(HILL), points | {"angle": angles}).valid
    edge = exists.sum()
    assert exists[:edge].all() and 0 < edge < 61
    assert rolled(*cosine(0.35), 0.35 * angles[edge - 4])
    assert rolled(*cosine(0.35), 0.35 * angles[edge]) is None


def test_a_steep_exponential_ends_at_its_scaling_solution():
    """Omega_DE tends to 3 / lam^2 from below for lam^2 < 24 / 7 (Copeland et al. 1998)."""
    prior = prior_of({"potential": "exp(-lam * phi)", "parameters": {"lam": [0, 3]}})
    points = {"lam": np.full(2, 1.84), "omegam": 1 - 3 / 1.84**2 + np.array([0.01, -0.01])}
    assert prior.history(points).exists.tolist() == [True, False]


@pytest.mark.parametrize(
    ("formula", "transfer"),
    [
        ("b * rho_de", lambda c, d, z: 0.2 * d),
        ("b * (rho_c + 2 * rho_de) / 10", lambda c, d, z: 0.02 * (c + 2 * d)),
        ("-b * rho_c", lambda c, d, z: -0.2 * c),
        ("b * rho_c * rho_de / (rho_c + rho_de)", lambda c, d, z: 0.2 * c * d / (c + d)),
        (
            "b * a * rho_de / E",
            lambda c, d, z: 0.2 * d / (1 + z) / np.sqrt(c + d + 0.04977 * (1 + z) ** 3),
        ),
    ],
)
def test_a_coupling_follows_its_equations(formula, transfer):
    prior = prior_of(
        {"transfer": formula, "w": "w0", "parameters": {"b": [0, 0.3], "w0": [-1.2, -0.8]}}
    )
    history = prior.history(batch_of_one(TODAY | {"b": 0.2, "w0": -0.9}))

    def slopes(x, y):
        gain = transfer(*y, np.expm1(-x))
        return [gain - 3 * y[0], -gain - 0.3 * y[1]]

    today, times = [0.3 - 0.04977, 0.7 - RADIATION], -np.log1p(np.append(Z, 1090))
    matter, density = solve_ivp(slopes, (0, times[-1]), today, "DOP853", times, rtol=1e-9).y
    matter *= np.exp(3 * times)
    assert history.density(Z)[:, 0] == pytest.approx(density[:-1] / density[0], rel=3e-4)
    assert history.added_matter(Z)[:, 0] == pytest.approx(
        matter[:-1] - matter[-1], rel=1e-3, abs=2e-5
    )
    # What is left of H^2 after today's matter, differentiated as an observer would.
    near = 0.3 + np.array([-1e-3, 1e-3])
    added = history.added_matter(np.append(0, near))[:, 0]
    left = 0.7 * history.density(near)[:, 0] + (added[1:] - added[0]) * (1 + near) ** 3
    expected = np.diff(np.log(left)) / np.diff(np.log1p(near)) / 3 - 1
    assert history.apparent_w(np.array([0.3]))[0] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("formula", ["b * rho_c * rho_de", "b * sqrt(rho_c * rho_de)"])
def test_a_coupling_may_drain_dark_energy_to_nothing_in_the_past(formula):
    """The first is stiff from then on, and the second has no value beyond."""
    model = {"transfer": formula, "parameters": {"b": [-0.3, 0]}}
    prior = prior_of(model, "densities", **RANGES)
    needs = Needs.at(Z[1:], Product.DISTANCE, Product.HUBBLE)
    needs |= Needs(parameters=frozenset({"omch2"}))
    point = batch_of_one({"omegam": 0.3, "H0": 68, "ombh2": 0.0224, "b": -0.2})
    fast = FastTheory(prior, needs, Emulator.read(SHIPPED_EMULATOR)).predict(point)
    exact = ExactTheory(prior, needs).predict(point)
    assert fast.valid and prior.history(point).density(np.array([50.0])) == 0
    assert fast.parameters["omch2"] == pytest.approx(exact.parameters["omch2"], rel=1e-4)
    for product, values in exact.values.items():
        assert fast.values[product] == pytest.approx(values, rel=1e-4)


def test_the_joint_search_for_a_coupling_finds_what_the_nested_ones_do(monkeypatch):
    prior = prior_of("interacting", "acoustic", H0=[60, 80])
    points = prior.draw(200, np.random.default_rng(0))
    assert background._theta_always_rises(prior)
    joint = Background.of(prior, points)
    monkeypatch.setattr(Coupled, "changes_matter", False)
    nested = Background.of(prior, points)
    assert (joint.valid == nested.valid).all() and 0 < joint.valid.mean() < 1
    for name in ("hubble_today", "matter_fraction"):
        found, expected = (getattr(one, name)[joint.valid] for one in (joint, nested))
        assert found == pytest.approx(expected, rel=1e-4)


def test_negative_dark_matter_and_a_negative_squared_rate_are_no_universes():
    def valid(model, name, values, omegam):
        points = {key: np.full(2, x) for key, x in (TODAY | {"omegam": omegam}).items()}
        return Background.of(prior_of(model), points | {name: np.array(values)}).valid.tolist()

    # rho_c a^3 falls by xi rho_de / (3 - xi) in all, and is 0.1002 today.
    assert valid("interacting", "xi", [0.31, 0.325], 0.15) == [True, False]
    # H^2 is omegam (1 + z)^3 - (1 - omegam) just before the switch.
    assert valid("LsCDM", "z_s", [1.12, 1.04], 0.1) == [True, False]


def test_the_spellings_of_one_expansion_agree(tmp_path):
    (tmp_path / "dgp.py").write_text(
        "import numpy as np\n"
        "def rate(z, omegam):\n"
        "    return (1 - omegam) / 2 + np.sqrt(omegam * (1 + z)**3 + (1 - omegam)**2 / 4)\n"
        "def squared(a, omegam): return rate(1 / a - 1, omegam)**2\n"
    )
    rate = 0.35 + np.sqrt(0.3 * (1 + Z) ** 3 + 0.35**2)
    for model in (
        "DGP",
        {"function": f"{tmp_path / 'dgp.py'}:squared", "gives": "E2"},
        {"function": f"{tmp_path / 'dgp.py'}:rate", "gives": "density"},
    ):
        history = Prior.from_description(describe(prior_of(model))).history(batch_of_one(TODAY))
        assert history.density(Z)[:, 0] == pytest.approx(rate, rel=1e-6)
        assert history.w(Z)[:, 0] == pytest.approx(
            -1 / (1 + 0.3 * (1 + Z) ** 3 / rate**2), abs=1e-5
        )


def test_distances_across_a_jump_match_quadrature():
    prior, needs = prior_of("LsCDM"), Needs.at(np.array([2.33, 1000]), Product.DISTANCE)
    theory = FastTheory(prior, needs, Emulator.read(SHIPPED_EMULATOR))
    for switch in (1.7, 1.93, 2.6):
        found = theory.predict(batch_of_one(TODAY | {"z_s": switch})).values[Product.DISTANCE]

        def inverse(z, switch=switch):
            rest = 0.3 * (1 + z) ** 3 + RADIATION * (1 + z) ** 4
            return 1 / np.sqrt(rest + (0.7 - RADIATION) * np.sign(switch - z))

        expected = 299792.458 / 68 * quad(inverse, 0, 2.33, points=[min(switch, 2)])[0]
        assert found[0, 0] == pytest.approx(expected, rel=4e-5)


@pytest.mark.parametrize("basis", ["densities", "acoustic"])
@pytest.mark.parametrize("model", [HILL, "interacting", NONLINEAR, SWITCH, "DGP", "GP"], ids=str)
def test_both_theories_agree_with_curvature_and_massive_neutrinos(model, basis):
    ranges = {"omk": [-0.02, 0.02], "H0": [55, 85]} | ({} if basis == "acoustic" else RANGES)
    prior = prior_of(model, basis, "+mnu+omk", **ranges)
    needs = Needs.at(Z[1:], Product.DISTANCE, Product.HUBBLE)
    needs |= Needs(parameters=frozenset({"thetastar", "omch2", "age"}))
    points = valid_draws(prior, 1)
    fast = FastTheory(prior, needs, Emulator.read(SHIPPED_EMULATOR)).predict(points)
    exact = ExactTheory(prior, needs).predict(points)
    for product, values in exact.values.items():
        assert fast.values[product] == pytest.approx(values, rel=2e-4)
    for name, values in exact.parameters.items():
        assert fast.parameters[name] == pytest.approx(values, rel=3e-4), name


def test_our_own_integration_gives_cambs_numbers_where_camb_can_go():
    needs = Needs.at(Z[1:], Product.DISTANCE, Product.HUBBLE)
    needs |= Needs(parameters=frozenset({"thetastar", "age", "q0", "R", "lA"}))
    point = {"ombh2": 0.0224, "omch2": 0.119, "theta": 1.041, "mnu": 0.2, "omk": -0.01}
    uncoupled = {"transfer": "b * rho_de", "w": -0.9, "parameters": {"b": [-0.1, 0.1]}}
    ours, cambs = (
        ExactTheory(prior_of(model, "acoustic", "+mnu+omk"), needs).predict(
            batch_of_one(point | own)
        )
        for model, own in ((uncoupled, {"b": 0}), ("wCDM", {"w": -0.9}))
    )
    for product, values in cambs.values.items():
        assert ours.values[product] == pytest.approx(values, rel=2e-5)
    for name in ("H0", "omegam", "rdrag", "thetastar", "age", "q0", "R", "lA"):
        assert ours.parameters[name] == pytest.approx(cambs.parameters[name], rel=5e-5), name


def test_a_field_has_the_spectra_of_plain_cambs_quintessence_fluid():
    import camb
    from wzgrid.theory.camb_setup import COSMOLOGY, SETTINGS

    point = {"ombh2": 0.0224, "omch2": 0.119, "theta": 1.041, "tau": 0.055, "ns": 0.965}
    points = batch_of_one(point | {"logA": 3.04, "y_cal": 1, "lam": 1.3})
    needs = Needs(spectra=frozenset({Product.TT}), accuracy=Accuracy.STANDARD)
    found = ExactTheory(prior_of("exponential", "cmb"), needs).predict(points)
    hubble, matter = (found.parameters[name].item() for name in ("H0", "omegam"))
    x, radiation = np.linspace(-9, 0, 600), 3.62e-5 / (hubble / 100) ** 2

    def solve(factor):
        def slopes(x, y):
            value = factor * np.exp(-1.3 * y[0])
            rate = np.sqrt(
                matter * np.exp(-3 * x) + radiation * np.exp(-4 * x) + y[1] ** 2 / 6 + value
            )
            return [y[1] / rate, -3 * y[1] + 3.9 * value / rate]

        phi, u = solve_ivp(slopes, (-9, 0), [0, 0], "DOP853", x, rtol=1e-8, atol=1e-12).y
        density = u**2 / 6 + factor * np.exp(-1.3 * phi)
        return density[-1], u**2 / (3 * density) - 1

    w = solve(brentq(lambda factor: solve(factor)[0] - (1 - matter - radiation), 0.5, 5))[1]
    point.pop("theta")
    settings = point | COSMOLOGY | SETTINGS[Accuracy.STANDARD]
    params = camb.set_params(H0=hubble, As=1e-10 * np.exp(3.04), **settings)
    params.DarkEnergy.set_w_a_table(np.exp(x), np.maximum(w, -1 + 2e-6))
    results = camb.get_results(params)
    assert 100 * results.cosmomc_theta() == pytest.approx(1.041, rel=1e-5)
    expected = results.get_lensed_scalar_cls(2000, CMB_unit="muK")[2:, 0]
    assert found.spectrum(Product.TT)[2:2001, 0] == pytest.approx(expected, rel=1e-3)


def test_the_sound_horizon_follows_early_dark_energy():
    prior, needs = prior_of(EARLY, "densities", **RANGES), Needs(parameters=frozenset({"theta"}))
    points = valid_draws(prior, 4)
    exact = ExactTheory(prior, needs).predict(points)
    assert Background.of(prior, points).theta == pytest.approx(exact.parameters["theta"], rel=6e-5)


@pytest.mark.parametrize("length", [0.7, [0.3, 1.5]])
def test_a_process_has_its_covariance_and_is_constant_above_the_top(length):
    prior = prior_of({"process": {"amplitude": 0.3, "length": length}})
    names, z = [p.name for p in prior.dark_energy.modes], np.array([0, 0.2, 0.9, 2, 3, 50])
    points = dict(zip(names, np.eye(len(names)), strict=True))
    held = {"amplitude": 0.3, "length": 0.7}
    history = prior.history(points | {name: np.full(len(names), x) for name, x in held.items()})
    modes, top = history.w(z) + 1, np.minimum(z, 3)
    expected = 0.09 * np.exp(-0.5 * ((top[:, None] - top) / 0.7) ** 2)
    assert modes @ modes.T == pytest.approx(expected, abs=6e-4)
    integral = quad(lambda x: (history.w(np.array([x]))[0, 2] + 1) / (1 + x), 0, 50, points=[3])[0]
    assert history.log_density(z)[-1, 2] == pytest.approx(3 * integral, rel=1e-6)


@pytest.fixture(scope="module")
def lcdm(store):
    return make_cell("LCDM", DATA, priors=RANGES).ln_z


def test_more_modes_leave_the_evidence_of_a_process_unchanged(lcdm, monkeypatch):
    usual, of = make_cell("GP", DATA, priors=RANGES), Process.of
    monkeypatch.setattr(Process, "of", lambda *given: of(*given, lost=1e-9))
    more = make_cell(
        "mine", DATA, priors=RANGES, dark_energy={"mine": PHYSICAL["GP"] | {"label": "More"}}
    )
    assert len(more.prior.names) >= len(usual.prior.names) + 5
    assert more.ln_z == pytest.approx(usual.ln_z, abs=0.025)


@pytest.mark.parametrize(
    ("model", "ln_bayes", "name", "mean", "sd"),
    [
        (PHYSICAL["exponential"], 2.93, "lam", 1.00, 0.22),
        (PHYSICAL["interacting"], 1.81, "xi", 0.274, 0.095),
        (SWITCH, -1.02, None, None, None),
    ],
)
def test_evidences_match_those_of_a_separate_program(model, ln_bayes, name, mean, sd, lcdm):
    """Its values, good to 0.02, are from the released files and none of this package's code."""
    cell = make_cell("mine", DATA, priors=RANGES, dark_energy={"mine": model})
    assert cell.ln_z - lcdm == pytest.approx(ln_bayes, abs=0.04)
    if name:
        found = cell.weights @ cell.samples[name]
        spread = np.sqrt(cell.weights @ (cell.samples[name] - found) ** 2)
        assert (found, spread) == pytest.approx((mean, sd), abs=0.05 * sd)


def test_cmb_early_gives_no_number_for_a_posterior_of_early_dark_energy():
    with pytest.raises(WzgridError, match="cmb_early assumes standard physics before"):
        make_cell("mine", ["cmb_early"], dark_energy={"mine": EARLY}, fixed={"f": 0.1, "x": 3.5})


X = {"parameters": {"x": [0, 1]}}


@pytest.mark.parametrize(
    ("entry", "data", "message"),
    [
        (PHYSICAL["interacting"], "planck2018", "to planck2018: .* a coupling .* use cmb_early"),
        (SWITCH, "planck2018_lensing", "with a density that reaches zero"),
        ({"density": "(z - 1.234)**2 * exp(x * z)"} | X, "sdss_baoplus", "that reaches zero"),
        ({"E2": "1 + x * omegam * ((1 + z)**3 - 1)"} | X, "planck2018", "that reaches zero"),
        ({"E2": "omegam * (1 + z)**3 + x"} | X, "bbn", "must be 1 today"),
        ({"potential": "phi**-x"} | X, "bbn", "not finite at the start"),
        ({"potential": "x * phi**2"} | X, "bbn", "nowhere positive.* Set `phi_initial`"),
        ({"potential": "phi**(2 + x)", "phi_initial": 0.3} | X, "bbn", "meets a V that is not"),
        ({"potential": "where(phi < x, 1, 0)"} | X, "bbn", "must not jump"),
        ({"potential": "exp(-x * phi - 9**9**9**9)"} | X, "bbn", "is not finite"),
        ({"potential": "exp(-x * z)"} | X, "bbn", "Unknown name 'z'"),
        ({"potential": "exp(-(5 + x) * phi)"} | X, "bbn", "All over its prior, the field never"),
        ({"transfer": "x * sqrt(rho_de - rho_c)"} | X, "bbn", "transfer or w is not finite"),
        ({"transfer": "E", "parameters": {"E": [0, 1]}}, "bbn", "cannot be called E"),
        ({"transfer": "x", "w": "rho_c"} | X, "bbn", "Unknown name 'rho_c'"),
        ({"w": "-x", "phi_initial": 1} | X, "bbn", "takes no `phi_initial`"),
        ({"process": {"amplitude": 0.3, "length": 0.01}}, "bbn", "more than 40 modes"),
        ({"process": {"amplitude": [-1, 1], "length": 1}}, "bbn", "positive amplitude"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_its_cause(entry, data, message):
    with pytest.raises(WzgridError, match=message):
        make_spec("mine", [data], dark_energy={"mine": entry}, priors=RANGES)


def test_a_studys_own_model_may_take_a_built_in_physical_name():
    own = {"DGP": {"w": "-x"} | X}
    assert make_spec("DGP", ["bbn"], dark_energy=own).prior.names[-1] == "x"


def test_lcdm_on_the_edge_of_a_squared_parameter_is_seen_to_be_there():
    model = {"potential": "1 - (k * phi)**2 / 2", "phi_initial": 0.3, "parameters": {"k": [0, 2]}}
    assert prior_of(model).parameter("k").in_lcdm == 0
