"""A user's data set from its entry in the config, and universes worked out by plain quadrature."""

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.interpolate import CubicSpline
from wzgrid.core.paths import ROOT
from wzgrid.data.likelihood import built
from wzgrid.study.validation import study_from
from wzgrid.theory.prediction import Prediction
from wzgrid.theory.products import Product

C, H0, RDRAG, F_SIGMA8 = 299792.458, 70.0, 147.0, 0.45


def declared(entry, others=None, **config):
    datasets = {"mine": entry} | (others or {})
    config = {"always": ["mine"], "optional": [], "models": ["LCDM"], "datasets": datasets} | config
    return study_from(config).sources["mine"]


def load(entry, others=None, **config):
    return built(declared(entry, others, **config), ROOT / "resources" / "data")


def expansion(omegam=0.3, w=lambda z: -1 + 0 * z):
    """H(z) and D_M(z), for matter and dark energy alone."""
    z = np.linspace(0, 8, 1601)
    density = np.exp(cumulative_simpson(3 * (1 + w(z)) / (1 + z), x=z, initial=0))
    rate = H0 * np.sqrt(omegam * (1 + z) ** 3 + (1 - omegam) * density)
    return CubicSpline(z, rate), CubicSpline(z, cumulative_simpson(C / rate, x=z, initial=0))


def chi2(data, omegam=0.3, hubble=H0):
    rate, distance = expansion(omegam)
    functions = {
        Product.HUBBLE: lambda z: rate(z) * hubble / H0,
        Product.DISTANCE: lambda z: distance(z) * H0 / hubble,
        Product.F_SIGMA8: lambda z: np.full(len(z), F_SIGMA8),
    }
    values = {p: functions[p](z)[:, None] for p, z in data.needs.redshifts.items()}
    prediction = Prediction(data.needs, {"rdrag": np.array([RDRAG])}, np.ones(1, bool), values)
    return -2 * data.log_likelihood(prediction)[0]


def from_text(folder, kind, table, covariance=None, config=None, **keys):
    """The data set of a table, and perhaps a covariance, that are given as text or arrays."""
    entry = {"kind": kind, **keys}
    for key, content in {
        "mean" if kind == "bao" else "table": table,
        "covariance": covariance,
    }.items():
        path = folder / f"{key}.txt"
        if isinstance(content, str):
            path.write_bytes(content.encode())
        elif content is not None:
            np.savetxt(path, content)
        entry |= {} if content is None else {key: str(path)}
    return load(entry, **config or {})


def rows(header, *columns):
    return "\n".join([header, *(" ".join(map(str, row)) for row in zip(*columns, strict=True))])
