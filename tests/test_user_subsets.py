"""Parts of data sets, and Gaussians on parameters."""

from pathlib import Path

import numpy as np
import pytest
from helpers import make_cell, make_spec, stored_data
from user_files import RDRAG, C, chi2, declared, expansion, from_text, load, rows
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import Basis

CASES = Path(__file__).parent / "cases"
GROWTH = CASES / "bao-with-growth-rows"
WITH_GROWTH = {"kind": "bao", "mean": GROWTH / "bao.dat", "covariance": GROWTH / "cov.txt"}


def part(of, **keys):
    return {"kind": "subset", "of": of, **keys}


def gaussian(parameter, mean, sd):
    return {"kind": "gaussian", "parameter": parameter, "mean": mean, "sd": sd}


def pair(**keys):
    return {"kind": "gaussian", "parameter": ["omegam", "H0"], "mean": [0.3, 70]} | keys


def joint_chi2(datasets, *names):
    spec = make_spec("LCDM", list(names), datasets=datasets)
    stored = stored_data(spec)
    return [chi2(one.used(stored[one.name])) for one in spec.likelihoods]


def test_dropping_a_measurement_marginalises_over_it(tmp_path):
    rest = from_text(tmp_path, "bao", "0.5 13.5 DM_over_rs\n1.2 21.5 DV_over_rs", "0.04 0\n0 0.09")
    (tmp_path / "m").write_text("0.5 13.5 DM_over_rs\n0.5 22.1 DH_over_rs\n1.2 21.5 DV_over_rs")
    (tmp_path / "c").write_text("0.04 -0.05 0\n-0.05 0.25 0\n0 0 0.09")
    whole = {"whole": {"kind": "bao", "mean": tmp_path / "m", "covariance": tmp_path / "c"}}
    dropped = load(part("whole", drop=[{"z": 0.5, "quantity": "DH_over_rs"}]), whole)
    assert chi2(dropped) == pytest.approx(chi2(rest))
    with pytest.raises(WzgridError, match="holds DM_over_rs at 0.5"):
        load(part("whole", drop=[{"z": 0.7}]), whole)
    with pytest.raises(WzgridError, match="leaves no measurement"):
        load(part("whole", z_min=1.2), whole)


def test_only_growth_rows_make_a_cell_sample_the_amplitude(tmp_path):
    assert declared(WITH_GROWTH).basis == Basis.GROWTH
    without = part("whole", drop=[{"quantity": "f_sigma8"}]), {"whole": WITH_GROWTH}
    assert declared(*without).basis == Basis.LATE
    assert not load(*without).needs.growth
    assert chi2(load(*without)) == pytest.approx(4.942, abs=0.005)
    (tmp_path / "m").write_text("# without f_sigma8\n0.5 13.5 DM_over_rs 0.2")
    assert declared({"kind": "bao", "mean": tmp_path / "m"}).basis == Basis.LATE


def test_cuts_that_meet_share_out_the_rows(store, released):
    near, far = (load(part("desi_dr2", **{key: 0.706})) for key in ("z_max", "z_min"))
    assert near.notes == ["mine has 5 of the 13 measurements of desi_dr2."]
    assert chi2(near) + chi2(far) == pytest.approx(chi2(released("desi_dr2")))


def test_a_range_of_supernovae_is_the_same_from_any_source(store):
    files = {
        "table": store("Union3/lcparam_full.txt"),
        "covariance": store("Union3/mag_covmat.txt"),
    }
    own, cut = {"kind": "supernovae", **files}, {"z_min": 0.12, "z_max": 1.0}
    expected = chi2(load(own | cut))
    assert chi2(load(part("union3", **cut))) == pytest.approx(expected)
    assert chi2(load(part("own", **cut), {"own": own})) == pytest.approx(expected)
    assert chi2(load(own)) > expected + 1
    assert load(part("union3", z_min=0.12)).notes[-1] == "20 of 22 rows of union3 (z > 0.12)."


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (part("planck2018", z_min=1), "planck2018 has the parts low_tt, .* no rows"),
        (part("act_lensing", z_min=1), "act_lensing has no rows"),
        (part("bbn", z_min=1), "bbn has no rows"),
        (part("jla_summary", z_min=1), "jla_summary has no rows"),
        (part("union3", drop=[{"z": 0.1}]), "cut them with z_min"),
        (part("union3"), "needs `drop`, `z_min` or `z_max`"),
        (part("union3", z_min=1, z_max=0.5), "below z_max"),
        (gaussian("H0", 0.73, 0.01), "far outside its prior"),
        (gaussian("w0", -1, 0.1), "cannot be on 'w0'.*must be on .*mnu"),
        (gaussian("age", 13.8e9, 1e8), "Check the units"),
        (pair(), "either `sd` or `covariance`"),
        (pair(sd=0.1), "`sd` needs one number for each parameter"),
        (pair(sd=[0.01, 1], mean=[70, 0.3]), "omegam at 70, far outside"),
        (pair(sd=[0.01, 1], correlation=1.2), "not positive definite"),
        (pair(sd=[0.01, 1], correlation=[[1e-4, 0], [0, 1]]), "ones on its diagonal"),
        (pair(covariance=[[1e-4, 0.005], [0, 1]]), "not symmetric"),
        (pair(covariance=[[1e-4], [0, 1]]), "must be 2 x 2"),
        (pair(covariance=[[1, 0.5], [0.5, 1]]), "give it as `correlation`"),
        (pair(covariance=[[1e4, 0], [0, 1]]), "covariance_is: inverse"),
    ],
)
def test_what_has_no_meaning_is_refused_when_planning(entry, message):
    with pytest.raises(WzgridError, match=message):
        declared(entry)


@pytest.mark.parametrize("size", [40, 400])
def test_ranges_of_supernovae_keep_their_covariance(tmp_path, size):
    rng, (_, distance) = np.random.default_rng(0), expansion()
    z, shared = rng.uniform(0.02, 1.2, size), rng.normal(0, 0.08, (size, 4))
    covariance = 0.01 * np.eye(size) + shared @ shared.T
    residual = np.linalg.cholesky(covariance) @ rng.standard_normal(size)
    (tmp_path / "t").write_text(rows("z mu", z, 5 * np.log10((1 + z) * distance(z)) + residual))
    np.save(tmp_path / "c.npy", covariance)
    datasets = {
        "whole": {"kind": "supernovae", "table": tmp_path / "t", "covariance": tmp_path / "c.npy"},
        "near": part("whole", z_max=0.3, independent=True),
        "middle": part("whole", z_min=0.3, z_max=0.6),
        "far": part("whole", z_min=0.8),
        "wide": part("whole", z_min=0.2),
    }
    masks = {"near": z <= 0.3, "middle": (z > 0.3) & (z <= 0.6), "far": z > 0.8}
    for names in (["far"], ["far", "near"], ["middle", "far", "near"]):
        # Generalised least squares, with an offset for each range.
        offsets = np.column_stack([masks[name] for name in names])
        keep = offsets.any(axis=1)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance[np.ix_(keep, keep)]))
        expected = np.linalg.lstsq(whitening @ offsets[keep], whitening @ residual[keep])[1][0]
        assert sum(joint_chi2(datasets, *names)) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(WzgridError, match="middle and wide cannot be combined"):
        joint_chi2(datasets, "middle", "wide")


def test_ranges_of_bao_keep_their_covariance_unless_told_otherwise(tmp_path):
    rate, _ = expansion()
    z, pulls = np.array([0.4, 0.5, 0.6]), np.array([0.3, -0.2, 0.4])
    covariance = 0.1 * np.array([[1, 0.5, 0.2], [0.5, 1, 0.5], [0.2, 0.5, 1]])
    (tmp_path / "m").write_text(rows("z DH/rd", z, C / rate(z) / RDRAG + pulls))
    np.savetxt(tmp_path / "c", covariance)
    datasets = {
        "whole": {"kind": "bao", "mean": tmp_path / "m", "covariance": tmp_path / "c"},
        "near": part("whole", z_max=0.45),
        "far": part("whole", z_min=0.45),
    }
    near, far = joint_chi2(datasets, "near", "far")
    assert (near, near + far) == pytest.approx([0.9, pulls @ np.linalg.solve(covariance, pulls)])
    datasets["far"]["independent"] = True
    assert joint_chi2(datasets, "near", "far")[1:] == pytest.approx(joint_chi2(datasets, "far"))
    assert "covariance, which is lost" in load(datasets["far"], datasets).notes[-1]


def test_ranges_that_share_calibrators_are_not_combined():
    shoes = "pantheon_plus_shoes"
    datasets = {"near": part(shoes, z_max=0.1), "far": part(shoes, z_min=0.1)}
    with pytest.raises(WzgridError, match="cannot be combined"):
        make_spec("LCDM", ["near", "far"], datasets=datasets)


def test_every_way_to_give_a_covariance_is_the_same_gaussian(tmp_path):
    covariance = np.array([[4e-4, -0.018], [-0.018, 2.25]])
    np.savetxt(tmp_path / "c.txt", covariance)
    for keys in (
        {"sd": [0.02, 1.5], "correlation": -0.6},
        {"sd": [0.02, 1.5], "correlation": [[1, -0.6], [-0.6, 1]]},
        {"covariance": covariance.tolist()},
        {"covariance": tmp_path / "c.txt"},
        {"covariance": np.linalg.inv(covariance).tolist(), "covariance_is": "inverse"},
    ):
        (term,) = load(pair(**keys)).terms
        np.testing.assert_allclose(term.moments()[0], [0.3, 70])
        np.testing.assert_allclose(term.moments()[1], covariance)
    assert declared(pair(covariance=tmp_path / "c.txt")).files == [str(tmp_path / "c.txt")]


def test_a_gaussian_in_two_parameters_is_their_posterior():
    cell = make_cell("LCDM", ["mine"], datasets={"mine": pair(sd=[0.02, 1.5], correlation=-0.6)})
    found = np.cov(cell.samples["omegam"], cell.samples["H0"], aweights=cell.weights)
    np.testing.assert_allclose(found, [[4e-4, -0.018], [-0.018, 2.25]], rtol=0.08)
    lensing = pair(parameter=["omegam", "S8"], mean=[0.3, 0.78], sd=[0.04, 0.02])
    assert declared(lensing).basis == Basis.GROWTH


def test_distance_priors_are_what_plain_camb_gives():
    import camb

    names, mean, sd = ["R", "lA", "ombh2"], [1.75, 301.5, 0.0224], [0.005, 0.1, 0.00015]
    cell = make_cell("LCDM", ["mine"], datasets={"mine": gaussian(names, mean, sd)})
    assert cell.prior.basis == Basis.ACOUSTIC
    for row in np.argsort(cell.weights)[-2:]:
        point = {name: float(cell.samples[name][row]) for name in ("H0", "ombh2", "omch2")}
        universe = camb.get_background(camb.set_params(**point, mnu=0.06, nnu=3.046))
        derived, omegam = universe.get_derived_params(), universe.Params.omegam
        shift = np.sqrt(omegam) * point["H0"] * 1000 * derived["DAstar"] / C
        pulls = (np.r_[shift, 100 * np.pi / derived["thetastar"], point["ombh2"]] - mean) / sd
        assert np.sqrt(-2 * cell.samples["log_like"][row]) == pytest.approx(
            np.linalg.norm(pulls), abs=0.05
        )


def test_distance_priors_are_not_combined_with_the_cmb():
    datasets = {"mine": gaussian(["R", "lA"], [1.75, 301.5], [0.005, 0.1])}
    for cmb in ("planck2018", "cmb_early"):
        with pytest.raises(WzgridError, match="cannot be combined"):
            make_spec("LCDM", ["mine", cmb], datasets=datasets)


def test_a_gaussian_on_curvature_sees_zero_in_a_flat_model():
    datasets = {"mine": gaussian("omk", 0.04, 0.02)}
    flat, curved = (make_cell(m, ["mine"], datasets=datasets) for m in ("LCDM", "LCDM+omk"))
    assert flat.ln_z == pytest.approx(-2, abs=0.02)
    assert np.average(curved.samples["omk"], weights=curved.weights) == pytest.approx(
        0.04, abs=0.002
    )


@pytest.mark.parametrize(
    ("parameter", "mean", "sd", "sampled"),
    [
        ("H0", 70, 1, "omegam H0 rdrag mnu"),
        ("mnu", 0.3, 0.05, "omegam H0 rdrag mnu"),
        ("omch2", 0.13, 0.002, "omegam H0 ombh2 mnu"),
        ("theta", 1.041, 0.001, "ombh2 omch2 theta mnu"),
    ],
)
def test_a_gaussian_alone_is_the_posterior_of_its_parameter(parameter, mean, sd, sampled):
    cell = make_cell("LCDM+mnu", ["mine"], datasets={"mine": gaussian(parameter, mean, sd)})
    assert sorted(cell.prior.names) == sorted(sampled.split())
    values = cell.samples[parameter]
    assert np.average(values, weights=cell.weights) == pytest.approx(mean, abs=0.06 * sd)
    assert np.sqrt(np.cov(values, aweights=cell.weights)) == pytest.approx(sd, rel=0.05)
