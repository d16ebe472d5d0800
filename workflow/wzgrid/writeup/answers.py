"""The evidences and parameters of a study, arranged by combination for printing."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from wzgrid.analysis.constraints import Kind
from wzgrid.analysis.tables import FAILED, NO_FIT, combination_label, unfitted
from wzgrid.cosmology.basis import BASE, DERIVED
from wzgrid.cosmology.model import REFERENCE
from wzgrid.cosmology.parameters import Parameter, Role
from wzgrid.study.grid import Study
from wzgrid.writeup.printed import Printed, Row, equation, estimate, joined

_MATTER, _HUBBLE, _RULER = BASE["omegam"], BASE["H0"], DERIVED["hrd"]
_CLUSTERING = DERIVED["sigma8"], DERIVED["S8"]


@dataclass(frozen=True)
class Answer:
    """One model on one combination."""

    evidence: Row
    lcdm: Row
    """LCDM's evidence on the same data."""
    values: dict[str, Row]
    """Its rows of the parameters; empty if it failed."""
    own: list[Parameter]
    """What the model adds to LCDM."""

    @property
    def model(self) -> str:
        return self.evidence.model

    @property
    def failed(self) -> bool:
        return self.evidence.status == FAILED

    @property
    def is_rival(self) -> bool:
        return self.model != REFERENCE

    @property
    def is_led_by_prior(self) -> bool:
        """Whether the prior has a say in every parameter of a formula for w."""
        own = [p for p in self.own if p.role == Role.DARK_ENERGY]
        measured = any(self.values[p.name].constraint == Kind.DATA for p in own)
        return bool(own) and not measured and pd.isna(self.evidence.nodes)

    def measures(self, parameter: Parameter) -> bool:
        row = self.values.get(parameter.name)
        return row is not None and row.constraint != Kind.PRIOR

    def estimate(self, parameter: Parameter) -> Printed:
        row = self.values.get(parameter.name)
        return Printed() if row is None else estimate(row)

    def equations(self, parameters: list[Parameter]) -> Printed:
        return joined(equation(p, self.values[p.name]) for p in parameters if p.name in self.values)


def shared_parameters(answers: list[Answer]) -> list[Parameter]:
    """Ω_m and H0; h r_d where it is measured in H0's place; and clustering where that is."""
    ruler = any(one.measures(_RULER) and not one.measures(_HUBBLE) for one in answers)
    clustering = (p for p in _CLUSTERING if any(one.measures(p) for one in answers))
    return [_MATTER, _HUBBLE, *[_RULER] * ruler, *clustering]


@dataclass(frozen=True)
class Answers:
    study: Study
    evidences: pd.DataFrame
    parameters: pd.DataFrame | None = None

    @cached_property
    def unfitted(self) -> dict[str, float]:
        return unfitted(self.evidences)

    def label(self, combination: str) -> str:
        """With the mark of data that no model fits."""
        mark = f" ({NO_FIT})" if combination in self.unfitted else ""
        return combination_label(self.study, combination) + mark

    def _own(self, model: str, combination: str, values: dict[str, Row]) -> list[Parameter]:
        prior = self.study.prior(model, combination)
        added = (p for p in prior.others if p.role == Role.EXTENSION)
        known = (*prior.dark_energy.parameters, *prior.dark_energy.derived, *added)
        return [parameter for parameter in known if parameter.name in values]

    @cached_property
    def by_combination(self) -> dict[str, list[Answer]]:
        evidences = {(row.model, row.combination): row for row in self.evidences.itertuples()}
        values: dict[tuple[str, str], dict[str, Row]] = {pair: {} for pair in evidences}
        for row in () if self.parameters is None else self.parameters.itertuples():
            if row.status != FAILED:
                values[row.model, row.combination][row.parameter] = row
        found: dict[str, list[Answer]] = {}
        for (model, combination), row in evidences.items():
            # A side study may have no LCDM, and then no number that needs it.
            lcdm, own = evidences.get((REFERENCE, combination), row), values[model, combination]
            answer = Answer(row, lcdm, own, self._own(model, combination, own))
            found.setdefault(combination, []).append(answer)
        return found

    @property
    def every(self) -> list[Answer]:
        return [answer for answers in self.by_combination.values() for answer in answers]
