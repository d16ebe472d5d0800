"""Planck 2018: plik_lite TT, TE and EE, with Commander and SimAll below l = 30."""

from dataclasses import dataclass, replace

from wzgrid.data.download import Store, pinned
from wzgrid.data.likelihood import Family, Likelihood, Overlap, Released
from wzgrid.data.observables import Part
from wzgrid.data.sets import act_dr6_lite
from wzgrid.data.sets.formats.planck_low_l import COMMANDER_AND_SIMALL, commander, simall
from wzgrid.data.sets.formats.plik import ALL_BINS, CALIBRATION, PLANCK_LITE, Y_CAL, plik_lite
from wzgrid.data.terms import Term
from wzgrid.theory.products import Accuracy, Product

_HIGH_L = pinned(
    PLANCK_LITE + "planck2018_plik_lite/",
    {
        "blmin.dat": "325b351cbf8f694556bb13e98f285344e8d66811bb8eef18bcdcf1626518719d",
        "blmax.dat": "c28ade0fa5270c7e87ba07bdcb68aef8783b132b352bfaa36c04d17694ab4014",
        "bweight.dat": "8afcbd8bad769e2de96bacd80177e6543f96b2b406e6c2da1fd0d26718c9e415",
        "c_matrix_plik_v22.dat": "ad90378c50bd67841764179c90ae6711fa4317c649966ab2b0712143b31e0a32",
        "cl_cmb_plik_v22.dat": "dac0d9d493213e77c940a10a968cf0da3c5730bae60e1356c4cd8bcff96377ff",
    },
)
_CUT = "cut"
_BINS_BESIDE_ACT = {Product.TT: 114, Product.TE: 69, Product.EE: 69}
"""Those that end by l = 1000 in TT, and by l = 600 in TE and EE (arXiv:2503.14452)."""


def _read(store: Store) -> list[Term]:
    low_l = commander(store, CALIBRATION), simall(store, CALIBRATION)
    return [plik_lite(store, 22, ALL_BINS), *low_l]


def _read_cut(store: Store) -> list[Term]:
    return [plik_lite(store, 22, _BINS_BESIDE_ACT), commander(store, CALIBRATION)]


@dataclass(frozen=True, kw_only=True)
class Planck2018(Released):
    def beside(self, others: list[Likelihood]) -> Likelihood:
        """ACT takes over the small scales and brings its own low-l EE. Its calibration serves both."""
        if not any(isinstance(other.experiment, act_dr6_lite.Act) for other in others):
            return self
        shared = act_dr6_lite.CALIBRATION
        parts = {part: own for part, own in self.parts.items() if part != Part.LOW_EE}
        ties = ((Y_CAL.name, shared.name),)
        return replace(self, form=_CUT, nuisance=(shared,), ties=ties, parts=parts)


LIKELIHOOD = Planck2018(
    name="planck2018",
    label="Planck 2018",
    credit="Planck Collaboration V 2020 (plik_lite TT, TE, EE, Commander and SimAll)",
    family=Family.CMB,
    overlaps=frozenset({Overlap.CMB_SKY}),
    products=frozenset(ALL_BINS),
    nuisance=(Y_CAL,),
    parts=dict.fromkeys(Part, ()),
    accuracy=Accuracy.STANDARD,
    read=_read,
    read_forms={_CUT: _read_cut},
    pins=_HIGH_L | COMMANDER_AND_SIMALL,
)
