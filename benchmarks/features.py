"""One fit at a time: formulas, extensions, today's data, and the Python API."""

import os

import numpy as np
from measure import LENSED, NO_CMB, PAPER_DATA, TODAY, Clock, cpu_seconds, one_combination, report
from wzgrid.api import likelihood
from wzgrid.api.request import DOWNLOADS, request
from wzgrid.data.catalogue import CATALOGUE
from wzgrid.data.download import Store
from wzgrid.inference.run import sample

FORMULA = {"w": "w0 + wa * z**2 / (1 + z**2)", "parameters": {"w0": [-3, 1], "wa": [-3, 2]}}
FORMULA |= {"require": "w0 + wa < 0"}
_POINTS = 400_000
_THREE_PARAMETERS = {
    "potential": "(1 + cos(phi / f))**n",
    "phi_initial": "f * angle",
    "parameters": {"f": [0.2, 1], "angle": [0, 2], "n": [1, 3]},
}
_NONLINEAR = {"transfer": "xi * rho_c * rho_de / (rho_c + rho_de)", "parameters": {"xi": [-1, 1]}}


def _point_seconds(model: str | dict, data: list[str]) -> float:
    asked, like = request(model, data), likelihood(model, data)
    draws = sample(asked.spec, asked.data(), asked.emulator).draw(_POINTS, np.random.default_rng(0))
    points = np.column_stack([draws[name] for name in like.names])
    return min(cpu_seconds(lambda: like(points)) for _ in range(3)) / _POINTS


def point(clock: Clock) -> None:
    cost = clock.spectra(_point_seconds("2CDM", PAPER_DATA))
    report("One likelihood point, 2CDM, the paper's data", f"1/{1 / cost:,.0f}")
    for data in (TODAY, NO_CMB):
        ratio = _point_seconds(FORMULA, data) / _point_seconds("CPL", data)
        report(f"A formula's point over CPL's, {data[0]}", f"{ratio:.2f} times", "2")


def models(clock: Clock) -> None:
    formula = one_combination("formula", ["LCDM", "mine"], TODAY, dark_energy={"mine": FORMULA})
    clock.evidences("A new formula beside LCDM", formula)
    clock.evidences("CPL+mnu+omk", one_combination("extended", ["CPL+mnu+omk"], TODAY))


def python(clock: Clock) -> None:
    for data, target in ((LENSED, "30"), (NO_CMB, "")):
        request("CPL", data).data()  # The download is not timed.
        cost = clock.python(f"fit('CPL', {data}, progress=False)")
        report(f"fit of CPL on {len(data)} data sets", f"{cost:.2f} spectra", target)


def physics(clock: Clock) -> None:
    """Each is a checked fit in a new interpreter, and so pays for importing sympy and CAMB."""
    early = [*NO_CMB, "cmb_early"]
    fits: list[tuple[str, str | dict, list[str], str]] = [
        ("exponential", "exponential", NO_CMB, "60"),
        ("exponential", "exponential", TODAY, "100"),
        ("a three-parameter field", _THREE_PARAMETERS, NO_CMB, ""),
    ]
    others = {name: name for name in ("interacting", "LsCDM", "DGP", "GP")}
    for title, model in (others | {"a nonlinear coupling": _NONLINEAR}).items():
        fits += [(title, model, data, "30") for data in (NO_CMB, early)]
    for title, model, data, target in fits:
        request("LCDM", data).data()  # The download is not timed.
        cost = clock.python(f"fit({model!r}, {data}, progress=False)")
        cmb = "".join(name for name in data if name not in NO_CMB) or "no CMB"
        report(f"fit of {title}, with {cmb}", f"{cost:.0f} spectra", target)


def lensing(clock: Clock) -> None:
    def cost(data: list[str]) -> float:
        configs = (one_combination("lensing", ["CPL"], data, seed=seed) for seed in range(4))
        return sum(clock.cell_job(config)[0] for config in configs)

    report("A cell with lensing over one without", f"{cost(LENSED) / cost(TODAY):.2f} times", "1.5")


def other_cmb(clock: Clock) -> None:
    fits = {
        "planck_pr4": (["planck_pr4", "planck2018_lensing", *NO_CMB], "60"),
        "act_planck_lensing": ([*TODAY, "act_planck_lensing"], ""),
        "act_dr6_lite": ([*LENSED, "act_dr6_lite"], "100"),
    }
    for name, (data, target) in fits.items():
        request("CPL", data).data()  # The download is not timed.
        cost = clock.python(f"fit('CPL', {data}, progress=False)")
        report(f"fit of CPL with {name}", f"{cost:.1f} spectra", target)


def cobaya(clock: Clock) -> None:
    store = Store(DOWNLOADS).holding(CATALOGUE["desi_dr2"].pins)
    files = {
        f"{key}_file": str(store(f"desi_gaussian_bao_ALL_GCcomb_{ending}.txt"))
        for key, ending in (("measurements", "mean"), ("cov", "cov"))
    }
    # cobaya takes no BAO likelihood unless its own BAO data seem to be installed.
    version = clock.folder / "packages" / "data" / "bao_data" / "version.dat"
    version.parent.mkdir(parents=True, exist_ok=True)
    version.write_text("99")
    os.environ["COBAYA_PACKAGES_PATH"] = str(clock.folder / "packages")
    datasets = {"generic": {"kind": "cobaya", "likelihood": {"bao.generic": files}}}
    config = one_combination("cobaya", ["CPL"], ["planck2018", "generic"], datasets=datasets)
    clock.evidences("CPL on cobaya's bao.generic with Planck", config)
