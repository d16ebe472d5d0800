"""Sound data and forecasts pass the test against their own errors, and unsound data do not."""

from functools import partial

import numpy as np
import pytest
from user_files import RDRAG, C, expansion, from_text, rows
from wzgrid.core.errors import WzgridError

KINDS = ["bao", "hubble", "supernovae"]
HISTORIES = [
    lambda z: -1 + 0 * z,
    lambda z: -0.4 - 1.8 * z / (1 + z),
    lambda z: np.interp(z, [0, 0.4, 1, 2], [-0.6, -1.6, -0.5, -1.5]),
    lambda z: np.where(z < 0.7, -0.7, -1.5),
]


@pytest.fixture
def read(tmp_path):
    return partial(from_text, tmp_path)


def table(kind, size, noise, error, seed=0, w=HISTORIES[0], decimals=8, factor=1):
    """With relative noise and errors. `factor` spoils the values."""
    rate, distance = expansion(0.3, w)
    z = np.linspace(0.2, 2.4, size).round(4)
    if kind == "bao":
        truth, z = np.concatenate([distance(z), C / rate(z)]) / RDRAG, np.tile(z, 2)
    else:
        truth = rate(z) if kind == "hubble" else (1 + z) * distance(z)
    values = factor * truth * np.exp(noise * np.random.default_rng(seed).standard_normal(len(z)))
    if kind == "supernovae":
        return rows("z mu error", z, (5 * np.log10(values)).round(decimals), 2.17 * error + 0 * z)
    if kind == "hubble":
        return rows("z H error", z, values.round(decimals), error * truth)
    quantities = np.repeat(["DM_over_rs", "DH_over_rs"], size)
    return rows("z value quantity error", z, values.round(decimals), quantities, error * truth)


@pytest.mark.parametrize("kind", KINDS)
def test_honest_and_generous_errors_pass(read, kind):
    rng = np.random.default_rng(1)
    for seed in range(16):
        size, noise = rng.choice([3, 6, 15, 60]), rng.choice([0.004, 0.02, 0.1])
        text = table(kind, size, noise, noise * rng.choice([1, 2]), seed, HISTORIES[seed % 4])
        assert read(kind, text).terms


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("w", HISTORIES)
def test_noise_free_forecasts_pass_however_precise(read, kind, w):
    for size, error, decimals in [(7, 0.001, 8), (12, 0.1, 2), (40, 0.001, 3), (40, 0.2, 1)]:
        assert read(kind, table(kind, size, 0, error, w=w, decimals=decimals)).terms


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("error", "message"), [(0.004, "far more"), (0.4, "far less")])
def test_errors_far_from_the_scatter_are_refused_unless_trusted(read, kind, error, message):
    text = table(kind, 20, 0.03, error)
    with pytest.raises(WzgridError, match=message):
        read(kind, text)
    assert read(kind, text, trust_errors=True).terms


@pytest.mark.parametrize(
    ("kind", "factor"),
    [
        ("hubble", 0.01),
        ("hubble", 1 / C),
        ("hubble", 10),
        ("bao", RDRAG),
        ("bao", np.r_[1 / np.linspace(1.2, 3.4, 8), np.ones(8)]),
        ("supernovae", np.linspace(0.2, 2.4, 8) ** -0.8),
    ],
)
def test_values_that_no_universe_gives_are_refused(read, kind, factor):
    with pytest.raises(WzgridError, match=r"line \d+: no universe in the prior"):
        read(kind, table(kind, 8, 0, 0.01, factor=factor), trust_errors=True)


def test_the_studys_prior_decides_what_is_possible(read):
    with pytest.raises(WzgridError, match="no universe in the prior"):
        read("hubble", "0.01 170 3")
    assert read("hubble", "0.01 170 3", config={"priors": {"H0": [20, 200]}}).terms


def test_an_inverse_covariance_is_found_without_an_error_column(read):
    for kind, noise, message in [("bao", 0.02, "inverse"), ("supernovae", 0, "over 100%")]:
        header, *lines = table(kind, 6, noise, 0.02).splitlines()
        text = "\n".join(line.rpartition(" ")[0] for line in [header, *lines])
        inverse = np.diag([float(line.split()[-1]) ** -2 for line in lines])
        with pytest.raises(WzgridError, match=message):
            read(kind, text, inverse)
        assert read(kind, text, inverse, covariance_is="inverse").terms


def test_a_covariance_in_another_order_than_the_table_is_refused(read):
    text = table("hubble", 10, 0.05, 0.05)
    errors = np.loadtxt(text.splitlines()[1:])[:, 2]
    assert read("hubble", text, np.diag(errors**2)).terms
    for power, said in [
        (2, {}),
        (2, {"covariance_is": "total"}),
        (-2, {"covariance_is": "inverse"}),
    ]:
        with pytest.raises(WzgridError, match="agree only once both are sorted"):
            read("hubble", text, np.diag(errors[::-1] ** power), **said)
