"""The same cells under other samplers and tools."""

import importlib.util
from dataclasses import replace
from functools import partial

import numpy as np
from measure import LENSED, NO_CMB, PAPER_DATA, Clock, cpu_seconds, one_combination, report
from wzgrid.api import fit
from wzgrid.api.request import request
from wzgrid.core.arrays import Array
from wzgrid.inference.polychord.inputs import model_info
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import data_of
from wzgrid.study.spec import TheoryKind

_CONVERGENCE = {"Rminus1_stop": 0.03, "Rminus1_cl_stop": 0.2}
"""Between four parts of one chain."""


def nautilus(clock: Clock) -> None:
    """It gets the same batched likelihood, and the same effective sample size."""
    from nautilus import Sampler

    config, asked = one_combination("peers", ["LCDM"], PAPER_DATA), request("LCDM", PAPER_DATA)
    jobs = [clock.cell_job(config | {"seed": seed}) for seed in range(3)]
    ours, cell = np.mean([seconds for seconds, _ in jobs]), jobs[0][1]
    posterior = Posterior(asked.spec.prior, data_of(asked.spec, asked.data()), asked.emulator)

    def log_posterior(unit: Array) -> Array:
        return np.add(*posterior.evaluate(unit.T))

    size = len(posterior.prior.names)
    sampler = Sampler(lambda u: u, log_posterior, size, vectorized=True, seed=1)
    theirs = cpu_seconds(partial(sampler.run, n_eff=cell.diagnostics["ess"]))
    gap = sampler.log_z - np.log(cell.diagnostics["prior_volume"]) - cell.ln_z
    value = f"{theirs / ours:.0f} times less CPU ({ours:.2f} s); ln Z differs by {gap:+.3f}"
    report("LCDM cell against nautilus", value, "500 times")
    if importlib.util.find_spec("pypolychord"):
        path = f"results/nested/cells/LCDM/{cell.combination}.h5"
        nested = clock.run(config | {"study": "nested", "sampler": "polychord"}, path)
        report("LCDM cell against PolyChord", f"{nested.cpu / ours:.0f} times less CPU")


def mcmc(clock: Clock) -> None:
    """Run cobaya's MCMC on CAMB until it converges, from our posterior and its covariance."""
    from cobaya import run

    asked, result = request("CPL", LENSED), fit("CPL", LENSED, progress=False)
    names, drawn = list(asked.spec.prior.names), result.cell.draw(4000, np.random.default_rng(0))
    draws = np.array([drawn[name] for name in names])
    exact = replace(asked.spec, theory=TheoryKind.CAMB)
    info = model_info(exact, data_of(exact, asked.data()), clock.folder / "mcmc")
    for name, start in zip(names, draws[:, 0].tolist(), strict=True):
        info["params"][name]["ref"] = start
    options = {"covmat": np.cov(draws), "covmat_params": names, "learn_proposal": False, "seed": 1}
    info |= {
        "sampler": {"mcmc": options | _CONVERGENCE},
        "output": str(clock.folder / "mcmc/chain"),
    }
    samplers = []
    theirs = clock.spectra(cpu_seconds(lambda: samplers.append(run(info, force=True)[1])))
    chain = samplers[0].products(to_getdist=True)["sample"]
    size = min(chain.getEffectiveSamples(chain.index[name]) for name in names)
    ours = clock.python(f"fit('CPL', {LENSED}, progress=False)")
    value = f"{theirs:,.0f} spectra for {size:,.0f} effective samples, {theirs / ours:,.0f} times"
    report("cobaya's MCMC on CAMB", f"{value} a checked fit", "1,000 times")
    gaps = (np.array([chain.mean(name) for name in names]) - draws.mean(axis=1)) / draws.std(axis=1)
    widths = np.array([chain.std(name) for name in names]) / draws.std(axis=1)
    value = f"{np.abs(gaps).max():.2f} sigma in a mean, {np.abs(widths - 1).max():.1%} in a width"
    report("Its largest difference from our posterior", value)


def _beside_cosmofit(clock: Clock, model: str, own: dict[str, float]) -> None:
    """On its own default priors. It needs `uv run --with "cosmofit[evidence]"`."""
    import cosmofit
    from cosmofit.compat import evidence_on_core

    start = {"H0": 67.4, "Omega_m": 0.315, "rd": 147.1} | own
    # H0 is held, since these data measure only its product with r_d.
    free = ["Omega_m", "rd", *own]
    fitter = cosmofit.Fitter(getattr(cosmofit, model), ["desi", "union3"], free, start)
    found = []
    theirs = clock.spectra(cpu_seconds(lambda: found.append(evidence_on_core(fitter))))
    ours = clock.python(f"fit({model!r}, {NO_CMB}, progress=False)")
    value = f"{theirs:.0f} spectra at +- {found[0].log_evidence_error:.2f}"
    title = f"CosmoFit's evidence of {model} without the CMB"
    report(title, f"{value}, {theirs / ours:.0f} times ours")


def cosmofit(clock: Clock) -> None:
    _beside_cosmofit(clock, "CPL", {"w0": -1.0, "wa": 0.0})


def cosmofit_dgp(clock: Clock) -> None:
    _beside_cosmofit(clock, "DGP", {})
