import numpy as np
import pytest
from helpers import make_prior, valid_draws
from scipy import stats
from scipy.integrate import quad
from wzgrid.core.arrays import batch_of_one
from wzgrid.core.descriptions import describe
from wzgrid.cosmology.dark_energy.nodal import through
from wzgrid.cosmology.prior import Prior
from wzgrid.theory.background import Background

Z = np.array([0, 0.004, 0.3, 1.1, 2.9, 3.0, 7.0, 1100.0])


def nodes_of(points, row, count):
    z = [0, *(points[f"z{i + 1}"][row] for i in range(count)), 3]
    return np.array(z), np.array([points[f"w{i}"][row] for i in range(count + 2)])


@pytest.mark.parametrize("placement", ["z", "a"])
@pytest.mark.parametrize("count", [1, 3, 20])
def test_w_and_density_match_interpolation_and_quadrature(count, placement):
    prior = make_prior(f"{count}CDM", nodes=placement)
    points = prior.draw(5, np.random.default_rng(count))
    dark_energy = prior.history(points)
    axis = (lambda z: z) if placement == "z" else (lambda z: -1 / (1 + z))
    for row in range(5):
        z, w = nodes_of(points, row, count)
        assert dark_energy.w(Z)[:, row] == pytest.approx(np.interp(axis(Z), axis(z), w), abs=1e-9)

        def slope(x, z=z, w=w):
            return 3 * (1 + np.interp(axis(x), axis(z), w)) / (1 + x)

        expected = [quad(slope, 0, top, points=z[z < top], limit=200)[0] for top in Z]
        assert dark_energy.log_density(Z)[:, row] == pytest.approx(expected, abs=1e-7)


def test_cpl_has_its_closed_form_at_all_redshifts():
    dark_energy = make_prior("CPL").history({"w0": np.r_[-0.7], "wa": np.r_[-1.1]})
    a = 1 / (1 + Z)
    assert dark_energy.w(Z)[:, 0] == pytest.approx(-0.7 - 1.1 * (1 - a))
    density = a ** (-3 * (1 - 0.7 - 1.1)) * np.exp(3 * 1.1 * (1 - a))
    assert np.exp(dark_energy.log_density(Z)[:, 0]) == pytest.approx(density)
    assert dark_energy.first_crossing(3) == pytest.approx([0.3 / 0.8])


@pytest.mark.parametrize("placement", ["z", "a"])
def test_node_positions_are_sorted_uniform(placement):
    points = make_prior("3CDM", nodes=placement).draw(4000, np.random.default_rng(1))
    z = np.array([points[f"z{i}"] for i in (1, 2, 3)])
    assert (np.diff(z, axis=0) > 0).all()
    unit = (z - 0.01) / 2.99 if placement == "z" else (1 / 1.01 - 1 / (1 + z)) / (1 / 1.01 - 0.25)
    for rank, values in enumerate(unit, start=1):
        assert stats.kstest(values, stats.beta(rank, 4 - rank).cdf).pvalue > 0.001


def test_first_crossing_is_the_first_change_of_sign():
    prior = make_prior("3CDM")
    dark_energy = prior.history(prior.draw(200, np.random.default_rng(2)))
    z = np.linspace(0, 3, 30001)
    changed = np.diff(dark_energy.w(z) > -1, axis=0)
    expected = np.where(changed.any(axis=0), z[changed.argmax(axis=0)], np.nan)
    np.testing.assert_allclose(dark_energy.first_crossing(3), expected, atol=2e-4)


def history_through(nodes):
    model = through(nodes)
    return model.history(batch_of_one({p.name: p.bounds[0] for p in model.parameters}))


def test_a_history_through_given_nodes_passes_through_them():
    nodes = [[0, -1], [0.5, -1.2], [0.51, -0.6], [2, -0.9]]
    z, w = np.transpose(nodes)
    assert history_through(nodes).w(z)[:, 0] == pytest.approx(w)


@pytest.mark.parametrize("gap", [1e-4, 1e-6, 2e-7, 1e-8, 1e-10, 1e-15, 0])
def test_coincident_nodes_make_a_step(gap):
    heights = {"w0": -1, "w1": -1, "w2": -0.5, "w3": -0.5}
    step = make_prior("2CDM").history(batch_of_one(heights | {"z1": 0.5, "z2": 0.5 + gap}))
    z = np.array([0.4, 1.0, 1000.0])
    assert step.w(z)[:, 0] == pytest.approx([-1, -0.5, -0.5], abs=1e-5)
    expected = 1.5 * np.log((1 + z) / (1.5 + gap / 2)).clip(0)
    assert step.log_density(z)[:, 0] == pytest.approx(expected, abs=1e-5)


def test_a_node_held_at_a_redshift_leaves_the_others_uniform_on_its_sides():
    prior = make_prior("3CDM", "late", fixed={"z2": 0.5})
    points = prior.draw(4000, np.random.default_rng(0))
    assert (points["z2"] == 0.5).all() and "u2" not in prior.names
    for name, low, high in (("z1", 0.01, 0.5), ("z3", 0.5, 3)):
        assert stats.kstest(points[name], stats.uniform(low, high - low).cdf).pvalue > 0.001
    assert prior.history(points).w(np.array([0.5]))[0] == pytest.approx(points["w2"], abs=1e-6)


def test_a_node_held_at_minus_one_is_on_neither_side():
    rng = np.random.default_rng(0)
    ends, middle = (
        make_prior("1CDM", fixed={"w0": -1, "w2": -1}),
        make_prior("1CDM", fixed={"w1": -1}),
    )
    dark_energy = ends.history(ends.draw(500, rng))
    assert np.isnan(dark_energy.first_crossing(3)).all() and (dark_energy.w(Z[[0, -1]]) == -1).all()
    points = middle.draw(500, rng)
    expected = np.where((points["w0"] + 1) * (points["w2"] + 1) < 0, points["z1"], np.nan)
    np.testing.assert_allclose(middle.history(points).first_crossing(3), expected, 1e-6)


def own_prior(basis="late", **entry):
    return make_prior("mine", basis, dark_energy={"mine": entry})


def integral_of(w, top, breaks=()):
    """ln rho by scipy's quadrature."""
    cuts = [x for x in np.log1p([*breaks, 1, 3, 10]) if x < np.log1p(top)]
    return 3 * quad(lambda x: 1 + w(np.expm1(x)), 0, np.log1p(top), points=cuts, limit=500)[0]


FORMS = {
    "BA": lambda a, w0, wa: w0 + wa * (1 - a) / (a**2 + (1 - a) ** 2),
    "EXP": lambda a, w0, wa: w0 - wa + wa * np.exp(1 - a),
    "LOG": lambda a, w0, wa: w0 - wa * np.log(a),
    "JBP": lambda a, w0, wa: w0 + wa * a * (1 - a),
    "thawing": lambda a, w0: w0 - 1.58 * (1 + w0) * (1 - a),
    "mirage": lambda a, w0: w0 - 3.66 * (1 + w0) * (1 - a),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_built_in_form_is_the_published_one_with_w_negative_in_the_far_past(name):
    prior = make_prior(name, "late")
    points = prior.draw(500, np.random.default_rng(0))
    own, history = prior.dark_energy.own(points), prior.history(points)
    assert history.w(Z) == pytest.approx(FORMS[name](1 / (1 + Z[:, None]), **own))
    assert (prior.dark_energy.allows(points) == (FORMS[name](1e-300, **own) < 0)).mean() > 0.995
    first = {key: values[0] for key, values in own.items()}
    expected = [integral_of(lambda z: FORMS[name](1 / (1 + z), **first), top) for top in Z]
    assert history.log_density(Z)[:, 0] == pytest.approx(expected, abs=1e-4)
    assert prior.dark_energy.nests_lcdm and not prior.dark_energy.rugged


SHARP = {
    "-1 + 2 * tanh((z - at) / 0.005)": lambda z, at: -1 + 2 * np.tanh((z - at) / 0.005),
    "where(z < at, -0.5, -2)": lambda z, at: -0.5 if z < at else -2,
    "-1 + 3 * exp(-((z - at) / 0.004)**2)": lambda z, at: (
        -1 + 3 * np.exp(-(((z - at) / 0.004) ** 2))
    ),
    "-1 + sin(40 * at * log(1 + z))": lambda z, at: -1 + np.sin(40 * at * np.log1p(z)),
    "-1 + sin(8 * at * z)": lambda z, at: -1 + np.sin(8 * at * z),
    "-1 - abs(z - at) / (1 + z)": lambda z, at: -1 - abs(z - at) / (1 + z),
}


@pytest.mark.parametrize("formula", SHARP)
def test_the_density_follows_steps_spikes_and_fast_oscillations(formula):
    prior, z = (
        own_prior(w=formula, parameters={"at": [0.05, 2.5]}),
        np.array([0, 0.3, 0.71, 1.3, 2.6]),
    )
    points = prior.draw(12, np.random.default_rng(0))
    expected = [
        [
            integral_of(lambda z, at=at: SHARP[formula](z, at), top, at + np.r_[-0.03, 0, 0.03])
            for at in points["at"]
        ]
        for top in z
    ]
    # What counts is the error in the total density, of which dark energy is this share.
    share = np.minimum(np.exp(expected) / (1 + z[:, None]) ** 3, 1)
    for precision, tolerance in ((np.float32, 5e-4), (float, 5e-6)):
        found = prior.history(points).log_density(z, precision)
        assert (np.abs(found - expected) * share).max() < tolerance
    assert prior.dark_energy.rugged


def test_a_point_has_the_same_density_in_any_batch():
    prior = own_prior(w="w0 + sin(f * z)", parameters={"w0": [-2, 0], "f": [0, 30]})
    points, z = prior.draw(2500, np.random.default_rng(0)), np.array([0.5, 2, 8.0])
    together = prior.history(points).log_density(z, np.float32)
    for row in (0, 1500, 2499):
        alone = prior.history({name: x[[row]] for name, x in points.items()})
        assert alone.log_density(z, np.float32)[:, 0] == pytest.approx(together[:, row], abs=1e-4)


def test_four_spellings_of_one_history_agree(tmp_path):
    (tmp_path / "cpl.py").write_text("def w(z, w0, wa):\n    return w0 + wa * z / (1 + z)\n")
    priors = {"w0": [-3, 1], "wa": [-3, 2]}
    points = make_prior("CPL", "late").draw(50, np.random.default_rng(0))
    expected = make_prior("CPL", "late").history(points)
    for entry in (
        {"w": "w0 + wa * (1 - a)"},
        {"density": "7 * (1 + z)**(3 * (1 + w0 + wa)) * exp(-3 * wa * z / (1 + z))"},
        {"function": f"{tmp_path / 'cpl.py'}:w"},
    ):
        prior = own_prior(**entry, parameters=priors)
        # As a stored cell gets it back.
        found = Prior.from_description(describe(prior)).history(points)
        assert found.w(Z) == pytest.approx(expected.w(Z), abs=1e-6)
        assert found.log_density(Z) == pytest.approx(expected.log_density(Z), abs=1e-4)
        assert [p.in_lcdm for p in prior.dark_energy.parameters] == [-1, 0]


def test_bins_are_constant_and_the_last_has_no_end():
    prior = own_prior(bins=[0.5, 1.0, 2.0])
    assert prior.names[3:] == ["w0", "w1", "w2", "w3"] and prior.parameter("w3").bounds == (
        -2,
        -0.01,
    )
    heights = [-0.5, -1.5, -0.8, -1.2]
    history = prior.history(batch_of_one(dict(zip(prior.names[3:], heights, strict=True))))

    def w(z):
        return np.array(heights)[np.searchsorted([0.5, 1, 2], z)]

    assert history.w(Z)[:, 0] == pytest.approx(w(Z))
    expected = [integral_of(w, top, [0.5, 2]) for top in Z]
    assert history.log_density(Z)[:, 0] == pytest.approx(expected)


def test_a_w_that_depends_on_the_matter_fraction_is_solved_with_it():
    prior = own_prior("acoustic", w="w0 + 0.5 * omegam", parameters={"w0": [-1.5, -0.8]})
    points = valid_draws(prior, 50)
    matter = Background.of(prior, points).matter_fraction
    constant = Background.of(
        make_prior("wCDM", "acoustic"), points | {"w": points["w0"] + matter / 2}
    )
    assert matter.std() > 0.03 and constant.matter_fraction == pytest.approx(matter, rel=2e-4)


@pytest.mark.parametrize("limits", [[0.9, 1.1], [0.999, 1.004]])
def test_the_calibration_is_gaussian_within_its_bounds(limits):
    prior = make_prior("LCDM", y_cal=limits).parameter("y_cal").prior
    expected = stats.truncnorm(*(np.array(limits) - 1) / 0.0025, 1, 0.0025)
    shares = np.linspace(0.01, 0.99, 7)
    assert prior.quantile(shares) == pytest.approx(expected.ppf(shares), abs=1e-9)
    assert prior.log_density(expected.ppf(shares)) == pytest.approx(
        expected.logpdf(expected.ppf(shares))
    )
    assert stats.kstest(prior.draw(3000, np.random.default_rng(0)), expected.cdf).pvalue > 0.001
