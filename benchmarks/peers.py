"""The same cells under other samplers and tools."""

import importlib.util
import logging
from dataclasses import replace
from functools import partial

import numpy as np
from measure import NO_CMB, PAPER_DATA, TODAY, Clock, cpu_seconds, one_combination, report
from wzgrid.api import fit, likelihood
from wzgrid.api.request import request
from wzgrid.core.arrays import Array
from wzgrid.inference.polychord.inputs import build_model, model_info
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.run import data_of
from wzgrid.study.spec import TheoryKind

_CHAIN, _TIMED_STEPS = 12_000, 6
_FAST = ["ns", "logA", "y_cal"]
"""A step in these needs no new transfer functions, and is counted as free."""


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


def _slow_steps_per_sample(names: list[str], draws: Array) -> float:
    """cobaya's MCMC on our fast likelihood, with the true covariance and no burn-in."""
    from cobaya import run

    like, slow_points = likelihood("CPL", TODAY), set()
    slow = [name for name in names if name not in _FAST]

    def log_posterior(**point: float) -> float:
        slow_points.add(tuple(point[name] for name in slow))
        return like.log_posterior(point)

    params = {
        name: {"prior": list(bounds), "ref": start}
        for name, bounds, start in zip(names, like.bounds, draws[0], strict=True)
    }
    options = {"covmat": np.cov(draws.T), "covmat_params": names, "learn_proposal": False}
    options |= {"blocking": [[1, slow], [4, _FAST]], "oversample_thin": False, "seed": 1}
    options |= {"max_samples": _CHAIN, "Rminus1_stop": 0, "measure_speeds": False}
    info = {"params": params, "sampler": {"mcmc": options}, "debug": logging.ERROR}
    info["likelihood"] = {"ours": {"external": log_posterior, "input_params": names}}
    chain = run(info)[1].products(to_getdist=True)["sample"]
    return len(slow_points) / min(chain.getEffectiveSamples(chain.index[name]) for name in slow)


def mcmc(clock: Clock) -> None:
    """The cost of a step on CAMB, times the steps that give the same effective sample size."""
    asked, result = request("CPL", TODAY), fit("CPL", TODAY, progress=False)
    names, cell = list(asked.spec.prior.names), result.cell
    drawn = cell.draw(4000, np.random.default_rng(0))
    draws = np.random.default_rng(0).permutation(np.column_stack([drawn[n] for n in names]))
    exact = replace(asked.spec, theory=TheoryKind.CAMB)
    model = build_model(model_info(exact, data_of(exact, asked.data()), clock.folder / "mcmc"))
    steps = [partial(model.logpost, dict(zip(names, x, strict=True))) for x in draws[:_TIMED_STEPS]]
    step = clock.spectra(float(np.median([*map(cpu_seconds, steps)])))
    rate = _slow_steps_per_sample(names, draws)
    ours = clock.python(f"fit('CPL', {TODAY}, progress=False)")
    theirs = step * rate * cell.diagnostics["ess"]
    report("cobaya's MCMC on CAMB", f"{step:.2f} spectra a step, {rate:.0f} steps a sample")
    report(
        f"The same for our {cell.diagnostics['ess']:,.0f} samples",
        f"{theirs:,.0f} spectra, {theirs / ours:,.0f} times a checked fit",
    )


def cosmofit(clock: Clock) -> None:
    """On its own default priors. It needs `uv run --with "cosmofit[evidence]"`."""
    from cosmofit import CPL, Fitter
    from cosmofit.compat import evidence_on_core

    start = {"H0": 67.4, "Omega_m": 0.315, "rd": 147.1, "w0": -1.0, "wa": 0.0}
    # H0 is held, since these data measure only its product with r_d.
    free = ["Omega_m", "rd", "w0", "wa"]
    fitter = Fitter(CPL, ["desi", "union3"], free, start)
    found = []
    theirs = clock.spectra(cpu_seconds(lambda: found.append(evidence_on_core(fitter))))
    ours = clock.python(f"fit('CPL', {NO_CMB}, progress=False)")
    value = f"{theirs:.0f} spectra at +- {found[0].log_evidence_error:.2f}"
    report("CosmoFit's evidence of CPL without the CMB", f"{value}, {theirs / ours:.0f} times ours")
