"""Bands, KL divergences and tensions of distributions that are known in closed form."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import make_cell, make_prior, valid_draws
from scipy import stats
from wzgrid.analysis import bands
from wzgrid.analysis.divergence import from_flat, from_prior
from wzgrid.analysis.histogram import Histogram, histograms
from wzgrid.analysis.kinematics import kinematics
from wzgrid.analysis.marginals import Marginals, prior_draws
from wzgrid.analysis.quantiles import QUANTILES
from wzgrid.analysis.tension import Information, tension
from wzgrid.core.arrays import batch_of_one, batch_size
from wzgrid.cosmology.dark_energy.history import redshift_grid
from wzgrid.inference.verdict import Verdict

WCDM = make_prior("wCDM", "late")
Z = np.array([0, 0.1, 0.2])
LEVELS = np.array(list(QUANTILES.values()))
EVEN = (np.arange(50_000) + 0.5) / 50_000


def universes(w):
    return {"w": w, "omegam": np.full(len(w), 0.3), "H0": np.full(len(w), 70.0)}


def equally_weighted(z, prior, points):
    return Marginals.of(z, prior, points, np.full(batch_size(points), 1 / batch_size(points)))


def constant_w(w):
    return equally_weighted(Z, WCDM, universes(w))


def contours(marginals):
    sigma = bands.iso_density_sigma(marginals.smooth)
    lines = pd.DataFrame(bands.contour_columns(Z, marginals.smooth, sigma))
    return lines.query("z == 0 & sigma == 1")[["w_low", "w_high"]]


@pytest.mark.parametrize(
    ("sd", "size"), [(0.0005, 15_000), (0.01, 15_000), (0.05, 1500), (0.2, 15_000)]
)
def test_kl_is_unbiased_and_its_error_honest(sd, size):
    rng, exact = np.random.default_rng(0), np.log(1.99) - stats.norm(0, sd).entropy()
    prior, weights = constant_w(rng.uniform(-2, -0.01, 250_000)), np.full(size, 1 / size)
    found = []
    for _ in range(30):
        points = {"w": rng.normal(-1.03, sd, size)}
        posterior = constant_w(points["w"])
        both = from_flat(posterior, (-2, -0.01)), from_prior(posterior, prior)
        found.append([kl.integrated(Z, WCDM, points, weights) for kl in both])
    (flat, flat_err), (against_prior, prior_err) = np.transpose(found, (1, 2, 0))
    assert flat.mean() == pytest.approx(exact, abs=0.01)
    assert 0.6 < flat.std() / flat_err.mean() < 1.5
    assert against_prior.mean() == pytest.approx(exact, abs=0.01 + 2 * prior_err.mean())


@pytest.mark.slow
def test_kl_agrees_with_fgivenx():
    import fgivenx

    cell, rng = make_cell("1CDM", ["bao_dr11_summary", "jla_summary"]), np.random.default_rng(0)
    z = np.array([0, 0.2, 0.4, 0.7, 3])
    posterior = Marginals.of(z, cell.prior, cell.points(), cell.weights)
    ours = from_prior(posterior, Marginals.of_prior(z, cell.prior, 1))

    def columns(points):
        return np.transpose([points[name] for name in ("w0", "w1", "w2", "z1")])

    theirs = fgivenx.drivers.compute_dkl(
        lambda z, p: np.interp(z, [0, p[3], 3], p[:3]),
        z[1:4],
        columns(cell.draw(4000, rng)),
        columns(valid_draws(cell.prior, 4000)),
        tqdm_kwargs={"disable": True},
    )
    np.testing.assert_allclose(ours.by_z[1:4], theirs, atol=0.06)


def test_bands_of_a_gaussian():
    normal = stats.norm(-1.15, 0.1)
    found = bands.band_columns(Z, constant_w(normal.ppf(EVEN)))
    expected = {name: normal.ppf(level) for name, level in QUANTILES.items()}
    expected |= {"mean": -1.15, "sd": 0.1, "p_phantom": normal.cdf(-1)}
    expected["rho_q84"] = 1.2 ** (3 * (1 + expected["q84"]))
    assert {name: found[name][-1] for name in expected} == pytest.approx(expected, abs=5e-4)
    assert found["sigma_lcdm"][-1] == pytest.approx(1.5, abs=0.03)


def test_a_narrow_band_has_narrow_contours():
    narrow = constant_w(stats.norm(-0.9996, 0.002).ppf(EVEN))
    np.testing.assert_allclose(contours(narrow), [[-1.0016, -0.9976]], atol=1e-4)
    assert bands.band_columns(Z, narrow)["sigma_lcdm"][0] == pytest.approx(0.2, abs=0.03)


def test_contours_show_two_modes():
    rng = np.random.default_rng(0)
    two = constant_w(rng.normal(rng.choice([-1.6, -0.9], 40_000), 0.05))
    np.testing.assert_allclose(contours(two), [[-1.65, -1.55], [-0.95, -0.85]], atol=0.025)


def test_an_unbounded_w_keeps_its_quantiles_and_all_its_probability():
    heavy = stats.cauchy(-0.9, 0.01)
    marginals = constant_w(heavy.ppf(EVEN))
    found = bands.band_columns(Z, marginals)
    np.testing.assert_allclose([found[name][0] for name in QUANTILES], heavy.ppf(LEVELS), atol=3e-4)
    plane = bands.reconstruction(marginals, bands.iso_density_sigma(marginals.smooth))
    np.testing.assert_allclose(plane.density @ np.diff(plane.w_edges) + plane.outside, 1, atol=1e-5)
    beyond = heavy.cdf(plane.w_edges[0]) + heavy.sf(plane.w_edges[-1])
    assert plane.outside[0] == pytest.approx(beyond, rel=0.02) and beyond > 0.01


@pytest.mark.parametrize("seed", range(20))
def test_the_quantiles_of_any_mixture_are_those_of_its_samples(seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.ones(rng.integers(1, 6)))
    scales, weights = 10 ** rng.uniform(-3, 1, len(shares)), rng.dirichlet(np.full(5000, 3))
    parts = [rng.normal() + scale * rng.standard_t(3, 5000) for scale in scales]
    parts[0][: rng.integers(2) * 1500] = 0
    mixed = Histogram.mix([histograms(x[None], 256, weights)[0] for x in parts], shares)
    pooled, every = np.concatenate(parts), np.outer(shares, weights).ravel()
    for level, found in zip(LEVELS, mixed.quantiles(LEVELS)[:, 0], strict=True):
        assert every @ (pooled < found) - 0.002 < level < every @ (pooled <= found) + 0.002


def test_lcdm_stays_a_point_mass_in_an_average():
    lcdm = Marginals.of_prior(Z, make_prior("LCDM+omk", "late"), 0)
    rest = constant_w(np.linspace(-2, -0.01, 20_000))
    average = Marginals.mix([lcdm, rest], np.array([0.8, 0.2]))
    found = bands.band_columns(Z, average)
    assert [found[name][0] for name in ("q16", "q50", "q84", "sigma_lcdm")] == [-1, -1, -1, 0]
    assert found["q025"][0] == pytest.approx(-2 + 1.99 * 0.025 / 0.2, abs=1e-3)
    plane = bands.reconstruction(average, bands.iso_density_sigma(average.smooth))
    # Nothing leaks past the edge of the prior.
    np.testing.assert_allclose(plane.density[0], 0.2 / 1.99, rtol=0.01)
    even = Marginals.mix([lcdm, rest], np.array([0.5, 0.5]))
    assert from_prior(average, even).by_z == pytest.approx(stats.entropy([4, 1], [1, 1]), abs=0.002)


@pytest.mark.parametrize(("held", "sigma"), [(-1, 0), (-0.8, np.nan)])
def test_where_w_is_held_fixed_bands_are_exact_and_the_flat_kl_is_left_out(held, sigma):
    prior, z = make_prior("tCDM", "late", fixed={"w0": held}), redshift_grid(3)
    points = prior_draws(prior, 0, 20_480)
    marginals = equally_weighted(z, prior, points)
    today = {name: values[0] for name, values in bands.band_columns(z, marginals).items()}
    found = [today[name] for name in ("mean", "q025", "sd", "sigma_lcdm", "p_phantom")]
    np.testing.assert_allclose(found, [held, held, 0, sigma, 0], atol=1e-9)
    flat, weights = from_flat(marginals, (-2, -0.01)), np.full(20_480, 1 / 20_480)
    exact = np.average(-np.log(z[1:] / 3), weights=np.r_[np.ones(59), 0.5])
    assert flat.integrated(z, prior, points, weights)[0] == pytest.approx(exact, abs=0.01)
    assert np.isnan(flat.by_z[0]) and abs(from_prior(marginals, marginals).by_z[0]) < 1e-12


@pytest.mark.parametrize(
    ("limits", "mean", "expected"),
    [((-2, 0), -0.9, 2.0), ((-1.1, 0), -0.9, 0.88), ((-1.001, 0), -1, np.nan)],
)
def test_a_departure_allows_for_the_priors_odds(limits, mean, expected):
    """With a tenth as much room below -1, odds of 43 to 1 count as 4.3 to 1."""
    ends = (np.array(limits) - mean) / 0.05
    posterior = constant_w(stats.truncnorm(*ends, mean, 0.05).ppf(EVEN))
    found = bands.posterior_columns(Z, posterior, constant_w(np.linspace(*limits, 50_000)))
    np.testing.assert_allclose(found["departure_sigma"], expected, atol=0.02)


def test_om_and_q_are_cambs():
    import camb

    point = {"omegam": 0.3, "H0": 68.0, "rdrag": 147.0, "omk": 0.05, "w0": -0.8, "wa": -0.6}
    z = np.array([0, 1e-3, 0.5, 1, 3])
    om, q, _, _ = kinematics(make_prior("CPL+omk", "late"), batch_of_one(point), z)
    settings = camb.set_params(
        H0=68,
        ombh2=0.022,
        omch2=0.3 * 0.68**2 - 0.022 - 0.06 / 93.14,
        omk=0.05,
        w=-0.8,
        wa=-0.6,
        dark_energy_model="ppf",
    )
    rate = camb.get_background(settings).hubble_parameter
    expected = ((rate(z[1:]) / 68) ** 2 - 1) / ((1 + z[1:]) ** 3 - 1)
    np.testing.assert_allclose(om[:, 0], [expected[0], *expected], atol=1e-3)
    slope = np.log(rate((1 + z) * np.exp(1e-4) - 1) / rate(z)) / 1e-4
    np.testing.assert_allclose(q[:, 0], slope - 1, atol=1e-3)


def information(log_like, weights, ln_z=0.0):
    fields = {"samples": {"log_like": log_like}, "diagnostics": {"mean_ln_l": weights @ log_like}}
    cell = SimpleNamespace(weights=weights, ln_z=ln_z, ln_z_err=0.01, **fields)
    return Information.of(cell, Verdict("", ""))


def test_two_gaussians_are_as_many_sigma_apart_as_they_seem():
    """Unit errors in three parameters each, of which two are shared and one differs by 3 sqrt 2."""
    rng, weights = np.random.default_rng(0), np.full(400_000, 1 / 400_000)

    def side(dimensions, misfit=0.0, width=1.0):
        log_like = -(rng.chisquare(dimensions, len(weights)) + misfit) / 2
        ln_z = dimensions * np.log(np.sqrt(2 * np.pi) / 100) + np.log(width) - misfit / 2
        return information(log_like, weights, ln_z)

    found = tension(side(4, misfit=9, width=0.5), side(3), side(3))
    assert found["dimensions"] == pytest.approx(2, abs=3 * found["dimensions_err"])
    assert found["dimensions_err"] < 0.03
    assert found["p_value"] == pytest.approx(stats.chi2(2).sf(9), rel=0.05)
    assert found["sigma"] == pytest.approx(stats.norm.isf(found["p_value"] / 2))
    apart = stats.norm(0, 2**0.5).pdf([3 * 2**0.5, 0]).prod()
    assert found["ln_r"] == pytest.approx(np.log(100**2 * apart))
    assert np.isnan(tension(side(6), side(3), side(3))["sigma"])


@pytest.mark.parametrize(("dimensions", "error"), [(0.3, 0.01), (1.0, 0.4)])
def test_a_small_or_noisy_dimensionality_gives_no_sigma(dimensions, error):
    side = Information((0, 0), (0, 0), (2, 0))
    found = tension(Information((-5, 0), (-5, 0), (4 - dimensions, error)), side, side)
    assert found["ln_r"] == -5 and np.isnan([found["sigma"], found["p_value"]]).all()


@pytest.mark.slow
def test_the_dimensionality_is_anesthetics():
    from anesthetic.examples.perfect_ns import gaussian

    np.random.seed(0)  # noqa: NPY002  anesthetic draws from the global stream.
    run = gaussian(100, 3)
    weights = run.get_weights() / run.get_weights().sum()
    found = information(run.logL.to_numpy(), weights)
    assert found.dimensions[0] == pytest.approx(run.d_G(), rel=1e-6)
    assert found.mean_ln_l[0] == pytest.approx(run.logL_P(), rel=1e-6)
