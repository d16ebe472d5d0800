"""The CAMB check: posterior draws go through the exact theory, and correct each ln Z.

A cell that lies outside the emulator's training, or fails, is sampled again on a refined one.
"""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from wzgrid.core.errors import WzgridError
from wzgrid.core.fingerprint import fingerprint
from wzgrid.core.progress import SCREEN
from wzgrid.core.streams import random_stream
from wzgrid.data.dataset import DataSet, needs_of
from wzgrid.inference.cell import Cell
from wzgrid.inference.checking.archive import Archive
from wzgrid.inference.checking.comparison import Comparison
from wzgrid.inference.checking.parts import Distances, Perturbations
from wzgrid.inference.checking.pools import Pools
from wzgrid.inference.checking.stopping import MAX_SCATTER
from wzgrid.inference.checking.tally import Outcome
from wzgrid.inference.refine import FIRST_ROUND, Refiner
from wzgrid.inference.run import MAX_OUTSIDE, data_of, sample
from wzgrid.inference.verdict import Verdict, check_fingerprint
from wzgrid.study.spec import CellSpec, Importance, camb_version
from wzgrid.theory.emulator import Emulator
from wzgrid.theory.products import PRIMARY
from wzgrid.theory.resolution import follows
from wzgrid.theory.store import camb_fingerprint

_PERTURBATION_SHARE, _DISTANCE_SHARE = 0.5, 0.25
"""Of `precision`. Two cells' errors and the sampler's make up that of a Bayes factor."""
_RESOLUTION_DRAWS = 32
_PROGRESS = 0.7
"""Refining goes on only while every two rounds cut the worst error to this share."""


def _kinship(spec: CellSpec, data: list[DataSet]) -> str:
    """Draws can serve each other's cells if these agree."""
    spectra = [one for one in spec.likelihoods if not one.products.isdisjoint(PRIMARY)]
    needs, prior = needs_of(data), spec.prior
    held = {p.name: p.bounds for p in prior.others if not p.sampled}
    extensions = [extension.parameter.name for extension in prior.extensions]
    skies = sorted(likelihood.fingerprint for likelihood in spectra)
    form = prior.dark_energy.camb_form
    return fingerprint(camb_fingerprint(), needs.solved_accuracy, form, skies, extensions, held)


def _verdict(spec: CellSpec, index: int, outcomes: list[Outcome]) -> Verdict:
    parts = [(o.agreements[index], o) for o in outcomes if index in o.agreements]
    scatter = float(np.linalg.norm([agreement.scatter for agreement, _ in parts]))
    tail = float(np.linalg.norm([outcome.tail_scatter for _, outcome in parts]))
    errors = [agreement.shift_error(outcome.typical_scatter) for agreement, outcome in parts]
    failure = ""
    if not (scatter < MAX_SCATTER and tail < MAX_SCATTER):
        where = f"{tail:.2f} in the early dark energy tail" if tail > scatter else f"{scatter:.2f}"
        failure = f"ln L scatters about CAMB's by {where}, and the limit is {MAX_SCATTER}"
    # The last part is the one that costs spectra, if any does.
    agreement, outcome = parts[-1]
    return Verdict(
        spec.model,
        spec.combination,
        sum(agreement.shift for agreement, _ in parts),
        float(np.linalg.norm(errors)),
        scatter,
        tail,
        outcome.draws,
        agreement.effective,
        failure=failure,
    )


def _advice(spec: CellSpec, cell: Cell) -> str:
    """Say what to do about a failed check, which may be the model's doing and not the data's."""
    if not follows(spec.prior, cell.draw(_RESOLUTION_DRAWS, random_stream(0, "resolution"))):
        return (
            "The model's density changes faster in z than the fast theory's grid can follow. Keep "
            "its steps and bumps wider, or its prior nearer to the posterior, since the grid is "
            "chosen from the prior."
        )
    return (
        "Check that the data sets agree with each other and with the priors. If the data "
        "are too precise for any fast theory, use theory: camb with sampler: polychord."
    )


class _Group:
    """Cells that share a prior and a panel of the emulator."""

    def __init__(self, specs: list[CellSpec], stored: dict[str, DataSet], archive: Archive) -> None:
        self._specs, self._stored, self._archive = specs, stored, archive
        self._data = [data_of(spec, stored) for spec in specs]
        self._prior, self._settings = specs[0].prior, specs[0].check

    def _stream(self, *purpose: str) -> np.random.Generator:
        return random_stream(self._settings.seed, *purpose, self._prior.model, self._prior.basis)

    def _compare(self, cells: dict[int, Cell], emulator: Emulator, turn: int) -> dict[int, Verdict]:
        data, settings, first = [self._data[i] for i in cells], self._settings, next(iter(cells))
        pools, outcomes = Pools.of([*cells.values()], self._stream("check", str(turn))), []
        distances, perturbations, whole = (
            Comparison(self._prior, data, emulator, perturbed) for perturbed in (False, True, None)
        )
        if distances.concerns.any():
            tally = Distances(distances, whole, pools, np.array([c.ln_z for c in cells.values()]))
            outcomes.append(tally.run(_DISTANCE_SHARE * settings.precision, settings.least_draws))
        if perturbations.concerns.any():
            archive = self._archive.part(_kinship(self._specs[first], self._data[first]))
            wanted = _PERTURBATION_SHARE * settings.precision
            outcomes.append(
                Perturbations(perturbations, pools, archive).run(wanted, settings.least_draws)
            )
        return {i: _verdict(self._specs[i], place, outcomes) for place, i in enumerate(cells)}

    def _judge(self, cells: dict[int, Cell], emulator: Emulator, turn: int) -> dict[int, Verdict]:
        verdicts = {
            i: Verdict(
                cell.model,
                cell.combination,
                camb_scatter=np.inf,
                failure=f"{share:.1%} of the posterior lies outside the emulator's training",
            )
            for i, cell in cells.items()
            if (share := cell.diagnostics["outside"]) > MAX_OUTSIDE
        }
        covered = {i: cell for i, cell in cells.items() if i not in verdicts}
        return verdicts | (self._compare(covered, emulator, turn) if covered else {})

    def check(self, given: list[Cell], emulator: Emulator) -> list[tuple[Cell, Verdict]]:
        cells, worst = dict(enumerate(given)), [np.inf, np.inf]
        verdicts: dict[int, Verdict] = {}
        refiner = Refiner(
            self._prior, emulator, self._archive.part("training"), self._stream("refine")
        )
        waiting, added = [*cells], 0
        refinable = self._prior.basis.has_recombination and isinstance(
            self._specs[0].sampler, Importance
        )
        try:
            while True:
                found = self._judge(
                    {i: cells[i] for i in waiting}, refiner.emulator, len(worst) - 2
                )
                verdicts |= {i: replace(v, added_spectra=added) for i, v in found.items()}
                if not (waiting := [i for i in waiting if found[i].failure]):
                    break
                worst.append(
                    max(max(found[i].camb_scatter, found[i].camb_tail_scatter) for i in waiting)
                )
                size = min(max(added, FIRST_ROUND), self._settings.budget - added)
                if not refinable or size < FIRST_ROUND // 2 or worst[-1] > _PROGRESS * worst[-3]:
                    break
                first = self._specs[waiting[0]]
                SCREEN.info(
                    "%s: %s. Adding %d CAMB solutions.", first, found[waiting[0]].failure, size
                )
                refiner.add([self._data[i] for i in waiting], size)
                added += size
                cells |= {
                    i: sample(self._specs[i], self._stored, refiner.emulator) for i in waiting
                }
        except WzgridError as error:
            blank = Verdict(
                self._prior.model, "", added_spectra=added, failure=str(error).rstrip(".")
            )
            verdicts |= {i: replace(blank, combination=cells[i].combination) for i in waiting}
        return [(cells[i], self._signed(i, cells[i], verdicts[i], emulator)) for i in cells]

    def _signed(self, index: int, cell: Cell, verdict: Verdict, emulator: Emulator) -> Verdict:
        spec, failure = self._specs[index], verdict.failure
        if failure:
            trained, added = emulator.provenance["camb"], verdict.added_spectra
            failure = f"The CAMB check failed for {spec}: {failure}. "
            failure += f"That is after {added:.0f} more CAMB solutions. " if added else ""
            if trained != camb_version():
                failure += (
                    f"The emulator was trained on CAMB {trained}, but this is {camb_version()}. "
                )
            failure += _advice(spec, cell)
        logging.getLogger(__name__).info("%s", verdict)
        return replace(
            verdict, failure=failure, fingerprint=check_fingerprint(spec), ln_z_checked=cell.ln_z
        )


def check_cells(
    specs: list[CellSpec],
    cells: list[Cell],
    stored: dict[str, DataSet],
    emulator: Emulator,
    folder: Path | str | None = None,
    workers: int = 1,
    before: float | None = None,
) -> list[tuple[Cell, Verdict]]:
    """One model's cells, each with its verdict. A cell that was sampled again is a new object.

    CAMB's solutions are kept in `folder`, and those made `before` a Unix time are used again.
    """
    archive = Archive(Path(folder) if folder else None, workers, before or 0.0)
    groups: dict[str, list[int]] = {}
    for index, spec in enumerate(specs):
        data = data_of(spec, stored)
        forms = sorted((one.name, one.form) for one in spec.likelihoods if one.form)
        groups.setdefault(fingerprint(spec.prior, _kinship(spec, data), forms), []).append(index)
    results: dict[int, tuple[Cell, Verdict]] = {}
    for indices in groups.values():
        group = _Group([specs[i] for i in indices], stored, archive)
        results |= zip(indices, group.check([cells[i] for i in indices], emulator), strict=True)
    return [results[index] for index in range(len(specs))]
