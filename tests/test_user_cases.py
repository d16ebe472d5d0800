"""Files shaped like the field's releases give their right chi^2, or a refusal that helps."""

from pathlib import Path

import pytest
import yaml
from scipy.optimize import minimize, minimize_scalar
from user_files import chi2, load
from wzgrid.core.errors import WzgridError

CASES = Path(__file__).parent / "cases"
BAO = {"kind": "bao", "mean": "bao.dat", "covariance": "cov.txt"}
FIDUCIAL = BAO | {"rdrag_fiducial": 147.78}


def supernovae(table, covariance=None, **keys):
    return {"kind": "supernovae", "table": table, **keys} | (
        {"covariance": covariance} if covariance else {}
    )


def hubble(table):
    return {"kind": "hubble", "table": table}


INVERSE, SYSTEMATIC = supernovae("sn.csv", "covtot_inv.npy"), supernovae("lcparam.txt", "sys.txt")
# From separate programs: chi^2 at Omega_m = 0.3, the best Omega_m, and the chi^2 there.
SCATTERED, BINNED, CLOCKS = (14.211, 0.2367, 13.20), (29.074, 0.3652, 23.00), (2.764, 0.3224, 2.18)
READ = {
    "bao-f-ap": ({"kind": "bao", "mean": "bao.csv"}, (1.452, 0.2933, 0.32)),
    "bao-fiducial-scaled": (FIDUCIAL, (2.969, 0.2957, 2.62)),
    "bao-mpc-as-ratio": (FIDUCIAL, (0.698, 0.3019, 0.66)),
    "bao-wide-table": ({"kind": "bao", "mean": "bao.csv"}, (4.322, 0.2997, 4.32)),
    "bao-with-growth-rows": (BAO, (4.942, 0.3001, 4.94)),
    "hz-double-tabs": (hubble("hz.dat"), CLOCKS),
    "hz-errhz-header": (hubble("hz.dat"), CLOCKS),
    "sn-gzipped-covariance": (supernovae("sn.csv", "cov.txt.gz"), BINNED),
    "sn-header-one-name-more": (supernovae("lcparam.txt"), SCATTERED),
    "sn-inverse-covariance": (INVERSE | {"covariance_is": "inverse"}, BINNED),
    "sn-muerr-final": (supernovae("sn.csv"), SCATTERED),
    "sn-muerr-renorm": (supernovae("sn.fitres"), (11.199, 0.2881, 11.18)),
    "sn-nearby-rows-kept": (supernovae("sn.txt"), SCATTERED),
    "sn-no-header": (
        supernovae("sn.txt", columns={"z": 2, "mu": 3, "error": 4}),
        (14.144, 0.2371, 13.15),
    ),
    "sn-npz-packed-inverse": (supernovae("sn.csv", "cov.npz"), BINNED),
    "sn-other-column-names": (supernovae("qso.txt"), (29.213, 0.1611, 27.38)),
    "sn-raw-error-for-mu": (supernovae("sn.csv"), SCATTERED),
    "sn-systematics-only-covariance": (SYSTEMATIC | {"covariance_is": "systematic"}, BINNED),
}


@pytest.mark.parametrize("case", READ)
def test_a_case_has_its_right_likelihood(case, monkeypatch):
    monkeypatch.chdir(CASES / case)
    entry, (at_truth, omegam, least) = READ[case]
    data = load(entry)
    best = minimize_scalar(lambda x: chi2(data, x), bounds=(0.05, 0.6), method="bounded")
    assert chi2(data) == pytest.approx(at_truth, abs=0.005)
    assert (best.x, best.fun) == (pytest.approx(omegam, abs=5e-4), pytest.approx(least, abs=0.01))


@pytest.mark.parametrize(
    ("case", "entry", "omegam", "least"),
    [
        ("table-aas-mrt", supernovae("sn.txt"), 0.3730, 13.55),
        ("table-empty-quoted-cells", supernovae("sn.txt"), 0.3730, 13.55),
        ("table-fits", supernovae("sn.fits"), 0.3730, 13.55),
        ("table-latex", hubble("hz.tex"), 0.3065, 5.065),
        ("sn-zero-redshift-row", supernovae("sn.csv"), 0.3730, 13.55),
        ("sn-intrinsic-scatter", supernovae("sn.txt", scatter=0.12), 0.2308, 16.866),
        ("bao-angle", {"kind": "bao", "mean": "theta.txt"}, 0.3165, 2.911),
        ("bao-zero-for-missing", {"kind": "bao", "mean": "bao.txt"}, 0.2907, 1.206),
        ("luminosity-distances", {"kind": "bao", "mean": "sirens.txt"}, 0.3871, 19.408),
    ],
)
def test_a_case_has_its_right_best_fit(case, entry, omegam, least, monkeypatch):
    """The values are from a separate fit of flat LCDM without radiation, with H0 free."""
    monkeypatch.chdir(CASES / case)
    data = load(entry)
    best = minimize(lambda x: chi2(data, x[0], 100 * x[1]), [0.3, 0.7], bounds=[(0.05, 0.9)] * 2)
    assert best.x[0] == pytest.approx(omegam, abs=1e-3)
    assert best.fun == pytest.approx(least, abs=0.005)


@pytest.mark.parametrize(
    ("case", "entry"),
    [
        ("bao-fiducial-scaled", BAO),
        ("bao-mpc-as-ratio", BAO),
        ("sn-inverse-covariance", INVERSE),
        ("sn-no-header", supernovae("sn.txt")),
        ("sn-systematics-only-covariance", SYSTEMATIC),
    ],
)
def test_the_first_line_of_config_that_a_refusal_shows_settles_it(case, entry, monkeypatch):
    monkeypatch.chdir(CASES / case)
    with pytest.raises(WzgridError, match="datasets.mine") as refusal:
        load(entry)
    assert entry | yaml.safe_load(str(refusal.value).splitlines()[1]) == READ[case][0]


@pytest.mark.parametrize(
    ("case", "entry", "message"),
    [
        ("hz-qualified-headers", hubble("percent.csv"), r"If error \[%\] is a percentage"),
        ("hz-qualified-headers", hubble("variance.csv"), "If sigma² is"),
        ("hz-qualified-headers", hubble("scaled.csv"), r"If H\(z\)/\(1\+z\) is"),
        ("hz-qualified-headers", hubble("scale_factor.csv"), "plain z. If a is"),
        ("hz-errors-too-small", hubble("bad.txt"), "scatter far more than their errors"),
        ("luminosity-distances", supernovae("sirens.txt"), "{kind: bao, mean: sirens.txt}"),
        ("sn-intrinsic-scatter", supernovae("sn.txt"), r"\n    scatter: 0\.1[01]? "),
        ("sn-unstandardised", supernovae("sn.txt"), "mb is not standardised"),
        ("sn-unstandardised", supernovae("sn.txt", columns={"mu": "mb"}), "stretch and colour"),
        ("sn-raw-error-for-mu", supernovae("sn.csv", columns={"error": "mBERR"}), "another column"),
        ("sn-systematics-only-covariance", SYSTEMATIC | {"covariance_is": "total"}, "far more"),
        ("sn-inverse-covariance", INVERSE | {"covariance_is": "total"}, "far less"),
    ],
)
def test_a_case_is_refused_with_its_cause(case, entry, message, monkeypatch):
    monkeypatch.chdir(CASES / case)
    with pytest.raises(WzgridError, match=message):
        load(entry)


@pytest.mark.parametrize(
    ("case", "entry", "note"),
    [
        ("sn-muerr-renorm", supernovae("sn.fitres"), "MU as mu, MUERR_RENORM as error."),
        ("sn-nearby-rows-kept", supernovae("sn.txt"), "24 of 32 rows of sn.txt (z > 0.01)"),
        ("sn-nearby-rows-kept", supernovae("sn.txt", z_min=0), "32 rows of sn.txt, using"),
        (
            "hz-qualified-headers",
            hubble("text_columns.csv"),
            "3 rows of text_columns.csv, using z, H",
        ),
        ("hz-errors-too-small", hubble("good0.txt"), "column 2 as H"),
        ("hz-errors-too-small", hubble("bad.txt") | {"trust_errors": True}, "8 rows"),
    ],
)
def test_the_notes_say_which_columns_and_rows_were_used(case, entry, note, monkeypatch):
    monkeypatch.chdir(CASES / case)
    assert note in load(entry).notes[0]


@pytest.mark.parametrize(
    ("name", "table", "covariance", "keys"),
    [
        ("des_dovekie", "DES-Dovekie_HD.csv", "covtot_inv_000.npz", {}),
        ("pantheon_plus", "Pantheon+SH0ES.dat", "Pantheon+SH0ES_STAT+SYS.cov", {}),
        ("union3", "Union3/lcparam_full.txt", "Union3/mag_covmat.txt", {}),
        (
            "jla",
            "jla_binned_distances_31nodes_v1.txt",
            "cov_jla_binned_distances_31nodes_v1.txt",
            {"columns": {"z": 1, "mu": 2}, "z_min": 0},
        ),
    ],
)
def test_released_supernovae_as_a_users_files(name, table, covariance, keys, store, released):
    entry = supernovae(str(store(table)), str(store(covariance)), **keys)
    assert chi2(load(entry)) == pytest.approx(chi2(released(name)), abs=1e-3)


def test_desi_as_a_users_files(store, released):
    mean, covariance = (store(f"desi_gaussian_bao_ALL_GCcomb_{n}.txt") for n in ("mean", "cov"))
    data = load({"kind": "bao", "mean": str(mean), "covariance": str(covariance)})
    assert chi2(data) == pytest.approx(chi2(released("desi_dr2")))
