"""Parts of data sets, and Gaussians on one parameter."""

from pathlib import Path

import numpy as np
import pytest
from helpers import make_cell
from user_files import chi2, declared, from_text, load
from wzgrid.core.errors import WzgridError
from wzgrid.cosmology.basis import Basis

CASES = Path(__file__).parent / "cases"
GROWTH = CASES / "bao-with-growth-rows"
WITH_GROWTH = {"kind": "bao", "mean": GROWTH / "bao.dat", "covariance": GROWTH / "cov.txt"}


def part(of, **keys):
    return {"kind": "subset", "of": of, **keys}


def gaussian(parameter, mean, sd):
    return {"kind": "gaussian", "parameter": parameter, "mean": mean, "sd": sd}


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
        (gaussian("w0", -1, 0.1), "cannot be on 'w0'.*one of .*mnu"),
        (gaussian("age", 13.8e9, 1e8), "Check the units"),
    ],
)
def test_what_has_no_meaning_is_refused_when_planning(entry, message):
    with pytest.raises(WzgridError, match=message):
        declared(entry)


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
