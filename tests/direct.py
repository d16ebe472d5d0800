"""Evidences by direct integration, from the released files. Nothing here comes from wzgrid."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

LIGHT = 299792.458
# Photons and two massless neutrinos at h = 0.7. The third counts as matter.
RADIATION = 2.473e-5 * (1 + 0.2271 * 2.03) / 0.7**2
MATTER_STEP = 0.01
MATTER = np.arange(0.01 + MATTER_STEP / 2, 0.55, MATTER_STEP)
STEPS, SUBSTEPS, CHUNK = 60, 12, 256


@dataclass
class Distances:
    """BAO and supernovae, under the default priors with a free sound horizon."""

    bao_z: np.ndarray
    quantities: np.ndarray
    bao: np.ndarray
    bao_covariance: np.ndarray
    sn_z: np.ndarray
    moduli: np.ndarray
    sn_covariance: np.ndarray

    @classmethod
    def desi_and_union3(cls, store):
        stem = "desi_gaussian_bao_ALL_GCcomb"
        z, mean, quantities = np.genfromtxt(store(f"{stem}_mean.txt"), dtype=str).T
        bao = z.astype(float), quantities, mean.astype(float), np.loadtxt(store(f"{stem}_cov.txt"))
        sn = np.loadtxt(store("Union3/lcparam_full.txt"), usecols=(1, 4)).T
        covariance = np.loadtxt(store("Union3/mag_covmat.txt"), skiprows=1).reshape(22, 22)
        return cls(*bao, *sn, covariance)

    def __post_init__(self):
        """Simpson's rule in x = ln(1 + z), on panels that end at every measurement."""
        measured = np.log1p(np.append(self.bao_z, self.sn_z))
        ends = np.union1d(np.linspace(0, measured.max(), STEPS // 2), measured)
        self.x = np.sort(np.append(ends, (ends[1:] + ends[:-1]) / 2))
        panels = np.zeros((len(ends), len(self.x)))
        for i, width in enumerate(np.diff(ends)):
            panels[i + 1, 2 * i : 2 * i + 3] = width * np.array([1, 4, 1]) / 6
        self.weights = (panels.cumsum(axis=0) * np.exp(self.x))[ends.searchsorted(measured)]
        self.rows = self.x.searchsorted(measured[: len(self.bao_z)])

    def density(self, w):
        """rho_DE over today's on the grid, for w of a column of redshifts, by the midpoint rule."""
        step = np.diff(self.x)[:, None] / SUBSTEPS
        x = self.x[:-1, None] + step * (np.arange(SUBSTEPS) + 0.5)
        slopes = 3 * (1 + w(np.expm1(x).reshape(-1, 1))).reshape(*x.shape, -1)
        logs = (slopes.sum(axis=1) * step).cumsum(axis=0)
        return np.exp(np.vstack([np.zeros(logs.shape[1]), logs]))

    def predicted(self, density, omegam, omk=0.0):
        """BAO ratios times H0 r_d, and moduli up to a constant, as columns."""
        y = np.exp(self.x)[:, None]
        squared = y**3 * omegam + y**2 * omk + RADIATION * y**4
        squared = squared + density * (1 - omegam - omk - RADIATION)
        slowness = 1 / np.sqrt(squared.astype(np.float32))
        distance = (self.weights.astype(np.float32) @ slowness).astype(float)
        if np.any(omk):
            distance *= np.sinc(np.sqrt(-omk + 0j) * distance / np.pi).real
        transverse, radial = distance[: len(self.bao_z)], slowness[self.rows]
        mean = np.cbrt(self.bao_z[:, None] * transverse**2 * radial)
        kind = self.quantities[:, None]
        bao = np.where(
            kind == "DM_over_rs", transverse, np.where(kind == "DH_over_rs", radial, mean)
        )
        return LIGHT * bao, 5 * np.log10((1 + self.sn_z[:, None]) * distance[len(self.bao_z) :])

    def likelihood(self, density, omegam, omk=0.0):
        """Averaged over H0 in [20, 100] and r_d in [100, 200], in closed form."""
        bao, moduli = self.predicted(density, omegam, omk)
        precision = np.linalg.inv(self.bao_covariance)
        curvature, overlap = (bao * (precision @ bao)).sum(axis=0), self.bao @ precision @ bao
        chi2, product = (
            self.bao @ precision @ self.bao - overlap**2 / curvature,
            curvature / overlap,
        )
        span = np.log(np.minimum(200, product / 20) / np.maximum(100, product / 100)).clip(0)
        share = product**2 * np.sqrt(2 * np.pi / curvature) * span / (80 * 100)
        precision, residuals = np.linalg.inv(self.sn_covariance), self.moduli[:, None] - moduli
        precision -= np.outer(precision.sum(axis=0), precision.sum(axis=0)) / precision.sum()
        chi2 += (residuals * (precision @ residuals)).sum(axis=0)
        return share * np.exp(-chi2 / 2)

    def evidence(self, w, priors, require=None, size=4096):
        """ln Z, and its error from the scatter of eight scrambled Sobol sequences.

        `priors` holds scipy distributions by name. `omk` is the curvature; `w` takes the others.
        """
        means = []
        for seed in range(8):
            unit = qmc.Sobol(max(len(priors), 1), seed=seed).random(size // 8 if priors else 1).T
            points = {
                name: prior.ppf(u) for (name, prior), u in zip(priors.items(), unit, strict=False)
            }
            rows = np.flatnonzero(require(**points)) if require else np.arange(unit.shape[1])
            chunks = np.split(rows, range(CHUNK, len(rows), CHUNK))
            total = sum(self._summed(w, {n: x[c] for n, x in points.items()}) for c in chunks)
            means.append(total / len(rows))
        return np.log(np.mean(means)), np.std(means, ddof=1) / np.mean(means) / np.sqrt(8)

    def _summed(self, w, points):
        omk = points.pop("omk", 0.0)
        density = self.density(lambda z: w(z, **points) + 0 * z)
        total = sum(np.nansum(self.likelihood(density, omegam, omk)) for omegam in MATTER)
        return total * MATTER_STEP / 0.98
