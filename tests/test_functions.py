"""A model that is a user's Python function, and models that read `omegam`."""

import numpy as np
import pytest
from helpers import make_prior, make_spec
from scipy.optimize import brentq
from wzgrid.core.arrays import batch_of_one, point_at
from wzgrid.core.descriptions import describe
from wzgrid.core.errors import WzgridError
from wzgrid.core.roots import rising_roots
from wzgrid.cosmology.names import CAMB_PARAMETERS
from wzgrid.cosmology.prior import Prior
from wzgrid.theory import acoustic
from wzgrid.theory.background import Background, inside_prior

X = {"x": [-2, 0]}
ONE = np.ones(1)


def spec_of(function, **entry):
    entry = {"function": function, "parameters": X} | entry
    return make_spec("mine", ["jla_summary"], dark_energy={"mine": entry})


def w_of(prior):
    """At z = 1 and x = -1."""
    return prior.history(batch_of_one({"x": -1})).w(ONE).item()


def test_the_first_argument_gets_what_it_is_named_for():
    assert w_of(spec_of(lambda a, x: x + a / 4).prior) == -0.875
    assert w_of(spec_of(lambda z, x: x + z / 4).prior) == -0.75


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def w(z, x): return x if z < 1 else -1", "works for one point.* np.where"),
        ("import math\ndef w(z, x): return x - math.log(1 + z)", "np.log for math.log"),
        ("def w(z): return -1", r"TypeError.* called as w\(z, x\)"),
        ("def w(z, x): return x + z / z.max()", "must not depend on the others"),
        ("def w(t, x): return x", "first argument .* is t, but must be named z"),
        ("def w(z, x, omegam): return (1 + omegam * z * x * x)**0.5", "w is positive all over"),
        ("def other(z, x): return x", "has no function w"),
        ("import absent", "fails to load: ModuleNotFoundError"),
        ("import sys; sys.exit(0)", r"fails to load: it calls sys.exit\(0\)"),
        ("import sys\ndef w(z, x): sys.exit(0)", r"stops the run: it calls sys.exit\(0\)"),
    ],
)
def test_a_bad_function_is_refused_with_its_cause(code, message, tmp_path):
    (tmp_path / "scalar.py").write_text(code)
    with pytest.raises(WzgridError, match=message):
        spec_of(f"{tmp_path / 'scalar.py'}:w")


@pytest.mark.parametrize("edited", ["scalar.py", "slope_helper.py", "slope.txt"])
def test_an_edit_makes_cells_stale_and_old_samples_are_not_read_through_it(edited, tmp_path):
    files = {
        "scalar.py": "from slope_helper import shape\ndef w(z, x): return x + {} * shape(z)",
        "slope_helper.py": f"k = int(open(r'{tmp_path}/slope.txt').read())\n"
        "def shape(z): return {} * k * z / (1 + z)",
        "slope.txt": "{}",
    }
    specs = []
    for slope in (1, 2, 1):
        for name, text in files.items():
            (tmp_path / name).write_text(text.format(slope if name == edited else 1))
        specs.append(spec_of(f"{tmp_path / 'scalar.py'}:w"))
        assert w_of(specs[-1].prior) == pytest.approx(slope / 2 - 1)
    assert specs[0].fingerprint == specs[2].fingerprint != specs[1].fingerprint
    assert w_of(Prior.from_description(describe(specs[0].prior))) == pytest.approx(-0.5)
    with pytest.raises(WzgridError, match="has changed"):
        w_of(Prior.from_description(describe(specs[1].prior)))


def test_a_function_whose_globals_change_is_a_new_model():
    settings = {"slope": 0.25}

    def w(z, x):
        return x + settings["slope"] * z

    old = spec_of(w).prior
    settings["slope"] = 0.5
    assert w_of(spec_of(w).prior) == -0.5
    with pytest.raises(WzgridError, match="gives other values"):
        w_of(old)


def test_the_list_of_cambs_parameters_is_cambs():
    import camb

    assert camb.get_valid_numerical_params() <= CAMB_PARAMETERS


def matter_prior(formula, limits, **ranges):
    entry = {"w": formula, "parameters": {"b": limits}}
    return make_prior("mine", "acoustic", dark_energy={"mine": entry}, **ranges)


@pytest.mark.parametrize("limits", [[-10, 0], [0, 3]])
def test_omegam_is_solved_wherever_it_has_a_solution(limits):
    """Against wCDM's theta on a fine grid in H0, with w worked out by hand at each."""
    prior, constant = matter_prior("-1 + b * (omegam - 0.33)", limits), make_prior("wCDM")
    points = prior.draw(60, np.random.default_rng(0))
    found = Background.of(prior, points)
    hubble = np.geomspace(42, 100, 400)
    for row in range(60):
        point = {name: np.full(400, x) for name, x in point_at(points, row).items()}
        cold = point["ombh2"] + point["omch2"]
        w = -1 + point["b"] * ((cold + 0.000645) / (hubble / 100) ** 2 - 0.33)
        line = Background.from_hubble(constant.history({"w": w}), (), point | {"H0": hubble}, cold)
        roots = hubble[1:][np.diff(line.theta > point["theta"])]
        if len(roots):
            assert found.valid[row]
            assert np.isclose(found.hubble_today[row], roots, rtol=3e-3).any()
            assert found.theta[row] == pytest.approx(point["theta"][0], rel=3e-6)
        else:
            assert not found.valid[row] or found.hubble_today[row] < 42
    assert found.valid.mean() > 0.5


def test_camb_solves_omegam_where_plain_iteration_diverges():
    import camb
    from wzgrid.theory.camb_setup import COSMOLOGY
    from wzgrid.theory.exact_universe import universe_at

    densities = {"ombh2": 0.0224, "omch2": 0.119}

    def excess(hubble):
        w = -1 - 8 * ((sum(densities.values()) + 0.000645) / (hubble / 100) ** 2 - 0.33)
        params = camb.set_params(H0=hubble, w=w, **densities, **COSMOLOGY)
        return 100 * camb.get_background(params, no_thermo=True).cosmomc_theta() - 1.041

    prior = matter_prior("-1 + b * (omegam - 0.33)", [-10, 0])
    universe = universe_at(prior, densities | {"theta": 1.041, "b": -8})
    assert universe.values["H0"] == pytest.approx(brentq(excess, 64, 70, xtol=1e-5), rel=2e-5)


@pytest.mark.parametrize("model", ["CPL", "CPL+omk"])
def test_a_newton_search_that_is_cut_short_cuts_nothing_from_the_prior(model, monkeypatch):
    prior = make_prior(model, "acoustic")
    points = prior.draw(300, np.random.default_rng(0))
    allowed, usual = prior.dark_energy.allows(points), Background.of(prior, points)
    monkeypatch.setattr(acoustic, "_NEWTON_STEPS", 2)
    monkeypatch.setattr(acoustic, "_CURVED_STEPS", 2)
    hurried, inside = Background.of(prior, points), inside_prior(prior, points)
    assert (hurried.valid & allowed == inside).all() and (usual.valid & allowed == inside).all()
    assert hurried.hubble_today[inside] == pytest.approx(usual.hubble_today[inside], rel=1e-3)


def test_roots_are_found_or_known_not_to_exist():
    shifts = np.array([-9, -0.5, 0.3, 1.9, 2.5])

    def functions(x, rows):
        return np.where(x > 2, np.inf, np.sinh(x - shifts[rows]))

    found = rising_roots(functions, np.zeros(5), np.full(5, -3.0), np.full(5, 3.0), 1, 1e-7)
    assert found.found.tolist() == [False, True, True, True, False]
    assert found.x[1:4] == pytest.approx(shifts[1:4], abs=1e-5)


def test_a_model_need_be_sound_only_inside_the_prior_on_omegam():
    own = {"rv": {"w": "-1 + b * sqrt(0.45 - omegam)", "parameters": {"b": [-1, 1]}}}
    with pytest.raises(WzgridError, match="range of omegam is priors.omegam"):
        make_prior("rv", "late", dark_energy=own)
    for basis in ("late", "acoustic"):
        prior = make_prior("rv", basis, dark_energy=own, omegam=[0.2, 0.4])
        found = Background.of(prior, prior.draw(200, np.random.default_rng(0)))
        assert found.valid.mean() > 0.5 and (found.matter_fraction[found.valid] < 0.4001).all()
