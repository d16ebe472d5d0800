"""The CAMB check: fresh posterior draws go through the exact theory, and correct each ln Z.

The draws of one model serve all its cells. They come from several sources (the pooled bulk,
the pooled early dark energy tail, and any cell that needs more), and each cell weighs them by
its posterior over the sum of those sources.
"""

import logging
from dataclasses import dataclass, replace
from typing import Any

import camb
import numpy as np
import pandas as pd

from wzgrid.core.arrays import Array, Parameters, concatenate, select
from wzgrid.core.errors import WzgridError
from wzgrid.core.files import write_text
from wzgrid.core.streams import random_stream
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.cell import Cell
from wzgrid.inference.posterior import Posterior
from wzgrid.inference.weights import effective_size, resampled
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.exact import ExactTheory

MAX_SCATTER = 0.1
EARLY_W, _PROBE_W, _PROBE_FROM = -0.2, -0.18, -0.35
_TAIL_SHARE, _LEAST_TAIL = 0.25, 0.02
_POOL, _LEAST_EFFECTIVE, _TOP_UP, _MOST_TOP_UPS = 2000, 3.0, 3, 32


@dataclass(frozen=True)
class _Draws:
    origin: Array
    """The cell that each draw came from."""
    early_w: Array
    density: Array
    """(cells, draws): each cell's posterior over the prior."""
    error: Array
    """(cells, draws): exact minus fast ln L."""


class _Comparison:
    """One model's cells on one prior, with both theories."""

    def __init__(self, paths: list[str], datasets: dict[str, DataSet], emulator: Emulator) -> None:
        self.cells = [Cell.read(path, samples=False) for path in paths]
        self.prior, self._paths = self.cells[0].prior, paths
        members = [cell.combination.split("+") for cell in self.cells]
        self._exact_data = [d for d in datasets.values() if any(d.name in m for m in members)]
        self._holds = np.array([[data.name in m for data in self._exact_data] for m in members])
        # A draw at the very edge of the H0 range must not fall off it by rounding.
        low, high = self.prior.hubble_range
        lenient = replace(self.prior, hubble_range=(low - 1, high + 1))
        self._fast = Posterior(lenient, self._exact_data, emulator)
        self._exact = ExactTheory(lenient, needs_of(self._exact_data))

    def pool(self, index: int, rng: np.random.Generator) -> Parameters:
        """Equally weighted draws from one cell."""
        samples = Cell.read(self._paths[index]).draw(_POOL, rng)
        kept = {name: samples[name] for name in self.prior.names}
        points = self.prior.complete(kept, _POOL)
        early_w = self.prior.equation_of_state(points).early_w
        return points | {"origin": np.full(_POOL, index), "early_w": early_w}

    def compare(self, draws: Parameters) -> _Draws:
        points = {name: x for name, x in draws.items() if name not in ("origin", "early_w")}
        fast, exact = self._fast.theory.predict(points), self._exact.predict(points)
        fast_logs = np.array([data.log_likelihood(fast) for data in self._fast.datasets])
        exact_logs = np.array([data.log_likelihood(exact) for data in self._exact_data])
        # On the zero edge of a table the ratio is undefined, and the weight next to nothing.
        both = np.isfinite(fast_logs) & np.isfinite(exact_logs)
        errors = np.where(both, exact_logs, 0) - np.where(both, fast_logs, 0)
        ln_z = np.array([[cell.ln_z] for cell in self.cells])
        log_density = self._holds @ np.maximum(fast_logs, -1e30) - ln_z
        density = np.exp(np.minimum(log_density, 300))
        return _Draws(draws["origin"], draws["early_w"], density, self._holds @ errors)

    def probe(self, draws: Parameters) -> Array:
        """The error at the earliest draw when, just short of the tail, it is pushed into it.

        An emulator that wrongly rules the tail out leaves no posterior draws there to test.
        """
        last = f"w{(self.prior.nodes or 0) + 1}"
        reachable = self.prior.ranges.get(last, (0, -np.inf))[1] > _PROBE_W
        if not reachable or not _PROBE_FROM < draws["early_w"].max() <= EARLY_W:
            return np.empty(0)
        nearest = select(draws, np.argsort(draws["early_w"])[-1:])
        pushed = nearest | {last: np.array([_PROBE_W])}
        if not (self._fast.theory.predict(pushed).valid & self._fast.theory.covers(pushed)).all():
            return np.empty(0)
        return self.compare(pushed).error[nearest["origin"], 0]


def _stratified(pool: Parameters, rows: Array, size: int, rng: np.random.Generator) -> Parameters:
    return select(pool, rows[resampled(np.ones(len(rows)), size, rng)])


def _check_group(
    comparison: _Comparison, size: int, wanted_error: float, rng: np.random.Generator
) -> pd.DataFrame:
    count = len(comparison.cells)
    pool = concatenate([comparison.pool(index, rng) for index in range(count)])
    edge = min(EARLY_W, np.quantile(pool["early_w"], 1 - _LEAST_TAIL))
    in_tail = pool["early_w"] > edge
    tail_size = round(_TAIL_SHARE * size) if 0 < in_tail.mean() < 1 else 0
    in_tail &= tail_size > 0
    by_earliness = np.flatnonzero(in_tail)[np.argsort(pool["early_w"][in_tail])]
    first = [_stratified(pool, np.flatnonzero(~in_tail), size - tail_size, rng)]
    first += [_stratified(pool, by_earliness, tail_size, rng)] if tail_size else []
    logging.info("%d draws through CAMB, %d with early w > %.2f", size, tail_size, edge)
    batches, extra = [comparison.compare(concatenate(first))], np.zeros(count)
    probes = comparison.probe(concatenate(first))
    rates = np.array([size - tail_size, tail_size]) / [(~in_tail).mean(), in_tail.mean() or 1]

    while True:
        draws = _Draws(
            *(np.hstack(x) for x in zip(*(vars(b).values() for b in batches), strict=True))
        )
        tail = (draws.early_w > edge) & (tail_size > 0)
        sources = rates[tail.astype(int)] * draws.density.mean(axis=0) + extra @ draws.density
        table = _shifts(draws, draws.density / sources + 1e-300, tail, probes)
        thin = table["camb_effective_draws"] < _LEAST_EFFECTIVE
        rough = (table["camb_shift_err"] > wanted_error) & (len(batches) <= _MOST_TOP_UPS)
        hopeless = table["camb_scatter"][~thin].max() > MAX_SCATTER or len(batches) > 4 * count + 32
        if hopeless or not (thin | rough).any():
            table.insert(0, "combination", [cell.combination for cell in comparison.cells])
            return table
        neediest = int(table["camb_effective_draws"][thin | rough].idxmin())
        logging.info("%d more draws for %s", _TOP_UP, comparison.cells[neediest].combination)
        own = _stratified(comparison.pool(neediest, rng), np.arange(_POOL), _TOP_UP, rng)
        batches.append(comparison.compare(own))
        extra[neediest] += _TOP_UP


def _shifts(draws: _Draws, weights: Array, tail: Array, probes: Array) -> pd.DataFrame:
    weights = weights / weights.sum(axis=1, keepdims=True)
    effective = np.array([effective_size(row) for row in weights])
    mean = (weights * draws.error).sum(axis=1, keepdims=True)
    deviation = draws.error - mean
    scatter = np.sqrt((weights * deviation**2).sum(axis=1) / np.maximum(1 - 1 / effective, 0.1))
    shift = mean[:, 0] + np.log((weights * np.exp(np.clip(deviation, -50, 50))).sum(axis=1))
    own = deviation[draws.origin, np.arange(len(tail))]
    # A handful of draws can agree by luck, so no cell claims less than the model's scatter.
    spread = np.maximum(scatter, np.sqrt(np.mean(own[~tail] ** 2)))
    return pd.DataFrame(
        {
            "camb_shift": shift,
            "camb_shift_err": spread / np.sqrt(effective),
            "camb_scatter": scatter,
            # Unweighted, since its small weight would hide a tail that is badly wrong.
            "camb_tail_scatter": _tail_scatter(
                own[tail], own[draws.early_w > EARLY_W], probes - mean.mean()
            ),
            "camb_draws": len(tail),
            "camb_effective_draws": effective,
        }
    )


def _tail_scatter(*groups: Array) -> float:
    return max((float(np.sqrt(np.mean(errors**2))) for errors in groups if len(errors)), default=0)


def _require_agreement(table: pd.DataFrame, model: str, emulator: Emulator) -> None:
    worst = table.loc[table["camb_scatter"].fillna(np.inf).idxmax()]
    tail = table["camb_tail_scatter"].max()
    if worst["camb_scatter"] < MAX_SCATTER and tail < MAX_SCATTER:
        return
    where = f"{worst['camb_scatter']:.2f} on {worst['combination']}"
    if worst["camb_scatter"] < MAX_SCATTER:
        where = f"{tail:.2f} in the early dark energy tail"
    trained = emulator.provenance["camb"]
    upgraded = f"The emulator was trained on CAMB {trained}, but this is {camb.__version__}. "
    raise WzgridError(
        f"The CAMB check failed for {model}: ln L scatters about CAMB's by {where}, and the "
        f"limit is {MAX_SCATTER}. {upgraded if trained != camb.__version__ else ''}"
        "Train a new emulator with `emulator: results/<study>/emulator.h5` in the config (and "
        "more `training: {spectra: }`). If the data are too precise for any fast theory, use "
        "theory: camb with sampler: polychord."
    )


def check_model(
    settings: dict[str, Any], cells: list[str], data: list[str], emulators: list[str], table: str
) -> None:
    """`emulators` has the file that each cell was sampled with."""
    datasets = {dataset.name: dataset for dataset in map(DataSet.read, data)}
    groups: dict[tuple[str, str], list[str]] = {}
    for path, emulator_path in zip(cells, emulators, strict=True):
        base = Cell.read(path, samples=False).prior.base
        groups.setdefault((base, emulator_path), []).append(path)
    tables = []
    for (base, emulator_path), paths in groups.items():
        emulator = Emulator.read(emulator_path)
        comparison = _Comparison(paths, datasets, emulator)
        model = comparison.prior.model
        rng = random_stream(settings["seed"], "check", model, base)
        # Two such errors and the sampler's make up the error on a Bayes factor.
        rows = _check_group(comparison, settings["draws"], 0.55 * settings["precision"], rng)
        logging.info("\n%s", rows.to_string())
        _require_agreement(rows, model, emulator)
        tables.append(rows.assign(model=model))
    write_text(table, pd.concat(tables).to_csv(index=False))
