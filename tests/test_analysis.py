import numpy as np
import pandas as pd
import pytest
from helpers import cell_settings, make_prior, valid_draws
from scipy import stats
from wzgrid.analysis.bands import band_columns, contour_columns, iso_density_sigma
from wzgrid.analysis.divergence import from_flat, from_prior
from wzgrid.analysis.evidence import QUANTILES, jeffreys
from wzgrid.analysis.marginals import Marginals, Plane, equally_weighted, prior_draws
from wzgrid.analysis.tables import escape_latex, escape_markdown
from wzgrid.analysis.tension import tension
from wzgrid.inference.run import importance_cell

WCDM = make_prior("wCDM", "late")
PLANE = Plane.covering([WCDM], 0.2)


def constant_w(w):
    return equally_weighted(PLANE, WCDM, {"w": w})


@pytest.mark.parametrize(("sd", "size"), [(0.01, 15_000), (0.05, 1500), (0.2, 15_000)])
def test_kl_is_unbiased_and_its_error_honest(sd, size):
    rng, exact = np.random.default_rng(0), np.log(1.99) - stats.norm(0, sd).entropy()
    prior, weights = constant_w(rng.uniform(-2, -0.01, 250_000)), np.full(size, 1 / size)
    found = []
    for _ in range(30):
        points = {"w": rng.normal(-1.03, sd, size)}
        posterior = constant_w(points["w"])
        both = from_flat(posterior, PLANE, (-2, -0.01)), from_prior(posterior, prior)
        found.append([kl.integrated(PLANE, WCDM, points, weights) for kl in both])
    (flat, flat_err), (against_prior, prior_err) = np.transpose(found, (1, 2, 0))
    assert flat.mean() == pytest.approx(exact, abs=0.01)
    assert 0.6 < flat.std() / flat_err.mean() < 1.5
    assert against_prior.mean() == pytest.approx(exact, abs=0.01 + 2 * prior_err.mean())


def test_kl_agrees_with_fgivenx(summary, emulator):
    import fgivenx

    names = ["bao_dr11_summary", "jla_summary"]
    cell = importance_cell(
        cell_settings("1CDM", names), [summary("bao_dr11"), summary("jla")], emulator
    )
    plane, rows, rng = Plane.covering([cell.prior], 3), [4, 8, 14], np.random.default_rng(0)
    posterior = Marginals.of(plane, cell.prior, cell.points(), cell.weights)
    ours = from_prior(posterior, equally_weighted(plane, cell.prior, prior_draws(cell.prior, 1)))

    def columns(points):
        return np.transpose([points[name] for name in ("w0", "w1", "w2", "z1")])

    theirs = fgivenx.drivers.compute_dkl(
        lambda z, p: np.interp(z, [0, p[3], 3], p[:3]),
        plane.z[rows],
        columns(cell.draw(4000, rng)),
        columns(valid_draws(cell.prior, 4000)),
        tqdm_kwargs={"disable": True},
    )
    np.testing.assert_allclose(ours.by_z[rows], theirs, atol=0.06)


def test_bands_of_a_gaussian():
    normal = stats.norm(-1.15, 0.1)
    bands = band_columns(PLANE, constant_w(normal.ppf((np.arange(50_000) + 0.5) / 50_000)))
    expected = {name: normal.ppf(level) for name, level in QUANTILES.items()}
    expected |= {"mean": -1.15, "sd": 0.1, "p_phantom": normal.cdf(-1)}
    expected["rho_q84"] = 1.2 ** (3 * (1 + expected["q84"]))
    assert {name: bands[name][-1] for name in expected} == pytest.approx(expected, abs=5e-4)
    assert bands["sigma_lcdm"][-1] == pytest.approx(1.5, abs=0.03)


def test_lcdm_stays_a_point_mass_in_an_average():
    lcdm = equally_weighted(PLANE, make_prior("LCDM", "late"), {"H0": np.ones(1)})
    rest = constant_w(np.linspace(-2, -0.01, 20_000))
    average = Marginals.mix([lcdm, rest], np.array([0.8, 0.2]))
    bands = band_columns(PLANE, average)
    assert [bands[name][0] for name in ("q16", "q50", "q84", "sigma_lcdm")] == [-1, -1, -1, 0]
    assert bands["q025"][0] == pytest.approx(-2 + 1.99 * 0.025 / 0.2, abs=1e-3)
    # Nothing leaks past the edge of the prior.
    np.testing.assert_allclose(average.smooth[0], 0.2 / 199, rtol=0.01)


def test_contours_show_two_modes():
    rng = np.random.default_rng(0)
    two = constant_w(rng.normal(rng.choice([-1.6, -0.9], 40_000), 0.05))
    lines = pd.DataFrame(contour_columns(PLANE, iso_density_sigma(two))).query(
        "z == 0 & sigma == 1"
    )
    np.testing.assert_allclose(
        lines[["w_low", "w_high"]], [[-1.65, -1.55], [-0.95, -0.85]], atol=0.025
    )


def test_jeffreys_scale():
    verdicts = ["none", "slight for", "slight against", "significant against", "decisive for"]
    assert list(map(jeffreys, [-0.9, 1.1, -2.4, -2.6, 5.1])) == verdicts


def test_two_gaussians_are_as_many_sigma_apart_as_they_seem():
    def row(ln_z, mean_ln_l):
        errors = {"ln_z_err": 0.01, "mean_err": 0.01, "camb_shift_err": 0}
        return pd.Series({"ln_z": ln_z, "mean_ln_l": mean_ln_l, "dimensions": 1} | errors)

    # Unit errors, 3 sqrt(2) apart, on a prior 100 wide.
    apart = row(np.log(np.sqrt(2 * np.pi) / 100), -0.5)
    found = tension(row(np.log(np.sqrt(np.pi) / 100) - 4.5, -5), apart, apart)
    assert found["sigma"] == pytest.approx(3)
    assert found["ln_r"] == pytest.approx(np.log(100 * stats.norm(0, 2**0.5).pdf(3 * 2**0.5)))


def test_users_text_stays_text():
    assert escape_latex(r"\input{a}_&50%") == r"\textbackslash{}input\{a\}\_\&50\%"
    assert escape_markdown("<b>|*x*") == r"\<b\>\|\*x\*"


def test_where_w_is_held_fixed_bands_are_exact_and_the_flat_kl_is_left_out():
    prior = make_prior("tCDM", "late", fixed={"w0": -1})
    plane, points = Plane.covering([prior], 3), valid_draws(prior, 20_000)
    marginals = equally_weighted(plane, prior, points)
    today = {name: values[0] for name, values in band_columns(plane, marginals).items()}
    assert [today[name] for name in ("mean", "q025", "sd", "sigma_lcdm", "p_phantom")] == [
        -1,
        -1,
        0,
        0,
        0,
    ]
    flat = from_flat(marginals, plane, (-2, -0.01))
    mean = flat.integrated(plane, prior, points, np.full(20_000, 1 / 20_000))[0]
    exact = np.average(-np.log(plane.z[1:] / 3), weights=plane.z_weights[1:])
    assert np.isnan(flat.by_z[0]) and mean == pytest.approx(exact, abs=0.01)
