"""Files as people save them give the clean file's likelihood, or an error with a line number."""

import gzip
from functools import partial

import numpy as np
import pytest
from user_files import RDRAG, C, chi2, expansion, from_text, load, rows
from wzgrid.core.errors import WzgridError
from wzgrid.data.user import text as text_module
from wzgrid.data.user.text import MAX_ROWS

MEAN = "0.5 13.5 DM_over_rs\n0.5 22.1 DH_over_rs\n1.2 21.5 DV_over_rs\n"
COVARIANCE = "0.04 -0.01 0.0\n-0.01 0.25 0.0\n0.0 0.0 0.09\n"
SUPERNOVAE = "z mu error\n0.05 36.7 0.1\n0.3 41.0 0.1\n0.6 42.7 0.15\n1.0 44.2 0.2\n"
CLOCKS = "0.1 69 12\n0.4 95 17\n0.9 117 23\n"
RATE, DISTANCE = expansion()


@pytest.fixture
def read(tmp_path):
    return partial(from_text, tmp_path)


def test_every_bao_quantity_is_what_it_says(read):
    z = 0.8
    across, along = DISTANCE(z) / RDRAG, C / RATE(z) / RDRAG
    volume = (z * along * across**2) ** (1 / 3)
    truths = {
        "DM_over_rd": across,
        "D_H/r_d": along,
        "dv_over_rs": volume,
        "DA_over_rs": across / (1 + z),
        "rs_over_DV": 1 / volume,
        "F_AP": across / along,
        "bao_Hz_rs": RATE(z) * RDRAG,
        "fsig8": 0.45,
        "θ_BAO": np.degrees(1 / across),
        "d_L": (1 + z) * DISTANCE(z),
        "DA": DISTANCE(z) / (1 + z),
    }
    for name, truth in truths.items():
        data = read("bao", f"{z} {1.02 * truth} {name} {0.01 * truth}")
        assert chi2(data) == pytest.approx(4, rel=1e-4), name


def test_bao_is_the_gaussian_that_it_says(read):
    model = [DISTANCE(0.5), C / RATE(0.5), (1.2 * C / RATE(1.2) * DISTANCE(1.2) ** 2) ** (1 / 3)]
    residual = np.array(model) / RDRAG - [13.5, 22.1, 21.5]
    expected = residual @ np.linalg.solve(np.loadtxt(COVARIANCE.splitlines()), residual)
    assert chi2(read("bao", MEAN, COVARIANCE)) == pytest.approx(expected)


SAVED_AS = {
    "commas": lambda text: text.replace(" ", ","),
    "commas and spaces": lambda text: text.replace(" ", ", ").replace("\n", ",\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "runs of tabs": lambda text: "\t" + text.replace(" ", "\t\t").replace("\n", "\n\t"),
    "tabs and spaces": lambda text: "\n".join(x.replace(" ", "\t", 1) for x in text.split("\n")),
    "spaces and tabs": lambda text: text.replace(" ", "\t").replace("\t", " ", 3),
    "european": lambda text: text.replace(" ", ";").replace(".", ","),
    "european tabs": lambda text: text.replace(" ", "\t").replace(".", ","),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n  \n"),
    "empty cells": lambda text: text.replace(" ", ",").replace("\n", "\n,,\n"),
    "upper case": str.upper,
    "title": lambda text: "My survey, release 2\n" + text,
    "comments": lambda text: "# z and value, by me\n" + text.replace("\n", " # ok\n"),
    "quotes": lambda text: '"' + text.strip().replace(" ", '","').replace("\n", '"\n"') + '"',
    "fortran": lambda text: text.replace("0.25", "2.5D-01").replace("0.15", "1.5d-1"),
    "typeset minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("style", SAVED_AS)
def test_any_usual_way_of_saving_gives_the_same_likelihood(read, style):
    save = SAVED_AS[style]
    for kind, *texts in [("bao", MEAN, COVARIANCE), ("supernovae", SUPERNOVAE), ("hubble", CLOCKS)]:
        assert chi2(read(kind, *map(save, texts))) == pytest.approx(chi2(read(kind, *texts)))


def test_headers_set_the_order_and_covariances_may_be_flat(read, monkeypatch):
    clean = chi2(read("bao", MEAN, COVARIANCE))
    monkeypatch.setattr(text_module, "_BLOCK", 8)
    backwards = [" ".join(line.split()[::-1]) for line in MEAN.splitlines()]
    mean = "\n".join(["# [Quantity] [value at z] [redshift]", *backwards])
    assert chi2(read("bao", mean, "\n".join(["3", *COVARIANCE.split()]))) == pytest.approx(clean)
    with pytest.raises(WzgridError, match="covariance.txt, line 9: 'x' is not a finite"):
        read("bao", mean, "\n".join(["3", *COVARIANCE.split()[:7], "x", "1"]))


@pytest.mark.parametrize(
    ("mean", "covariance", "message"),
    [
        (MEAN.replace("22.1", "nan"), COVARIANCE, "mean.txt, line 2: value is 'nan'"),
        (MEAN.replace("13.5", "13.5x"), COVARIANCE, "mean.txt, line 1: value is '13.5x'"),
        ("\n" + MEAN.replace("1.2", "-1.2"), COVARIANCE, "line 4: the redshift '-1.2' is negative"),
        (MEAN.replace("DH_over", "DX_over"), COVARIANCE, "line 2: unknown quantity 'DX_over_rs'"),
        (MEAN.replace(" 22.1", ""), COVARIANCE, "line 2: 2 columns"),
        (MEAN.replace("22.1", '"22.1'), COVARIANCE, "line 2: a quotation mark"),
        ("value z kind\n" + MEAN, COVARIANCE, "line 3: the redshift '22.1' is above"),
        (MEAN + "5.5 0.2 f_sigma8", None, "line 1: 3 columns"),
        ("5.5 0.2 f_sigma8 0.1", None, "line 1: growth is known to z = 5"),
        ("0.1 0.33 0.02 7\n0.3 8.4 0.2 3", None, "Numeric codes"),
        ("# z DV/rs sigma type\n0.1 3.1 0.1 3\n0.3 8.4 0.2 5", None, "codes for quantities"),
        (MEAN, COVARIANCE.replace("0.25", "NaN"), "covariance.txt, line 2: 'NaN' is not a finite"),
        (MEAN, "1 0\n0 1\n", "covariance.txt, line 2: the file has 4 numbers.*3 x 3"),
        (MEAN, COVARIANCE * 2, "covariance.txt, line 4: the file has 18 numbers"),
        (MEAN, COVARIANCE.replace("-0.01", "0.5"), "line 2: .* not positive definite"),
        (MEAN, COVARIANCE.replace("-0.01", "0.02", 1), "line 2: .* not symmetric"),
        (MEAN.encode("utf-16-le").decode(), COVARIANCE, "not UTF-8"),
        ("", COVARIANCE, "no rows"),
    ],
)
def test_mistakes_name_the_file_and_line(read, mean, covariance, message):
    with pytest.raises(WzgridError, match=message):
        read("bao", mean, covariance)


def test_files_past_the_limits_are_refused(read, tmp_path):
    with pytest.raises(WzgridError, match="the limit is 25,000"):
        read("supernovae", "z mu error\n" + "0.1 38 0.1\n" * (MAX_ROWS + 1))
    with pytest.raises(WzgridError, match="the limit is 1,000"):
        read("hubble", "0.1 70 5\n" * 1001)
    (tmp_path / "small.gz").write_bytes(gzip.compress(b"0.1 70 5\n" * 1000))
    with pytest.raises(WzgridError, match="the limit here is 1,000 bytes"):
        list(text_module.blocks(str(tmp_path / "small.gz"), 1000))


@pytest.mark.parametrize("name", ["c.gz", "c.npy", "c.npz"])
def test_a_broken_archive_is_named(read, tmp_path, name):
    (tmp_path / "t.txt").write_text(CLOCKS)
    (tmp_path / name).write_bytes(gzip.compress(COVARIANCE.encode())[:30])
    with pytest.raises(WzgridError, match=name):
        load({"kind": "hubble", "table": tmp_path / "t.txt", "covariance": tmp_path / name})


def test_supernovae_ignore_a_magnitude_offset_and_use_the_heliocentric_redshift(read):
    z, helio, mu = np.array([[0.05, 0.3, 0.8], [0.052, 0.299, 0.8], [17.4, 21.7, 24.1]])
    data = read("supernovae", rows("CID zHD zHEL m_b_corr dmb", "abc", z, helio, mu, [0.1] * 3))
    residuals = mu - 5 * np.log10((1 + helio) * DISTANCE(z))
    assert chi2(data) == pytest.approx(3 * residuals.var() / 0.1**2)


def test_a_distance_in_mpc_is_not_taken_for_a_ratio(read):
    ratio = read("bao", "z DA/rd err\n0.5 8.8 0.1")
    assert chi2(read("bao", "z DA DA/rd err\n0.5 1290 8.8 0.1")) == pytest.approx(chi2(ratio))
    with pytest.raises(WzgridError, match="DA must be in Mpc"):
        read("bao", "z DA err\n0.5 8.8 0.1")
    with pytest.raises(WzgridError, match="its quantity is DA_over_rs"):
        read("bao", "z DA err\n0.5 1290 10", rdrag_fiducial=147)


@pytest.mark.parametrize("row", ["0 -inf 0", "0.0 nan nan", "-0.001 24.4 0.1", "0.005 - -"])
def test_a_supernova_that_is_cut_needs_only_its_redshift(read, row):
    clean = chi2(read("supernovae", SUPERNOVAE))
    assert chi2(read("supernovae", SUPERNOVAE + row)) == pytest.approx(clean)
    with_matrix = read("supernovae", SUPERNOVAE + row, np.zeros((5, 5)), covariance_is="systematic")
    assert chi2(with_matrix) == pytest.approx(clean)
    with pytest.raises(WzgridError, match="line 7: the redshift '-0.4' is negative"):
        read("supernovae", f"{SUPERNOVAE}{row}\n-0.4 41.7 0.1")


@pytest.mark.parametrize("scatter", [0, 0.1])
@pytest.mark.parametrize("meaning", ["total", "systematic", "inverse"])
def test_rows_that_are_cut_are_marginalised(read, meaning, scatter):
    rng = np.random.default_rng(0)
    z, errors = rng.permutation(np.geomspace(0.004, 1.5, 30)), rng.uniform(0.1, 0.2, 30)
    shared = rng.normal(0, 0.05, (30, 3))
    total = np.diag(errors**2) + shared @ shared.T
    residual = rng.multivariate_normal(np.zeros(30), total)
    mu = 5 * np.log10((1 + z) * DISTANCE(z)) + residual
    matrix = {"total": total, "systematic": shared @ shared.T, "inverse": np.linalg.inv(total)}
    table = rows("z mu error", z, mu, errors)
    data = read(
        "supernovae", table, matrix[meaning], covariance_is=meaning, z_max=1, scatter=scatter
    )
    total += scatter**2 * np.eye(30)
    keep = (z > 0.01) & (z <= 1)
    weights, r = np.linalg.inv(total[np.ix_(keep, keep)]), residual[keep]
    assert chi2(data) == pytest.approx(r @ weights @ r - (weights @ r).sum() ** 2 / weights.sum())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("sn1,#DIV/0!,36.7,0.1", "line 2: z is '#DIV/0!'"),
        ("sn1 0.05 36.7 0.1", "line 3: 4 columns, where line 2 has 1"),
        ("sn1,0.05,0.1", "line 3: 4 columns, where line 2 has 3"),
        ("sn1,0.05,-999.0,0.1", "line 2: mu is '-999.0', far off"),
    ],
)
def test_a_damaged_first_supernova_is_never_dropped_in_silence(read, row, message):
    rest = ["sn2,0.3,41.0,0.1", "sn3,0.6,42.7,0.15"]
    with pytest.raises(WzgridError, match=message):
        read("supernovae", "\n".join(["name,z,mu,error", row, *rest]))


@pytest.mark.parametrize(
    "header",
    [
        "z, H(z) [km/s/Mpc], sigma",
        "# z  H(z) (km s^-1 Mpc^-1)  σ_H",
        "Redshift;Hubble parameter;Uncertainty (1σ)",
        "z Hobs e_Hobs",
        "z,H,error (stat+sys)",
        "$z$ $H(z)$ $\\sigma_{H(z)}$",
        "#CC z Hz errHz",
        "z H err\n- km/s/Mpc km/s/Mpc",
        "# Measured H(z) versus redshift",
        "Table 4 of 2016",
        "Values and errors",
    ],
)
def test_plain_headers_are_read(read, header):
    expected = np.sum(((RATE([0.1, 0.4, 0.9]) - [69, 95, 117]) / [12, 17, 23]) ** 2)
    assert chi2(read("hubble", f"{header}\n{CLOCKS}")) == pytest.approx(expected)


@pytest.mark.parametrize(
    "header",
    [
        "1+z H error",
        "# a H/H0 sigma",
        "z E(z) error",
        "z log(H) error",
        "z H[1/Gyr] error",
        "# z H(z) / (1+z) error",
        "z H sigma^2",
        "z H error_pct",
        "z H variance",
        "z H weight",
        "z H error(2σ)",
        "# z H error in %",
        "z H error\n- km/s/Mpc %",
    ],
)
def test_a_qualified_header_is_not_the_plain_column(read, header):
    with pytest.raises(WzgridError, match="None is known to be the plain"):
        read("hubble", f"{header}\n{CLOCKS}")


@pytest.mark.parametrize(
    "text",
    [
        "ref z H err\nSimon 0.1 69 12\nStern 0.4 95 17\nSimon 0.9 117 23",
        "0.1 69 12 Simon et al. 2005\n0.4 95 17 Stern 2010\n0.9 117 23 Simon",
        "z\tnote\tH\terr\n0.1\t\t69\t12\n0.4\tStern et al.\t95\t17\n0.9\t\t117\t23",
        "z,H,err,note\n0.1,69,12,\n0.4,95,17,new\n0.9,117,23,",
        "z,err,H,note,ref\n0.1,12,69,,\n0.4,17,95,,\n0.9,23,117,,",
        "z err H\n0.1 12 69 Simon\n0.4 17 95 Stern\n0.9 23 117 Simon",
        "z e_H Hobs\n0.1 12 69\n0.4 17 95\n0.9 23 117",
        'z err H note ref\n0.1 12 69 "" ""\n0.4 17 95 "" ""\n0.9 23 117 "" ""',
        'z note H err ref\n0.1 "" 69 12 ""\n0.4 "a b" 95 17 c\n0.9 "" 117 23 ""',
        "z,H(z),ref\n0.1,69 ± 12,a\n0.4,95±17,b\n0.9,117 +/- 23,c",
        "0.1;69,0 ± 12\n0,4;95 ± 17\n0,9;117 ± 23",
    ],
)
def test_other_columns_and_orders_change_nothing(read, text):
    assert chi2(read("hubble", text)) == pytest.approx(chi2(read("hubble", CLOCKS)))


def test_a_comma_that_may_mark_thousands_is_not_taken_for_a_decimal_one(read):
    with pytest.raises(WzgridError, match="line 3: the comma in '2,170' may mark thousands"):
        read("bao", 'z,DL,error\n0.1,460,200\n0.4,"2,170",900')
    assert chi2(read("hubble", "1,037;133,5;17")) == chi2(read("hubble", "1.037 133.5 17"))


def test_a_row_of_totals_is_no_measurement(read):
    with pytest.raises(WzgridError, match="line 4: this seems to be a row of totals"):
        read("hubble", "ref z H err\nA 0.1 69 12\nB 0.4 95 17\nTotal 0.5 164 29")


def diagram(*names):
    """Columns that are each sound, and that differ."""
    z, noise = np.array([0.05, 0.3, 0.6, 1.0]), np.array([0.1, -0.1, 0.05, 0])
    mu = 5 * np.log10((1 + z) * DISTANCE(z)) + 25 + noise
    columns = [
        0.1 + 0.01 * at + 0 * z if "err" in name.lower() or name in ("dmb", "sigma") else mu - at
        for at, name in enumerate(names)
    ]
    return rows(" ".join(["z", *names]), z, *columns)


@pytest.mark.parametrize(
    ("names", "used"),
    [
        ("mB mBERR MU MUERR MUERR_VPEC MUERR_SYS ERRFLAG_FIT", "MU as mu, MUERR as error"),
        ("mB mBERR mB_corr MU MUERR_FINAL", "MU as mu, MUERR_FINAL as error"),
    ],
)
def test_a_value_goes_with_its_own_error(read, names, used):
    assert used in read("supernovae", diagram(*names.split())).notes[0]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("MU mBERR", "plain error"),
        (
            "m_b_corr m_b_corr_err_DIAG MU_SH0ES MU_SH0ES_ERR_DIAG mB mBERR",
            "_err_DIAG is for plots",
        ),
        ("mu mb dmb", "plain error"),
        ("MU MUERR_STAT MUERR_SYS", "plain error"),
        ("MU MUERR MUERR_BEAMS", "MUERR and MUERR_BEAMS could each be the error"),
        ("mu error sigma", r"columns: \{z: z, mu: mu, error: sigma\}"),
        ("mu mu_corr error", "mu and mu_corr could each be the mu"),
    ],
)
def test_an_unclear_column_is_not_guessed_at(read, names, message):
    with pytest.raises(WzgridError, match=message):
        read("supernovae", diagram(*names.split()))


def test_columns_are_named_or_counted_from_one(read):
    table = "x y dy\n" + CLOCKS
    data = read("hubble", table, columns={"z": "x", "H": 2, "error": "DY"})
    assert chi2(data) == pytest.approx(chi2(read("hubble", CLOCKS)))
    for columns, message in [({"z": 4}, "not one column"), ({"z": 1, "H": 1}, "same column")]:
        with pytest.raises(WzgridError, match=message):
            read("hubble", table, columns=columns)


WIDE = """tracer,z_eff,DV/rd,err,DM/DH,err,r_V_M/H,DM/rd,err,DH/rd,err,r_MH
BGS,0.3,7.9,0.1,-,-,-,-,-,-,-,-
LRG,0.5,12.5,0.1,0.6,0.02,0.1,13.2,0.2,22.1,0.4,-0.45
"""


def test_a_wide_table_counts_each_redshift_once(read):
    with pytest.raises(WzgridError, match="count the data twice"):
        read("bao", WIDE)
    wide = read("bao", WIDE, columns={"DV_over_rs": 3, "DM_over_rs": 8, "DH_over_rs": 10})
    mean = "0.3 7.9 DV_over_rs\n0.5 13.2 DM_over_rs\n0.5 22.1 DH_over_rs"
    long = read("bao", mean, "0.01 0 0\n0 0.04 -0.036\n0 -0.036 0.16")
    assert chi2(wide) == pytest.approx(chi2(long))


@pytest.mark.parametrize(
    ("last", "rho", "message"),
    [("ccc", -0.4, "ccc may be the correlation"), ("rho", -1.4, "line 2: the correlation is")],
)
def test_a_correlation_is_never_passed_over(read, last, rho, message):
    with pytest.raises(WzgridError, match=message):
        read("bao", f"z DM/rd DM_err DH/rd DH_err {last}\n0.5 13.2 0.2 22.1 0.4 {rho}")


def test_correlations_beside_single_measurements_are_not_passed_over(read):
    text = "z value quantity error rho\n0.5 13.2 DM_over_rs 0.2 -0.4\n0.5 22.1 DH_over_rs 0.4 -0.4"
    with pytest.raises(WzgridError, match="which pairs rho correlates"):
        read("bao", text)
    wide = read("bao", "z DM/rd DM_err DH/rd DH_err\n0.5 13.2 0.2 22.1 0.4")
    assert chi2(wide) == pytest.approx(chi2(read("bao", text.replace("-0.4", "0"))))
    assert "count as independent" in wide.notes[-1]


def test_a_placeholder_for_errors_contradicts_no_covariance(read):
    z, mu, errors = np.loadtxt(SUPERNOVAE.splitlines()[1:]).T
    data = read("supernovae", rows("z mb dmb", z, mu, [0.0001] * 4), np.diag(errors**2))
    assert chi2(data) == pytest.approx(chi2(read("supernovae", SUPERNOVAE)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z,DM/rd,err,c/(H rd),err\n0.5,13.2,0.2,22.1,0.4", "column 5 seems to be an error"),
        ("z,DM/rd,DM_err,DM_err_sys\n0.5,13.2,0.2,0.1", "DM_err_sys seems to be an error"),
        ("z,DM/rd,err,DH/rd,err,corr [%]\n0.5,13.2,0.2,22.1,0.4,-45", "may be the correlation"),
        ("z,DM/rd,DH/rd,err,err\n0.5,13.2,22.1,0.2,0.4", "M_over_rs_error: 4, DH_over_rs_error: 5"),
        ("z,DM/rd\n0.5,13.2 +0.2 -0.3", "line 2: a value must have one symmetric error"),
        ("z,DM/rd,err,DH/rd,err\n0.5,13.2,0.2,0,0.4", "DH_over_rs is '0', not a positive"),
        ("z,DM/rd,err,DH/rd,err\n0.5,13.2,0.2,22.1,0", "DH_over_rs_error is '0', not a positive"),
        ("z,DM/rd,err,DL,err\n0.5,13.2,0.2,2800,90", "column 5 seems to be an error"),
    ],
)
def test_no_column_of_a_wide_table_is_lost_or_paired_wrongly(read, text, message):
    with pytest.raises(WzgridError, match=message):
        read("bao", text)
