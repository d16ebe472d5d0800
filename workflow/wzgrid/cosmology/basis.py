"""The parameters that every model shares, and the sets of them that a cell can sample."""

from collections.abc import Iterable
from enum import StrEnum

from wzgrid.cosmology.parameters import Parameter, Role, Speed

_BASE, _DERIVED = Role.BASE, Role.DERIVED
BASE = {
    parameter.name: parameter
    for parameter in (
        Parameter("omegam", r"\Omega_m", _BASE),
        # BAO fix the product of H0 and r_d, which is a straight line in the logarithms.
        Parameter("H0", "H_{0}", _BASE, logarithmic=True, unit="km/s/Mpc"),
        Parameter("rdrag", "r_d", _BASE, speed=Speed.LIKELIHOOD, logarithmic=True, unit="Mpc"),
        Parameter("ombh2", r"\Omega_b h^2", _BASE),
        Parameter("omch2", r"\Omega_c h^2", _BASE),
        Parameter("theta", r"100\theta_\mathrm{MC}", _BASE),
        Parameter("tau", r"\tau", _BASE, speed=Speed.REIONISATION),
        Parameter("ns", "n_s", _BASE, speed=Speed.PRIMORDIAL),
        Parameter("logA", r"\ln(10^{10}A_s)", _BASE, speed=Speed.PRIMORDIAL),
    )
}
DERIVED = {
    parameter.name: parameter
    for parameter in (
        Parameter("hrd", "h r_d", _DERIVED, unit="Mpc"),
        Parameter("age", r"t_0\,[\mathrm{Gyr}]", _DERIVED),
        Parameter("q0", "q_0", _DERIVED),
        Parameter("sigma8", r"\sigma_8", _DERIVED),
        Parameter("S8", "S_8", _DERIVED),
        Parameter("thetastar", r"100\theta_*", _DERIVED, shown=False),
        Parameter("zstar", "z_*", _DERIVED, shown=False),
        Parameter("zdrag", "z_d", _DERIVED, shown=False),
        Parameter("rstar", "r_*", _DERIVED, shown=False, unit="Mpc"),
        Parameter("DAstar", "D_M(z_*)", _DERIVED, shown=False, unit="Gpc"),
        Parameter("R", "R", _DERIVED, shown=False),
        Parameter("lA", r"\ell_A", _DERIVED, shown=False),
        Parameter("zeq", r"z_\mathrm{eq}", _DERIVED, shown=False),
        Parameter("omnuh2", r"\Omega_\nu h^2", _DERIVED, shown=False),
        Parameter("YHe", r"Y_\mathrm{He}", _DERIVED, shown=False),
        Parameter("Y_p", "Y_P", _DERIVED, shown=False),
        Parameter("DHBBN", r"10^5\mathrm{D/H}", _DERIVED, shown=False),
        Parameter("zrei", r"z_\mathrm{re}", _DERIVED, shown=False),
    )
}
ABUNDANCES = ("YHe", "Y_p", "DHBBN")
_ACOUSTIC_SCALES = ("theta", "thetastar", "DAstar", "R", "lA")
PLANCK_2018 = {
    "ombh2": 0.02237,
    "omch2": 0.1200,
    "theta": 1.04092,
    "tau": 0.0544,
    "ns": 0.9649,
    "logA": 3.044,
}
"""LCDM's means (arXiv:1807.06209, Table 2)."""


class Basis(StrEnum):
    """In order of how much physics each describes."""

    LATE = "late"
    """Distances alone: the sound horizon is free."""
    DENSITIES = "densities"
    """The sound horizon follows from the densities."""
    ACOUSTIC = "acoustic"
    """The CMB's acoustic scale takes the place of H0."""
    GROWTH = "growth"
    ACOUSTIC_GROWTH = "acoustic_growth"
    CMB = "cmb"

    @property
    def sampled(self) -> tuple[str, ...]:
        return _SAMPLED[self]

    @property
    def solves_hubble(self) -> bool:
        return "theta" in self.sampled

    @property
    def has_recombination(self) -> bool:
        return "ombh2" in self.sampled

    @property
    def has_amplitude(self) -> bool:
        return "logA" in self.sampled

    @property
    def derived(self) -> tuple[str, ...]:
        """What a theory can work out from the sampled ones."""
        names = ["H0", "omegam", "rdrag", "hrd", "age", "q0", "omnuh2"]
        if self.has_recombination:
            names += ["omch2", *_ACOUSTIC_SCALES, "zstar", "zdrag", "rstar", "zeq", *ABUNDANCES]
        if self.has_amplitude:
            names += ["sigma8", "S8"]
        if "tau" in self.sampled:
            names.append("zrei")
        return tuple(name for name in names if name not in self.sampled)

    def contains(self, other: "Basis") -> bool:
        return {*other.sampled} <= {*self.sampled, *self.derived} and (
            self.solves_hubble or not other.solves_hubble
        )

    @classmethod
    def covering(cls, bases: Iterable["Basis"]) -> "Basis":
        wanted = set(bases)
        return next(basis for basis in cls if all(map(basis.contains, wanted)))

    @classmethod
    def for_parameter(cls, name: str) -> "Basis":
        """The least that data on a parameter need. An acoustic scale calls for theta."""
        if name in _ACOUSTIC_SCALES:
            return cls.ACOUSTIC
        return next((b for b in cls if name in (*b.sampled, *b.derived)), cls.LATE)


_DENSITIES, _ACOUSTIC = ("omegam", "H0", "ombh2"), ("ombh2", "omch2", "theta")
_SAMPLED = {
    Basis.LATE: ("omegam", "H0", "rdrag"),
    Basis.DENSITIES: _DENSITIES,
    Basis.ACOUSTIC: _ACOUSTIC,
    Basis.GROWTH: (*_DENSITIES, "ns", "logA"),
    Basis.ACOUSTIC_GROWTH: (*_ACOUSTIC, "ns", "logA"),
    Basis.CMB: (*_ACOUSTIC, "tau", "ns", "logA"),
}
