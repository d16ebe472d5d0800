"""Every kind of figure. The Snakefile reads this, so it imports nothing that draws.

A kind is drawn by the function of its name in `module`, and explained by
workflow/report/figures/<name>.rst.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    title: str
    module: str
    tables: tuple[str, ...] = ()
    """Under the study's tables/."""
    per: tuple[str, ...] = ()
    """The wildcards: there is one such figure for each value."""
    target: str = "figures"
    """The config section that picks its combinations, and the target that asks for it."""
    needs_extension: bool = True
    """Whether it has nothing to show of LCDM alone."""


_DATA, _CELL = ("combination",), ("combination", "model")
_PLANES, _EVIDENCES, _BANDS = "planes.h5", "evidences.csv", "bands.csv"

KINDS = {
    "nodes": Kind("How nodes define w(z)", "sketch", needs_extension=False),
    "bayes_factors": Kind("Bayes factors", "evidence", (_EVIDENCES,), needs_extension=False),
    "reconstruction_grid": Kind("w(z) for every combination", "grids", (_PLANES, "kl.csv")),
    "kl_grid": Kind("Information gained at each z", "grids", (_BANDS,)),
    "reconstruction": Kind("Prior and posterior of w(z)", "planes", (_PLANES, _EVIDENCES), _CELL),
    "corner": Kind("Parameter constraints", "corner", ("corners/{combination}.h5",), _CELL),
    "averages": Kind("Model-averaged w(z)", "planes", (_PLANES,), _DATA, needs_extension=False),
    "evidence_by_nodes": Kind("Evidence against nodes", "evidence", (_EVIDENCES,), _DATA),
    "phantom": Kind("P(w below −1) and crossing", "histories", (_BANDS, "crossing.csv"), _DATA),
    "density": Kind("Dark energy density", "histories", (_BANDS,), _DATA),
    "residuals": Kind(
        "Residuals from ΛCDM",
        "histories",
        ("residuals.csv", "residual_bands.csv"),
        _DATA,
        needs_extension=False,
    ),
    "tension": Kind(
        "Tension between data sets",
        "significance",
        ("tension.csv",),
        target="tension",
        needs_extension=False,
    ),
    "false_alarm": Kind(
        "False-alarm rates",
        "significance",
        ("false_alarm.csv", "false_alarm_deviation.csv", "mocks.csv"),
        _DATA,
        "calibration",
    ),
    "sensitivity": Kind(
        "Sensitivity to the prior",
        "significance",
        ("sensitivity.csv", "sensitivity_bands.csv"),
        _DATA,
        "sensitivity",
    ),
}


def stem(name: str) -> str:
    """A kind's path under figures/, with its wildcards and without the suffix."""
    per = KINDS[name].per
    return "{combination}/" * ("combination" in per) + name + "_{model}" * ("model" in per)
