import numpy as np
import pytest
from helpers import make_prior
from scipy import stats
from scipy.integrate import quad
from wzgrid.cosmology.prior import Prior

Z = np.array([0, 0.004, 0.3, 1.1, 2.9, 3.0, 7.0, 1100.0])


def nodes_of(points, row, count):
    z = [0, *(points[f"z{i + 1}"][row] for i in range(count)), 3]
    return np.array(z), np.array([points[f"w{i}"][row] for i in range(count + 2)])


@pytest.mark.parametrize("placement", ["z", "a"])
@pytest.mark.parametrize("count", [1, 3, 20])
def test_w_and_density_match_interpolation_and_quadrature(count, placement):
    prior = make_prior(f"{count}CDM", nodes=placement)
    points = prior.draw(5, np.random.default_rng(count))
    dark_energy = prior.equation_of_state(points)
    axis = (lambda z: z) if placement == "z" else (lambda z: -1 / (1 + z))
    for row in range(5):
        z, w = nodes_of(points, row, count)
        assert dark_energy.w(Z)[:, row] == pytest.approx(np.interp(axis(Z), axis(z), w), abs=1e-9)

        def slope(x, z=z, w=w):
            return 3 * (1 + np.interp(axis(x), axis(z), w)) / (1 + x)

        expected = [quad(slope, 0, top, points=z[z < top], limit=200)[0] for top in Z]
        assert dark_energy.log_density(Z)[:, row] == pytest.approx(expected, abs=1e-7)


def test_cpl_has_its_closed_form_at_all_redshifts():
    dark_energy = make_prior("CPL").equation_of_state({"w0": np.r_[-0.7], "wa": np.r_[-1.1]})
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
    dark_energy = prior.equation_of_state(prior.draw(200, np.random.default_rng(2)))
    z = np.linspace(0, 3, 30001)
    changed = np.diff(dark_energy.w(z) > -1, axis=0)
    expected = np.where(changed.any(axis=0), z[changed.argmax(axis=0)], np.nan)
    np.testing.assert_allclose(dark_energy.first_crossing(3), expected, atol=2e-4)


def test_a_prior_through_given_nodes_passes_through_them():
    nodes = [[0, -1], [0.5, -1.2], [0.51, -0.6], [2, -0.9]]
    prior = Prior.through(nodes, {})
    z, w = np.transpose(nodes)
    assert prior.equation_of_state(prior.complete({}, 1)).w(z)[:, 0] == pytest.approx(w)


def test_a_node_held_at_minus_one_is_on_neither_side():
    rng = np.random.default_rng(0)
    ends, middle = (
        make_prior("1CDM", fixed={"w0": -1, "w2": -1}),
        make_prior("1CDM", fixed={"w1": -1}),
    )
    dark_energy = ends.equation_of_state(ends.draw(500, rng))
    assert np.isnan(dark_energy.first_crossing(3)).all() and (dark_energy.w(Z[[0, -1]]) == -1).all()
    points = middle.draw(500, rng)
    expected = np.where((points["w0"] + 1) * (points["w2"] + 1) < 0, points["z1"], np.nan)
    np.testing.assert_allclose(middle.equation_of_state(points).first_crossing(3), expected, 1e-6)
