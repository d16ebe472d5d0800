"""Files as people save them give the clean file's likelihood, or an error with a line number."""

import numpy as np
import pytest
from helpers import simple_lcdm
from wzgrid.core.errors import WzgridError
from wzgrid.data import textfiles
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.data.user import measured_terms, without

MEAN = "0.5 13.5 DM_over_rs\n0.5 22.1 DH_over_rs\n1.2 21.5 DV_over_rs\n"
COVARIANCE = "0.04 -0.01 0.0\n-0.01 0.25 0.0\n0.0 0.0 0.09\n"
SUPERNOVAE = "z mu error\n0.05 36.7 0.1\n0.3 41.0 0.1\n0.6 42.7 0.15\n1.0 44.2 0.2\n"


def log_like(terms):
    data = DataSet("mine", terms)
    return data.log_likelihood(simple_lcdm(needs_of([data]), np.array([0.25, 0.35])))


@pytest.fixture
def read(tmp_path):
    def from_text(kind, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.txt").write_bytes(text.encode())
        return measured_terms({"kind": kind} | {n: str(tmp_path / f"{n}.txt") for n in files})

    return from_text


def test_bao_is_the_gaussian_that_it_says(read):
    (term,) = read("bao", mean=MEAN, covariance=COVARIANCE)
    prediction = simple_lcdm(term.observable.needs, 0.3)
    (near, far), (near_h, far_h) = prediction.distances[:, 0], 299792.458 / prediction.rates[:, 0]
    residual = np.array([near, near_h, (1.2 * far_h * far**2) ** (1 / 3)]) / 100 - [
        13.5,
        22.1,
        21.5,
    ]
    chi2 = residual @ np.linalg.solve(np.loadtxt(COVARIANCE.splitlines()), residual)
    assert term.log_likelihood(term.observable(prediction)) == pytest.approx(-chi2 / 2, abs=1e-4)


SAVED_AS = {
    "commas": lambda text: text.replace(" ", ","),
    "commas and spaces": lambda text: text.replace(" ", ", ").replace("\n", ",\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "tabs and spaces": lambda text: "\n".join(x.replace(" ", "\t", 1) for x in text.split("\n")),
    "european": lambda text: text.replace(" ", ";").replace(".", ","),
    "european tabs": lambda text: text.replace(" ", "\t").replace(".", ","),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n  \n"),
    "empty cells": lambda text: text.replace(" ", ",").replace("\n", "\n,,\n"),
    "upper case": str.upper,
    "title": lambda text: "My survey, release 2\n" + text,
    "comments": lambda text: "# z and value, by me\n" + text.replace("\n", " # ok\n"),
    "quotes": lambda text: '"' + text.strip().replace(" ", '","').replace("\n", '"\n"') + '"',
}


@pytest.mark.parametrize("style", SAVED_AS)
def test_any_usual_way_of_saving_gives_the_same_likelihood(read, style):
    save = SAVED_AS[style]
    clean = log_like(read("bao", mean=MEAN, covariance=COVARIANCE))
    assert log_like(read("bao", mean=save(MEAN), covariance=save(COVARIANCE))) == pytest.approx(
        clean
    )
    clean = log_like(read("supernovae", table=SUPERNOVAE))
    assert log_like(read("supernovae", table=save(SUPERNOVAE))) == pytest.approx(clean)


def test_headers_set_the_order_and_covariances_may_be_flat(read):
    clean = log_like(read("bao", mean=MEAN, covariance=COVARIANCE))
    rows = [" ".join(line.split()[::-1]) for line in MEAN.splitlines()]
    mean = "\n".join(["# [Quantity] [value at z] [redshift]", *rows])
    flat = "\n".join(["3", *COVARIANCE.split()])
    assert log_like(read("bao", mean=mean, covariance=flat)) == pytest.approx(clean)


@pytest.mark.parametrize(
    ("mean", "covariance", "message"),
    [
        (MEAN.replace("22.1", "nan"), COVARIANCE, "mean.txt, line 2: value is 'nan'"),
        (MEAN.replace("13.5", "13.5x"), COVARIANCE, "mean.txt, line 1: value is '13.5x'"),
        ("\n" + MEAN.replace("1.2", "-1.2"), COVARIANCE, "line 4: the redshift '-1.2' is negative"),
        (MEAN.replace("DH_over", "DX_over"), COVARIANCE, "line 2: unknown quantity 'DX_over_rs'"),
        (MEAN.replace(" 22.1", ""), COVARIANCE, "line 2: 2 columns"),
        ("value z kind\n" + MEAN, COVARIANCE, "line 3: the redshift '22.1' is above"),
        (MEAN, COVARIANCE.replace("0.25", "NaN"), "covariance.txt, line 2: 'NaN' is not a finite"),
        (MEAN, "1 0\n0 1\n", "covariance.txt, line 2: the file has 4 numbers.*3 x 3"),
        (MEAN, COVARIANCE.replace("-0.01", "0.5"), "line 2: .* not positive definite"),
        (MEAN, COVARIANCE.replace("-0.01", "0.02", 1), "line 2: .* not symmetric"),
        (MEAN.encode("utf-16-le").decode(), COVARIANCE, "not UTF-8"),
        ("", COVARIANCE, "no rows"),
    ],
)
def test_mistakes_name_the_file_and_line(read, mean, covariance, message):
    with pytest.raises(WzgridError, match=message):
        read("bao", mean=mean, covariance=covariance)


def test_a_table_past_the_limit_is_refused(read):
    with pytest.raises(WzgridError, match="the limit is 25,000"):
        read("supernovae", table="z mu error\n" + "0.1 38 0.1\n" * (textfiles.MAX_ROWS + 1))


def test_supernovae_ignore_a_magnitude_offset_and_use_the_heliocentric_redshift(read):
    z, helio, mu = np.array([[0.05, 0.3, 0.8], [0.052, 0.299, 0.8], [17.4, 21.7, 24.1]])
    rows = (f"sn{i} {a} {b} {c} 0.1" for i, (a, b, c) in enumerate(zip(z, helio, mu, strict=True)))
    terms = read("supernovae", table="\n".join(["CID zHD zHEL m_b_corr dmb", *rows]))
    distances = simple_lcdm(terms[0].observable.needs, np.array([0.25, 0.35])).distances
    residuals = mu[:, None] - 5 * np.log10((1 + helio[:, None]) * distances)
    assert log_like(terms) == pytest.approx(-0.5 * 3 * residuals.var(axis=0) / 0.1**2)


def test_hubble_points_and_a_gaussian(read):
    terms = read("hubble", table="z, H(z) [km/s/Mpc], sigma\n0, 103, 2\n")
    assert log_like(terms) == pytest.approx([-(1.5**2) / 2] * 2, abs=1e-4)
    gaussian = measured_terms({"kind": "gaussian", "parameter": "rdrag", "mean": 104, "sd": 2})
    assert log_like(gaussian) == pytest.approx([-2, -2])


def test_dropping_a_measurement_marginalises_over_it(read):
    whole = read("bao", mean=MEAN, covariance=COVARIANCE)
    rest = read("bao", mean="\n".join(MEAN.split("\n")[::2]), covariance="0.04 0\n0 0.09")
    dropped = without(whole, [{"z": 0.5, "quantity": "DH_over_rs"}])
    assert log_like(dropped) == pytest.approx(log_like(rest))
    with pytest.raises(WzgridError, match="holds DM_over_rs at 0.5"):
        without(whole, [{"z": 0.7}])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("sn1,#DIV/0!,36.7,0.1", "line 2: z is '#DIV/0!'"),
        ("sn\t1,0.05,36.7,0.1", "line 2: .* is not a row of numbers"),
        ("sn1,0.05,-999.0,0.1", "line 2: mu is '-999.0', far off"),
    ],
)
def test_a_damaged_first_supernova_is_never_dropped_in_silence(read, row, message):
    rest = ["sn2,0.3,41.0,0.1", "sn3,0.6,42.7,0.15"]
    with pytest.raises(WzgridError, match=message):
        read("supernovae", table="\n".join(["name,z,mu,error", row, *rest]))


@pytest.mark.parametrize("text", ["z e_H Hobs\n0.1 12 69\n", "O.1 69 12\n0.4 95 17\n"])
def test_an_unclear_table_is_not_guessed_at(read, text):
    with pytest.raises(WzgridError, match="line"):
        read("hubble", table=text)


def test_a_column_of_names_may_come_first(read):
    named = read("hubble", table="ref z H err\nSimon 0.09 69 12\n")
    assert log_like(named) == pytest.approx(log_like(read("hubble", table="0.09 69 12")))
